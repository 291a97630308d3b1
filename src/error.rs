//! Why a compile fails.

use alloc::string::String;

use gen_isa::Target;

/// Why a compile fails.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The SPIR-V is invalid, or uses something unsupported.
    #[cfg(feature = "spirv")]
    #[error(transparent)]
    Spirv(#[from] gen_spirv::Error),
    /// The IR breaks a rule.
    #[error(transparent)]
    Ir(#[from] gen_ir::Error),
    /// The module has no kernel, or none of the name asked for.
    #[error("the module has no kernel{}", .0.as_ref().map_or(String::new(), |name| alloc::format!(" `{name}`")))]
    NoKernel(Option<String>),
    /// The module's variables are too large.
    #[error("the module cannot be compiled: {0}")]
    Data(gen_select::Error),
    /// A kernel needs what the target or the options rule out.
    #[error("kernel `{kernel}` for {target}: {cause}")]
    #[non_exhaustive]
    Kernel {
        /// Its name.
        kernel: String,
        /// The target.
        target: Target,
        /// What it needs.
        cause: gen_select::Error,
    },
    /// The compiler made an instruction that the hardware forbids, which is a fault of the compiler's.
    #[error("kernel `{kernel}` for {target}: internal fault: {cause}")]
    #[non_exhaustive]
    Encode {
        /// The kernel's name.
        kernel: String,
        /// The target.
        target: Target,
        /// The instruction and the rule.
        cause: gen_encode::Error,
    },
}
