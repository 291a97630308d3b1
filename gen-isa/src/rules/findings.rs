//! What a check has found so far.

use super::{Rule, Rules};

/// Ends a quick check: the instruction breaks a rule, or meets one that few instructions do.
pub(super) struct Unusual;

pub(super) type Checked<T = ()> = Result<T, Unusual>;

/// The rules that every instruction meets report here, so that one statement of them serves three kinds of check:
/// [`Passing`], [`Usual`], and the thorough one that collects all [`Rules`].
pub(super) trait Findings {
    /// Does work that few instructions need, which a quick check leaves to a thorough one.
    fn rarely<R>(&mut self, work: impl FnOnce(&mut Rules) -> R) -> Checked<R>;

    /// Notes `rule` as broken if `is_broken`.
    #[inline(always)]
    fn flag(&mut self, rule: Rule, is_broken: bool) -> Checked {
        if is_broken { self.rarely(|broken| broken.add(rule)) } else { Ok(()) }
    }
}

impl Findings for Rules {
    #[inline(always)]
    fn rarely<R>(&mut self, work: impl FnOnce(&mut Rules) -> R) -> Checked<R> {
        Ok(work(self))
    }
}

/// Collects the limits on width, unless there is more to say. With no calls to make, it keeps its facts in registers.
#[derive(Default)]
pub(super) struct Usual(pub Rules);

impl Findings for Usual {
    #[inline(always)]
    fn rarely<R>(&mut self, work: impl FnOnce(&mut Rules) -> R) -> Checked<R> {
        Passing.rarely(work)
    }

    #[inline(always)]
    fn flag(&mut self, rule: Rule, is_broken: bool) -> Checked {
        // Any other fault is an error, which need not be quick.
        if rule.limits_width() {
            self.0.0 |= u128::from(is_broken) << rule as u32;
            Ok(())
        } else {
            Passing.flag(rule, is_broken)
        }
    }
}

/// Only tells that no rule is broken. It has no state to keep, and can count on all that it has passed.
pub(super) struct Passing;

impl Findings for Passing {
    #[inline(always)]
    fn rarely<R>(&mut self, _: impl FnOnce(&mut Rules) -> R) -> Checked<R> {
        core::hint::cold_path();
        Err(Unusual)
    }
}
