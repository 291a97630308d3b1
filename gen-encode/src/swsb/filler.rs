//! Works out annotations in one pass, in the order of the code.
//!
//! The tokens that are pending at a forward branch are merged into the state at its label. A branch back, a call and a
//! return wait for all tokens, so no label's state depends on code after it. That costs little, as a loop's loads are
//! mostly used within the iteration.
//!
//! A wait on an instruction that may be dropped is not final: the dependency stays, and the next instruction that could
//! run without that one waits again. This takes an annotation, but seldom a `sync`.

use alloc::vec::Vec;

use gen_isa::{Footprint, Instruction, Opcode, Operand, RegisterSet, Swsb, SyncFn, Target, Token, Workaround};

use super::tokens::{Pending, each};
use super::{PIPELINE_DEPTH, When, is_counted, may_park_lanes};

/// The size of the ring of recent instructions.
const RING: usize = PIPELINE_DEPTH.next_power_of_two();

/// The waits that an instruction has no room for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Waits {
    /// A new annotation for the instruction before.
    pub on_previous: Option<Swsb>,
    /// The distance of the first `sync`.
    distance: u8,
    complete: u32,
    read: u32,
}

impl Waits {
    #[inline]
    fn tokens(&self) -> u32 {
        self.complete | self.read
    }

    /// Takes one wait, for a token of `allowed`, that fits beside `distance`.
    #[inline]
    fn take(&mut self, distance: u8, allowed: u32) -> Option<Token> {
        let (complete, read) = (self.complete & allowed, if distance == 0 { self.read & allowed } else { 0 });
        // Taking a lone wait of one kind saves a whole `sync`.
        let token = match complete == 0 || read != 0 && self.read.is_power_of_two() {
            true => Token::Src(each(read).next()? as u8),
            false => Token::Dst(each(complete).next()? as u8),
        };
        self.remove(token.id().into());
        Some(token)
    }

    #[inline]
    fn remove(&mut self, token: usize) {
        self.complete &= !(1 << token);
        self.read &= !(1 << token);
    }

