//! Kernels.

use super::prelude::*;
use crate::kernel::Kernel;
use crate::kernel::launch::Range;
use crate::program::Program;

/// A kernel's queries may leave the only device out.
fn find(kernel: Raw, device: Raw) -> Result<std::sync::Arc<Kernel>> {
    let kernel = Kernel::find(kernel)?;
    if device.is_null() { Ok(kernel) } else { device::check(device).map(|()| kernel) }
}

entries!(
    #[create]
    fn clCreateKernel(program: Raw, name: *const c_char) {
        Ok(Kernel::named(&Program::find(program)?, text(name).as_deref())?.publish())
    }

    #[status]
    fn clCreateKernelsInProgram(program: Raw, room: cl_uint, kernels: *mut Raw, count: *mut cl_uint) {
        let all = Kernel::all(&Program::find(program)?)?;
        if !kernels.is_null() {
            ensure(room as usize >= all.len(), CL_INVALID_VALUE)?;
            all.iter().enumerate().for_each(|(index, kernel)| give(kernels.add(index), kernel.publish()));
        }
        give(count, all.len() as cl_uint);
        Ok(())
    }

    #[create]
    fn clCloneKernel(kernel: Raw) {
        Ok(Kernel::find(kernel)?.duplicate().publish())
    }

    #[status]
    fn clRetainKernel(kernel: Raw) {
        Kernel::retain(kernel)
    }

    #[status]
    fn clReleaseKernel(kernel: Raw) {
        Kernel::release(kernel)
    }

    #[status]
    fn clSetKernelArg(kernel: Raw, index: cl_uint, size: usize, value: *const c_void) {
        Kernel::find(kernel)?.set_argument(index, size, HostPointer::new(value))
    }

    #[status]
    fn clSetKernelArgSVMPointer(kernel: Raw, index: cl_uint, pointer: *const c_void) {
        Kernel::find(kernel)?.set_shared_pointer(index, pointer.addr())
    }

    #[status]
    fn clSetKernelExecInfo(kernel: Raw, name: cl_kernel_exec_info, size: usize, value: *const c_void) {
        Kernel::find(kernel)?.set_execution_info(name, size, HostPointer::new(value))
    }

    #[query]
    fn clGetKernelInfo(kernel: Raw, name: cl_kernel_info) {
        Kernel::find(kernel)?.info(name)
    }

    #[query]
    fn clGetKernelArgInfo(kernel: Raw, index: cl_uint, name: cl_kernel_arg_info) {
        Kernel::find(kernel)?.argument_info(index, name)
    }

    #[query]
    fn clGetKernelWorkGroupInfo(kernel: Raw, device: Raw, name: cl_kernel_work_group_info) {
        find(kernel, device)?.group_info(name)
    }

    #[status]
    fn clGetKernelSubGroupInfo(
        kernel: Raw,
        device: Raw,
        name: cl_kernel_sub_group_info,
        input_size: usize,
        input: *const c_void,
        room: usize,
        value: Raw,
        size: *mut usize,
    ) {
        give_info(
            find(kernel, device)?.sub_group_info(name, (HostPointer::new(input), input_size), room)?,
            room,
            value,
            size,
        )
    }

    #[enqueue]
    fn clEnqueueNDRangeKernel(
        queue: Raw,
        kernel: Raw,
        dimensions: cl_uint,
        offset: *const usize,
        global: *const usize,
        local: *const usize,
    ) {
        let kernel = Kernel::find(kernel)?;
        ensure((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
        let [offset, global, local] = [offset, global, local].map(|sizes| array(sizes, dimensions));
        kernel.launch(queue, CL_COMMAND_NDRANGE_KERNEL, &Range { offset, global, local })
    }

    #[enqueue]
    fn clEnqueueTask(queue: Raw, kernel: Raw) {
        Kernel::find(kernel)?.launch(queue, CL_COMMAND_TASK, &Range { offset: &[], global: &[1], local: &[1] })
    }
);
