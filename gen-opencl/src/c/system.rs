//! What the library needs of the C library that it shares with the program.

use std::ffi::{c_int, c_void};
use std::io::Write;
use std::path::PathBuf;

#[cfg(target_os = "linux")]
unsafe extern "C" {
    static stdout: *mut libc::FILE;
    fn fesetenv(environment: *const c_void) -> c_int;
}

/// A thread inherits the rounding mode of the one that started it, and whether denormals are flushed. Programs change
/// both, and the compiler and the simulator count on the defaults.
pub fn reset_floating_point() {
    // SAFETY: -1 is `FE_DFL_ENV`, in glibc and in musl.
    #[cfg(target_os = "linux")]
    unsafe {
        fesetenv(std::ptr::without_provenance(usize::MAX));
    }
}

/// Writes a kernel's text to standard output, after what the program has printed so far.
pub fn print(text: &[u8]) {
    if !text.is_empty() {
        // SAFETY: `stdout` is the C library's own stream.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::fflush(stdout);
        }
        let mut out = std::io::stdout().lock();
        _ = out.write_all(text).and_then(|()| out.flush());
    }
}

/// The file that this code was loaded from.
#[cfg(unix)]
pub fn library_path() -> Option<PathBuf> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

    // SAFETY: `Dl_info` is plain data. If the call succeeds, its name is a string that lives as long as the library.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(library_path as *const c_void, &raw mut info) != 0 && !info.dli_fname.is_null();
        is_found.then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
    }
}

#[cfg(not(unix))]
pub fn library_path() -> Option<PathBuf> {
    None
}
