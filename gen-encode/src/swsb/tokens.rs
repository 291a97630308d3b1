//! The filler's account of the tokens: what each one's holder may still touch, and who has waited for it.

use core::mem;

use gen_isa::{Footprint, RegisterSet, Target, Token};

use super::When;

/// Room for the tokens of any target.
pub(super) const TOKENS: usize = Target::MAX_TOKENS as usize;

/// The tokens in a set of them, a bit each.
pub(super) fn each(mut tokens: u32) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let token = (tokens != 0).then(|| tokens.trailing_zeros() as usize % TOKENS);
        tokens &= tokens.wrapping_sub(1);
        token
    })
}

/// An out-of-order instruction that may not be complete.
#[derive(Clone, Copy, Debug, Default)]
struct Holder {
    footprint: Footprint,
    /// What holds of the present mask if it was issued at all.
    issued: When,
    /// When an instruction has waited for its completion, and when for its reads.
    complete: When,
    read: When,
}

impl Holder {
    fn issue(&mut self, issued: When) {
        (self.issued, self.complete, self.read) = (issued, When::NEVER, When::NEVER);
    }
}

/// The tokens whose holders write a register that an instruction touches, and those whose holders read one that it
/// writes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Conflicts {
    pub writers: u32,
    pub readers: u32,
}

impl Conflicts {
    pub const NONE: Self = Self { writers: 0, readers: 0 };
}

/// What is pending where branches leave for a label. No wait that depends on the mask is carried there.
#[derive(Clone, Debug, Default)]
pub(super) struct Arrival {
    busy: u32,
    unmasked: u32,
    holders: [(Footprint, When); TOKENS],
}

#[derive(Clone, Debug)]
pub(super) struct Pending {
    /// The tokens that have a holder.
    pub busy: u32,
    /// Those whose holders ignore the mask.
    pub unmasked: u32,
    /// Those whose completion was waited for by an instruction that may have been dropped.
    pub unsure: u32,
    /// Those whose holders may still write or read any register.
    pub all: Conflicts,
    holders: [Holder; TOKENS],
    /// The holders' footprints by register: the tokens that may still write it, and those that may still read it.
    pub writers: [u32; RegisterSet::CAPACITY],
    pub readers: [u32; RegisterSet::CAPACITY],
}

impl Default for Pending {
    fn default() -> Self {
        let (none, holders) = ([0; RegisterSet::CAPACITY], Default::default());
        Self { busy: 0, unmasked: 0, unsure: 0, all: Conflicts::NONE, holders, writers: none, readers: none }
    }
}

impl Pending {
    pub fn clear(&mut self) {
        each(self.busy).for_each(|token| self.wait(Token::Dst(token as u8), When::ALWAYS));
    }

    /// Adds this path to those that lead to a label.
    pub fn leave(&self, arrival: &mut Arrival) {
        for token in each(self.busy) {
            let (ours, (footprint, issued)) = (&self.holders[token], &mut arrival.holders[token]);
            footprint.reads |= ours.footprint.reads;
            footprint.writes |= ours.footprint.writes;
            *issued = issued.or(ours.issued);
        }
        arrival.busy |= self.busy;
        arrival.unmasked |= self.unmasked;
    }

    /// Allows for the other paths to a label, and leaves `arrival` empty.
    pub fn arrive(&mut self, arrival: &mut Arrival) {
        for token in each(arrival.busy) {
            let (footprint, issued) = mem::take(&mut arrival.holders[token]);
            self.hold(token, &footprint);
            self.holders[token].issued = self.holders[token].issued.or(issued);
        }
        self.busy |= mem::take(&mut arrival.busy);
        self.unmasked |= mem::take(&mut arrival.unmasked);
    }

    /// Adds to what a token's holder may touch.
    fn hold(&mut self, token: usize, footprint: &Footprint) {
        let (held, bit) = (&mut self.holders[token % TOKENS].footprint, 1 << token);
        held.reads |= footprint.reads;
        held.writes |= footprint.writes;
        footprint.reads.for_each_member(|register| {
            self.readers[register] |= bit;
            self.all.readers |= bit;
        });
        footprint.writes.for_each_member(|register| {
            self.writers[register] |= bit;
            self.all.writers |= bit;
        });
    }

