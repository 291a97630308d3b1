//! Why a compile fails.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;

use gen_ir::{Function, SourcePosition};
use gen_isa::Target;

/// Why a compile fails.
#[derive(Clone, Debug, thiserror::Error)]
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
    #[error("the module has no kernel{}", .0.as_ref().map_or(String::new(), |name| format!(" `{name}`")))]
    NoKernel(Option<String>),
    /// The module's variables are too large.
    #[error("the module cannot be compiled: {0}")]
    Data(gen_select::Error),
    /// A kernel needs what the target or the options rule out.
    #[error("{}kernel `{kernel}` for {target}: {cause}", prefix(.position.as_deref()))]
    #[non_exhaustive]
    Kernel {
        /// Its name.
        kernel: String,
        /// The target.
        target: Target,
        /// What it needs.
        cause: gen_select::Error,
        /// Where it starts, if the module has line information.
        position: Option<Box<SourcePosition>>,
    },
}

/// A position as the start of a message. A WGSL source has no file name.
fn prefix(position: Option<&SourcePosition>) -> String {
    match position {
        Some(SourcePosition { file, line, .. }) if file.is_empty() => format!("line {line}: "),
        Some(position) => format!("{position}: "),
        None => String::new(),
    }
}

impl Error {
    /// The name of the kernel that is refused, if the fault is one kernel's.
    pub fn kernel(&self) -> Option<&str> {
        match self {
            #[cfg(feature = "spirv")]
            Self::Spirv(error) => error.kernel(),
            Self::Kernel { kernel, .. } => Some(kernel),
            _ => None,
        }
    }

    pub(crate) fn refusal(function: &Function, target: Target, cause: gen_select::Error) -> Self {
        // The machine IR is the compiler's own work.
        let cause = match cause {
            gen_select::Error::Machine(fault @ (gen_mir::Error::Invalid(_) | gen_mir::Error::Encode(_))) => {
                gen_select::Error::Internal(format!("{fault}"))
            }
            other => other,
        };
        let position = function.kernel().and_then(|kernel| kernel.source.as_ref());
        Self::Kernel { kernel: function.name().into(), target, cause, position: position.cloned().map(Box::new) }
    }
}
