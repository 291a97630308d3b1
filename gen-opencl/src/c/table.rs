//! The dispatch table, and the three functions by which the ICD loader finds it.

use std::ffi::{c_char, c_void};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::arguments::{give, guard, text};
use super::entries as entry;
use crate::handle::Raw;
use crate::platform;

/// What a handle points to.
#[repr(transparent)]
pub struct DispatchPointer(&'static cl_icd_dispatch);

impl DispatchPointer {
    pub const NEW: Self = Self(&TABLE);

    /// The handle.
    pub fn raw(&'static self) -> Raw {
        std::ptr::from_ref(self).cast_mut().cast()
    }
}

/// Fills a dispatch table with the functions of a module that are named like its fields, and with any others.
macro_rules! fill {
    ($table:ident, $module:ident: $($name:ident)* $(; $($other:ident)|+ = $function:expr)*) => {
        $($table.$name = Some($module::$name);)*
        $($($table.$other = Some($function);)+)*
    };
}
pub(super) use fill;

/// Defines functions of any argument types that fail with `CL_INVALID_OPERATION`, for what the device does not have.
macro_rules! refusals {
    ($($status:ident, $create:ident: $($ty:ident)*;)*) => {$(
        extern "C" fn $status<$($ty,)* Z>($(_: $ty,)* _: Z) -> cl_int {
            CL_INVALID_OPERATION
        }

        unsafe extern "C" fn $create<$($ty),*>($(_: $ty,)* error: *mut cl_int) -> Raw {
            unsafe { give(error, CL_INVALID_OPERATION) };
            std::ptr::null_mut()
        }
    )*};
}

refusals! {
    refuse3, create3: A B;
    refuse4, create4: A B C;
    refuse6, create6: A B C D E;
}

extern "C" fn refuse5<A, B, C, D, E>(_: A, _: B, _: C, _: D, _: E) -> cl_int {
    CL_INVALID_OPERATION
}

extern "C" fn refuse10<A, B, C, D, E, F, G, H, I, J>(
    _: A,
    _: B,
    _: C,
    _: D,
    _: E,
    _: F,
    _: G,
    _: H,
    _: I,
    _: J,
) -> cl_int {
    CL_INVALID_OPERATION
}

static TABLE: cl_icd_dispatch = {
    // SAFETY: each entry is an `Option` of a function. Those that stay `None` are of extensions that no loader exports.
    let mut table: cl_icd_dispatch = unsafe { std::mem::zeroed() };
    fill! { table, entry:
        clGetPlatformIDs clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateSubDevices clGetHostTimer
        clGetDeviceAndHostTimer clUnloadCompiler clUnloadPlatformCompiler clCreateContext clCreateContextFromType
        clRetainContext clReleaseContext clGetContextInfo clSetContextDestructorCallback clCreateImage
        clCreateImageWithProperties clCreateImage2D clCreateImage3D clGetSupportedImageFormats clGetImageInfo
        clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer
        clEnqueueCopyBufferToImage clEnqueueFillImage clEnqueueMapImage clCreateSampler clCreateSamplerWithProperties
        clRetainSampler clReleaseSampler clGetSamplerInfo clCreateKernel clCreateKernelsInProgram clCloneKernel
        clRetainKernel clReleaseKernel clSetKernelArg clSetKernelArgSVMPointer clSetKernelExecInfo clGetKernelInfo
        clGetKernelArgInfo clGetKernelWorkGroupInfo clGetKernelSubGroupInfo clEnqueueNDRangeKernel clEnqueueTask
        clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer clRetainMemObject clReleaseMemObject
        clGetMemObjectInfo clGetPipeInfo clSetMemObjectDestructorCallback clEnqueueReadBuffer clEnqueueWriteBuffer
        clEnqueueCopyBuffer clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect
        clEnqueueFillBuffer clEnqueueMapBuffer clEnqueueUnmapMemObject clEnqueueMigrateMemObjects clEnqueueSVMFree
        clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clEnqueueSVMMigrateMem clSVMAlloc
        clSVMFree clCreateProgramWithSource clCreateProgramWithIL clCreateProgramWithBinary
        clCreateProgramWithBuiltInKernels clRetainProgram clReleaseProgram clSetProgramSpecializationConstant
        clBuildProgram clCompileProgram clGetProgramBuildInfo clGetProgramInfo clLinkProgram clCreateCommandQueue
        clCreateCommandQueueWithProperties clRetainCommandQueue clReleaseCommandQueue clGetCommandQueueInfo clFlush
        clFinish clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList clEnqueueMarker clEnqueueBarrier
        clEnqueueWaitForEvents clCreateUserEvent clSetUserEventStatus clRetainEvent clReleaseEvent clWaitForEvents
        clSetEventCallback clGetEventInfo clGetEventProfilingInfo;
        clRetainDevice | clReleaseDevice | clRetainDeviceEXT | clReleaseDeviceEXT = entry::clRetainOrReleaseDevice;
        clGetKernelSubGroupInfoKHR = entry::clGetKernelSubGroupInfo;
        clGetExtensionFunctionAddress = extension;
        clGetExtensionFunctionAddressForPlatform = platform_extension;
        clSetDefaultDeviceCommandQueue | clSetProgramReleaseCallback | clGetGLObjectInfo = refuse3;
        clSetCommandQueueProperty = refuse4;
        clCreateSubDevicesEXT | clGetGLTextureInfo | clGetGLContextInfoKHR = refuse5;
        clEnqueueAcquireGLObjects | clEnqueueReleaseGLObjects = refuse6;
        clEnqueueAcquireEGLObjectsKHR | clEnqueueReleaseEGLObjectsKHR = refuse6;
        clEnqueueNativeKernel = refuse10;
        clCreateEventFromGLsyncKHR = create3;
        clCreateFromGLBuffer | clCreateFromGLRenderbuffer | clCreateEventFromEGLSyncKHR = create4;
        clCreatePipe | clCreateFromEGLImageKHR = create6;
        clCreateFromGLTexture | clCreateFromGLTexture2D | clCreateFromGLTexture3D = create6
    }
    table
};

unsafe extern "C" fn extension(name: *const c_char) -> Raw {
    let function = guard(|| {
        Ok(match &*unsafe { text(name) }.unwrap_or_default() {
            "clIcdGetPlatformIDsKHR" => entry::clGetPlatformIDs as *const c_void,
            "clGetPlatformInfo" => entry::clGetPlatformInfo as _,
            "clCreateProgramWithILKHR" => entry::clCreateProgramWithIL as _,
            "clCreateCommandQueueWithPropertiesKHR" => entry::clCreateCommandQueueWithProperties as _,
            "clGetKernelSubGroupInfoKHR" => entry::clGetKernelSubGroupInfo as _,
            _ => std::ptr::null(),
        })
    });
    function.unwrap_or_default().cast_mut()
}

unsafe extern "C" fn platform_extension(platform: Raw, name: *const c_char) -> Raw {
    platform::check(platform).map(|()| unsafe { extension(name) }).unwrap_or_default()
}

// The table must not name these. The loader exports two of the names too, and the dynamic linker would choose its.

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> Raw {
    unsafe { extension(name) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clIcdGetPlatformIDsKHR(room: cl_uint, platforms: *mut Raw, count: *mut cl_uint) -> cl_int {
    unsafe { entry::clGetPlatformIDs(room, platforms, count) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetPlatformInfo(
    platform: Raw,
    name: cl_uint,
    room: usize,
    value: Raw,
    size: *mut usize,
) -> cl_int {
    unsafe { entry::clGetPlatformInfo(platform, name, room, value, size) }
}
