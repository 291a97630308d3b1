//! The platform's entry points. Each turns its arguments into the core's types, and calls that.

mod contexts;
mod images;
mod kernels;
mod memory;
mod programs;
mod queues;

pub use self::contexts::*;
pub use self::images::*;
pub use self::kernels::*;
pub use self::memory::*;
pub use self::programs::*;
pub use self::queues::*;

/// What each of the modules needs.
mod prelude {
    pub use std::ffi::{c_char, c_void};

    pub use opencl_sys::*;

    pub use crate::c::HostPointer;
    pub(in crate::c) use crate::c::arguments::*;
    pub use crate::context::{Context, Properties};
    pub(crate) use crate::device;
    pub use crate::error::{Result, ensure};
    pub use crate::handle::{Object, Raw};

    /// A callback that gets an object's handle.
    pub type Notify = Option<unsafe extern "C" fn(Raw, Raw)>;
}
