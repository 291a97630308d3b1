//! OpenCL's C interface: all the `unsafe` code of the crate.
//!
//! One contract covers it. A pointer from the program is null, or valid for what the OpenCL specification says the call
//! does with it, and for as long. Handles need no trust, as the core looks them up.
#![expect(unsafe_code)]
#![expect(non_snake_case, reason = "the entry points are OpenCL's")]

mod arguments;
mod bytes;
mod entries;
mod layer;
mod runtime;
mod system;
mod table;

pub use bytes::{Bytes, HostPointer};
pub use runtime::{Enqueue, Foreign, Runtime};
pub use system::{library_path, print, reset_floating_point};
pub use table::DispatchPointer;
