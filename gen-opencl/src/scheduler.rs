//! The library's two threads, and the device's clock.
//!
//! The commands of all queues run on the device's thread, one at a time, in the order in which they become ready. The
//! program's callbacks have the other thread, so one that blocks holds up no command.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, ThreadId};
use std::time::Instant;

use crate::c;

pub static DEVICE: LazyLock<Worker> = LazyLock::new(|| Worker::start("gen-opencl device"));
pub static CALLBACKS: LazyLock<Worker> = LazyLock::new(|| Worker::start("gen-opencl callbacks"));

/// As much as a program's main thread commonly has.
const STACK_BYTES: usize = 8 << 20;

type Task = Box<dyn FnOnce() + Send>;

/// A thread that runs tasks in order.
pub struct Worker {
    tasks: Sender<Task>,
    /// `None` if the system has no thread to give.
    thread: Option<ThreadId>,
}

impl Worker {
    fn start(name: &str) -> Self {
        let (tasks, inbox) = mpsc::channel::<Task>();
        let work = move || {
            c::reset_floating_point();
            inbox.into_iter().for_each(|task| _ = catch_unwind(AssertUnwindSafe(task)));
        };
        let thread = thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(work);
        Self { tasks, thread: thread.ok().map(|it| it.thread().id()) }
    }

    pub fn is_running(&self) -> bool {
        self.thread.is_some()
    }

    pub fn post(&self, task: impl FnOnce() + Send + 'static) {
        // No queue is made unless the threads run, and they never end.
        _ = self.tasks.send(Box::new(task));
    }

    /// Waits for the tasks that have been posted, unless one of them is asking.
    pub fn drain(&self) {
        if self.thread != Some(thread::current().id()) {
            let (done, wait) = mpsc::channel();
            self.post(move || _ = done.send(()));
            _ = wait.recv();
        }
    }
}

/// Runs `work` on a thread of its own, out of reach of the caller's stack size and rounding mode. `None` if it panics.
pub fn isolated<R: Send>(work: impl FnOnce() -> R + Send) -> Option<R> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
            c::reset_floating_point();
            work()
        });
        thread.ok()?.join().ok()
    })
}

/// How far the device's clock is ahead of the host's.
static LEAD: AtomicU64 = AtomicU64::new(1);

/// The device's clock, in nanoseconds.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + LEAD.load(Ordering::Relaxed)
}

/// Puts the clock forward to `time`, for a command that was simulated faster than the model says it runs.
pub fn reach(time: u64) {
    LEAD.fetch_add(time.saturating_sub(now()), Ordering::Relaxed);
}
