//! In-order queues, and how a command goes through one.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::Mutex;

use crate::context::{Context, Properties};
use crate::device;
use crate::error::{Result, ensure};
use crate::event::Event;
use crate::handle::{Handle, Object, object};
use crate::info::Info;
use crate::scheduler::{self, CALLBACKS, DEVICE};

/// What a subslice's data port moves in a cycle.
const BYTES_PER_CYCLE: usize = 64;

pub struct Queue {
    handle: Handle,
    pub context: Arc<Context>,
    flags: cl_command_queue_properties,
    properties: Properties,
    /// The event of the last command, which keeps it alive until it ends.
    last: Mutex<Weak<Event>>,
    /// Whether a command has failed whose event the program did not take. The next call that waits tells it so.
    has_unseen_failure: AtomicBool,
}

object!(Queue, CL_INVALID_COMMAND_QUEUE);

/// Work for the device, with its arguments checked. It holds the objects that it needs.
pub struct Command {
    kind: cl_command_type,
    is_blocking: bool,
    /// Gives the cycles that it takes.
    work: Box<dyn FnOnce() -> Result<u64> + Send>,
}

impl Command {
    pub fn new(kind: cl_command_type, work: impl FnOnce() -> Result<u64> + Send + 'static) -> Self {
        Self { kind, is_blocking: false, work: Box::new(work) }
    }

    /// One that only takes its place in the order.
    pub fn marker(kind: cl_command_type) -> Self {
        Self::new(kind, || Ok(0))
    }

    /// One that moves so many bytes.
    pub fn transfer(kind: cl_command_type, bytes: usize, work: impl FnOnce() + Send + 'static) -> Self {
        Self::new(kind, move || {
            work();
            Ok((bytes / BYTES_PER_CYCLE) as u64)
        })
    }

    /// Keeps `objects` alive until it has run.
    pub fn holding(self, objects: impl Send + 'static) -> Self {
        let work = self.work;
        Self { work: Box::new(move || (work(), objects).0), ..self }
    }

    pub fn blocking(self, is_blocking: cl_bool) -> Self {
        Self { is_blocking: is_blocking != CL_FALSE, ..self }
    }
}

impl Queue {
    pub fn new(context: Arc<Context>, flags: cl_command_queue_properties, properties: Properties) -> Result<Arc<Self>> {
        let unsupported = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
        ensure(flags & !(unsupported | CL_QUEUE_PROFILING_ENABLE) == 0, CL_INVALID_VALUE)?;
        ensure(flags & unsupported == 0, CL_INVALID_QUEUE_PROPERTIES)?;
        ensure(properties.get(CL_QUEUE_SIZE.into()).is_none(), CL_INVALID_VALUE)?;
        ensure(DEVICE.is_running() && CALLBACKS.is_running(), CL_OUT_OF_HOST_MEMORY)?;
        let (handle, last, has_unseen_failure) = Default::default();
        Ok(Arc::new(Self { handle, context, flags, properties, last, has_unseen_failure }))
    }

    pub fn with_properties(context: Arc<Context>, properties: Properties) -> Result<Arc<Self>> {
        properties.check(&[CL_QUEUE_PROPERTIES.into(), CL_QUEUE_SIZE.into()], CL_INVALID_VALUE)?;
        Self::new(context, properties.get(CL_QUEUE_PROPERTIES.into()).unwrap_or(0), properties)
    }

    pub fn is_profiled(&self) -> bool {
        self.flags & CL_QUEUE_PROFILING_ENABLE != 0
    }

    /// Has `command` run after the queue's earlier ones and after `awaited`, which must be of its context. `is_watched`
    /// says whether the program takes the event.
    pub fn enqueue(
        self: &Arc<Self>,
        command: Command,
        awaited: Vec<Arc<Event>>,
        is_watched: bool,
    ) -> Result<Arc<Event>> {
        let (event, is_blocking) = (Event::of_command(self, command.kind), command.is_blocking);
        let previous = std::mem::replace(&mut *self.last.lock(), Arc::downgrade(&event)).upgrade();
        let is_seen = is_watched || is_blocking;
        let job = Job { queue: self.clone(), event: event.clone(), command, awaited: awaited.clone(), is_seen };
        let job = Arc::new(Mutex::new(job));
        for earlier in awaited.iter().chain(&previous) {
            let job = job.clone();
            earlier.then(|| Job::submit_if_last(job));
        }
        Job::submit_if_last(job);
        if is_blocking {
            event.wait()?;
            self.take_failure()?;
        }
        Ok(event)
    }

    /// Waits for all commands, and for their callbacks.
    pub fn finish(&self) -> Result {
        let last = self.last.lock().upgrade();
        last.into_iter().for_each(|event| _ = event.wait());
        CALLBACKS.drain();
        self.take_failure()
    }

    fn take_failure(&self) -> Result {
        ensure(!self.has_unseen_failure.swap(false, Ordering::Relaxed), CL_OUT_OF_RESOURCES)
    }

    pub fn info(&self, name: cl_command_queue_info) -> Result<Info> {
        Ok(match name {
            CL_QUEUE_CONTEXT => self.context.raw().into(),
            CL_QUEUE_DEVICE => device::raw().into(),
            CL_QUEUE_REFERENCE_COUNT => self.reference_count().into(),
            CL_QUEUE_PROPERTIES => self.flags.into(),
            CL_QUEUE_PROPERTIES_ARRAY => self.properties.info(),
            CL_QUEUE_DEVICE_DEFAULT => 0usize.into(),
            // Only a queue on the device has one.
            CL_QUEUE_SIZE => return Err(CL_INVALID_COMMAND_QUEUE),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

/// A command on its way. Each event that it waits for holds a reference.
struct Job {
    queue: Arc<Queue>,
    event: Arc<Event>,
    command: Command,
    awaited: Vec<Arc<Event>>,
    /// Whether the program can tell that it has failed.
    is_seen: bool,
}

impl Job {
    fn submit_if_last(reference: Arc<Mutex<Self>>) {
        if let Some(job) = Arc::into_inner(reference).map(Mutex::into_inner) {
            _ = job.event.advance(CL_SUBMITTED, scheduler::now());
            DEVICE.post(|| job.run());
        }
    }

    fn run(self) {
        let Self { queue, event, command, awaited, is_seen } = self;
        let start = scheduler::now();
        // The command lets go of its objects before its event ends.
        let outcome = if awaited.into_iter().any(|earlier| earlier.has_failed()) {
            drop(command);
            Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        } else {
            _ = event.advance(CL_RUNNING, start);
            let outcome = catch_unwind(AssertUnwindSafe(command.work)).unwrap_or(Err(CL_OUT_OF_RESOURCES));
            queue.has_unseen_failure.fetch_or(outcome.is_err() && !is_seen, Ordering::Relaxed);
            outcome
        };
        let end = start + outcome.unwrap_or(0).max(1);
        scheduler::reach(end);
        drop(queue);
        _ = event.advance(outcome.err().unwrap_or(CL_COMPLETE), end);
    }
}
