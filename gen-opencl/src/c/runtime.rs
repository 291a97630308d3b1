//! The OpenCL runtime beneath the layer, as safe calls.

use std::ffi::{CString, c_void};
use std::ptr::{null, null_mut};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use crate::error::{Result, ensure};
use crate::handle::Raw;
use crate::info::Info;

/// A handle or a shared pointer of the runtime's. It comes from the program or from the runtime, and is taken on trust.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Foreign(pub(super) Raw);

// SAFETY: OpenCL's objects belong to no thread.
unsafe impl Send for Foreign {}
unsafe impl Sync for Foreign {}

impl Foreign {
    pub fn address(self) -> usize {
        self.0.addr()
    }
}

impl From<Foreign> for Info {
    fn from(handle: Foreign) -> Self {
        handle.0.into()
    }
}

pub struct Runtime(pub(super) cl_icd_dispatch);

/// Calls one of the runtime's functions, and gives its status as a `Result`. With `=> new`, gives the object that it
/// makes.
macro_rules! call {
    ($runtime:expr, $name:ident($($argument:expr),*)) => {
        match $runtime.0.$name.map_or(CL_INVALID_OPERATION, |function| function($($argument),*)) {
            CL_SUCCESS => $crate::error::Result::Ok(()),
            code => Err(code),
        }
    };
    ($runtime:expr, $name:ident($($argument:expr),*) => new) => {{
        let mut code = CL_INVALID_OPERATION;
        let object = $runtime.0.$name.map(|function| function($($argument,)* &raw mut code));
        object.filter(|_| code == CL_SUCCESS).map(Foreign).ok_or(code)
    }};
}
pub(super) use call;

/// Defines a method for each kind of query, which gives the answer's bytes.
macro_rules! queries {
    ($($method:ident: $name:ident;)*) => {$(
        pub fn $method(&self, object: Foreign, name: cl_uint) -> Result<Answer> {
            let mut size = 0;
            // SAFETY: the second call has the room that the first asks for.
            unsafe {
                call!(self, $name(object.0, name, 0, null_mut(), &raw mut size))?;
                let mut bytes = vec![0u8; size];
                if size > 0 {
                    call!(self, $name(object.0, name, size, bytes.as_mut_ptr().cast(), null_mut()))?;
                }
                Ok(Answer(bytes))
            }
        }
    )*};
}

/// What a query gives.
pub struct Answer(pub Vec<u8>);

impl Answer {
    pub fn number(&self) -> usize {
        crate::bytes::number(&self.0) as usize
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.0).trim_end_matches('\0').into()
    }

    fn handles(&self) -> Vec<Foreign> {
        let handle = |&bytes| Foreign(std::ptr::with_exposed_provenance_mut(usize::from_ne_bytes(bytes)));
        self.0.as_chunks().0.iter().map(handle).collect()
    }
}

// SAFETY, of every call below: each pointer is to data of the size that goes with it, and every transfer blocks.
impl Runtime {
    queries! {
        device_info: clGetDeviceInfo;
        program_info: clGetProgramInfo;
        kernel_info: clGetKernelInfo;
        memory_info: clGetMemObjectInfo;
        image_info: clGetImageInfo;
    }

    pub fn devices_of(&self, program: Foreign) -> Result<Vec<Foreign>> {
        Ok(self.program_info(program, CL_PROGRAM_DEVICES)?.handles())
    }

    /// Builds a program of `zebin`, in the context of `original`.
    pub fn load(&self, original: Foreign, device: Foreign, zebin: &[u8]) -> Result<Foreign> {
        let context = self.program_info(original, CL_PROGRAM_CONTEXT)?.handles().pop().ok_or(CL_INVALID_CONTEXT)?;
        let (device, length, mut binary) = (&raw const device.0, zebin.len(), zebin.as_ptr());
        unsafe {
            let program =
                call!(self, clCreateProgramWithBinary(context.0, 1, device, &length, &mut binary, null_mut()) => new)?;
            let built = call!(self, clBuildProgram(program.0, 1, device, null(), None, null_mut()));
            built.map(|()| program).inspect_err(|_| _ = self.release_program(program))
        }
    }

    pub fn retain_program(&self, program: Foreign) -> Result {
        unsafe { call!(self, clRetainProgram(program.0)) }
    }

    pub fn release_program(&self, program: Foreign) -> Result {
        unsafe { call!(self, clReleaseProgram(program.0)) }
    }

    pub fn create_kernel(&self, program: Foreign, name: &str) -> Result<Foreign> {
        let name = CString::new(name).or(Err(CL_INVALID_KERNEL_NAME))?;
        unsafe { call!(self, clCreateKernel(program.0, name.as_ptr()) => new) }
    }

    pub fn clone_kernel(&self, kernel: Foreign) -> Result<Foreign> {
        unsafe { call!(self, clCloneKernel(kernel.0) => new) }
    }

    pub fn release_kernel(&self, kernel: Foreign) -> Result {
        unsafe { call!(self, clReleaseKernel(kernel.0)) }
    }

