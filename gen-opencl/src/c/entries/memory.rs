//! Buffers and shared virtual memory, and what all memory objects have in common.

use super::prelude::*;
use crate::memory::buffer::{self, Corner, Shape};
use crate::memory::{self, Direction, Memory, Request, svm};
use crate::queue::{Command, Queue};

type NotifyFree = Option<unsafe extern "C" fn(Raw, cl_uint, *mut Raw, Raw)>;

pub(super) unsafe fn request(context: Raw, given: *const u64, flags: cl_mem_flags, host: Raw) -> Result<Request> {
    unsafe {
        Ok(Request {
            context: Context::find(context)?,
            properties: properties(given, u64::from),
            flags,
            host: HostPointer::new(host),
        })
    }
}

/// Enqueues a mapping, and gives its pointer.
pub(super) unsafe fn map(
    queue: Raw,
    is_blocking: cl_bool,
    events: Events,
    mapping: impl FnOnce(&Queue) -> Result<(Command, Raw)>,
) -> Result<Raw> {
    let mut pointer = std::ptr::null_mut();
    let command = |queue: &std::sync::Arc<Queue>| {
        let command;
        (command, pointer) = mapping(queue)?;
        Ok(command.blocking(is_blocking))
    };
    unsafe { events.enqueue(queue, command) }.map(|()| pointer)
}

unsafe fn rectangle(origins: [*const usize; 2], size: *const usize, pitches: [[usize; 2]; 2]) -> Result<Shape> {
    let corner = |end: usize| Result::Ok(Corner(unsafe { triple(origins[end]) }?, pitches[end]));
    Ok(Shape::Rectangle([corner(0)?, corner(1)?], unsafe { triple(size) }?))
}

fn shared(queue: &Queue) -> Result<&svm::SharedMemory> {
    svm::check_support().map(|()| &queue.context.shared_memory)
}

