//! The layer's entry points. Each calls the runtime, and lets the core decide on which object.

use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::{CL_LAYER_API_VERSION, CL_LAYER_API_VERSION_100, CL_LAYER_NAME};
use opencl_sys::*;

use super::arguments::*;
use super::runtime::call;
use super::table::fill;
use super::{Enqueue, Foreign, Runtime};
use crate::error::{Result, ensure};
use crate::handle::Raw;
use crate::info::Info;
use crate::layer::{Layer, Reply};

/// The entries up to OpenCL 3.0's last.
const ENTRIES: usize = std::mem::offset_of!(cl_icd_dispatch, clSetContextDestructorCallback) / size_of::<Raw>() + 1;

static LAYER: OnceLock<(Layer, cl_icd_dispatch)> = OnceLock::new();

fn layer() -> Result<&'static Layer> {
    LAYER.get().map(|(layer, _)| layer).ok_or(CL_INVALID_OPERATION)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(name: cl_uint, room: usize, value: Raw, size: *mut usize) -> cl_int {
    code(guard(|| match name {
        CL_LAYER_API_VERSION => unsafe { give_info(CL_LAYER_API_VERSION_100.into(), room, value, size) },
        CL_LAYER_NAME => unsafe { give_info(Info::text("gen-opencl"), room, value, size) },
        _ => Err(CL_INVALID_VALUE),
    }))
}

/// A layer that was listed twice would call itself, so the second time fails.
#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    count: cl_uint,
    below: *const cl_icd_dispatch,
    own_count: *mut cl_uint,
    own: *mut *const cl_icd_dispatch,
) -> cl_int {
    code(guard(|| unsafe {
        ensure(!(below.is_null() || own_count.is_null() || own.is_null()) && LAYER.get().is_none(), CL_INVALID_VALUE)?;
        let (mut below_table, count): (cl_icd_dispatch, _) = (std::mem::zeroed(), ENTRIES.min(count as usize));
        (&raw mut below_table).cast::<Raw>().copy_from(below.cast(), count);
        let mut table = below_table;
        fill! { table, entry:
            clRetainProgram clReleaseProgram clBuildProgram clCompileProgram clSetProgramSpecializationConstant
            clGetProgramInfo clGetProgramBuildInfo clCreateKernel clCreateKernelsInProgram clCloneKernel clRetainKernel
            clReleaseKernel clGetKernelInfo clSetKernelArg clSetKernelArgSVMPointer clSetKernelExecInfo
            clEnqueueNDRangeKernel clEnqueueTask clCreateUserEvent clSetUserEventStatus clSVMAlloc
        }
        give(own, &LAYER.get_or_init(|| (Layer::new(Runtime(below_table)), table)).1);
        give(own_count, count as cl_uint);
        Ok(())
    }))
}

/// Makes a call on a kernel, and then on its twin if it has one.
fn on_both(kernel: Raw, set: impl Fn(&Runtime, Raw) -> Result) -> Result {
    let layer = layer()?;
    set(&layer.runtime, kernel)?;
    layer.mirror(Foreign(kernel), |twin| set(&layer.runtime, twin.0));
    Ok(())
}

unsafe fn launch(
    queue: Raw,
    kernel: Raw,
    Events(count, awaited, event): Events,
    enqueue: &dyn Fn(Raw, *mut Raw) -> Result,
) -> Result {
    let (layer, awaited) = (layer()?, unsafe { array(awaited, count) });
    layer.launch(Foreign(kernel), &Enqueue { runtime: &layer.runtime, queue: Foreign(queue), awaited, enqueue, event })
}

mod entry {
    use super::*;

    type Notify = Option<unsafe extern "C" fn(Raw, Raw)>;

