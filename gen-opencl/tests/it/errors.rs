//! Bad handles and arguments.

use std::ptr::{null, null_mut};

use gen_compiler::Target;
use opencl_sys::*;

use crate::client::{Client, Raw, set, zebin};

#[test]
fn a_handle_that_is_null_stale_or_of_another_kind_is_refused() {
    let client = Client::new();
    let (stale, kernel) = (client.buffer(&[0]), client.kernel(c"add"));
    ok!(clReleaseMemObject(stale));
    for bad in [null_mut(), stale, client.device, std::ptr::without_provenance_mut(8)] {
        assert_eq!(call!(clReleaseMemObject(bad)), CL_INVALID_MEM_OBJECT);
        assert_eq!(call!(clRetainContext(bad)), CL_INVALID_CONTEXT);
        assert_eq!(call!(clFinish(bad)), CL_INVALID_COMMAND_QUEUE);
        assert_eq!(call!(clWaitForEvents(1, &bad)), CL_INVALID_EVENT);
        assert_eq!(create!(clCreateKernel(bad, c"add".as_ptr())), Err(CL_INVALID_PROGRAM));
        assert_eq!(call!(clEnqueueTask(client.queue, bad, 0, null(), null_mut())), CL_INVALID_KERNEL);
        assert_eq!(call!(clEnqueueMarkerWithWaitList(client.queue, 1, &bad, null_mut())), CL_INVALID_EVENT_WAIT_LIST);
    }
    assert_eq!([set(kernel, 0, stale), set(kernel, 0, client.queue)], [CL_INVALID_MEM_OBJECT; 2]);
    assert_eq!(client.try_read(Client::new().buffer(&[0])), Err(CL_INVALID_CONTEXT));
}

#[test]
fn an_object_lives_while_another_needs_it() {
    let client = Client::new();
    let kernel = client.kernel(c"add");
    ok!(clReleaseProgram(client.program));
    assert_eq!(query!(Raw, clGetKernelInfo(kernel, CL_KERNEL_PROGRAM)), client.program);
    assert_eq!(call!(clBuildProgram(client.program, 0, null(), null(), None, null_mut())), CL_INVALID_OPERATION);
    assert_eq!(call!(clReleaseProgram(client.program)), CL_INVALID_PROGRAM);
    ok!(clReleaseKernel(kernel));
    assert_eq!(call!(clRetainProgram(client.program)), CL_INVALID_PROGRAM);
}

#[test]
fn a_launch_must_suit_its_kernel() {
    let client = Client::new();
    let (kernel, data) = (client.kernel(c"add"), client.buffer(&[0; 8]));
    let launch = |axes, offset: usize, global: [usize; 2], local: [usize; 2]| {
        let offset = [offset, 0];
        call!(clEnqueueNDRangeKernel(
            client.queue,
            kernel,
            axes,
            offset.as_ptr(),
            global.as_ptr(),
            local.as_ptr(),
            0,
            null(),
            null_mut()
        ))
    };
    assert_eq!(query!(cl_bitfield, clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_TYPE_QUALIFIER)), 0);
    assert_eq!([set(kernel, 3, 0u32), set(kernel, 2, 0u64)], [CL_INVALID_ARG_INDEX, CL_INVALID_ARG_SIZE]);
    assert_eq!(launch(1, 0, [8, 1], [8, 1]), CL_INVALID_KERNEL_ARGS);
    assert_eq!([set(kernel, 0, data), set(kernel, 1, data), set(kernel, 2, 0u32)], [CL_SUCCESS; 3]);
    assert_eq!(launch(0, 0, [8, 1], [8, 1]), CL_INVALID_WORK_DIMENSION);
    assert_eq!([launch(1, 0, [8, 1], [3, 1]), launch(1, 0, [8, 1], [0, 1])], [CL_INVALID_WORK_GROUP_SIZE; 2]);
    assert_eq!(launch(2, 0, [64, 64], [64, 64]), CL_INVALID_WORK_GROUP_SIZE);
    assert_eq!(launch(1, 0, [4096, 1], [4096, 1]), CL_INVALID_WORK_ITEM_SIZE);
    assert_eq!(launch(1, 0, [1 << 32, 1], [1, 1]), CL_INVALID_GLOBAL_WORK_SIZE);
    assert_eq!(launch(1, u32::MAX as usize, [8, 1], [8, 1]), CL_INVALID_GLOBAL_OFFSET);
    assert_eq!(launch(1, 0, [0, 1], [8, 1]), CL_SUCCESS);
    ok!(clReleaseMemObject(data));
    assert_eq!(launch(1, 0, [8, 1], [8, 1]), CL_INVALID_KERNEL_ARGS);
}

#[test]
fn a_binary_must_be_whole_and_for_the_device() {
    let (client, good) = (Client::new(), zebin(Target::SKL));
    for bad in [&zebin(Target::BMG), &good[..good.len() / 2], b"gen-opencl objects 1\n\x00\xff"] {
        assert_eq!(client.load(bad), Err(CL_INVALID_BINARY));
    }
    let mut binary = vec![0u8; query!(usize, clGetProgramInfo(client.program, CL_PROGRAM_BINARY_SIZES))];
    let mut place = binary.as_mut_ptr();
    ok!(clGetProgramInfo(client.program, CL_PROGRAM_BINARIES, size_of::<Raw>(), (&raw mut place).cast(), null_mut()));
    assert_eq!(binary, good);
}

/// A program may store an object or a library, so this form must stay readable.
#[test]
fn a_stored_library_is_read() {
    let library = Client::new();
    let program = library.load(b"gen-opencl objects 1\n\x01\x01\x04code\x02-w").unwrap();
    assert_eq!(
        query!(u32, clGetProgramBuildInfo(program, library.device, CL_PROGRAM_BINARY_TYPE)),
        CL_PROGRAM_BINARY_TYPE_LIBRARY
    );
}

#[test]
fn sizes_that_overflow_are_refused() {
    let client = Client::new();
    let (data, mut host, huge) = (client.buffer(&[0; 4]), [0u8; 16], usize::MAX);
    let host = host.as_mut_ptr().cast();
    assert_eq!(
        call!(clEnqueueReadBuffer(client.queue, data, CL_TRUE, huge, 2, host, 0, null(), null_mut())),
        CL_INVALID_VALUE
    );
    let (zero, far, size) = ([0; 3], [0, huge, huge], [1, 2, 2]);
    for (origin, row) in [(far, 4), (zero, huge)] {
        let (origin, zero, size) = (origin.as_ptr(), zero.as_ptr(), size.as_ptr());
        let code = call!(clEnqueueReadBufferRect(
            client.queue,
            data,
            CL_TRUE,
            origin,
            zero,
            size,
            row,
            0,
            0,
            0,
            host,
            0,
            null(),
            null_mut()
        ));
        assert_eq!(code, CL_INVALID_VALUE);
    }
    assert_eq!(create!(clCreateBuffer(client.context, 0, huge, null_mut())), Err(CL_INVALID_BUFFER_SIZE));
}
