//! Why source does not become SPIR-V.

use std::io;
use std::path::PathBuf;

/// Why options are refused, or source does not become SPIR-V.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A build option is unknown or malformed.
    #[error("build option `{option}`: {cause}")]
    #[non_exhaustive]
    Option {
        /// The option as it was given.
        option: String,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// A [header that is no file](crate::Source::headers) has this name, which is absolute.
    #[error("the header `{0}` must have a relative name")]
    Header(String),
    /// Objects were to be linked by ocloc, which cannot make SPIR-V of them.
    #[error("linking several objects needs clang and llvm-spirv, and the front end is ocloc")]
    NoLinker,
    /// No front end is installed.
    #[error(
        "compiling OpenCL C needs clang and llvm-spirv of one version, or Intel's ocloc, and neither is on the PATH\n\
         On Debian or Ubuntu: apt install clang-15 llvm-spirv-15, or apt install intel-opencl-icd"
    )]
    NoFrontEnd,
    /// The front end that was asked for is neither a clang nor an ocloc.
    #[error("the front end `{}` must be a program whose name starts with `clang` or `ocloc`", .0.display())]
    UnknownFrontEnd(PathBuf),
    /// A program of the front end that was asked for is not installed.
    #[error("the program `{}` was not found", .0.display())]
    NotFound(PathBuf),
    /// The source has errors.
    #[error("{} failed:\n{log}", tool.display())]
    #[non_exhaustive]
    Source {
        /// The program that read it.
        tool: PathBuf,
        /// Its diagnostics.
        log: String,
    },
    /// A tool crashed, or refused what clang made of valid source.
    #[error("{} cannot translate this source to SPIR-V; another front end may: {cause}", tool.display())]
    #[non_exhaustive]
    Translation {
        /// The program.
        tool: PathBuf,
        /// What it said, without any stack dump.
        cause: String,
    },
    /// A tool cannot be started, or a temporary file cannot be used.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Io {
        /// The tool or the file.
        path: PathBuf,
        /// What the system says.
        cause: io::Error,
    },
}

impl Error {
    pub(crate) fn option(option: impl Into<String>, cause: &'static str) -> Self {
        Self::Option { option: option.into(), cause }
    }

    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }
}
