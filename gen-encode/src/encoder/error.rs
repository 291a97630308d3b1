//! Why an encoder has no program to give.

use alloc::boxed::Box;
use core::fmt;
use core::panic::Location;

use gen_isa::MessageError;
use gen_isa::rules::Rules;

use crate::{EncodeError, SplitError};

/// Why an [`Encoder`](super::Encoder) has no program to give.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub(super) location: &'static Location<'static>,
    pub(super) offset: usize,
    pub(super) instruction: Option<Box<str>>,
    pub(super) kind: ErrorKind,
}

impl Error {
    /// The file and the line of the call that was at fault.
    pub fn location(&self) -> &'static Location<'static> {
        self.location
    }

    /// Where the instruction would have gone.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The instruction as text, if the error is about one.
    pub fn instruction(&self) -> Option<&str> {
        self.instruction.as_deref()
    }

    /// The hardware's rules that the instruction breaks, if that is the cause.
    pub fn rules(&self) -> Rules {
        use SplitError::{Clobbers, Illegal, Inseparable};
        match self.kind {
            ErrorKind::Split(Illegal(rules) | Inseparable(rules) | Clobbers(rules)) => rules,
            _ => Rules::default(),
        }
    }

    /// The cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.location)?;
        self.instruction.iter().try_for_each(|text| write!(f, "`{text}` "))?;
        write!(f, "at offset {:#x}: {}", self.offset, self.kind)
    }
}

impl core::error::Error for Error {}

/// The cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An instruction is illegal, and splitting does not help.
    #[error(transparent)]
    Split(#[from] SplitError),
    /// An instruction has no encoding.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// A message has no descriptor.
    #[error(transparent)]
    Message(#[from] MessageError),
    /// A multiply of two dwords needs the accumulator on this target, and the program uses that itself.
    #[error("a multiply of two dwords needs the accumulator on this target, and the program uses that itself")]
    AccumulatorInUse,
    /// A multiply of two dwords has operands that its expansion through the accumulator cannot take.
    #[error(
        "on this target a multiply of two dwords needs direct sources with no modifier, and a result of packed \
         dwords from a register's start"
    )]
    Multiply,
    /// A branch names a label that is never bound.
    #[error("the label is not bound")]
    UnboundLabel,
    /// A label is of another encoder, or from before a reset.
    #[error("the label is of another program")]
    ForeignLabel,
    /// Something is emitted after [`Encoder::finish`](super::Encoder::finish), with no reset.
    #[error("the program was finished before this")]
    Finished,
    /// A label is bound twice.
    #[error("the label is bound twice")]
    ReboundLabel,
    /// A branch comes without labels, or labels without a branch.
    #[error("branches, and only they, are emitted with labels")]
    BranchWithoutLabel,
    /// A state is pushed, and not popped within its scope.
    #[error("the state that is pushed here is not popped within its scope")]
    PushWithoutPop,
    /// A state is popped that was not pushed within the present scope.
    #[error("no state was pushed within this scope")]
    PopWithoutPush,
    /// The allocator lacks so many consecutive registers.
    #[error("{0} consecutive registers are needed, and `Encoder::allocate_from` gave no more")]
    NoRegisters(u32),
    /// The allocator has no flag left.
    #[error("a flag is needed, and `Encoder::allocate_from` gave no more")]
    NoFlag,
    /// What is freed is not something that the allocator has given out.
    #[error("it was not allocated, or has been freed")]
    NotAllocated,
    /// A load or a store has data that its messages cannot take.
    #[error("a load or a store moves 1 to 4 components of dwords, or one of bytes or words, in general registers")]
    Access,
}
