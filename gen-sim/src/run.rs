//! Runs a job to its report or its error.

use crate::job::Job;
use crate::memory::Buffer;
use crate::{Cause, Error, Report, origin, parallel};

/// The most hardware threads in a launch.
const MAX_THREADS: u64 = 1 << 26;

impl Job<'_> {
    /// Runs the launch, and reports on it.
    pub fn run(&self, buffers: &mut [Buffer<'_>]) -> Result<Report, Error> {
        let threads = self.groups.saturating_mul(self.masks.len() as u64);
        if threads > MAX_THREADS {
            return Err(Error::Launch(format!(
                "the launch has {threads} hardware threads, and the limit is {MAX_THREADS}"
            )));
        }
        if self.code.ops.is_empty() {
            return Err(Error::Launch("there is no code".into()));
        }
        match parallel::run_groups(self, buffers) {
            Ok(tally) => Ok(Report::new(self, &tally)),
            Err(mut fault) => {
                if matches!(fault.cause, Cause::Undefined(_)) {
                    fault.related.extend(origin::find(self, buffers, &fault));
                }
                Err(fault.into())
            }
        }
    }
}
