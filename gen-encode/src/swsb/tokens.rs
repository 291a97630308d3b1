//! The filler's account of the tokens: what each one's holder may still touch, and who has waited for it.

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

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pending {
    /// The tokens that have a holder.
    pub busy: u32,
    /// Those whose holders ignore the mask.
    pub unmasked: u32,
    /// Those whose completion was waited for by an instruction that may have been dropped.
    pub unsure: u32,
    holders: [Holder; TOKENS],
}

impl Pending {
    pub fn clear(&mut self) {
        each(self.busy).for_each(|token| self.holders[token] = Holder::default());
        (self.busy, self.unmasked, self.unsure) = (0, 0, 0);
    }

    /// Allows for another path. No wait that depends on the mask is carried over from it.
    pub fn merge(&mut self, other: &Self) {
        for token in each(other.busy) {
            let (ours, theirs) = (&mut self.holders[token], &other.holders[token]);
            ours.footprint.reads |= theirs.footprint.reads;
            ours.footprint.writes |= theirs.footprint.writes;
            ours.issued = ours.issued.or(theirs.issued);
        }
        self.busy |= other.busy;
        self.unmasked |= other.unmasked;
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

    /// The tokens whose completion, and those whose reads, must be waited for by an instruction that `runs` so.
    #[inline]
    pub fn conflicts(&self, footprint: &Footprint, runs: When) -> (u32, u32) {
        each(self.busy).fold((0, 0), |(complete, read), token| {
            let holder = &self.holders[token];
            if holder.footprint.writes.intersects(footprint.reads | footprint.writes) && !runs.implies(holder.complete)
            {
                (complete | 1 << token, read)
            } else if holder.footprint.reads.intersects(footprint.writes) && !runs.implies(holder.read) {
                (complete, read | 1 << token)
            } else {
                (complete, read)
            }
        })
    }

    /// Those of `tokens` whose results an instruction that `runs` so may find incomplete.
    pub fn writing(&self, tokens: u32, runs: When) -> u32 {
        let is_incomplete = |holder: &Holder| !holder.footprint.writes.is_empty() && !runs.implies(holder.complete);
        each(tokens & self.busy).filter(|&token| is_incomplete(&self.holders[token])).map(|token| 1 << token).sum()
    }

    /// Those of `tokens` whose holders cannot have run unless `waits` holds, so that such a wait is final.
    #[inline]
    pub fn settled_by(&self, tokens: u32, waits: When) -> u32 {
        each(tokens).filter(|&token| self.holders[token].issued.implies(waits)).map(|token| 1 << token).sum()
    }

    /// Notes a wait that takes place `when` that holds.
    #[inline]
    pub fn wait(&mut self, token: Token, when: When) {
        let id = usize::from(token.id()) % TOKENS;
        let (holder, bit) = (&mut self.holders[id], 1 << id);
        holder.read = holder.read.or(when);
        if holder.issued.implies(holder.read) {
            holder.footprint.reads = RegisterSet::EMPTY;
        }
        if !matches!(token, Token::Src(_)) {
            holder.complete = holder.complete.or(when);
            self.unsure |= bit;
            if holder.issued.implies(holder.complete) {
                holder.footprint.writes = RegisterSet::EMPTY;
            }
        }
        if (holder.footprint.reads | holder.footprint.writes).is_empty() {
            *holder = Holder::default();
            (self.busy, self.unmasked, self.unsure) = (self.busy & !bit, self.unmasked & !bit, self.unsure & !bit);
        }
    }

    /// Gives a token, whose last holder has been waited for, to an instruction that `runs` so.
    #[inline]
    pub fn take(&mut self, token: usize, footprint: Footprint, runs: When) {
        self.holders[token] = Holder { footprint, issued: runs, complete: When::NEVER, read: When::NEVER };
        self.busy |= 1 << token;
        self.unsure &= !(1 << token);
        self.unmasked = self.unmasked & !(1 << token) | u32::from(runs == When::ALWAYS) << token;
    }
}
