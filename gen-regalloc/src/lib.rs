#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

extern crate alloc;

mod allocation;
mod allocator;
mod assign;
mod calendar;
mod cfg;
mod check;
mod coalesce;
mod columns;
mod error;
mod function;
mod listing;
mod liveness;
mod point;
mod program;
mod ranges;
mod resolve;
mod spill;
mod table;

pub use allocation::{Allocation, Demand, Edit, EditKind};
pub use allocator::{Allocator, allocate};
pub use check::check;
pub use error::Error;
pub use function::{Block, File, Function, Operand, Reg, Role, Shape};
pub use listing::Listing;
