//! Works out annotations in one pass, in the order of the code.
//!
//! The tokens that are pending at a forward branch are merged into the state at its label. A branch back, a call and a
//! return wait for all tokens, so no label's state depends on code after it. That costs little, as a loop's loads are
//! mostly used within the iteration.
//!
//! A wait on an instruction that may be dropped is not final: the dependency stays, and the next instruction that could
//! run without that one waits again. This takes an annotation, but seldom a `sync`.

use alloc::vec::Vec;

use gen_isa::{
    Arf, Footprint, Instruction, Opcode, Operand, Pipe, Pipes, RegisterSet, Sfid, Swsb, SyncFn, Target, Token,
    Workaround,
};

use super::pipeline::Pipeline;
use super::tokens::{Pending, each};
use super::{When, may_park_lanes};
use crate::binary::swsb::{Annotations, Class};

/// An instruction's annotation so far, and what decides which token fits beside its distance.
#[derive(Clone, Copy, Debug)]
struct Room {
    target: Target,
    class: Class,
    implied: Option<Pipe>,
    swsb: Swsb,
}

impl Room {
    #[inline]
    fn of(target: Target, instruction: &Instruction) -> Self {
        let class = Class::of(target, instruction.opcode);
        // Mesa and IGC differ on what mixed sources and qwords imply.
        let first = instruction.src[0].ty();
        let is_clear =
            |it: &Operand| it.ty().is_float() == first.is_float() && (it.ty().bytes() < 8 || it.ty().is_float());
        let is_clear = target.has_separate_pipes() && instruction.sources().iter().all(is_clear);
        let implied = if is_clear { instruction.implied_pipe(target) } else { None };
        Self { target, class, implied, swsb: instruction.swsb }
    }

    /// An annotation with `token` and a distance that waits for no less, if there is one.
    #[inline]
    fn with(&self, token: Token) -> Option<Swsb> {
        let (joined, table) = (self.swsb.with_token(Some(token)), Annotations::of(self.target));
        let implied = self.implied.filter(|&pipe| joined.pipes == Pipes::One(pipe)).map(|_| Pipes::Implied);
        let forms = [Some(joined.pipes), implied, Some(Pipes::All)].into_iter().flatten();
        forms.map(|pipes| joined.in_pipes(pipes)).find(|&swsb| table.code(self.class, swsb).is_some())
    }
}

/// The waits that an instruction has no room for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Waits {
    /// A new annotation for the instruction before.
    pub on_previous: Option<Swsb>,
    /// The distance of the first `sync`.
    distance: Swsb,
    /// Whether that is needed even with no token to wait for.
    needs_distance: bool,
    complete: u32,
    read: u32,
}

impl Waits {
    const NONE: Self = Self { on_previous: None, distance: Swsb::NONE, needs_distance: false, complete: 0, read: 0 };

    /// Whether any `sync` is needed.
    #[inline]
    pub(crate) fn has_syncs(&self) -> bool {
        self.needs_distance || self.tokens() != 0
    }

    #[inline]
    fn tokens(&self) -> u32 {
        self.complete | self.read
    }

    /// Takes one wait, for a token of `allowed`, that there is room for.
    #[inline]
    fn take(&mut self, room: &Room, allowed: u32) -> Option<Swsb> {
        let complete = || room.with(Token::Dst(each(self.complete & allowed).next()? as u8));
        let read = || room.with(Token::Src(each(self.read & allowed).next()? as u8));
        // Taking a lone wait of one kind saves a whole `sync`.
        let swsb = if self.read.is_power_of_two() { read().or_else(complete) } else { complete().or_else(read) }?;
        self.remove(swsb.token?.id().into());
        Some(swsb)
    }

    #[inline]
    fn remove(&mut self, token: usize) {
        self.complete &= !(1 << token);
        self.read &= !(1 << token);
    }

