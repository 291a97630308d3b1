//! Why a launch stopped.

use alloc::boxed::Box;
use alloc::string::String;
use core::fmt;

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// There is no such kernel, or the sizes or the arguments do not fit it.
    Launch,
    /// An access is outside its object, in the wrong space, or less aligned than it claims.
    Memory,
    /// An unspecified value decides a branch or an address.
    Unspecified,
    /// Some work-items wait at a barrier that others will not reach.
    Barrier,
    /// Control got to an `unreachable`.
    Unreachable,
    /// The launch passed the step limit, or needs too much memory or too deep calls.
    Limit,
    /// An image, a sampler or a block does not suit its operation.
    Image,
    /// Nothing answers a raw send.
    Message,
}

/// Why a launch stopped. Its text names the kernel, the work-item and the instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: FaultKind,
    message: String,
    kernel: String,
    /// A global id and an instruction's text.
    place: Option<([u32; 3], String)>,
}

impl Fault {
    #[cold]
    pub(super) fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), kernel: String::new(), place: None }))
    }

    pub(super) fn in_kernel(mut self, kernel: &str) -> Self {
        self.0.kernel = kernel.into();
        self
    }

    pub(super) fn at(mut self, global_id: [u32; 3], instruction: String) -> Self {
        self.0.place = Some((global_id, instruction));
        self
    }

    /// Its kind.
    pub fn kind(&self) -> FaultKind {
        self.0.kind
    }

    /// The global id of the work-item at fault, if one is.
    pub fn work_item(&self) -> Option<[u32; 3]> {
        self.0.place.as_ref().map(|(id, _)| *id)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel `{}`", self.0.kernel)?;
        if let Some(([x, y, z], instruction)) = &self.0.place {
            write!(f, ", work-item ({x}, {y}, {z}), {instruction}")?;
        }
        write!(f, ": {}", self.0.message)
    }
}

impl core::error::Error for Fault {}
