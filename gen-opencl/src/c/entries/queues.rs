//! Queues and events.

use super::prelude::*;
use crate::event::Event;
use crate::queue::{Command, Queue};

type NotifyStatus = Option<unsafe extern "C" fn(Raw, cl_int, Raw)>;

entries!(
    #[create]
    fn clCreateCommandQueue(context: Raw, device: Raw, flags: cl_command_queue_properties) {
        let context = Context::find(context)?;
        device::check(device)?;
        Ok(Queue::new(context, flags, Properties::default())?.publish())
    }

    #[create]
    fn clCreateCommandQueueWithProperties(context: Raw, device: Raw, given: *const cl_queue_properties) {
        let context = Context::find(context)?;
        device::check(device)?;
        Ok(Queue::with_properties(context, properties(given, u64::from))?.publish())
    }

    #[status]
    fn clRetainCommandQueue(queue: Raw) {
        Queue::retain(queue)
    }

    #[status]
    fn clReleaseCommandQueue(queue: Raw) {
        Queue::release(queue)
    }

    #[query]
    fn clGetCommandQueueInfo(queue: Raw, name: cl_command_queue_info) {
        Queue::find(queue)?.info(name)
    }

    // A command starts as soon as it can.
    #[status]
    fn clFlush(queue: Raw) {
        Queue::find(queue).map(drop)
    }

    #[status]
    fn clFinish(queue: Raw) {
        Queue::find(queue)?.finish()
    }

    #[enqueue]
    fn clEnqueueMarkerWithWaitList(queue: Raw) {
        Ok(Command::marker(CL_COMMAND_MARKER))
    }

    #[enqueue]
    fn clEnqueueBarrierWithWaitList(queue: Raw) {
        Ok(Command::marker(CL_COMMAND_BARRIER))
    }

    #[status]
    fn clEnqueueMarker(queue: Raw, event: *mut Raw) {
        let marker = |_: &_| ensure(!event.is_null(), CL_INVALID_VALUE).map(|()| Command::marker(CL_COMMAND_MARKER));
        Events(0, std::ptr::null(), event).enqueue(queue, marker)
    }

    // The queue is in order.
    #[status]
    fn clEnqueueBarrier(queue: Raw) {
        Queue::find(queue).map(drop)
    }

    #[status]
    fn clEnqueueWaitForEvents(queue: Raw, count: cl_uint, events: *const Raw) {
        Queue::find(queue)?;
        ensure(count > 0, CL_INVALID_VALUE)?;
        list(events, count)?.iter().try_for_each(|&event| Event::find(event).map(drop))?;
        Events(count, events, std::ptr::null_mut()).enqueue(queue, |_| Ok(Command::marker(CL_COMMAND_BARRIER)))
    }

    #[create]
    fn clCreateUserEvent(context: Raw) {
        Ok(Event::of_user(Context::find(context)?).publish())
    }

    #[status]
    fn clSetUserEventStatus(event: Raw, status: cl_int) {
        Event::find(event)?.set_by_user(status)
    }

    #[status]
    fn clRetainEvent(event: Raw) {
        Event::retain(event)
    }

    #[status]
    fn clReleaseEvent(event: Raw) {
        Event::release(event)
    }

    #[status]
    fn clWaitForEvents(count: cl_uint, events: *const Raw) {
        Event::wait_for_all(&list(events, count)?.iter().map(|&event| Event::find(event)).collect::<Result<Vec<_>>>()?)
    }

    #[status]
    fn clSetEventCallback(event: Raw, awaited: cl_int, callback: NotifyStatus, data: Raw) {
        let (event, (callback, data)) = (Event::find(event)?, UserData::required(callback, data)?);
        event.add_callback(awaited, move |event, status| callback(event, status, data.raw()))
    }

    #[query]
    fn clGetEventInfo(event: Raw, name: cl_event_info) {
        Event::find(event)?.info(name)
    }

    #[query]
    fn clGetEventProfilingInfo(event: Raw, name: cl_profiling_info) {
        Event::find(event)?.profiling_info(name)
    }
);
