//! Most messages are *simple*: untyped reads and writes of a buffer or of local memory, with no header. What such a
//! one means is worked out once for a gang.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, u32x16};
use gen_isa::{Message, MessageOp, Surface, Target, Workaround};

use super::Send;
use super::elements::Shape;
use super::pattern::Patterns;
use crate::memory::{Port, Space};
use crate::registers::{Registers, in_file, lane_mask};
use crate::vector::load_vector;

impl Send {
    /// Whether nothing but its addresses and data can make it go wrong.
    pub fn is_simple(&self, target: Target) -> bool {
        let Message { op, surface, lanes, header, .. } = self.message;
        let is_untyped = match op {
            MessageOp::UntypedRead { channels } => channels != 0 && self.response.length > 0,
            MessageOp::UntypedWrite { channels } => matches!(channels, 0b1 | 0b11 | 0b111 | 0b1111),
            _ => false,
        };
        let is_direct =
            matches!(surface, Surface::Bound(_)) || surface == Surface::Local && !target.has_manual_slm_index();
        let is_exact = !target.needs(Workaround::ResponseInAllLanes);
        is_untyped && is_direct && is_exact && matches!(lanes, 8 | 16) && !header && !self.is_torn
    }
}

/// A simple message, as all threads of a gang send it.
#[derive(Clone, Copy)]
pub(crate) struct Simple {
    pub lanes: u32,
    /// The index of the instruction.
    index: usize,
    space: Space,
    is_write: bool,
    /// Where the addresses lie in the register file.
    addresses: usize,
    offset: u32,
    address_mask: u32,
    shape: Shape,
}

impl Simple {
    /// For the lanes of `mask`. `None` if there are none, or if nothing is bound at its index of `surfaces`.
    #[inline(always)]
    pub fn new(send: &Send, index: usize, mask: u32, surfaces: &[Option<Space>]) -> Option<Self> {
        let Message { op, surface, lanes: width, .. } = send.message;
        let (channels, first_slot, is_write) = match op {
            MessageOp::UntypedRead { channels } => (channels, send.response.start, false),
            MessageOp::UntypedWrite { channels } => (channels, send.data, true),
            _ => return None,
        };
        let space =
            if let Surface::Bound(index) = surface { (*surfaces.get(usize::from(index))?)? } else { Space::Local };
        let shape = Shape { size: 4, elements: channels.into(), first_slot, row: 4 * usize::from(width) };
        let (lanes, addresses) = (mask & lane_mask(width), in_file(send.addresses));
        (lanes != 0).then_some(Self {
            lanes,
            index,
            space,
            is_write,
            addresses,
            offset: send.message.offset as u32,
            address_mask: send.address_mask,
            shape,
        })
    }

    /// Serves it for one thread, and returns its turns at memory if it `counts_turns`. It does nothing and returns
    /// `None` if some lane needs a look of its own, which a [`Transfer`](super::Transfer) gives.
    #[inline(always)]
    pub fn serve<S: Simd>(
        self,
        simd: S,
        registers: &mut Registers,
        mut port: Port<'_, '_>,
        patterns: &mut Patterns,
        counts_turns: bool,
    ) -> Option<u32> {
        let Self { lanes, space, shape, .. } = self;
        let addresses =
            (load_vector::<S, u32x16<S>>(simd, &registers.bytes, self.addresses) + self.offset) & self.address_mask;
        let undefined: u32x16<S> = load_vector(simd, &registers.undefined, self.addresses);
        if lanes & !((undefined | addresses & 3).simd_eq(0).to_bitmask() as u32) != 0 {
            return None;
        }
        let pattern = patterns.of(self.index);
        let address = pattern.adopt(addresses, lanes, shape.extent() as u32).into();
        if self.is_write {
            let is_defined = pattern.has_defined_data(simd, shape, registers);
            pattern.scatter(port.writable(space, address, &pattern.reach(), is_defined)?, shape, registers);
        } else {
            pattern.gather(simd, port.readable(space, address, &pattern.reach())?, shape, registers);
        }
        Some(if counts_turns { pattern.turns(simd, address, space == Space::Local) } else { 0 })
    }
}