    /// The size of a memory object's packed content, and its texels along each axis if it is an image.
    fn shape(&self, memory: Foreign) -> Result<(usize, Option<[usize; 3]>)> {
        if self.memory_info(memory, CL_MEM_TYPE)?.number() == CL_MEM_OBJECT_BUFFER as usize {
            return Ok((self.memory_info(memory, CL_MEM_SIZE)?.number(), None));
        }
        let (mut axes, mut bytes) = (Vec::new(), self.image_info(memory, CL_IMAGE_ELEMENT_SIZE)?.number());
        for name in [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE] {
            axes.extend(Some(self.image_info(memory, name)?.number()).filter(|&texels| texels > 0));
        }
        bytes *= axes.iter().product::<usize>();
        Ok((bytes, Some(std::array::from_fn(|axis| axes.get(axis).copied().unwrap_or(1)))))
    }

    /// Calls `work` with a new buffer. Data goes through one, as the host may be barred from the object itself.
    fn with_buffer(&self, beside: Foreign, size: usize, work: impl FnOnce(Raw) -> Result) -> Result {
        let context = self.memory_info(beside, CL_MEM_CONTEXT)?.handles().pop().ok_or(CL_INVALID_CONTEXT)?;
        let buffer = unsafe { call!(self, clCreateBuffer(context.0, CL_MEM_READ_WRITE, size, null_mut()) => new) }?;
        work(buffer.0).and(unsafe { call!(self, clReleaseMemObject(buffer.0)) })
    }

    pub fn finish(&self, queue: Foreign) -> Result {
        unsafe { call!(self, clFinish(queue.0)) }
    }

    pub fn read(&self, Foreign(queue): Foreign, memory: Foreign) -> Result<Vec<u8>> {
        let ((size, texels), origin) = (self.shape(memory)?, [0; 3]);
        let mut bytes = vec![0u8; size];
        self.with_buffer(memory, size, |copy| unsafe {
            match texels {
                Some(all) => call!(
                    self,
                    clEnqueueCopyImageToBuffer(
                        queue,
                        memory.0,
                        copy,
                        origin.as_ptr(),
                        all.as_ptr(),
                        0,
                        0,
                        null(),
                        null_mut()
                    )
                ),
                None => call!(self, clEnqueueCopyBuffer(queue, memory.0, copy, 0, 0, size, 0, null(), null_mut())),
            }?;
            self.finish(Foreign(queue))?;
            call!(
                self,
                clEnqueueReadBuffer(queue, copy, CL_TRUE, 0, size, bytes.as_mut_ptr().cast(), 0, null(), null_mut())
            )
        })?;
        Ok(bytes)
    }

    pub fn write(&self, Foreign(queue): Foreign, memory: Foreign, bytes: &[u8]) -> Result {
        let ((size, texels), origin) = (self.shape(memory)?, [0; 3]);
        ensure(size == bytes.len(), CL_INVALID_VALUE)?;
        self.with_buffer(memory, size, |copy| unsafe {
            call!(
                self,
                clEnqueueWriteBuffer(queue, copy, CL_TRUE, 0, size, bytes.as_ptr().cast(), 0, null(), null_mut())
            )?;
            match texels {
                Some(all) => call!(
                    self,
                    clEnqueueCopyBufferToImage(
                        queue,
                        copy,
                        memory.0,
                        0,
                        origin.as_ptr(),
                        all.as_ptr(),
                        0,
                        null(),
                        null_mut()
                    )
                ),
                None => call!(self, clEnqueueCopyBuffer(queue, copy, memory.0, 0, 0, size, 0, null(), null_mut())),
            }?;
            self.finish(Foreign(queue))
        })
    }

    /// Reads an allocation of shared memory.
    pub fn read_shared(&self, queue: Foreign, start: Foreign, size: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0u8; size];
        unsafe { self.copy_shared(queue, bytes.as_mut_ptr().cast(), start.0, size) }.map(|()| bytes)
    }

    pub fn write_shared(&self, queue: Foreign, start: Foreign, bytes: &[u8]) -> Result {
        unsafe { self.copy_shared(queue, start.0, bytes.as_ptr().cast(), bytes.len()) }
    }

    unsafe fn copy_shared(&self, queue: Foreign, to: Raw, from: *const c_void, size: usize) -> Result {
        unsafe { call!(self, clEnqueueSVMMemcpy(queue.0, CL_TRUE, to, from, size, 0, null(), null_mut())) }
    }
}

/// A launch that the program is enqueueing. It lasts as long as that call.
pub struct Enqueue<'a> {
    pub(super) runtime: &'a Runtime,
    pub queue: Foreign,
    pub(super) awaited: &'a [Raw],
    /// Enqueues it with some kernel, and stores the event in some place.
    pub(super) enqueue: &'a dyn Fn(Raw, *mut Raw) -> Result,
    /// The program's place for the event.
    pub(super) event: *mut Raw,
}

impl Enqueue<'_> {
    /// Waits for all that must come before it.
    pub fn wait_for_turn(&self) -> Result {
        if !self.awaited.is_empty() {
            // SAFETY: the list is the program's.
            unsafe { call!(self.runtime, clWaitForEvents(self.awaited.len() as cl_uint, self.awaited.as_ptr())) }?;
        }
        self.runtime.finish(self.queue)
    }

    /// Enqueues it as the program asked.
    pub fn pass_on(&self, kernel: Foreign) -> Result {
        (self.enqueue)(kernel.0, self.event)
    }

    /// Runs it to its end, unknown to the program.
    pub fn rehearse(&self, kernel: Foreign) -> Result {
        let mut event = null_mut();
        (self.enqueue)(kernel.0, &raw mut event)?;
        // SAFETY: the event is new, and ours.
        unsafe { call!(self.runtime, clWaitForEvents(1, &event)).and(call!(self.runtime, clReleaseEvent(event))) }
    }
}