    /// The `sync` instructions that do the waiting.
    #[inline]
    pub(crate) fn syncs(mut self, target: Target) -> impl Iterator<Item = Instruction> {
        core::iter::from_fn(move || {
            if !core::mem::take(&mut self.needs_distance) && self.tokens() == 0 {
                return None;
            }
            let distance = core::mem::replace(&mut self.distance, Swsb::NONE);
            let room = Room { target, class: Class::InOrder, implied: None, swsb: distance };
            let swsb = self.take(&room, u32::MAX).unwrap_or(distance);
            let (function, tokens) = match self.complete {
                0 => (SyncFn::AllRead, core::mem::take(&mut self.read)),
                _ => (SyncFn::AllWrite, core::mem::take(&mut self.complete)),
            };
            let mut sync = Instruction::sync(if tokens == 0 { SyncFn::Nop } else { function }).with_swsb(swsb);
            if tokens != 0 {
                sync.src[0] = tokens.into();
            }
            Some(sync)
        })
    }
}

/// What is known of a label that is ahead.
#[derive(Clone, Copy, Debug, Default)]
struct Ahead {
    /// The index of what is pending where branches to it leave.
    arrival: Option<u32>,
    /// Whether lanes may wait there.
    has_lanes: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Filler {
    pending: Pending,
    next_token: usize,
    pipeline: Pipeline,
    /// The room of the instruction just before, and when it runs, if a token could be added to it.
    previous: Option<(Room, When)>,
    /// The tokens that were last taken by loads from local memory.
    local_loads: u32,
    /// Whether the very next instruction must have `@1`.
    needs_distance_1: bool,
    labels: Vec<Ahead>,
    /// At how many labels lanes may wait.
    divergence: usize,
    arrivals: Vec<Pending>,
    free_arrivals: Vec<u32>,
}

impl Filler {
    pub(crate) fn reset(&mut self) {
        self.pending.clear();
        self.pipeline.clear();
        (self.next_token, self.previous, self.needs_distance_1, self.divergence) = (0, None, false, 0);
        self.local_loads = 0;
        self.labels.clear();
        self.arrivals.clear();
        self.free_arrivals.clear();
    }

    fn gain_lanes(&mut self) {
        self.pending.gain_lanes();
        self.pipeline.gain_lanes();
    }

    /// Notes that a label is bound here.
    pub(crate) fn arrive(&mut self, label: usize) {
        self.previous = None;
        self.gain_lanes();
        let Ahead { arrival, has_lanes } = self.labels.get_mut(label).map(core::mem::take).unwrap_or_default();
        self.divergence -= usize::from(has_lanes);
        if let Some(index) = arrival {
            self.pending.merge(&self.arrivals[index as usize]);
            self.arrivals[index as usize].clear();
            self.free_arrivals.push(index);
        }
    }

    /// Notes a branch to a label that is ahead.
    fn leave_for(&mut self, label: usize, parks_lanes: bool) {
        if self.labels.len() <= label {
            self.labels.resize(label + 1, Ahead::default());
        }
        let ahead = &mut self.labels[label];
        self.divergence += usize::from(parks_lanes && !ahead.has_lanes);
        ahead.has_lanes |= parks_lanes;
        if self.pending.busy == 0 {
            return;
        }
        let index = *ahead.arrival.get_or_insert_with(|| {
            self.free_arrivals.pop().unwrap_or_else(|| {
                self.arrivals.push(Pending::default());
                self.arrivals.len() as u32 - 1
            })
        });
        self.arrivals[index as usize].merge(&self.pending);
    }