    #[inline(always)]
    fn release_reads(&mut self, token: usize) {
        release(&mut self.holders[token].footprint.reads, &mut self.readers, &mut self.all.readers, 1 << token);
    }

    #[inline(always)]
    fn release_writes(&mut self, token: usize) {
        release(&mut self.holders[token].footprint.writes, &mut self.writers, &mut self.all.writers, 1 << token);
    }

    /// Notes that lanes may have been enabled, so that the waits so far say nothing about the present mask.
    pub fn gain_lanes(&mut self) {
        for token in each(self.busy) {
            (self.holders[token].complete, self.holders[token].read) = (When::NEVER, When::NEVER);
        }
        self.unsure = 0;
    }

    /// Notes that lanes may have been disabled, so that the holders may have run whatever the present mask is.
    pub fn lose_lanes(&mut self) {
        each(self.busy).for_each(|token| self.holders[token].issued = When::ALWAYS);
    }

    /// Of `conflicts`, the tokens whose completion, and those whose reads, must be waited for by an instruction that
    /// `runs` so.
    #[inline]
    pub fn awaited(&self, conflicts: Conflicts, runs: When) -> (u32, u32) {
        let complete = self.writing(conflicts.writers, runs);
        let unread = each(conflicts.readers & !complete).filter(|&token| !runs.implies(self.holders[token].read));
        (complete, unread.map(|token| 1 << token).sum())
    }

    /// Those of `tokens` whose results an instruction that `runs` so may find incomplete.
    #[inline]
    pub fn writing(&self, tokens: u32, runs: When) -> u32 {
        let is_incomplete = |&token: &usize| !runs.implies(self.holders[token].complete);
        each(tokens & self.all.writers).filter(is_incomplete).map(|token| 1 << token).sum()
    }

    /// Those of `tokens` whose holders cannot have run unless `waits` holds, so that such a wait is final.
    #[inline]
    pub fn settled_by(&self, tokens: u32, waits: When) -> u32 {
        each(tokens).filter(|&token| self.holders[token].issued.implies(waits)).map(|token| 1 << token).sum()
    }

    /// Notes a wait that takes place `when` that holds.
    pub fn wait(&mut self, token: Token, when: When) {
        let id = usize::from(token.id()) % TOKENS;
        let (holder, bit) = (&mut self.holders[id], 1 << id);
        holder.read = holder.read.or(when);
        let (has_read, mut is_complete) = (holder.issued.implies(holder.read), false);
        if !matches!(token, Token::Src(_)) {
            holder.complete = holder.complete.or(when);
            self.unsure |= bit;
            is_complete = holder.issued.implies(holder.complete);
        }
        if has_read {
            self.release_reads(id);
        }
        if is_complete {
            self.release_writes(id);
        }
        if (self.all.readers | self.all.writers) & bit == 0 {
            self.holders[id].issue(When::NEVER);
            (self.busy, self.unmasked, self.unsure) = (self.busy & !bit, self.unmasked & !bit, self.unsure & !bit);
        }
    }

    /// Gives a token, whose last holder has been waited for, to an instruction that `runs` so.
    pub fn take(&mut self, token: usize, footprint: &Footprint, runs: When) {
        self.release_reads(token);
        self.release_writes(token);
        self.hold(token, footprint);
        self.holders[token].issue(runs);
        self.busy |= 1 << token;
        self.unsure &= !(1 << token);
        self.unmasked = self.unmasked & !(1 << token) | u32::from(runs == When::ALWAYS) << token;
    }
}

/// Empties the set that the token with this `bit` has `held`, and takes the bit out of the indexes.
#[inline(always)]
fn release(held: &mut RegisterSet, by_register: &mut [u32; RegisterSet::CAPACITY], all: &mut u32, bit: u32) {
    if *all & bit != 0 {
        *all &= !bit;
        mem::take(held).for_each_member(|register| by_register[register] &= !bit);
    }
}
