//! The passes, in the order of [`Pass`](crate::Pass), and what they share.

mod address;
pub(crate) mod align;
pub(crate) mod allocate;
pub(crate) mod branches;
pub(crate) mod emit;
pub(crate) mod expand;
mod listing;
mod payload;
pub(crate) mod preschedule;
pub(crate) mod pressure;
pub(crate) mod reserve;
mod reserved;
pub(crate) mod schedule;
mod scratch;
pub(crate) mod split;
mod turns;
pub(crate) mod workarounds;

pub use self::emit::{Code, Relocation};
pub use self::pressure::Pressure;