    /// Sets the annotation of the next instruction. A branch to labels gives those of them that are `ahead`.
    pub(crate) fn annotate(
        &mut self,
        target: Target,
        instruction: &mut Instruction,
        ahead: Option<[Option<usize>; 2]>,
    ) -> Waits {
        let whole = Footprint::of(target, instruction);
        let touches_control = (whole.reads | whole.writes).intersects(RegisterSet::CONTROL);
        let (mut footprint, tracked) = (whole, RegisterSet::GENERAL | RegisterSet::ADDRESS);
        (footprint.reads, footprint.writes) = (whole.reads & tracked, whole.writes & tracked);
        let (may_run, must_run) = (When::may_run(instruction), When::must_run(instruction));
        let pipe = instruction.pipe(target);

        let holds_back_next = touches_control
            || instruction.src.iter().any(Operand::is_indirect) && target.needs(Workaround::WaitAfterIndirect);
        let is_held_back = core::mem::replace(&mut self.needs_distance_1, holds_back_next);
        let waits_for_all = instruction.ends_thread() && target.needs(Workaround::WaitBeforeEnd)
            || instruction.dst.is_arf(Arf::A0) && target.needs(Workaround::WaitBeforeAddressWrite);
        let all = Swsb::new(1, None).in_pipes(if target.has_separate_pipes() { Pipes::All } else { Pipes::Implied });
        let (mut needs, mut issued) = (footprint, footprint);
        if target.needs(Workaround::OrderStateAcrossPipes) {
            (needs.writes, issued) = (whole.writes, whole);
            // A byte is written by reading its word.
            if target.has_narrow_packing_limits() && instruction.dst.ty().bytes() == 1 {
                needs.reads |= footprint.writes;
            }
        }
        instruction.swsb = match is_held_back || touches_control || waits_for_all {
            true => all,
            false => self.pipeline.dependency(target, &needs, pipe, may_run),
        };

        let goes_ahead =
            matches!(ahead, Some([Some(_), Some(_)])) && !matches!(instruction.opcode, Opcode::Call | Opcode::Calla);
        let drains = instruction.opcode.is_branch() && !goes_ahead;
        let room = Room::of(target, instruction);
        let mut waits = match self.pending.busy == 0 && !instruction.is_out_of_order(target) {
            true => Waits::NONE,
            false => self.place_waits(&room, instruction, &footprint, drains),
        };
        if waits.needs_distance {
            self.pipeline.wait(target, &Instruction::NOP.with_swsb(waits.distance), When::ALWAYS);
        } else if is_held_back {
            waits.distance = all;
        }
        self.pipeline.wait(target, instruction, must_run);
        let has_room = instruction.swsb.token.is_none() && instruction.opcode.is_alu();
        self.previous = has_room.then_some((Room { swsb: instruction.swsb, ..room }, must_run));

        if let Some(pipe) = pipe {
            // Every instruction depends on the control registers.
            issued.writes |= if touches_control { RegisterSet::CONTROL } else { RegisterSet::EMPTY };
            self.pipeline.issue(pipe, issued);
        }
        if instruction.opcode.is_branch() {
            self.branch(instruction, ahead.unwrap_or_default());
        }
        waits
    }

    fn branch(&mut self, instruction: &Instruction, [jip, uip]: [Option<usize>; 2]) {
        let parks_lanes = may_park_lanes(instruction);
        if parks_lanes {
            self.pending.lose_lanes();
        }
        if instruction.opcode != Opcode::Jmpi {
            self.gain_lanes();
        }
        jip.into_iter().chain(uip.filter(|_| uip != jip)).for_each(|label| self.leave_for(label, parks_lanes));
    }