    entries!(
        #[status]
        fn clRetainProgram(program: Raw) {
            layer()?.retain_program(Foreign(program))
        }

        #[status]
        fn clReleaseProgram(program: Raw) {
            layer()?.release_program(Foreign(program))
        }

        #[status]
        fn clBuildProgram(
            program: Raw,
            count: cl_uint,
            devices: *const Raw,
            options: *const c_char,
            callback: Notify,
            data: Raw,
        ) {
            let (layer, notify) = (layer()?, UserData::of(callback, data)?);
            let (chosen, own_options) = (list(devices.cast(), count)?, text(options).unwrap_or_default());
            if !layer.build(Foreign(program), chosen, &own_options)? {
                return call!(layer.runtime, clBuildProgram(program, count, devices, options, callback, data));
            }
            notify.into_iter().for_each(|(callback, data)| callback(program, data.raw()));
            Ok(())
        }

        #[status]
        fn clCompileProgram(
            program: Raw,
            count: cl_uint,
            devices: *const Raw,
            options: *const c_char,
            header_count: cl_uint,
            headers: *const Raw,
            names: *mut *const c_char,
            callback: Notify,
            data: Raw,
        ) {
            layer()?.leave_compile(Foreign(program))?;
            call!(
                layer()?.runtime,
                clCompileProgram(program, count, devices, options, header_count, headers, names, callback, data)
            )
        }

        #[status]
        fn clSetProgramSpecializationConstant(program: Raw, id: cl_uint, size: usize, value: *const c_void) {
            call!(layer()?.runtime, clSetProgramSpecializationConstant(program, id, size, value))?;
            layer()?.specialize(Foreign(program), id, array(value.cast(), size as cl_uint))
        }

        #[status]
        fn clGetProgramInfo(program: Raw, name: cl_program_info, room: usize, value: Raw, size: *mut usize) {
            match layer()?.program_info(Foreign(program), name) {
                Reply::Own(info) => give_info(info, room, value, size),
                Reply::Ask(Foreign(program)) => {
                    call!(layer()?.runtime, clGetProgramInfo(program, name, room, value, size))
                }
            }
        }

        #[status]
        fn clGetProgramBuildInfo(program: Raw, device: Raw, name: cl_uint, room: usize, value: Raw, size: *mut usize) {
            match layer()?.build_info(Foreign(program), name) {
                Reply::Own(info) => give_info(info, room, value, size),
                Reply::Ask(Foreign(it)) => {
                    call!(layer()?.runtime, clGetProgramBuildInfo(it, device, name, room, value, size))
                }
            }
        }

        #[create]
        fn clCreateKernel(program: Raw, name: *const c_char) {
            let (layer, program) = (layer()?, Foreign(program));
            let kernel = call!(layer.runtime, clCreateKernel(layer.maker_of_kernels(program).0, name) => new)?;
            layer.adopt(program, kernel);
            Ok(kernel.0)
        }

        #[status]
        fn clCreateKernelsInProgram(program: Raw, room: cl_uint, kernels: *mut Raw, count: *mut cl_uint) {
            let (layer, program, mut made) = (layer()?, Foreign(program), 0);
            call!(
                layer.runtime,
                clCreateKernelsInProgram(layer.maker_of_kernels(program).0, room, kernels, &mut made)
            )?;
            array(kernels, made).iter().for_each(|&kernel| layer.adopt(program, Foreign(kernel)));
            give(count, made);
            Ok(())
        }

        #[create]
        fn clCloneKernel(kernel: Raw) {
            Ok(layer()?.clone_kernel(Foreign(kernel))?.0)
        }

        #[status]
        fn clRetainKernel(kernel: Raw) {
            call!(layer()?.runtime, clRetainKernel(kernel))?;
            layer()?.count_reference(Foreign(kernel));
            Ok(())
        }

        #[status]
        fn clReleaseKernel(kernel: Raw) {
            layer()?.release_kernel(Foreign(kernel))
        }

        #[status]
        fn clGetKernelInfo(kernel: Raw, name: cl_kernel_info, room: usize, value: Raw, size: *mut usize) {
            match layer()?.kernel_info(Foreign(kernel), name) {
                Reply::Own(info) => give_info(info, room, value, size),
                Reply::Ask(Foreign(kernel)) => {
                    call!(layer()?.runtime, clGetKernelInfo(kernel, name, room, value, size))
                }
            }
        }

        #[status]
        fn clSetKernelArg(kernel: Raw, index: cl_uint, size: usize, value: *const c_void) {
            on_both(kernel, |runtime, kernel| call!(runtime, clSetKernelArg(kernel, index, size, value)))?;
            let handle = (size == size_of::<Raw>()).then(|| optional(value.cast::<Raw>())).flatten();
            layer()?.note_object(Foreign(kernel), index, handle.filter(|it| !it.is_null()).map(Foreign));
            Ok(())
        }

        #[status]
        fn clSetKernelArgSVMPointer(kernel: Raw, index: cl_uint, pointer: *const c_void) {
            on_both(kernel, |runtime, kernel| call!(runtime, clSetKernelArgSVMPointer(kernel, index, pointer)))?;
            layer()?.note_pointer(Foreign(kernel), index, pointer.addr());
            Ok(())
        }

        #[status]
        fn clSetKernelExecInfo(kernel: Raw, name: cl_kernel_exec_info, size: usize, value: *const c_void) {
            on_both(kernel, |runtime, kernel| call!(runtime, clSetKernelExecInfo(kernel, name, size, value)))?;
            let pointers = (name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
                .then(|| array(value.cast(), (size / size_of::<Raw>()) as cl_uint));
            layer()?.note_indirect(Foreign(kernel), pointers);
            Ok(())
        }

        #[status]
        fn clEnqueueNDRangeKernel(
            queue: Raw,
            kernel: Raw,
            dimensions: cl_uint,
            offset: *const usize,
            global: *const usize,
            local: *const usize,
            count: cl_uint,
            awaited: *const Raw,
            event: *mut Raw,
        ) {
            launch(queue, kernel, Events(count, awaited, event), &|kernel, event| {
                call!(
                    layer()?.runtime,
                    clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, awaited, event)
                )
            })
        }

        #[status]
        fn clEnqueueTask(queue: Raw, kernel: Raw, count: cl_uint, awaited: *const Raw, event: *mut Raw) {
            launch(queue, kernel, Events(count, awaited, event), &|kernel, event| {
                call!(layer()?.runtime, clEnqueueTask(queue, kernel, count, awaited, event))
            })
        }

        #[create]
        fn clCreateUserEvent(context: Raw) {
            let event = call!(layer()?.runtime, clCreateUserEvent(context) => new)?;
            layer()?.open_events.lock().insert(event);
            Ok(event.0)
        }

        #[status]
        fn clSetUserEventStatus(event: Raw, status: cl_int) {
            call!(layer()?.runtime, clSetUserEventStatus(event, status))?;
            layer()?.open_events.lock().remove(&Foreign(event));
            Ok(())
        }
    );

    pub unsafe extern "C" fn clSVMAlloc(context: Raw, flags: cl_svm_mem_flags, size: usize, alignment: cl_uint) -> Raw {
        let pointer = guard(|| {
            let pointer =
                unsafe { layer()?.runtime.0.clSVMAlloc.ok_or(CL_INVALID_OPERATION)?(context, flags, size, alignment) };
            if !pointer.is_null() {
                layer()?.note_allocation(Foreign(pointer), size);
            }
            Ok(pointer)
        });
        pointer.unwrap_or_default()
    }
}