entries!(
    #[create]
    fn clCreateBuffer(context: Raw, flags: cl_mem_flags, size: usize, host: Raw) {
        Ok(buffer::create(request(context, std::ptr::null(), flags, host)?, size)?.publish())
    }

    #[create]
    fn clCreateBufferWithProperties(context: Raw, given: *const u64, flags: cl_mem_flags, size: usize, host: Raw) {
        Ok(buffer::create(request(context, given, flags, host)?, size)?.publish())
    }

    #[create]
    fn clCreateSubBuffer(parent: Raw, flags: cl_mem_flags, kind: cl_buffer_create_type, region: *const c_void) {
        let region = (kind == CL_BUFFER_CREATE_TYPE_REGION).then(|| optional(region.cast())).flatten();
        Ok(buffer::create_part(parent, flags, region.ok_or(CL_INVALID_VALUE))?.publish())
    }

    #[status]
    fn clRetainMemObject(memory: Raw) {
        Memory::retain(memory)
    }

    #[status]
    fn clReleaseMemObject(memory: Raw) {
        Memory::release(memory)
    }

    #[query]
    fn clGetMemObjectInfo(memory: Raw, name: cl_mem_info) {
        Memory::find(memory)?.info(name)
    }

    // Nothing is a pipe.
    #[query]
    fn clGetPipeInfo(_pipe: Raw, _name: cl_pipe_info) {
        Err(CL_INVALID_MEM_OBJECT)
    }

    #[status]
    fn clSetMemObjectDestructorCallback(memory: Raw, callback: Notify, data: Raw) {
        let (memory, (callback, data)) = (Memory::find(memory)?, UserData::required(callback, data)?);
        memory.destructors.add(move |memory| callback(memory, data.raw()));
        Ok(())
    }

    #[enqueue]
    fn clEnqueueReadBuffer(queue: Raw, buffer: Raw, blocks: cl_bool, offset: usize, size: usize, host: Raw) {
        let shape = Shape::Row([offset, 0], size);
        Ok(buffer::transfer(queue, Direction::Read, buffer, HostPointer::new(host), shape)?.blocking(blocks))
    }

    #[enqueue]
    fn clEnqueueWriteBuffer(queue: Raw, buffer: Raw, blocks: cl_bool, offset: usize, size: usize, host: *const c_void) {
        let shape = Shape::Row([offset, 0], size);
        Ok(buffer::transfer(queue, Direction::Write, buffer, HostPointer::new(host), shape)?.blocking(blocks))
    }

    #[enqueue]
    fn clEnqueueCopyBuffer(queue: Raw, source: Raw, destination: Raw, from: usize, to: usize, size: usize) {
        buffer::copy(queue, source, destination, Shape::Row([from, to], size))
    }

    #[enqueue]
    fn clEnqueueReadBufferRect(
        queue: Raw,
        buffer: Raw,
        blocks: cl_bool,
        origin: *const usize,
        host_origin: *const usize,
        size: *const usize,
        row: usize,
        slice: usize,
        host_row: usize,
        host_slice: usize,
        host: Raw,
    ) {
        let shape = rectangle([origin, host_origin], size, [[row, slice], [host_row, host_slice]])?;
        Ok(buffer::transfer(queue, Direction::Read, buffer, HostPointer::new(host), shape)?.blocking(blocks))
    }

    #[enqueue]
    fn clEnqueueWriteBufferRect(
        queue: Raw,
        buffer: Raw,
        blocks: cl_bool,
        origin: *const usize,
        host_origin: *const usize,
        size: *const usize,
        row: usize,
        slice: usize,
        host_row: usize,
        host_slice: usize,
        host: *const c_void,
    ) {
        let shape = rectangle([origin, host_origin], size, [[row, slice], [host_row, host_slice]])?;
        Ok(buffer::transfer(queue, Direction::Write, buffer, HostPointer::new(host), shape)?.blocking(blocks))
    }

    #[enqueue]
    fn clEnqueueCopyBufferRect(
        queue: Raw,
        source: Raw,
        destination: Raw,
        from: *const usize,
        to: *const usize,
        size: *const usize,
        from_row: usize,
        from_slice: usize,
        to_row: usize,
        to_slice: usize,
    ) {
        buffer::copy(
            queue,
            source,
            destination,
            rectangle([from, to], size, [[from_row, from_slice], [to_row, to_slice]])?,
        )
    }

    #[enqueue]
    fn clEnqueueFillBuffer(queue: Raw, buffer: Raw, pattern: *const c_void, length: usize, offset: usize, size: usize) {
        buffer::fill(queue, buffer, (HostPointer::new(pattern), length), offset, size)
    }

    #[create]
    fn clEnqueueMapBuffer(
        queue: Raw,
        buffer: Raw,
        blocks: cl_bool,
        flags: cl_map_flags,
        offset: usize,
        size: usize,
        count: cl_uint,
        awaited: *const Raw,
        event: *mut Raw,
    ) {
        map(queue, blocks, Events(count, awaited, event), |queue| buffer::map(queue, buffer, flags, offset, size))
    }

    #[enqueue]
    fn clEnqueueUnmapMemObject(queue: Raw, memory: Raw, pointer: Raw) {
        memory::unmap(queue, memory, pointer)
    }

    #[enqueue]
    fn clEnqueueMigrateMemObjects(queue: Raw, number: cl_uint, objects: *const Raw, flags: cl_mem_migration_flags) {
        memory::migrate(queue, list(objects, number)?, flags)
    }

    #[enqueue]
    fn clEnqueueSVMFree(queue: Raw, number: cl_uint, pointers: *mut Raw, callback: NotifyFree, data: Raw) {
        shared(queue)?;
        let pointers: Vec<_> = list(pointers, number)?.iter().map(|pointer| pointer.expose_provenance()).collect();
        let (queue, callback) = (queue.clone(), UserData::required(callback, data).ok());
        Ok(Command::transfer(CL_COMMAND_SVM_FREE, 0, move || match callback {
            Some((free, data)) => free(queue.raw(), number, { pointers }.as_mut_ptr().cast(), data.raw()),
            None => pointers.into_iter().for_each(|address| queue.context.shared_memory.free(address)),
        }))
    }

    #[enqueue]
    fn clEnqueueSVMMemcpy(queue: Raw, blocks: cl_bool, destination: Raw, source: *const c_void, size: usize) {
        Ok(shared(queue)?.copy(HostPointer::new(source), HostPointer::new(destination), size)?.blocking(blocks))
    }

    #[enqueue]
    fn clEnqueueSVMMemFill(queue: Raw, pointer: Raw, pattern: *const c_void, length: usize, size: usize) {
        shared(queue)?.fill(HostPointer::new(pointer), (HostPointer::new(pattern), length), size)
    }

    #[enqueue]
    fn clEnqueueSVMMap(queue: Raw, blocks: cl_bool, flags: cl_map_flags, pointer: Raw, size: usize) {
        Ok(shared(queue)?.map(flags, pointer, size)?.blocking(blocks))
    }

    #[enqueue]
    fn clEnqueueSVMUnmap(queue: Raw, pointer: Raw) {
        shared(queue)?.unmap(pointer)
    }

    #[enqueue]
    fn clEnqueueSVMMigrateMem(
        queue: Raw,
        number: cl_uint,
        pointers: *mut *const c_void,
        sizes: *const usize,
        flags: u64,
    ) {
        shared(queue)?.migrate(list(pointers.cast(), number)?, array(sizes, number), flags)
    }
);

pub extern "C" fn clSVMAlloc(context: Raw, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> Raw {
    let pointer = guard(|| Ok(Context::find(context)?.shared_memory.allocate(flags, size, alignment as usize)));
    pointer.unwrap_or_default().unwrap_or_default()
}

pub extern "C" fn clSVMFree(context: Raw, pointer: Raw) {
    _ = guard(|| Context::find(context).map(|context| context.shared_memory.free(pointer.addr())));
}
