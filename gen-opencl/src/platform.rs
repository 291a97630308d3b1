//! The one platform.

use opencl_sys::*;

use crate::c::DispatchPointer;
use crate::error::{Result, ensure};
use crate::handle::Raw;
use crate::info::{Info, version};

pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.0 gen-opencl ", env!("CARGO_PKG_VERSION"));

/// The extensions of the API, as opposed to those of OpenCL C.
pub const EXTENSIONS: [&str; 3] = ["cl_khr_icd", "cl_khr_il_program", "cl_khr_create_command_queue"];

static PLATFORM: DispatchPointer = DispatchPointer::NEW;

pub fn raw() -> Raw {
    PLATFORM.raw()
}

/// A null handle stands for this platform too.
pub fn check(handle: Raw) -> Result {
    ensure(handle.is_null() || handle == raw(), CL_INVALID_PLATFORM)
}

pub fn info(name: cl_platform_info) -> Result<Info> {
    Ok(match name {
        CL_PLATFORM_PROFILE => Info::text(PROFILE),
        CL_PLATFORM_VERSION => Info::text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => version(3, 0).into(),
        CL_PLATFORM_NAME => Info::text("gen-opencl"),
        CL_PLATFORM_VENDOR => Info::text("gen-compiler"),
        CL_PLATFORM_EXTENSIONS => Info::text(EXTENSIONS.join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => Info::list(EXTENSIONS.map(|it| Info::named_version(it, version(1, 0)))),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => 1u64.into(),
        CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("GEN"),
        _ => return Err(CL_INVALID_VALUE),
    })
}
