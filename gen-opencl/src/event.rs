//! Events.

use std::sync::Arc;

use opencl_sys::*;
use parking_lot::{Condvar, Mutex};

use crate::context::Context;
use crate::error::{Result, ensure};
use crate::handle::{Handle, Object, Raw, object};
use crate::info::Info;
use crate::queue::Queue;
use crate::scheduler::{self, CALLBACKS};

/// Gets the event's handle and a status.
type Callback = Box<dyn FnOnce(Raw, cl_int) + Send>;

pub struct Event {
    handle: Handle,
    pub context: Arc<Context>,
    /// `None` for a user event.
    queue: Option<Arc<Queue>>,
    kind: cl_command_type,
    state: Mutex<State>,
    ended: Condvar,
}

object!(Event, CL_INVALID_EVENT);

#[derive(Default)]
struct State {
    /// It falls from `CL_QUEUED` to `CL_COMPLETE`, or below that to an error.
    status: cl_int,
    /// When each status was reached, by its number.
    times: [u64; 4],
    /// The program's, each with the status that it waits for.
    callbacks: Vec<(cl_int, Callback)>,
    /// What lets the commands go on that wait for the end.
    dependents: Vec<Box<dyn FnOnce() + Send>>,
}

impl Event {
    fn new(context: Arc<Context>, queue: Option<Arc<Queue>>, kind: cl_command_type, status: cl_int) -> Arc<Self> {
        let state = Mutex::new(State { status, times: [scheduler::now(); 4], ..State::default() });
        Arc::new(Self { handle: Handle::default(), context, queue, kind, state, ended: Condvar::new() })
    }

    pub fn of_command(queue: &Arc<Queue>, kind: cl_command_type) -> Arc<Self> {
        Self::new(queue.context.clone(), Some(queue.clone()), kind, CL_QUEUED)
    }

    pub fn of_user(context: Arc<Context>) -> Arc<Self> {
        Self::new(context, None, CL_COMMAND_USER, CL_SUBMITTED)
    }

    pub fn has_failed(&self) -> bool {
        self.state.lock().status < CL_COMPLETE
    }

    /// Moves on to `status` at `time`. An event ends only once.
    pub fn advance(self: &Arc<Self>, status: cl_int, time: u64) -> Result {
        let mut state = self.state.lock();
        ensure(state.status > CL_COMPLETE, CL_INVALID_OPERATION)?;
        state.status = status;
        state.times[status.max(CL_COMPLETE) as usize] = time;
        for (awaited, callback) in state.callbacks.extract_if(.., |&mut (awaited, _)| status <= awaited) {
            let event = self.clone();
            CALLBACKS.post(move || callback(event.raw(), reported(awaited, status)));
        }
        if status <= CL_COMPLETE {
            let dependents = std::mem::take(&mut state.dependents);
            drop(state);
            self.ended.notify_all();
            dependents.into_iter().for_each(|go_on| go_on());
        }
        Ok(())
    }

    pub fn set_by_user(self: &Arc<Self>, status: cl_int) -> Result {
        ensure(self.queue.is_none(), CL_INVALID_EVENT)?;
        ensure(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
        self.advance(status, scheduler::now())
    }

    pub fn add_callback(&self, awaited: cl_int, callback: impl FnOnce(Raw, cl_int) + Send + 'static) -> Result {
        ensure((CL_COMPLETE..=CL_SUBMITTED).contains(&awaited), CL_INVALID_VALUE)?;
        let mut state = self.state.lock();
        let status = state.status;
        if status > awaited {
            state.callbacks.push((awaited, Box::new(callback)));
        } else {
            drop(state);
            callback(self.raw(), reported(awaited, status));
        }
        Ok(())
    }

    /// Calls `go_on` once the event has ended, well or not.
    pub fn then(&self, go_on: impl FnOnce() + Send + 'static) {
        let mut state = self.state.lock();
        if state.status > CL_COMPLETE {
            state.dependents.push(Box::new(go_on));
        } else {
            drop(state);
            go_on();
        }
    }

    /// Waits for the end, and fails with the event's error.
    pub fn wait(&self) -> Result {
        let mut state = self.state.lock();
        self.ended.wait_while(&mut state, |state| state.status > CL_COMPLETE);
        ensure(state.status == CL_COMPLETE, state.status)
    }

    pub fn wait_for_all(events: &[Arc<Self>]) -> Result {
        let first = events.first().ok_or(CL_INVALID_VALUE)?;
        events.iter().try_for_each(|event| event.context.check_same(&first.context))?;
        let failures = events.iter().filter(|event| event.wait().is_err()).count();
        ensure(failures == 0, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    }

    pub fn info(&self, name: cl_event_info) -> Result<Info> {
        Ok(match name {
            CL_EVENT_COMMAND_QUEUE => self.queue.as_ref().map_or(0usize.into(), |queue| queue.raw().into()),
            CL_EVENT_CONTEXT => self.context.raw().into(),
            CL_EVENT_COMMAND_TYPE => self.kind.into(),
            CL_EVENT_COMMAND_EXECUTION_STATUS => self.state.lock().status.into(),
            CL_EVENT_REFERENCE_COUNT => self.reference_count().into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    pub fn profiling_info(&self, name: cl_profiling_info) -> Result<Info> {
        let status = match name {
            CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
            CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
            CL_PROFILING_COMMAND_START => CL_RUNNING,
            CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
            _ => return Err(CL_INVALID_VALUE),
        };
        let (is_profiled, state) = (self.queue.as_ref().is_some_and(|queue| queue.is_profiled()), self.state.lock());
        ensure(is_profiled && state.status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
        Ok(state.times[status as usize].into())
    }
}

/// A callback is told the status that it waited for, or else the error.
fn reported(awaited: cl_int, status: cl_int) -> cl_int {
    if status < CL_COMPLETE { status } else { awaited }
}
