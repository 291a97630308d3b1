#![doc = include_str!("../README.md")]
#![no_std]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]
#![warn(missing_debug_implementations)]

extern crate alloc;

mod assign;
mod bundle;
mod cache;
mod check;
mod coalesce;
mod error;
mod function;
mod listing;
mod liveness;
mod spill;
mod validate;

use alloc::vec::Vec;

pub use check::check;
pub use error::Error;
pub use function::{Block, File, Function, Operand, Reg, Role, Shape};
pub use listing::Listing;

use crate::assign::Order;

/// Where every operand is, and what moves between registers and memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Allocation {
    /// Where each instruction's addresses start.
    starts: Vec<u32>,
    addresses: Vec<u32>,
    moves: Vec<Move>,
    spill_bytes: u32,
    pressure: u32,
}

/// Which way a [`Move`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From registers to memory.
    Spill,
    /// From memory to registers.
    Fill,
}

/// A copy of whole registers, in all lanes, that the client must insert.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Move {
    /// The instruction before which it goes.
    pub before: usize,
    /// Which way it goes.
    pub direction: Direction,
    /// The first byte in the register file.
    pub address: u32,
    /// The first byte in the spill area.
    pub slot: u32,
    /// How many bytes: a multiple of the register size.
    pub bytes: u32,
}

impl Allocation {
    /// For each operand of an instruction, the byte of the file at which its first part lies.
    #[inline]
    pub fn addresses(&self, inst: usize) -> &[u32] {
        match self.starts.get(inst..inst.saturating_add(2)) {
            Some(&[start, end]) => &self.addresses[start as usize..end as usize],
            _ => &[],
        }
    }

    /// The moves to insert, in order.
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// The size of the spill area.
    pub fn spill_bytes(&self) -> u32 {
        self.spill_bytes
    }

    /// The most registers that were wanted at once, before any spilling.
    pub fn pressure(&self) -> u32 {
        self.pressure
    }
}

/// Gives every operand of `function` a place in `file`.
///
/// # Errors
/// The function contradicts itself, or what cannot be spilled does not fit.
pub fn allocate(function: &impl Function, file: &File) -> Result<Allocation, Error> {
    validate::validate(function, file)?;
    let liveness = liveness::Liveness::new(function);
    let leaders = coalesce::coalesce(function, file, &liveness);
    let mut bundles = bundle::Bundles::new(function, file, &liveness, &leaders);
    let demand = bundles.demand(function.inst_count());
    let pressure = demand.iter().copied().max().unwrap_or(0);

    // Spreading values over the file leaves a scheduler the most freedom; packing them wastes the least room.
    let fits = pressure <= file.registers
        && [Order::Spread, Order::Pack]
            .into_iter()
            .any(|order| assign::assign(&mut bundles, file, order, 0..0).is_ok());
    let mut pool = 0..0;
    if !fits {
        if !file.may_spill {
            return Err(Error::Pressure { wanted: pressure, registers: file.registers });
        }
        pool = spill::pool(function, file, &bundles)?;
        bundles.weigh(function);
        spill::choose(&mut bundles, &demand, file.registers - pool.len() as u32);
        assign::assign(&mut bundles, file, Order::Pack, pool.clone())?;
    }
    let mut allocation = cache::rewrite(function, file, &bundles, pool)?;
    allocation.pressure = pressure;
    Ok(allocation)
}
