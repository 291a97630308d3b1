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
use super::scan::{Dependencies, Scan};
use super::tokens::{Arrival, Conflicts, Pending, each};
use super::{When, may_park_lanes};
use crate::binary::swsb::{Annotations, Class};

/// An instruction's annotation so far, and what decides which token fits beside its distance.
#[derive(Clone, Copy, Debug)]
struct Room {
    table: &'static Annotations,
    class: Class,
    implied: Option<Pipe>,
    swsb: Swsb,
}

/// The pipe that a bare distance surely counts in. Mesa and IGC differ on what mixed sources and qwords imply.
#[inline]
fn clearly_implied_pipe(target: Target, instruction: &Instruction) -> Option<Pipe> {
    let first = instruction.src[0].ty();
    let is_clear = |it: &Operand| it.ty().is_float() == first.is_float() && (it.ty().bytes() < 8 || it.ty().is_float());
    let is_clear = target.has_separate_pipes() && instruction.sources().iter().all(is_clear);
    if is_clear { instruction.implied_pipe(target) } else { None }
}

impl Room {
    #[inline]
    fn of(target: Target, instruction: &Instruction) -> Self {
        let (class, implied) = (Class::of(target, instruction.opcode), clearly_implied_pipe(target, instruction));
        Self { table: Annotations::of(target), class, implied, swsb: instruction.swsb }
    }

