//! The addresses in a message's payload.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u32x16};
use gen_isa::{Message, MessageOp, Surface};

use super::Send;
use crate::error::{Outcome, fault};
use crate::registers::{Registers, Tracked, lane_mask, lanes_of};
use crate::vector::load_vector;

/// The byte address of each of up to 16 lanes of a scattered message. All are read first, as the response may overwrite them.
pub(super) struct Addresses<S: Simd> {
    /// The lanes that take part, and have yet to be served.
    pub lanes: u32,
    low: u32x16<S>,
    high: Option<u32x16<S>>,
}

impl<S: Simd> Addresses<S> {
    /// Those of the lanes of `mask` from `first_lane` on, which must be multiples of `alignment`.
    #[inline(always)]
    pub fn read(
        simd: S,
        send: &Send,
        registers: &Registers,
        first_lane: usize,
        mask: u32,
        alignment: u32,
    ) -> Outcome<Self> {
        let Message { op, surface, lanes, header, offset, .. } = send.message;
        let header = if header { Header::read(send, registers)? } else { Header::NONE };
        let (lanes, zero) = ((mask & header.lanes & lane_mask(lanes)) >> first_lane & 0xffff, u32x16::splat(simd, 0));
        let (bytes, undefined, is_wide) = (&registers.bytes, &registers.undefined, matches!(surface, Surface::A64(_)));
        let at = send.addresses + first_lane * if is_wide { 8 } else { 4 };
        let first: Tracked<u32x16<S>> =
            Tracked { bits: load_vector(simd, bytes, at), undefined: load_vector(simd, undefined, at) };
        let (low, high, undefined) = if is_wide {
            let (low, high) = first.bits.deinterleave(load_vector::<S, u32x16<S>>(simd, bytes, at + 64));
            let shadow = first.undefined.deinterleave(load_vector::<S, u32x16<S>>(simd, undefined, at + 64));
            let (sum, extension) = (low + offset as u32, (offset >> 31) as u32);
            (sum, Some(sum.simd_lt(low).select(high + 1, high) + extension), shadow.0 | shadow.1)
        } else {
            let counts_dwords = matches!(op, MessageOp::DwordRead { .. } | MessageOp::DwordWrite { .. });
            let low = ((first.bits + header.offset) << (2 * u32::from(counts_dwords))) + header.base + offset as u32;
            (low & send.address_mask, None, first.undefined)
        };
        let addresses = Self { lanes, low, high };
        if lanes & !((undefined | low & (alignment - 1)).simd_eq(zero).to_bitmask() as u32) != 0 {
            let undefined = registers.doubts(lanes & !(undefined.simd_eq(zero).to_bitmask() as u32));
            check(addresses.each(), first_lane, lanes, undefined, alignment)?;
        }
        Ok(addresses)
    }

    #[inline(always)]
    pub fn each(&self) -> [u64; 16] {
        let (low, high) = (self.low.to_array(), self.high.map_or([0; 16], |high| high.to_array()));
        std::array::from_fn(|lane| u64::from(high[lane]) << 32 | u64::from(low[lane]))
    }

    /// Takes out the first lane, and all others whose addresses have its high dword.
    #[inline(always)]
    pub fn next_batch(&mut self) -> Option<Batch<S>> {
        let first = lanes_of(self.lanes).next()? % 16;
        let (high, lanes) = match self.high {
            Some(high) => (high[first], self.lanes & high.simd_eq(high[first]).to_bitmask() as u32),
            None => (0, self.lanes),
        };
        self.lanes &= !lanes;
        Some(Batch { lanes, high, low: self.low })
    }
}

/// Up to 16 lanes' addresses that differ only in their low dwords.
pub(super) struct Batch<S: Simd> {
    pub lanes: u32,
    pub high: u32,
    pub low: u32x16<S>,
}

#[cold]
fn check(addresses: [u64; 16], first_lane: usize, lanes: u32, undefined: u32, alignment: u32) -> Outcome {
    if let Some(lane) = lanes_of(undefined << first_lane).next() {
        fault!(Undefined in undefined << first_lane, "the address of lane {lane}");
    }
    if let Some(lane) = lanes_of(lanes).find(|&lane| !addresses[lane].is_multiple_of(alignment.into())) {
        let (address, lane) = (addresses[lane], first_lane + lane);
        fault!(Access in 1 << lane, "the address {address:#x} of lane {lane} is no multiple of {alignment}");
    }
    Ok(())
}

/// What the header of a scattered message says of its addresses.
struct Header {
    lanes: u32,
    /// Added to each address as it is given.
    offset: u32,
    /// Added to each byte address.
    base: u32,
}

impl Header {
    const NONE: Self = Self { lanes: !0, offset: 0, base: 0 };

    fn read(send: &Send, registers: &Registers) -> Outcome<Self> {
        let base = stateless_base(send, registers)?;
        Ok(match send.message.op {
            MessageOp::UntypedRead { .. } | MessageOp::UntypedWrite { .. } | MessageOp::Atomic { .. } => {
                Self { lanes: send.header(registers, 7, "the lanes of a message")?, offset: 0, base }
            }
            _ => Self { lanes: !0, offset: send.header(registers, 2, "an address")?, base },
        })
    }
}

/// The base that a header adds to 32-bit stateless addresses.
fn stateless_base(send: &Send, registers: &Registers) -> Outcome<u32> {
    if !matches!(send.message.surface, Surface::Stateless(_)) {
        return Ok(0);
    }
    let base = registers.dword(send.at(20));
    if registers.doubts(base.undefined) & !0x3ff != 0 {
        fault!(Undefined, "the base address, in dword 5 of the header");
    }
    Ok(base.bits & !0x3ff)
}

/// The byte address of an oword block.
pub(super) fn of_block(send: &Send, registers: &Registers, is_aligned: bool) -> Outcome<u64> {
    let header = |index| send.header(registers, index, "an address");
    let address = match send.message.surface {
        Surface::A64(_) => u64::from(header(0)?) | u64::from(header(1)?) << 32,
        _ => {
            let offset = header(2)?.wrapping_mul(if is_aligned { 16 } else { 1 });
            (offset.wrapping_add(stateless_base(send, registers)?) & send.address_mask).into()
        }
    };
    let alignment = if is_aligned { 16 } else { 4 };
    if address % alignment != 0 {
        fault!(Access, "the block's address {address:#x} is no multiple of {alignment}");
    }
    Ok(address)
}

/// The byte address of a transposed message.
pub(super) fn of_transposed(send: &Send, registers: &Registers) -> Outcome<u64> {
    let (low, offset) = (send.header(registers, 0, "an address")?, send.message.offset);
    let address = match send.message.surface {
        Surface::A64(_) => (u64::from(low) | u64::from(send.header(registers, 1, "an address")?) << 32)
            .wrapping_add_signed(offset.into()),
        _ => (low.wrapping_add_signed(offset) & send.address_mask).into(),
    };
    if address % 4 != 0 {
        fault!(Access, "the block's address {address:#x} is no multiple of 4");
    }
    Ok(address)
}
