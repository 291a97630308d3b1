//! Whether one access to memory must come before another, on any chip.

use gen_isa::MessageOp;
use hashbrown::HashMap;

use crate::ThreadId;
use crate::error::Site;

/// A message's number in its launch. Groups run one after the other, so all messages have one order.
type Time = u64;

/// Who makes an access, and when.
#[derive(Clone, Copy)]
pub(crate) struct Accessor {
    pub group: u32,
    pub thread: u8,
    /// `None` if the thread makes it for all its lanes.
    pub lane: Option<u8>,
    /// The index of the instruction.
    pub index: u32,
    /// How many barriers the thread has passed.
    pub barriers: u32,
    pub time: Time,
}

impl Accessor {
    pub fn site(&self) -> Site {
        let thread = ThreadId { group: self.group.into(), thread: self.thread.into() };
        Site { thread, index: self.index as usize, lanes: self.lane.map_or(!0, |lane| 1 << lane) }
    }
}

/// When a thread last did each thing that orders accesses.
#[derive(Clone, Copy, Default)]
struct Marks {
    /// Its lanes run in lock step, so a fence is all that a sub-group's barrier comes to.
    fence: Time,
    /// An atomic with a result may learn of a release.
    acquire: Time,
}

pub(crate) struct Order {
    pub now: Time,
    /// Whether the source may rely on the lanes' lock step, and the compiler may have dropped barriers.
    trusts_lock_step: bool,
    /// Of the current group.
    threads: Vec<Marks>,
    /// By group, the last atomic of each of its threads. Any atomic may tell others that earlier accesses are done, as
    /// when it opens a lock.
    releases: HashMap<u32, Vec<Accessor>>,
}

impl Order {
    /// For groups of so many `threads`.
    pub fn new(threads: usize, trusts_lock_step: bool) -> Self {
        Self { now: 1, trusts_lock_step, threads: vec![Marks::default(); threads], releases: HashMap::new() }
    }

    pub fn start_group(&mut self) {
        self.threads.fill(Marks::default());
    }

    /// Notes what a message `by` a thread orders, once all its accesses are made.
    pub fn finish_message(&mut self, by: Accessor, op: MessageOp, has_response: bool) {
        let marks = &mut self.threads[usize::from(by.thread)];
        self.now += 1;
        if self.trusts_lock_step || matches!(op, MessageOp::Fence { .. } | MessageOp::ScopedFence { .. }) {
            marks.fence = self.now;
        }
        if matches!(op, MessageOp::Atomic { .. }) {
            let releases = self.releases.entry(by.group).or_default();
            releases.retain(|release| release.thread != by.thread);
            releases.push(by);
            if has_response {
                marks.acquire = self.now;
            }
        }
    }

    /// Whether `earlier` must come before an access that is made now.
    pub fn precedes(&self, earlier: &Accessor, current: &Accessor) -> bool {
        let is_since = |time: Time| time > earlier.time;
        let is_released = || {
            let follows = |it: &Accessor| {
                it.thread == earlier.thread && it.time >= earlier.time || it.barriers > earlier.barriers
            };
            self.releases.get(&earlier.group).is_some_and(|releases| releases.iter().any(follows))
        };
        if earlier.group != current.group {
            return self.threads.iter().any(|marks| is_since(marks.acquire)) && is_released();
        }
        let marks = self.threads[usize::from(current.thread)];
        let is_same_lane = earlier.lane.zip(current.lane).is_none_or(|(theirs, ours)| theirs == ours);
        earlier.barriers < current.barriers
            || earlier.thread == current.thread && (is_same_lane || is_since(marks.fence))
            || is_since(marks.acquire) && is_released()
    }
}