    /// An annotation with `token` and a distance that waits for no less, if there is one.
    #[inline]
    fn with(&self, token: Token) -> Option<Swsb> {
        let joined = self.swsb.with_token(Some(token));
        let form = |pipes| Some(joined.in_pipes(pipes)).filter(|&swsb| self.table.code(self.class, swsb).is_some());
        let is_implied = self.implied.is_some_and(|pipe| joined.pipes == Pipes::One(pipe));
        form(joined.pipes).or_else(|| form(Pipes::Implied).filter(|_| is_implied)).or_else(|| form(Pipes::All))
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
            let room = Room { table: Annotations::of(target), class: Class::InOrder, implied: None, swsb: distance };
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

const ALL_PIPES: usize = Pipe::ALL.len();

/// What is known in advance of the instruction that is being annotated.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It is in-order arithmetic, and [`Scan::run_explicit`] has served for it.
    Explicit,
    Any,
}

/// The instruction just before, if a token could be added to it.
#[derive(Clone, Copy, Debug)]
struct Previous {
    swsb: Swsb,
    opcode: Opcode,
    implied: Option<Pipe>,
    must_run: When,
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
    previous: Option<Previous>,
    /// The tokens that were last taken by loads from local memory.
    local_loads: u32,
    /// Whether the very next instruction must have `@1`.
    needs_distance_1: bool,
    labels: Vec<Ahead>,
    /// At how many labels lanes may wait.
    divergence: usize,
    arrivals: Vec<Arrival>,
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
            self.pending.arrive(&mut self.arrivals[index as usize]);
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
                self.arrivals.push(Arrival::default());
                self.arrivals.len() as u32 - 1
            })
        });
        self.pending.leave(&mut self.arrivals[index as usize]);
    }

    /// Sets the annotation of the next instruction, and gives the waits that it has no room for. A branch to labels
    /// gives those of them that are `ahead`.
    #[inline(always)]
    pub(crate) fn annotate(
        &mut self,
        target: &Target,
        instruction: &mut Instruction,
        ahead: &[Option<usize>; 2],
    ) -> Option<Waits> {
        match (target.has_separate_pipes(), target.register_bytes()) {
            (false, 32) => self.annotate_explicit::<1, 32>(target, instruction, ahead),
            (true, 32) => self.annotate_explicit::<ALL_PIPES, 32>(target, instruction, ahead),
            (true, 64) => self.annotate_explicit::<ALL_PIPES, 64>(target, instruction, ahead),
            _ => self.annotate_any::<ALL_PIPES>(target, instruction, ahead),
        }
    }

    /// In-order arithmetic on general registers, which most instructions are.
    #[inline(never)]
    fn annotate_explicit<const PIPES: usize, const REGISTER_BYTES: u32>(
        &mut self,
        target: &Target,
        instruction: &mut Instruction,
        ahead: &[Option<usize>; 2],
    ) -> Option<Waits> {
        let sources = instruction.explicit_sources();
        let own = if PIPES == 1 { Some(Pipe::Integer) } else { instruction.pipe(*target) };
        let scan = Scan::<PIPES> { pipeline: &mut self.pipeline, pending: &self.pending, own };
        if let (Some(sources), Some(_)) = (sources, own)
            && let Some(found) = scan.run_explicit::<REGISTER_BYTES>(*target, instruction, sources)
        {
            return self.settle(target, instruction, Kind::Explicit, own, found, &[None; 2]);
        }
        core::hint::cold_path();
        self.annotate_any::<PIPES>(target, instruction, ahead)
    }

    #[inline(never)]
    fn annotate_any<const PIPES: usize>(
        &mut self,
        target: &Target,
        instruction: &mut Instruction,
        ahead: &[Option<usize>; 2],
    ) -> Option<Waits> {
        let own = instruction.pipe(*target);
        let found =
            Scan::<PIPES> { pipeline: &mut self.pipeline, pending: &self.pending, own }.run(*target, instruction);
        self.settle(target, instruction, Kind::Any, own, found, ahead)
    }

    /// Turns the dependencies of an instruction that runs in `pipe` into waits, and issues it.
    #[inline(always)]
    fn settle<const PIPES: usize>(
        &mut self,
        target: &Target,
        instruction: &mut Instruction,
        kind: Kind,
        pipe: Option<Pipe>,
        found: Dependencies<PIPES>,
        ahead: &[Option<usize>; 2],
    ) -> Option<Waits> {
        let may_run = if kind == Kind::Explicit { When::enabled(instruction) } else { When::may_run(instruction) };
        let must_run = may_run.unless_disabled(instruction);
        let [a, b, c] = &instruction.src;
        let is_indirect = a.is_indirect() | b.is_indirect() | c.is_indirect();
        let holds_back_next = found.touches_control || is_indirect && target.needs(Workaround::WaitAfterIndirect);
        let is_held_back = core::mem::replace(&mut self.needs_distance_1, holds_back_next);
        let waits_for_all = kind == Kind::Any
            && (instruction.ends_thread() && target.needs(Workaround::WaitBeforeEnd)
                || instruction.dst.is_arf(Arf::A0) && target.needs(Workaround::WaitBeforeAddressWrite));
        let all = Swsb::new(1, None).in_pipes(if PIPES > 1 { Pipes::All } else { Pipes::Implied });
        instruction.swsb = match is_held_back || found.touches_control || waits_for_all {
            true => all,
            false => self.pipeline.dependency(found.latest, may_run),
        };

        // Most instructions are arithmetic that has nothing to do with any token.
        let (mut waits, is_alu) = (None, kind == Kind::Explicit || instruction.opcode.is_alu());
        let conflicts = found.tokens.writers | found.tokens.readers;
        if !is_alu || pipe.is_none() || conflicts != 0 || self.pending.unsure != 0 && must_run == When::ALWAYS {
            core::hint::cold_path();
            let mut rest = self.place_waits(target, instruction, found.tokens, ahead);
            if rest.needs_distance {
                self.pipeline.wait::<PIPES>(*target, &Instruction::NOP.with_swsb(rest.distance), When::ALWAYS);
            } else if is_held_back {
                rest.distance = all;
            }
            waits = Some(rest).filter(|rest| rest.has_syncs() || rest.on_previous.is_some());
        }
        self.pipeline.wait::<PIPES>(*target, instruction, must_run);
        self.previous = (is_alu && instruction.swsb.token.is_none()).then(|| {
            let implied = if PIPES > 1 { clearly_implied_pipe(*target, instruction) } else { None };
            Previous { swsb: instruction.swsb, opcode: instruction.opcode, implied, must_run }
        });

        if let Some(pipe) = pipe {
            self.pipeline.issue(if PIPES > 1 { pipe } else { Pipe::Integer }, found.touches_control);
        }
        if !is_alu && instruction.opcode.is_branch() {
            self.branch(instruction, *ahead);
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
    #[inline(never)]
    fn place_waits(
        &mut self,
        target: &Target,
        instruction: &mut Instruction,
        conflicts: Conflicts,
        ahead: &[Option<usize>; 2],
    ) -> Waits {
        let (target, may_run, must_run) = (*target, When::may_run(instruction), When::must_run(instruction));
        let is_out_of_order = instruction.is_out_of_order(target);
        let goes_ahead =
            matches!(ahead, [Some(_), Some(_)]) && !matches!(instruction.opcode, Opcode::Call | Opcode::Calla);
        let drains = instruction.opcode.is_branch() && !goes_ahead;
        let (mut complete, mut read) = match drains {
            true => self.pending.awaited(self.pending.all, When::ALWAYS),
            false => self.pending.awaited(conflicts, may_run),
        };
        let is_local = target.needs(Workaround::LocalLoadsFirst)
            && instruction.send_info().is_some_and(|info| info.sfid == Sfid::LOCAL_MEMORY);
        let is_local_load = is_local && !super::follows_local_loads(target, instruction);
        if is_local && !is_local_load {
            complete |= self.pending.writing(self.local_loads, may_run);
            read &= !complete;
        }
        let mut waits = Waits { complete, read, ..Waits::NONE };
        let has_spare = self.pending.unsure != 0 && must_run == When::ALWAYS;
        if waits.tokens() == 0 && !has_spare && !is_out_of_order {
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

        let (room, mut taken) = (&Room::of(target, instruction), None);
        if !is_out_of_order {
            let allowed = !strict | self.pending.settled_by(waits.tokens() & strict, must_run);
            // A wait that has most likely taken place already is made final where there is room.
            let spare = || each(self.pending.unsure).next().filter(|_| has_spare);
            let spare = || room.with(Token::Dst(spare()? as u8)).filter(|swsb| swsb.pipes != Pipes::All);
            if let Some(swsb @ Swsb { token: Some(token), .. }) = waits.take(room, allowed).or_else(spare) {
                self.pending.wait(token, must_run);
                waits.remove(token.id().into());
                instruction.swsb = swsb;
            }
        } else if !instruction.ends_thread() || room.table.sends_set {
            taken = Some(self.choose_token(target, &mut waits, must_run));
        }
        if let Some(Previous { swsb, opcode, implied, must_run: before }) =
            self.previous.filter(|_| waits.tokens() != 0)
        {
            let room = Room { class: Class::of(target, opcode), implied, swsb, ..*room };
            let passing = if may_run.implies(before) { !strict & !taken.map_or(0, |token| 1 << token) } else { 0 };
            waits.on_previous = waits.take(&room, passing | self.pending.settled_by(waits.tokens(), before));
            if let Some(token) = waits.on_previous.and_then(|swsb| swsb.token) {
                self.pending.wait(token, before);
            }
        }
        each(waits.complete).for_each(|token| self.pending.wait(Token::Dst(token as u8), When::ALWAYS));
        each(waits.read).for_each(|token| self.pending.wait(Token::Src(token as u8), When::ALWAYS));
        if let Some(token) = taken {
            let (mut footprint, tracked) =
                (Footprint::of(target, instruction), RegisterSet::GENERAL | RegisterSet::ADDRESS);
            (footprint.reads, footprint.writes) = (footprint.reads & tracked, footprint.writes & tracked);
            self.pending.take(token, &footprint, may_run);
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

    /// The next of `count` tokens that is idle, else the next whose holder it is final to wait for, else the next.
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
