//! Why a launch fails.

use std::fmt;

use gen_zebin::SourceLine;

/// A launch that could not start, or did not finish.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The kernel's description or its arguments were refused.
    #[error(transparent)]
    Dispatch(#[from] gen_zebin::Error),
    /// The launch is malformed, or exceeds a limit.
    #[error("{0}")]
    Launch(String),
    /// A thread did what the hardware does not allow.
    #[error(transparent)]
    Fault(#[from] Box<Fault>),
}

/// Names a hardware thread of a launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ThreadId {
    /// The work-group, counted with x varying fastest.
    pub group: u64,
    /// The thread within it.
    pub thread: u32,
}

impl fmt::Display for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "group {}, thread {}", self.group, self.thread)
    }
}

/// What a thread did wrong, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Fault {
    /// The thread.
    pub thread: ThreadId,
    /// The instruction's offset in the code.
    pub offset: u32,
    /// The instruction, as assembly.
    pub instruction: String,
    /// Where that lies in the kernel's source, and for whom it ran.
    pub context: Context,
    /// What was wrong.
    pub cause: Cause,
    /// The other places that have a part in it.
    pub related: Vec<Related>,
    /// What the launch had printed by then.
    pub printed: Vec<u8>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { thread, offset, instruction, context, cause, related, .. } = self;
        write!(f, "{thread}, offset {offset:#x}: {cause}\n    {instruction}{context}")?;
        related.iter().try_for_each(|related| write!(f, "\n  {related}"))
    }
}

/// Another place that has a part in a [`Fault`], such as the other access of a data race.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Related {
    /// Its part, in a few words.
    pub role: &'static str,
    /// The thread.
    pub thread: ThreadId,
    /// The instruction's offset in the code.
    pub offset: u32,
    /// The instruction, as assembly.
    pub instruction: String,
    /// Where that lies in the kernel's source, and for whom it ran.
    pub context: Context,
}

impl fmt::Display for Related {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { role, thread, offset, instruction, context } = self;
        write!(f, "{role}: {thread}, offset {offset:#x}\n    {instruction}{context}")
    }
}

/// An instruction and some of its thread's lanes, in the terms of the kernel's author. It displays as a further line of
/// a message, or as nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Context {
    /// The instruction's source line, if the kernel has [lines](gen_zebin::Kernel::lines).
    pub source: Option<SourceLine>,
    /// The lanes of the thread, a bit each. There are none if the whole code is at fault.
    pub lanes: u32,
    /// The global ids of their work-items. Bare code has none.
    pub work_items: Vec<[u64; 3]>,
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |[x, y, z]: &[u64; 3]| format!("({x}, {y}, {z})");
        let work_items = match &self.work_items[..] {
            [] => None,
            [one] => Some(format!("in work-item {}", name(one))),
            all @ [first, .., last] => {
                Some(format!("in {} work-items from {} to {}", all.len(), name(first), name(last)))
            }
        };
        let parts: Vec<_> = self.source.iter().map(|source| format!("at {source}")).chain(work_items).collect();
        if parts.is_empty() { Ok(()) } else { write!(f, "\n    {}", parts.join(", ")) }
    }
}

/// The kinds of [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The bytes are no instruction, or it breaks a rule of the target.
    #[error("illegal instruction: {0}")]
    Illegal(String),
    /// The instruction or message is legal, but not one that the simulator runs.
    #[error("the simulator does not support {0}")]
    Unsupported(String),
    /// Bits that nothing has written would have decided the named thing.
    #[error("an undefined value decides {0}")]
    Undefined(String),
    /// An access lies outside all that the thread may touch, or is misaligned.
    #[error("bad access: {0}")]
    Access(String),
    /// A jump leaves the code, or lanes are lost.
    #[error("bad control flow: {0}")]
    ControlFlow(String),
    /// A barrier is misused or can never complete.
    #[error("bad barrier: {0}")]
    Barrier(String),
    /// Two work-items access the same bytes in no fixed order, and one of them writes.
    #[error("data race: {0}")]
    Race(String),
    /// On a target with a software scoreboard, the instruction does not wait for an earlier one.
    #[error("missing dependency: {0}")]
    Dependency(String),
    /// The code lacks a workaround. This is a fault only for a [strict](crate::Simulator::strict) simulator.
    #[error("erratum: {0}")]
    Erratum(String),
    /// The work-group has issued as many instructions as it may.
    #[error("the work-group has not ended after {0} instructions, the step limit")]
    StepLimit(u64),
    /// The launch was [told to stop](crate::Simulator::interrupt). The related places are those of the other threads.
    #[error("interrupted")]
    Interrupted,
}

/// Lanes of a thread at the instruction with this index.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub thread: ThreadId,
    pub index: usize,
    pub lanes: u32,
}

/// A fault as far as one step knows it.
#[derive(Clone)]
pub(crate) struct Problem {
    pub cause: Cause,
    /// The lanes at fault, counted from the instruction's first, unless it is the whole thread.
    pub lanes: Option<u32>,
    /// Another place that has a part in it, and its role.
    pub related: Option<(&'static str, Site)>,
}

impl From<Cause> for Problem {
    fn from(cause: Cause) -> Self {
        Self { cause, lanes: None, related: None }
    }
}

impl Problem {
    #[cold]
    pub fn new(cause: Cause) -> Box<Self> {
        Box::new(cause.into())
    }

    pub fn in_lanes(mut self: Box<Self>, lanes: u32) -> Box<Self> {
        self.lanes = Some(lanes);
        self
    }

    pub fn with(mut self: Box<Self>, role: &'static str, site: Site) -> Box<Self> {
        self.related = Some((role, site));
        self
    }
}

/// The result of a step. The problem is boxed to keep the usual result in a register.
pub(crate) type Outcome<T = ()> = Result<T, Box<Problem>>;

/// Returns a fault from the enclosing function: of the whole thread, or `in` some of the instruction's lanes.
macro_rules! fault {
    ($kind:ident in $lanes:expr, $($text:tt)*) => {
        return Err($crate::error::Problem::new($crate::Cause::$kind(format!($($text)*))).in_lanes($lanes))
    };
    ($kind:ident, $($text:tt)*) => {
        return Err($crate::error::Problem::new($crate::Cause::$kind(format!($($text)*))))
    };
}
pub(crate) use fault;