    /// Puts each wait for a token on the instruction, on the one before, or else among those that are returned.
    #[inline]
    fn place_waits(
        &mut self,
        room: &Room,
        instruction: &mut Instruction,
        footprint: &Footprint,
        drains: bool,
    ) -> Waits {
        let (target, may_run, must_run) = (room.target, When::may_run(instruction), When::must_run(instruction));
        let mut needs = *footprint;
        if drains {
            needs.writes = RegisterSet::GENERAL | RegisterSet::ADDRESS;
        }
        let (mut complete, mut read) = self.pending.conflicts(&needs, if drains { When::ALWAYS } else { may_run });
        let is_local = target.needs(Workaround::LocalLoadsFirst)
            && instruction.send_info().is_some_and(|info| info.sfid == Sfid::LOCAL_MEMORY);
        let is_local_load = is_local && !super::follows_local_loads(target, instruction);
        if is_local && !is_local_load {
            complete |= self.pending.writing(self.local_loads, may_run);
            read &= !complete;
        }
        let mut waits = Waits { complete, read, ..Waits::NONE };
        let has_spare = self.pending.unsure != 0 && must_run == When::ALWAYS;
        if waits.tokens() == 0 && !has_spare && !instruction.is_out_of_order(target) {
            return waits;
        }
        // The waits that must be final. As in Mesa, that for a NoMask result is, where lanes have diverged.
        let strict = if drains {
            u32::MAX
        } else if self.divergence > 0 {
            self.pending.unmasked & complete
        } else {
            0
        };

        let mut taken = None;
        if !instruction.is_out_of_order(target) {
            let allowed = !strict | self.pending.settled_by(waits.tokens() & strict, must_run);
            // A wait that has most likely taken place already is made final where there is room.
            let spare = || each(self.pending.unsure).next().filter(|_| has_spare);
            let spare = || room.with(Token::Dst(spare()? as u8)).filter(|swsb| swsb.pipes != Pipes::All);
            if let Some(swsb @ Swsb { token: Some(token), .. }) = waits.take(room, allowed).or_else(spare) {
                self.pending.wait(token, must_run);
                waits.remove(token.id().into());
                instruction.swsb = swsb;
            }
        } else if !instruction.ends_thread() || Annotations::of(target).sends_set {
            taken = Some(self.choose_token(target, &mut waits, must_run));
        }
        if let Some((room, before)) = self.previous.filter(|_| waits.tokens() != 0) {
            let passing = if may_run.implies(before) { !strict & !taken.map_or(0, |token| 1 << token) } else { 0 };
            waits.on_previous = waits.take(&room, passing | self.pending.settled_by(waits.tokens(), before));
            if let Some(token) = waits.on_previous.and_then(|swsb| swsb.token) {
                self.pending.wait(token, before);
            }
        }
        each(waits.complete).for_each(|token| self.pending.wait(Token::Dst(token as u8), When::ALWAYS));
        each(waits.read).for_each(|token| self.pending.wait(Token::Src(token as u8), When::ALWAYS));
        if let Some(token) = taken {
            self.pending.take(token, *footprint, may_run);
            // Another path may still have a load there, unless none leads past this place.
            self.local_loads &= !(u32::from(self.arrivals.len() == self.free_arrivals.len()) << token);
            self.local_loads |= u32::from(is_local_load) << token;
            let set = Token::Set(token as u8);
            // See `Instruction::token_use`.
            let on_double = || room.with(Token::Dst(token as u8)).filter(|_| room.class == Class::InOrder);
            instruction.swsb = room.with(set).or_else(on_double).unwrap_or_else(|| {
                (waits.distance, waits.needs_distance) = (room.swsb, true);
                Swsb::new(0, Some(set))
            });
        }
        waits
    }

    /// Taking a token waits for its last holder, so one that must be waited for anyway saves a `sync`. Otherwise tokens
    /// go round, which gives a store the longest time to complete.
    fn choose_token(&mut self, target: Target, waits: &mut Waits, must_run: When) -> usize {
        let awaited = each(self.pending.settled_by(waits.complete, must_run)).next();
        let token = awaited.unwrap_or_else(|| self.next_in_turn(target.token_count(), must_run));
        waits.remove(token);
        // If the instruction may be dropped where the last holder was not, another has to wait for that.
        waits.complete |= self.pending.busy & 1 << token & !self.pending.settled_by(1 << token, must_run);
        token
    }

    /// The next of `count` tokens that is idle, or else the next whose holder it is final to wait for, or else the next.
    fn next_in_turn(&mut self, count: u32, must_run: When) -> usize {
        let all = u32::MAX >> (u32::BITS - count);
        let free = match all & !self.pending.busy {
            0 => self.pending.settled_by(all, must_run),
            idle => idle,
        };
        let ahead = free & u32::MAX << self.next_token;
        let token = each(ahead).chain(each(free)).next().unwrap_or(self.next_token);
        self.next_token = (token + 1) % count as usize;
        token
    }
}
