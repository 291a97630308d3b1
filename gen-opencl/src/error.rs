//! How a call fails: with one of OpenCL's codes, and at times with words on standard error.

use std::fmt::Display;
use std::io::Write;

use opencl_sys::cl_int;

pub type Result<T = ()> = std::result::Result<T, cl_int>;

/// Fails with `code` unless the condition `holds`.
pub fn ensure(holds: bool, code: cl_int) -> Result {
    if holds { Ok(()) } else { Err(code) }
}

/// Tells the user what an error code cannot.
pub fn say(message: impl Display) {
    // One write, so that threads do not mix their lines. There is nowhere to complain to if it fails.
    _ = std::io::stderr().write_all(format!("gen-opencl: {message}\n").as_bytes());
}
