//! Sizes that selection promises, or refuses to pass.

/// The most private memory, in bytes, that a work-item may have.
pub const MAX_PRIVATE_BYTES: u32 = 256 << 10;
/// The most bytes of arguments and launch sizes that a kernel may read.
pub const MAX_PAYLOAD_BYTES: u32 = 2304;
/// What the local memory of a parameter is aligned to: enough for any vector.
pub const LOCAL_ALIGN: u32 = 128;
