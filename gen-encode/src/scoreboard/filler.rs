//! Works out annotations in one pass, in the order of the code.
//!
//! The tokens that are pending at a forward branch are merged into the state at its label. A branch back, a call and a
//! return wait for all tokens, so no label's state depends on code after it. That costs little, as a loop's loads are
//! mostly used within the iteration.

use alloc::vec::Vec;

use gen_isa::{Footprint, Instruction, Opcode, RegisterSet, Swsb, SyncFn, Target, Token};

use super::{PIPELINE_DEPTH, is_counted};

const TOKENS: usize = Token::COUNT as usize;
/// The size of the ring of recent instructions.
const RING: usize = PIPELINE_DEPTH.next_power_of_two();

/// The tokens in a set of them, a bit each.
fn each(mut tokens: u16) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let token = (tokens != 0).then(|| tokens.trailing_zeros() as usize % TOKENS);
        tokens &= tokens.wrapping_sub(1);
        token
    })
}

/// What out-of-order instructions may still read and write.
#[derive(Clone, Copy, Debug, Default)]
struct Pending {
    /// The tokens that have a footprint.
    busy: u16,
    footprints: [Footprint; TOKENS],
}

impl Pending {
    fn merge(&mut self, other: &Self) {
        for token in each(other.busy) {
            self.footprints[token].reads |= other.footprints[token].reads;
            self.footprints[token].writes |= other.footprints[token].writes;
        }
        self.busy |= other.busy;
    }

    /// The tokens whose completion, and those whose reads, an instruction must wait for.
    #[inline]
    fn conflicts(&self, footprint: &Footprint) -> (u16, u16) {
        each(self.busy).fold((0, 0), |(complete, read), token| match &self.footprints[token] {
            held if held.writes.intersects(footprint.reads | footprint.writes) => (complete | 1 << token, read),
            held if held.reads.intersects(footprint.writes) => (complete, read | 1 << token),
            _ => (complete, read),
        })
    }

    #[inline]
    fn release(&mut self, complete: u16, read: u16) {
        for token in each(complete | read) {
            let held = &mut self.footprints[token];
            held.reads = RegisterSet::EMPTY;
            if complete >> token & 1 != 0 || held.writes.is_empty() {
                held.writes = RegisterSet::EMPTY;
                self.busy &= !(1 << token);
            }
        }
    }
}

/// The waits that an instruction has no room for.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Waits {
    /// A new annotation for the instruction before.
    pub on_previous: Option<Swsb>,
    complete: u16,
    read: u16,
}

impl Waits {
    /// Takes one wait that fits beside `distance`.
    #[inline]
    fn take(&mut self, distance: u8) -> Option<Token> {
        let (set, token): (_, fn(u8) -> Token) = match self.complete {
            // Taking a lone wait of one kind saves a whole `sync`.
            _ if distance == 0 && self.read.is_power_of_two() => (&mut self.read, Token::Src),
            0 if distance == 0 => (&mut self.read, Token::Src),
            _ => (&mut self.complete, Token::Dst),
        };
        let id = each(*set).next()?;
        *set &= !(1 << id);
        Some(token(id as u8))
    }

