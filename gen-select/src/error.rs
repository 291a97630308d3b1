//! Why a kernel cannot be compiled.

use alloc::string::String;

/// Why a kernel cannot be compiled. The caller knows the kernel's name and the target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The target cannot do something that the kernel needs.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The kernel needs more of something than there is.
    #[error("it needs {needed} {what}, and the limit is {limit}")]
    #[non_exhaustive]
    Limit {
        /// The unit and the resource.
        what: &'static str,
        /// How much the kernel needs.
        needed: u64,
        /// How much there is.
        limit: u64,
    },
    /// The IR is invalid, or the optimiser refuses it.
    #[error("{}", .0.message())]
    Ir(#[from] gen_ir::Error),
    /// The machine IR is invalid, or needs more registers or scratch space than there is.
    #[error(transparent)]
    Machine(#[from] gen_mir::Error),
    /// A check of the compiler's own work failed.
    #[error("internal fault: {0}")]
    Internal(String),
}

/// Fails if `needed` is past `limit`.
pub(crate) fn within(what: &'static str, needed: u64, limit: u64) -> Result<u32, Error> {
    if needed <= limit { Ok(needed as u32) } else { Err(Error::Limit { what, needed, limit }) }
}