    /// The `sync` instructions that do the waiting.
    #[inline]
    pub(crate) fn syncs(mut self) -> impl Iterator<Item = Instruction> {
        core::iter::from_fn(move || {
            if self.tokens() == 0 {
                return None;
            }
            let distance = core::mem::take(&mut self.distance);
            let swsb = Swsb::new(distance, self.take(distance, u32::MAX));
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

/// The last in-order instructions.
#[derive(Clone, Debug, Default)]
struct Pipeline {
    /// The newest is at `issued - 1`.
    recent: [Footprint; RING],
    issued: usize,
    /// How many of them may be incomplete.
    in_flight: usize,
    /// The same, when the last masked wait has taken place.
    masked_wait: (When, usize),
}

impl Pipeline {
    /// The distance to the nearest instruction that conflicts. The in-order pipe writes in order and behind its reads,
    /// so only a reader or an overtaker can conflict. Whole registers are compared, as Wa_14018126777 needs.
    #[inline]
    fn distance(&self, footprint: &Footprint, may_overtake: bool, runs: When) -> u8 {
        let overwritten = if may_overtake { footprint.writes } else { RegisterSet::EMPTY };
        let touched = footprint.reads | overwritten | RegisterSet::CONTROL;
        let conflicts = |&distance: &usize| {
            let earlier = &self.recent[self.issued.wrapping_sub(distance) % RING];
            !(earlier.writes & touched | earlier.reads & overwritten).is_empty()
        };
        let (waited, since) = self.masked_wait;
        let in_flight = if runs.implies(waited) { self.in_flight.min(since) } else { self.in_flight };
        (1..in_flight + 1).find(conflicts).map_or(0, |distance| (distance as u8).min(Swsb::MAX_DISTANCE))
    }

    #[inline]
    fn wait(&mut self, distance: u8, when: When) {
        match (usize::from(distance).checked_sub(1), when) {
            (None, _) | (_, When::NEVER) => {}
            (Some(left), When::ALWAYS) => self.in_flight = self.in_flight.min(left),
            (Some(left), _) => self.masked_wait = (when, left),
        }
    }

    #[inline]
    fn issue(&mut self, footprint: Footprint) {
        self.recent[self.issued % RING] = footprint;
        self.issued = self.issued.wrapping_add(1);
        self.in_flight = (self.in_flight + 1).min(PIPELINE_DEPTH);
        self.masked_wait.1 += 1;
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
    /// The distance of the instruction just before, and when it runs, if a token could be added to it.
    previous: Option<(u8, When)>,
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
        (self.pipeline.in_flight, self.pipeline.masked_wait) = (0, (When::NEVER, 0));
        (self.next_token, self.previous, self.needs_distance_1, self.divergence) = (0, None, false, 0);
        self.labels.clear();
        self.arrivals.clear();
        self.free_arrivals.clear();
    }

    fn gain_lanes(&mut self) {
        self.pending.gain_lanes();
        self.pipeline.masked_wait = (When::NEVER, 0);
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
        let mut footprint = Footprint::of(target, instruction);
        let touches_control = (footprint.reads | footprint.writes).intersects(RegisterSet::CONTROL);
        let tracked = RegisterSet::GENERAL | RegisterSet::ADDRESS;
        (footprint.reads, footprint.writes) = (footprint.reads & tracked, footprint.writes & tracked);
        let (may_run, must_run) = (When::may_run(instruction), When::must_run(instruction));

        let holds_back_next = touches_control
            || instruction.src.iter().any(Operand::is_indirect) && target.needs(Workaround::WaitAfterIndirect);
        let is_held_back = core::mem::replace(&mut self.needs_distance_1, holds_back_next);
        let ends = instruction.ends_thread() && target.needs(Workaround::WaitBeforeEnd);
        let distance = match is_held_back || touches_control || ends {
            true => 1,
            false => self.pipeline.distance(&footprint, instruction.is_out_of_order(), may_run),
        };
        self.pipeline.wait(distance, must_run);
        instruction.swsb = Swsb::new(distance, None);

        let goes_ahead =
            matches!(ahead, Some([Some(_), Some(_)])) && !matches!(instruction.opcode, Opcode::Call | Opcode::Calla);
        let drains = instruction.opcode.is_branch() && !goes_ahead;
        let mut waits = self.place_waits(target, instruction, footprint, drains);
        waits.distance = is_held_back.into();
        let has_room = instruction.swsb.token.is_none() && instruction.opcode.is_alu();
        self.previous = has_room.then_some((distance, must_run));

        if is_counted(instruction) {
            // Every instruction depends on the control registers.
            footprint.writes |= if touches_control { RegisterSet::CONTROL } else { RegisterSet::EMPTY };
            self.pipeline.issue(footprint);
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
        target: Target,
        instruction: &mut Instruction,
        footprint: Footprint,
        drains: bool,
    ) -> Waits {
        let (may_run, must_run) = (When::may_run(instruction), When::must_run(instruction));
        let mut needs = footprint;
        if drains {
            needs.writes = RegisterSet::GENERAL | RegisterSet::ADDRESS;
        }
        let (complete, read) = self.pending.conflicts(&needs, if drains { When::ALWAYS } else { may_run });
        let mut waits = Waits { complete, read, ..Waits::default() };
        // The waits that must be final. As in Mesa, that for a NoMask result is, where lanes have diverged.
        let strict = if drains {
            u32::MAX
        } else if self.divergence > 0 {
            self.pending.unmasked & complete
        } else {
            0
        };

        let mut taken = None;
        if !instruction.is_out_of_order() {
            let allowed = !strict | self.pending.settled_by(waits.tokens() & strict, must_run);
            // A wait that has most likely taken place already is made final where there is room.
            let spare = || each(self.pending.unsure).next().filter(|_| must_run == When::ALWAYS);
            let token =
                waits.take(instruction.swsb.distance, allowed).or_else(|| spare().map(|id| Token::Dst(id as u8)));
            token.into_iter().for_each(|token| self.pending.wait(token, must_run));
            token.into_iter().for_each(|token| waits.remove(token.id().into()));
            instruction.swsb.token = token;
        } else if !instruction.ends_thread() {
            taken = Some(self.choose_token(target, &mut waits, must_run));
        }
        if let Some((distance, before)) = self.previous.filter(|_| waits.tokens() != 0) {
            let passing = if may_run.implies(before) { !strict & !taken.map_or(0, |token| 1 << token) } else { 0 };
            if let Some(token) = waits.take(distance, passing | self.pending.settled_by(waits.tokens(), before)) {
                self.pending.wait(token, before);
                waits.on_previous = Some(Swsb::new(distance, Some(token)));
            }
        }
        each(waits.complete).for_each(|token| self.pending.wait(Token::Dst(token as u8), When::ALWAYS));
        each(waits.read).for_each(|token| self.pending.wait(Token::Src(token as u8), When::ALWAYS));
        if let Some(token) = taken {
            self.pending.take(token, footprint, may_run);
            instruction.swsb.token = Some(Token::Set(token as u8));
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
