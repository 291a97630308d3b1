//! The platform, the device and contexts.

use std::ffi::CString;

use super::prelude::*;
use crate::context::Listener;
use crate::{platform, scheduler};

type NotifyError = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, Raw)>;

fn listener(callback: NotifyError, data: Raw) -> Result<Option<Listener>> {
    Ok(UserData::of(callback, data)?.map(|(callback, data)| -> Listener {
        Box::new(move |message| {
            let message = CString::new(message.replace('\0', "")).unwrap_or_default();
            // SAFETY: the program gave the two together, for as long as the context lives.
            unsafe { callback(message.as_ptr(), std::ptr::null(), 0, data.raw()) }
        })
    }))
}

entries!(
    #[status]
    fn clGetPlatformIDs(room: cl_uint, platforms: *mut Raw, count: *mut cl_uint) {
        ensure(!(platforms.is_null() && count.is_null()), CL_INVALID_VALUE)?;
        give_list(&[platform::raw()], room, platforms, count)
    }

    #[query]
    fn clGetPlatformInfo(platform: Raw, name: cl_platform_info) {
        platform::check(platform).and_then(|()| platform::info(name))
    }

    #[status]
    fn clGetDeviceIDs(platform: Raw, types: cl_device_type, room: cl_uint, devices: *mut Raw, count: *mut cl_uint) {
        platform::check(platform)?;
        ensure(if devices.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
        give(count, 0);
        give_list(&[device::of_type(types)?], room, devices, count)
    }

    #[query]
    fn clGetDeviceInfo(device: Raw, name: cl_device_info) {
        device::check(device).and_then(|()| device::info(name))
    }

    #[status]
    fn clRetainOrReleaseDevice(device: Raw) {
        device::check(device)
    }

    #[status]
    fn clCreateSubDevices(device: Raw, _how: *const isize, _room: cl_uint, _parts: *mut Raw, _count: *mut cl_uint) {
        device::check(device).and(Err(CL_INVALID_VALUE))
    }

    #[status]
    fn clGetHostTimer(device: Raw, host_time: *mut u64) {
        device::check(device)?;
        ensure(!host_time.is_null(), CL_INVALID_VALUE).map(|()| give(host_time, scheduler::now()))
    }

    #[status]
    fn clGetDeviceAndHostTimer(device: Raw, device_time: *mut u64, host_time: *mut u64) {
        device::check(device)?;
        ensure(!device_time.is_null() && !host_time.is_null(), CL_INVALID_VALUE)?;
        let now = scheduler::now();
        [device_time, host_time].into_iter().for_each(|place| give(place, now));
        Ok(())
    }

    #[status]
    fn clUnloadCompiler() {
        Ok(())
    }

    #[status]
    fn clUnloadPlatformCompiler(platform: Raw) {
        platform::check(platform)
    }

    #[create]
    fn clCreateContext(given: *const isize, count: cl_uint, devices: *const Raw, callback: NotifyError, data: Raw) {
        let context = Context::new(properties(given, |word| word as u64), listener(callback, data)?)?;
        ensure(count > 0, CL_INVALID_VALUE)?;
        list(devices, count)?.iter().try_for_each(|&device| device::check(device))?;
        Ok(context.publish())
    }

    #[create]
    fn clCreateContextFromType(given: *const isize, types: cl_device_type, callback: NotifyError, data: Raw) {
        let context = Context::new(properties(given, |word| word as u64), listener(callback, data)?)?;
        device::of_type(types).map(|_| context.publish())
    }

    #[status]
    fn clRetainContext(context: Raw) {
        Context::retain(context)
    }

    #[status]
    fn clReleaseContext(context: Raw) {
        Context::release(context)
    }

    #[query]
    fn clGetContextInfo(context: Raw, name: cl_context_info) {
        Context::find(context)?.info(name)
    }

    #[status]
    fn clSetContextDestructorCallback(context: Raw, callback: Notify, data: Raw) {
        let (context, (callback, data)) = (Context::find(context)?, UserData::required(callback, data)?);
        context.destructors.add(move |context| callback(context, data.raw()));
        Ok(())
    }
);
