//! Queues, events and launches.

use std::ptr::{null, null_mut};
use std::sync::Mutex;

use opencl_sys::*;

use crate::client::{Client, Raw, set, status};

#[test]
fn a_user_event_holds_back_a_command_and_those_after_it() {
    extern "C" fn note(_: Raw, status: cl_int, log: Raw) {
        unsafe { &*log.cast::<Mutex<Vec<cl_int>>>() }.lock().unwrap().push(status);
    }
    let (client, log) = (Client::new(), Mutex::new(Vec::<cl_int>::new()));
    let (data, gate) = (client.buffer(&[1, 2]), create!(clCreateUserEvent(client.context)).unwrap());
    let first = client.launch(client.add(data, data, 10), 2, &[gate]);
    let second = client.launch(client.add(data, data, 100), 2, &[]);
    for awaited in [CL_COMPLETE, CL_SUBMITTED, CL_RUNNING] {
        ok!(clSetEventCallback(second, awaited, Some(note), (&raw const log).cast_mut().cast()));
    }
    assert_eq!([first, second].map(status), [CL_QUEUED; 2]);
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    ok!(clFinish(client.queue));
    assert_eq!(*log.lock().unwrap(), [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE]);
    assert_eq!(client.read(data), [111, 112]);
    assert_eq!(call!(clSetUserEventStatus(gate, CL_COMPLETE)), CL_INVALID_OPERATION);
}

#[test]
fn a_failed_event_fails_those_that_wait_for_it() {
    let client = Client::new();
    let (data, gate) = (client.buffer(&[1]), create!(clCreateUserEvent(client.context)).unwrap());
    let event = client.launch(client.add(data, data, 1), 1, &[gate]);
    ok!(clSetUserEventStatus(gate, -100));
    assert_eq!(call!(clWaitForEvents(1, &event)), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_eq!(client.read(data), [1]);
}

#[test]
fn a_fault_fails_its_event_and_leaves_the_queue_and_the_buffers() {
    let client = Client::new();
    let data = client.buffer(&[1, 2]);
    let kernel = client.add(data, data, 1);
    let event = client.launch(kernel, 3, &[]);
    assert_eq!((client.read(data), status(event)), (vec![1, 2], CL_OUT_OF_RESOURCES));
    // With no event to look at, the program hears of it from the next call that waits.
    ok!(clEnqueueNDRangeKernel(client.queue, kernel, 1, null(), &3, null(), 0, null(), null_mut()));
    assert_eq!(client.try_read(data), Err(CL_OUT_OF_RESOURCES));
    client.launch(kernel, 2, &[]);
    assert_eq!(client.read(data), [2, 3]);
}

#[test]
fn a_launch_lasts_as_long_as_the_model_says() {
    let client = Client::new();
    let data = client.buffer(&[0; 1 << 14]);
    let events = [1 << 11, 1 << 14, 1 << 11].map(|items| client.launch(client.add(data, data, 1), items, &[]));
    ok!(clFinish(client.queue));
    let names = [
        CL_PROFILING_COMMAND_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT,
        CL_PROFILING_COMMAND_START,
        CL_PROFILING_COMMAND_END,
    ];
    let times = events.map(|event| names.map(|name| query!(u64, clGetEventProfilingInfo(event, name))));
    assert!(times.iter().all(|times| times.is_sorted()) && times[0][3] <= times[1][2], "{times:?}");
    let [small, large, again] = times.map(|[.., start, end]| end - start);
    assert!(small == again && large > 4 * small, "{small} {large} {again}");
}

#[test]
fn program_scope_variables_last_from_one_launch_to_the_next() {
    let client = Client::new();
    let (data, kernel) = (client.buffer(&[9]), client.kernel(c"next"));
    assert_eq!(set(kernel, 0, data), CL_SUCCESS);
    let counts = [(); 3].map(|()| (client.launch(kernel, 1, &[]), client.read(data)[0]).1);
    assert_eq!(counts, [0, 1, 2]);
}

#[test]
fn many_threads_may_share_a_queue() {
    let client = Client::new();
    let data = client.buffer(&[0; 64]);
    let handles = [client.device, client.context, client.queue, client.program, data].map(|it| it.expose_provenance());
    let work = || {
        let [device, context, queue, program, data] = handles.map(std::ptr::with_exposed_provenance_mut);
        let client = Client { device, context, queue, program };
        for _ in 0..50 {
            let kernel = client.add(data, data, 1);
            let event = client.launch(kernel, 64, &[]);
            ok!(clReleaseKernel(kernel));
            ok!(clWaitForEvents(1, &event));
            ok!(clReleaseEvent(event));
        }
    };
    std::thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(work)));
    assert_eq!(client.read(data), [400; 64]);
}
