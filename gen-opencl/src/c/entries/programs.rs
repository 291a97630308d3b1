//! Programs.

use std::ffi::CStr;

use super::prelude::*;
use crate::info::Info;
use crate::program::Program;

type Strings = *mut *const c_char;

unsafe fn check_devices(devices: *const Raw, count: cl_uint) -> Result {
    unsafe { list(devices, count) }?.iter().try_for_each(|&device| device::check(device))
}

/// Tells the program that a build has ended, if it got as far as to start.
unsafe fn notify(
    callback: Option<(unsafe extern "C" fn(Raw, Raw), UserData)>,
    program: Raw,
    outcome: Result,
) -> Result {
    let failures = [CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE];
    if let Some((callback, data)) = callback.filter(|_| outcome.err().is_none_or(|code| failures.contains(&code))) {
        unsafe { callback(program, data.raw()) };
    }
    outcome
}

entries!(
    #[create]
    fn clCreateProgramWithSource(context: Raw, count: cl_uint, strings: Strings, lengths: *const usize) {
        let (context, mut source) = (Context::find(context)?, Vec::new());
        ensure(count > 0, CL_INVALID_VALUE)?;
        for (index, &string) in list(strings, count)?.iter().enumerate() {
            ensure(!string.is_null(), CL_INVALID_VALUE)?;
            match array(lengths, count).get(index) {
                None | Some(0) => source.extend(CStr::from_ptr(string).to_bytes()),
                Some(&length) => source.extend(HostPointer::new(string.cast()).bytes(length)?.to_vec()),
            }
        }
        Ok(Program::of_source(context, source).publish())
    }

    #[create]
    fn clCreateProgramWithIL(context: Raw, module: *const c_void, length: usize) {
        Ok(Program::of_spirv(Context::find(context)?, HostPointer::new(module).bytes(length)?.to_vec())?.publish())
    }

    #[create]
    fn clCreateProgramWithBinary(
        context: Raw,
        count: cl_uint,
        devices: *const Raw,
        lengths: *const usize,
        binaries: *mut *const u8,
        status: *mut cl_int,
    ) {
        let context = Context::find(context)?;
        check_devices(devices, count)?;
        let (&length, &binary) =
            array(lengths, count).first().zip(array(binaries, count).first()).ok_or(CL_INVALID_VALUE)?;
        let bytes = ensure(length > 0, CL_INVALID_VALUE).and_then(|()| HostPointer::new(binary.cast()).bytes(length));
        let program = bytes.and_then(|bytes| Program::of_binary(context, bytes.to_vec())).map(|it| it.publish());
        give(status, code(program.map(drop)));
        program
    }

    // The device has none, so no name is valid.
    #[create]
    fn clCreateProgramWithBuiltInKernels(context: Raw, count: cl_uint, devices: *const Raw, _names: *const c_char) {
        Context::find(context)?;
        check_devices(devices, count).and(Err(CL_INVALID_VALUE))
    }

    #[status]
    fn clRetainProgram(program: Raw) {
        Program::retain(program)
    }

    #[status]
    fn clReleaseProgram(program: Raw) {
        Program::release(program)
    }

    #[status]
    fn clSetProgramSpecializationConstant(program: Raw, id: cl_uint, size: usize, value: *const c_void) {
        Program::find(program)?.specialize(id, HostPointer::new(value), size)
    }

    #[status]
    fn clBuildProgram(
        raw: Raw,
        count: cl_uint,
        devices: *const Raw,
        options: *const c_char,
        callback: Notify,
        data: Raw,
    ) {
        let (program, callback) = (Program::find(raw)?, UserData::of(callback, data)?);
        check_devices(devices, count)?;
        notify(callback, raw, program.build(&text(options).unwrap_or_default()))
    }

    #[status]
    fn clCompileProgram(
        raw: Raw,
        count: cl_uint,
        devices: *const Raw,
        options: *const c_char,
        header_count: cl_uint,
        headers: *const Raw,
        names: Strings,
        callback: Notify,
        data: Raw,
    ) {
        let (program, callback) = (Program::find(raw)?, UserData::of(callback, data)?);
        check_devices(devices, count)?;
        let headers = list(names, header_count)?.iter().zip(list(headers, header_count)?);
        let headers =
            headers.map(|(&name, &header)| Ok((text(name).ok_or(CL_INVALID_VALUE)?.into(), Program::find(header)?)));
        notify(callback, raw, program.compile(&text(options).unwrap_or_default(), headers.collect::<Result<_>>()?))
    }

    #[query]
    fn clGetProgramBuildInfo(program: Raw, device: Raw, name: cl_program_build_info) {
        let program = Program::find(program)?;
        device::check(device).and_then(|()| program.build_info(name))
    }

    #[status]
    fn clGetProgramInfo(program: Raw, name: cl_program_info, room: usize, value: Raw, size: *mut usize) {
        let program = Program::find(program)?;
        if name != CL_PROGRAM_BINARIES {
            return give_info(program.info(name)?, room, value, size);
        }
        // The value is an array that already has the place for each device's binary.
        ensure(value.is_null() || room >= size_of::<Raw>(), CL_INVALID_VALUE)?;
        give(size, size_of::<Raw>());
        let place = optional(value.cast::<Raw>()).unwrap_or_default();
        give_info(Info(program.binary()?), usize::MAX, place, std::ptr::null_mut())
    }
);

/// A link that fails gives both a program and an error.
pub unsafe extern "C" fn clLinkProgram(
    context: Raw,
    count: cl_uint,
    devices: *const Raw,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const Raw,
    callback: Notify,
    data: Raw,
    error: *mut cl_int,
) -> Raw {
    let mut linked = std::ptr::null_mut();
    let outcome = guard(|| unsafe {
        let (context, callback) = (Context::find(context)?, UserData::of(callback, data)?);
        check_devices(devices, count)?;
        ensure(input_count > 0, CL_INVALID_VALUE)?;
        let inputs =
            list(inputs, input_count)?.iter().map(|&input| Program::find(input)).collect::<Result<Vec<_>>>()?;
        let (program, outcome) = Program::link(context, &text(options).unwrap_or_default(), &inputs)?;
        linked = program.publish();
        notify(callback, linked, outcome)
    });
    unsafe { give(error, code(outcome)) };
    linked
}
