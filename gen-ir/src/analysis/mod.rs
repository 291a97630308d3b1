//! Facts about a function: its control flow, and which values the work-items of a sub-group share.
//!
//! An analysis is a table for one function. As a slice does, it panics if it is asked about a block or a value that
//! this function does not have.

pub(crate) mod alias;
mod cfg;
pub(crate) mod def_use;
mod groups;
mod induction;
mod loops;
pub(crate) mod origins;
mod range;
mod trip_count;
pub(crate) mod uniformity;

pub(crate) use alias::Location;
pub use cfg::Cfg;
pub(crate) use def_use::{DefBlocks, Uses, def_blocks};
pub(crate) use groups::Groups;
pub(crate) use induction::{BasicInduction, Counter, Induction, Inductions, estimate_strides};
pub use loops::Loop;
pub(crate) use loops::LoopId;
pub(crate) use origins::Origins;
pub(crate) use range::{Orders, Range};
pub(crate) use trip_count::{CountedExit, Slice};
pub use uniformity::Uniformity;
