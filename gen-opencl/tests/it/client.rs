//! A context, a queue and some kernels.

use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

use gen_compiler::{Compiler, Target};
use gen_opencl as _;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

pub type Raw = *mut c_void;

unsafe extern "C" {
    fn clIcdGetPlatformIDsKHR(room: cl_uint, platforms: *mut Raw, count: *mut cl_uint) -> cl_int;
}

pub fn platform() -> Raw {
    let mut platform = null_mut();
    assert_eq!(unsafe { clIcdGetPlatformIDsKHR(1, &mut platform, null_mut()) }, CL_SUCCESS);
    platform
}

pub fn table() -> &'static cl_icd_dispatch {
    unsafe { *platform().cast() }
}

/// Calls an entry point.
macro_rules! call {
    ($name:ident($($argument:expr),*)) => {
        unsafe { crate::client::table().$name.unwrap()($($argument),*) }
    };
}

/// Calls one that must succeed.
macro_rules! ok {
    ($($call:tt)*) => {
        assert_eq!(call!($($call)*), opencl_sys::CL_SUCCESS)
    };
}

/// Calls one that makes something, and gives that or the error.
macro_rules! create {
    ($name:ident($($argument:expr),*)) => {{
        let mut code = 1;
        let object = call!($name($($argument,)* &mut code));
        assert_eq!(object.is_null(), code != opencl_sys::CL_SUCCESS);
        if object.is_null() { Err(code) } else { Ok(object) }
    }};
}

/// Asks for a value of a fixed size.
macro_rules! query {
    ($ty:ty, $name:ident($($argument:expr),*)) => {{
        let (mut value, mut size) = (<$ty>::default(), 0);
        ok!($name($($argument,)* size_of::<$ty>(), (&raw mut value).cast(), &mut size));
        assert_eq!(size, size_of::<$ty>());
        value
    }};
}

const KERNELS: &str = "version 1
variable count: global size 4 align 4

// to[i] = from[i] + n
kernel add(to: global, from: global, n: i32) {
entry:
    start: i32 = mul group_id.x, local_size.x
    id: i32 = add start, local_id.x
    wide: i64 = zext id
    offset: i64 = mul wide, 4
    source: ptr = ptr_add from, offset
    destination: ptr = ptr_add to, offset
    x: i32 = load.global source
    y: i32 = add x, n
    store.global destination, y
    return
}

// to[0] = count++
kernel next(to: global) {
entry:
    old: i32 = atomic.add.global count, 1
    store.global to, old
    return
}

// **link = 7
kernel follow(link: global) {
entry:
    pointer: ptr = load.global link
    store.global pointer, 7:i32
    return
}";

pub fn zebin(target: Target) -> Vec<u8> {
    Compiler::new(target).compile(&KERNELS.parse().unwrap()).unwrap().program.to_zebin().unwrap()
}

pub struct Client {
    pub device: Raw,
    pub context: Raw,
    pub queue: Raw,
    pub program: Raw,
}

impl Client {
    pub fn new() -> Self {
        let mut device = null_mut();
        ok!(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_GPU, 1, &mut device, null_mut()));
        let context = create!(clCreateContext(null(), 1, &device, None, null_mut())).unwrap();
        let queue = create!(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE)).unwrap();
        let mut client = Self { device, context, queue, program: null_mut() };
        client.program = client.load(&zebin(Target::SKL)).unwrap();
        ok!(clBuildProgram(client.program, 0, null(), null(), None, null_mut()));
        client
    }

    pub fn load(&self, binary: &[u8]) -> Result<Raw, cl_int> {
        create!(clCreateProgramWithBinary(
            self.context,
            1,
            &self.device,
            &binary.len(),
            &mut binary.as_ptr(),
            null_mut()
        ))
    }

    pub fn buffer(&self, content: &[u32]) -> Raw {
        let host = content.as_ptr().cast_mut().cast();
        create!(clCreateBuffer(self.context, CL_MEM_COPY_HOST_PTR, size_of_val(content), host)).unwrap()
    }

    pub fn try_read(&self, buffer: Raw) -> Result<Vec<u32>, cl_int> {
        let size = query!(usize, clGetMemObjectInfo(buffer, CL_MEM_SIZE));
        let mut content = vec![0u32; size / 4];
        let host = content.as_mut_ptr().cast();
        match call!(clEnqueueReadBuffer(self.queue, buffer, CL_TRUE, 0, size, host, 0, null(), null_mut())) {
            CL_SUCCESS => Ok(content),
            code => Err(code),
        }
    }

    pub fn read(&self, buffer: Raw) -> Vec<u32> {
        self.try_read(buffer).unwrap()
    }

    pub fn kernel(&self, name: &CStr) -> Raw {
        create!(clCreateKernel(self.program, name.as_ptr())).unwrap()
    }

    pub fn add(&self, to: Raw, from: Raw, n: u32) -> Raw {
        let kernel = self.kernel(c"add");
        assert_eq!([set(kernel, 0, to), set(kernel, 1, from), set(kernel, 2, n)], [CL_SUCCESS; 3]);
        kernel
    }

    /// Gives the event.
    pub fn launch(&self, kernel: Raw, items: usize, awaited: &[Raw]) -> Raw {
        let (mut event, list) = (null_mut(), if awaited.is_empty() { null() } else { awaited.as_ptr() });
        ok!(clEnqueueNDRangeKernel(
            self.queue,
            kernel,
            1,
            null(),
            &items,
            null(),
            awaited.len() as u32,
            list,
            &mut event
        ));
        event
    }
}

pub fn set<T>(kernel: Raw, index: u32, value: T) -> cl_int {
    call!(clSetKernelArg(kernel, index, size_of::<T>(), (&raw const value).cast()))
}

pub fn status(event: Raw) -> cl_int {
    query!(cl_int, clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS))
}
