//! What can be wrong with a function.

use alloc::boxed::Box;
use alloc::string::String;

/// A fault in a function, or a limit that it passes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("in `{}`: {}", .0.function, .0.message)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    function: String,
    message: String,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The function breaks a rule of the IR.
    Invalid,
    /// The function calls itself, directly or not.
    Recursion,
    /// The function is larger than a stated limit.
    Limit,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, function: &str, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, function: function.into(), message: message.into() }))
    }

    /// Its kind.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The name of the function at fault.
    pub fn function(&self) -> &str {
        &self.0.function
    }

    /// The cause and its place in the function.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}