    /// The `sync` instructions that do the waiting.
    #[inline]
    pub(crate) fn syncs(mut self) -> impl Iterator<Item = Instruction> {
        core::iter::from_fn(move || {
            if self.complete | self.read == 0 {
                return None;
            }
            let swsb = Swsb::new(0, self.take(0));
            let (function, tokens) = match self.complete {
                0 => (SyncFn::AllRead, core::mem::take(&mut self.read)),
                _ => (SyncFn::AllWrite, core::mem::take(&mut self.complete)),
            };
            let mut sync = Instruction::sync(if tokens == 0 { SyncFn::Nop } else { function }).with_swsb(swsb);
            if tokens != 0 {
                sync.src[0] = u32::from(tokens).into();
            }
            Some(sync)
        })
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Filler {
    pending: Pending,
    next_token: usize,
    /// The last in-order instructions, the newest at `issued - 1`.
    recent: [Footprint; RING],
    issued: usize,
    /// How many of them may be incomplete.
    in_flight: usize,
    /// The annotation of the instruction just before, if a token could be added to it.
    previous: Option<Swsb>,
    /// Whether that instruction touched a control register, which the next must wait for.
    after_control: bool,
    /// By label: while it is ahead, the index of what is pending where branches to it leave.
    labels: Vec<Option<u32>>,
    arrivals: Vec<Pending>,
    free_arrivals: Vec<u32>,
}

impl Filler {
    pub(crate) fn reset(&mut self) {
        self.pending.release(self.pending.busy, 0);
        (self.next_token, self.in_flight, self.previous, self.after_control) = (0, 0, None, false);
        self.labels.clear();
        self.arrivals.clear();
        self.free_arrivals.clear();
    }

    #[inline]
    fn back(&self, distance: usize) -> &Footprint {
        &self.recent[self.issued.wrapping_sub(distance) % RING]
    }

    /// Notes that a label is bound here.
    pub(crate) fn arrive(&mut self, label: usize) {
        self.previous = None;
        if let Some(index) = self.labels.get_mut(label).and_then(Option::take) {
            let arrival = &mut self.arrivals[index as usize];
            self.pending.merge(arrival);
            arrival.release(arrival.busy, 0);
            self.free_arrivals.push(index);
        }
    }

    /// Notes a branch to a label that is ahead.
    fn leave_for(&mut self, label: usize) {
        if self.pending.busy == 0 {
            return;
        }
        if self.labels.len() <= label {
            self.labels.resize(label + 1, None);
        }
        let index = *self.labels[label].get_or_insert_with(|| {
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
        let goes_ahead =
            matches!(ahead, Some([Some(_), Some(_)])) && !matches!(instruction.opcode, Opcode::Call | Opcode::Calla);
        let drains = instruction.opcode.is_branch() && !goes_ahead;

        let mut needs = footprint;
        if drains {
            needs.writes = tracked;
        }
        let (complete, read) = self.pending.conflicts(&needs);
        let waits_for_all = core::mem::replace(&mut self.after_control, touches_control) || touches_control;
        let distance = if waits_for_all { 1 } else { self.distance(&footprint, instruction.is_out_of_order()) };
        self.pending.release(complete, read);
        if distance != 0 {
            self.in_flight = self.in_flight.min(usize::from(distance) - 1);
        }

        let mut waits = Waits { on_previous: None, complete, read };
        let token = match instruction.is_out_of_order() {
            true => self.take_token(instruction, footprint, &mut waits),
            false => waits.take(distance),
        };
        instruction.swsb = Swsb::new(distance, token);
        if let Some(previous) = self.previous.filter(|_| waits.complete | waits.read != 0) {
            waits.on_previous = waits.take(previous.distance).map(|token| Swsb::new(previous.distance, Some(token)));
        }
        self.previous = Some(instruction.swsb).filter(|_| token.is_none() && instruction.opcode.is_alu());

        if is_counted(instruction) {
            self.recent[self.issued % RING] = footprint;
            self.issued = self.issued.wrapping_add(1);
            self.in_flight = (self.in_flight + 1).min(PIPELINE_DEPTH);
        }
        match ahead {
            Some([Some(jip), Some(uip)]) if jip == uip => self.leave_for(jip),
            _ => ahead.into_iter().flatten().flatten().for_each(|label| self.leave_for(label)),
        }
        waits
    }

    /// The distance to the nearest in-order instruction that conflicts. The in-order pipe writes in order and behind
    /// its reads, so only a reader or an overtaker can conflict.
    #[inline]
    fn distance(&self, footprint: &Footprint, may_overtake: bool) -> u8 {
        let overwritten = if may_overtake { footprint.writes } else { RegisterSet::EMPTY };
        let touched = footprint.reads | overwritten;
        let conflicts = |&distance: &usize| {
            let earlier = self.back(distance);
            !(earlier.writes & touched | earlier.reads & overwritten).is_empty()
        };
        (1..self.in_flight + 1).find(conflicts).map_or(0, |distance| (distance as u8).min(Swsb::MAX_DISTANCE))
    }

    fn take_token(&mut self, instruction: &Instruction, footprint: Footprint, waits: &mut Waits) -> Option<Token> {
        if instruction.ends_thread() {
            return None;
        }
        // Taking a token waits for its last holder, so one that must be waited for anyway saves a `sync`. Otherwise
        // tokens go round, which gives a store the longest time to complete.
        let token = each(waits.complete).next().unwrap_or_else(|| {
            let idle = (!self.pending.busy).rotate_right(self.next_token as u32).trailing_zeros() as usize;
            let token = (self.next_token + idle) % TOKENS;
            self.next_token = (token + 1) % TOKENS;
            token
        });
        waits.complete &= !(1 << token);
        waits.read &= !(1 << token);
        self.pending.footprints[token] = footprint;
        self.pending.busy |= 1 << token;
        Some(Token::Set(token as u8))
    }
}
