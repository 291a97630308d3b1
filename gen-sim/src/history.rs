//! When a thread's path is replayed.
//!
//! A thread's timing, and whether it keeps to the scoreboard, follow from its path alone and change none of its values.
//! So a thread only records its path as it runs, and a [`Pipeline`] replays that afterwards. Most threads of a launch
//! take one of a few paths, and each of those is replayed once.

use std::rc::Rc;

use hashbrown::HashMap;

use crate::job::Job;
use crate::path::Path;
use crate::pipeline::{Cost, Pipeline};
use crate::report::Tally;
use crate::{Fault, ThreadId};

/// The most stretches that a thread records before they are replayed.
const LONGEST_PATH: usize = 1 << 15;
/// About how many bytes a worker spends on remembering paths.
const MEMO_BYTES: usize = 1 << 23;

#[derive(Default)]
pub(crate) struct History<'a> {
    /// What has not been replayed yet.
    pub path: Path,
    /// What has, if the thread could not wait for its end.
    pipeline: Option<Box<Pipeline<'a>>>,
}

impl<'a> History<'a> {
    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.path.stretches.len() >= LONGEST_PATH
    }

    /// Replays the path so far, and returns the cycle that it has reached.
    pub fn catch_up(&mut self, job: &'a Job<'a>, thread: ThreadId, tally: &mut Tally) -> Result<u64, Box<Fault>> {
        let pipeline = self.pipeline.get_or_insert_with(|| Box::new(Pipeline::new(job, thread)));
        pipeline.replay(&self.path, &mut tally.stalls, &mut tally.warnings)?;
        self.path.clear();
        Ok(pipeline.now())
    }

    /// What the thread cost, now that it has ended. This leaves the history empty.
    pub fn finish(
        &mut self,
        job: &'a Job<'a>,
        thread: ThreadId,
        memo: &mut Memo,
        tally: &mut Tally,
    ) -> Result<Rc<Cost>, Box<Fault>> {
        let cost = match self.pipeline.take() {
            Some(mut pipeline) => {
                pipeline.replay(&self.path, &mut tally.stalls, &mut tally.warnings)?;
                Rc::new(pipeline.finish())
            }
            None => memo.cost(job, thread, &self.path, tally)?,
        };
        self.path.clear();
        Ok(cost)
    }
}

/// The paths that a worker has replayed.
#[derive(Default)]
pub(crate) struct Memo {
    known: HashMap<Path, Known>,
    bytes: usize,
}

struct Known {
    cost: Rc<Cost>,
    /// By instruction.
    stalls: Vec<u64>,
    /// How many threads took the path.
    threads: u64,
}

impl Memo {
    fn cost<'a>(
        &mut self,
        job: &'a Job<'a>,
        thread: ThreadId,
        path: &Path,
        tally: &mut Tally,
    ) -> Result<Rc<Cost>, Box<Fault>> {
        if let Some(known) = self.known.get_mut(path) {
            known.threads += 1;
            return Ok(known.cost.clone());
        }
        if self.bytes > MEMO_BYTES {
            self.settle(tally);
        }
        let (mut pipeline, mut stalls) = (Pipeline::new(job, thread), vec![0; tally.stalls.len()]);
        pipeline.replay(path, &mut stalls, &mut tally.warnings)?;
        let cost = Rc::new(pipeline.finish());
        self.bytes += size_of_val(&stalls[..]) + size_of_val(&path.stretches[..]) + size_of_val(&path.computed[..]);
        self.known.insert(path.clone(), Known { cost: cost.clone(), stalls, threads: 1 });
        Ok(cost)
    }

    /// Adds the stalls of all threads to `tally`, and forgets their paths.
    pub fn settle(&mut self, tally: &mut Tally) {
        for (_, Known { stalls, threads, .. }) in self.known.drain() {
            tally.stalls.iter_mut().zip(stalls).for_each(|(total, stall)| *total += stall * threads);
        }
        self.bytes = 0;
    }
}
