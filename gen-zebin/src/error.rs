//! What can go wrong.

use alloc::string::String;

/// Why a program could not be read, written or dispatched.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are no well-formed zebin.
    #[error("not a valid zebin: {0}")]
    Container(String),
    /// The `.ze_info` section is malformed, or asks for something that this crate does not describe.
    #[error(".ze_info, line {line}: {problem}")]
    #[non_exhaustive]
    Metadata {
        /// The line within the section, from 1.
        line: usize,
        /// What is wrong there.
        problem: String,
    },
    /// A kernel's description contradicts itself.
    #[error("kernel `{kernel}`: {problem}")]
    #[non_exhaustive]
    Kernel {
        /// The kernel's name.
        kernel: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A relocation lies outside what it patches, or points into an empty segment.
    #[error("the relocation at offset {offset:#x} lies outside its section or points into an empty one")]
    #[non_exhaustive]
    Relocation {
        /// The relocation's offset.
        offset: u32,
    },
    /// An image's format or size is not one that the hardware has.
    #[error("{0}")]
    Image(String),
    /// A launch's size or arguments do not suit the kernel or the target.
    #[error("cannot launch `{kernel}`: {problem}")]
    #[non_exhaustive]
    Launch {
        /// The kernel's name.
        kernel: String,
        /// What does not suit.
        problem: String,
    },
}

impl Error {
    pub(crate) fn kernel(kernel: &str, problem: impl Into<String>) -> Self {
        Self::Kernel { kernel: kernel.into(), problem: problem.into() }
    }
}
