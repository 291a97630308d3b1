//! Buffers, images and shared virtual memory.

use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};

use opencl_sys::*;

use crate::client::{Client, Raw, status};

fn part(buffer: Raw, origin: usize, size: usize) -> Result<Raw, cl_int> {
    let region = cl_buffer_region { origin, size };
    create!(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, (&raw const region).cast()))
}

#[test]
fn a_kernel_sees_a_sub_buffer_as_a_part_of_its_parent() {
    let client = Client::new();
    let whole = client.buffer(&(0..40).collect::<Vec<_>>());
    client.launch(client.add(part(whole, 128, 8).unwrap(), whole, 100), 2, &[]);
    assert_eq!(client.read(whole)[31..35], [31, 100, 101, 34]);
    // A sub-buffer ends where it ends, though the kernel has its parent too.
    let event = client.launch(client.add(part(whole, 0, 8).unwrap(), whole, 100), 3, &[]);
    assert_eq!((client.read(whole)[2], status(event)), (2, CL_OUT_OF_RESOURCES));
    assert_eq!(
        [part(whole, 4, 4), part(whole, 128, 64)],
        [Err(CL_MISALIGNED_SUB_BUFFER_OFFSET), Err(CL_INVALID_VALUE)]
    );
}

#[test]
fn the_hosts_memory_is_used_in_place_and_no_further() {
    extern "C" fn note(_: Raw, flag: Raw) {
        unsafe { &*flag.cast::<AtomicBool>() }.store(true, Ordering::SeqCst);
    }
    let (client, mut host, is_gone) = (Client::new(), [1u8; 12], AtomicBool::new(false));
    let start = host[1..].as_mut_ptr().cast();
    let buffer = create!(clCreateBuffer(client.context, CL_MEM_USE_HOST_PTR, 9, start)).unwrap();
    ok!(clSetMemObjectDestructorCallback(buffer, Some(note), (&raw const is_gone).cast_mut().cast()));
    let mapped = create!(clEnqueueMapBuffer(client.queue, buffer, CL_TRUE, CL_MAP_READ, 0, 9, 0, null(), null_mut()));
    assert_eq!(mapped, Ok(start));
    ok!(clEnqueueUnmapMemObject(client.queue, buffer, start, 0, null(), null_mut()));
    let gate = create!(clCreateUserEvent(client.context)).unwrap();
    client.launch(client.add(buffer, buffer, 0x0101_0101), 3, &[gate]);
    ok!(clReleaseMemObject(buffer));
    assert!(!is_gone.load(Ordering::SeqCst));
    ok!(clSetUserEventStatus(gate, CL_COMPLETE));
    ok!(clFinish(client.queue));
    assert_eq!((host, is_gone.into_inner()), ([1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1], true));
}

#[test]
fn rectangles_of_one_buffer_may_interleave_but_not_overlap() {
    let client = Client::new();
    let data = client.buffer(&(0..8).collect::<Vec<_>>());
    let copy = |to: usize| {
        let (from, to, size) = ([0; 3], [to, 0, 0], [8, 2, 1]);
        call!(clEnqueueCopyBufferRect(
            client.queue,
            data,
            data,
            from.as_ptr(),
            to.as_ptr(),
            size.as_ptr(),
            16,
            0,
            16,
            0,
            0,
            null(),
            null_mut()
        ))
    };
    assert_eq!([copy(4), copy(8)], [CL_MEM_COPY_OVERLAP, CL_SUCCESS]);
    ok!(clEnqueueFillBuffer(client.queue, data, [8u32, 9].as_ptr().cast(), 8, 0, 8, 0, null(), null_mut()));
    assert_eq!(client.read(data), [8, 9, 0, 1, 4, 5, 4, 5]);
}

#[test]
fn an_image_keeps_the_hosts_pitch_and_is_filled_in_its_own_format() {
    let (client, mut host) = (Client::new(), [0u32; 6]);
    let format = cl_image_format { image_channel_order: CL_BGRA, image_channel_data_type: CL_UNORM_INT8 };
    let image =
        create!(clCreateImage2D(client.context, CL_MEM_USE_HOST_PTR, &format, 2, 2, 12, host.as_mut_ptr().cast()))
            .unwrap();
    let fill = |origin: [usize; 3], size: [usize; 3]| {
        let colour = [1f32, 0.5, 0.0, 2.0];
        call!(clEnqueueFillImage(
            client.queue,
            image,
            colour.as_ptr().cast(),
            origin.as_ptr(),
            size.as_ptr(),
            0,
            null(),
            null_mut()
        ))
    };
    assert_eq!([fill([1, 0, 0], [2, 2, 1]), fill([1, 0, 0], [1, 2, 1])], [CL_INVALID_VALUE, CL_SUCCESS]);
    let (packed, origin, size) = (client.buffer(&[1; 4]), [0; 3], [2, 2, 1]);
    ok!(clEnqueueCopyImageToBuffer(
        client.queue,
        image,
        packed,
        origin.as_ptr(),
        size.as_ptr(),
        0,
        0,
        null(),
        null_mut()
    ));
    assert_eq!(client.read(packed), [0, 0xffff_8000, 0, 0xffff_8000]);
    assert_eq!(host, [0, 0xffff_8000, 0, 0, 0xffff_8000, 0]);
}

#[test]
fn a_kernel_follows_the_hosts_pointers_through_shared_memory() {
    let client = Client::new();
    let [links, target] = [(); 2].map(|()| call!(clSVMAlloc(client.context, CL_MEM_READ_WRITE, 64, 0)));
    let (link, place) = (links.cast::<*mut u32>().wrapping_add(3), target.cast::<u32>().wrapping_add(5));
    let kernel = client.kernel(c"follow");
    ok!(clEnqueueSVMMemcpy(client.queue, CL_TRUE, link.cast(), (&raw const place).cast(), 8, 0, null(), null_mut()));
    ok!(clSetKernelArgSVMPointer(kernel, 0, link.cast()));
    let event = client.launch(kernel, 1, &[]);
    ok!(clEnqueueSVMMap(client.queue, CL_TRUE, CL_MAP_READ, target, 64, 1, &event, null_mut()));
    assert_eq!(unsafe { place.read() }, 7);
    call!(clSVMFree(client.context, target));
    let dangling = client.launch(kernel, 1, &[]);
    ok!(clFinish(client.queue));
    assert_eq!(status(dangling), CL_OUT_OF_RESOURCES);
}
