//! Barriers that not all of a group's work-items reach.

use crate::Cause;
use crate::error::{Outcome, Problem, Site};

/// All lanes of a thread must be there when it signals, and none `parked` elsewhere. A chip only counts threads.
pub(crate) fn check_lanes(parked: Option<Site>) -> Outcome {
    match parked {
        Some(parked) => Err(divergence("only some work-items reach it").with("others have gone on to", parked)),
        None => Ok(()),
    }
}

/// Another thread has signalled with a different instruction, at `theirs`.
pub(crate) fn signalled_elsewhere(theirs: Site) -> Box<Problem> {
    divergence("only some work-items reach it").with("others are at another", theirs)
}

/// A thread that the barrier counts has come to its `end`.
pub(crate) fn never_completes(end: Site) -> Box<Problem> {
    divergence(&format!("it cannot complete, as thread {} has ended", end.thread.thread)).with("the end", end)
}

fn divergence(text: &str) -> Box<Problem> {
    Problem::new(Cause::Barrier(text.into()))
}
