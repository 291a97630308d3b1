//! Serving a message to memory.

use fearless_simd::Simd;
use gen_isa::{MessageOp, Surface, Target};

use super::Send;
use super::addresses::{self, Addresses, Batch};
use super::elements::{FILLER, Shape};
use super::pattern::{Patterns, lane_numbers};
use crate::check::order::Accessor;
use crate::check::races::{Kind, Races};
use crate::error::{Outcome, fault};
use crate::memory::{Port, Reach, Space};
use crate::operand::size_mask;
use crate::registers::{ADDRESS, Registers, STAGE, Tracked, lane_mask, lanes_of};

/// The bytes of an hword, in which the descriptor of a scratch block message counts its offset and its length.
const SCRATCH_UNIT: u32 = 32;

/// One message to memory, being served.
pub(crate) struct Transfer<'a, 'p, 'b> {
    pub send: &'a Send,
    pub registers: &'a mut Registers,
    pub port: Port<'p, 'b>,
    pub patterns: &'a mut Patterns,
    /// The index of the instruction.
    pub index: usize,
    /// The first of the 16 lanes that are being served.
    pub first_lane: usize,
    pub watch: Option<Watch<'a>>,
    pub counts_turns: bool,
    /// The turns that it has taken at memory, as [`gen_isa::Timing::of_message`] counts them.
    pub turns: u32,
}

/// The check for races, and who makes the access of the message's first lane.
pub(crate) struct Watch<'a> {
    pub races: &'a mut Races,
    pub first: Accessor,
}

/// Where a message's batches come from.
enum Batches<S: Simd> {
    Scattered(Addresses<S>),
    /// Consecutive dwords, of which 16 at a time stand for lanes: a bit for each that is moved. Each 16 have the same
    /// bits as far as the block goes.
    Block {
        address: u64,
        dwords: u128,
        /// Where the first lies in the register file.
        slot: usize,
    },
}

impl Transfer<'_, '_, '_> {
    /// Serves the message for the lanes of `mask`.
    #[inline(always)]
    pub fn run<S: Simd>(&mut self, simd: S, mask: u32) -> Outcome {
        use MessageOp::*;
        if self.send.is_torn {
            self.join_payloads();
        }
        let message = self.send.message;
        let (size, elements, alignment) = match message.op {
            UntypedRead { channels } | UntypedWrite { channels } => (4, channels.into(), 4),
            ByteRead { bytes } | ByteWrite { bytes } => (bytes, 1, 1),
            DwordRead { count, .. } | DwordWrite { count } => (4, lane_mask(count), 4),
            QwordRead { count } | QwordWrite { count } => (8, lane_mask(count), 8),
            Atomic { op, bytes, .. } if !op.is_float() || bytes == 4 => (bytes, 1, bytes),
            BlockRead { .. } | BlockWrite { .. } | ScratchRead { .. } | ScratchWrite { .. } => (4, 1, 4),
            TransposedRead { .. } | TransposedWrite { .. } => (4, 1, 4),
            Block2dRead { .. } | Block2dWrite { .. } => return self.rectangles(),
            Fence { .. } | ScopedFence { .. } => {
                self.registers.spoil(self.send.response.start, self.send.response.length);
                return Ok(());
            }
            _ => fault!(Unsupported, "the message `{message}`"),
        };
        let is_write = message.writes_memory();
        if !is_write && self.send.response.length == 0 {
            // A prefetch.
            return Ok(());
        }
        let is_scratch = matches!(message.op, ScratchRead { .. } | ScratchWrite { .. });
        let space = if is_scratch { Space::Scratch } else { self.space()? };
        let first_slot = if is_write { self.send.data } else { self.send.response.start };
        let (size, slot) = (usize::from(size), usize::from(size.max(4)));
        let mut shape = Shape { size, elements, first_slot, row: usize::from(message.lanes) * slot };
        // The load/store cache takes a lone element from any address.
        let is_free = self.send.uses_cache && elements == 1 && !matches!(message.op, Atomic { .. });
        let alignment = if is_free { 1 } else { alignment.into() };
        let (mut batches, mut upper) = (None, None);
        if message.lanes == 0 {
            batches =
                Some(self.block(mask).map(|(address, dwords)| Batches::Block { address, dwords, slot: first_slot })?);
        }
        for (half, first_lane) in [(&mut batches, 0), (&mut upper, 16)] {
            if first_lane < message.lanes.into() {
                *half = Some(Batches::Scattered(Addresses::read(
                    simd,
                    self.send,
                    self.registers,
                    first_lane,
                    mask,
                    alignment,
                )?));
            }
        }
        while let Some(half) = &mut batches {
            if let (Atomic { op, .. }, Batches::Scattered(addresses)) = (message.op, &*half) {
                self.atomic(space, op, size, addresses.lanes, &addresses.each())?;
            } else {
                while let Some(batch) = half.next(simd, &mut shape).filter(|_| elements != 0) {
                    self.serve(simd, space, batch, shape)?;
                }
            }
            (batches, self.first_lane, shape.first_slot) = (upper.take(), 16, first_slot + 16 * slot);
        }
        if self.send.uses_cache && size < 4 && self.send.response.length > 0 {
            self.clear_rest_of_slots(size, mask);
        }
        Ok(())
    }

    /// The memory that the message addresses.
    #[inline(always)]
    fn space(&self) -> Outcome<Space> {
        let Surface::Scratch(dword) = self.send.message.surface else { return self.port.space(self.surface()?) };
        let handle = self.handle(dword)?;
        if self.port.own.scratch_address.is_some_and(|address| address >> 10 != (handle >> 6).into()) {
            fault!(Access, "a0.{dword} does not hold the scratch surface of r0.5");
        }
        Ok(Space::Scratch)
    }

    /// The message's surface, or for a bindless one the entry of the binding table that has the same state.
    #[inline(always)]
    pub(super) fn surface(&self) -> Outcome<Surface> {
        let Surface::Bindless(dword) = self.send.message.surface else { return Ok(self.send.message.surface) };
        match self.handle(dword)? {
            handle if handle & !0x3fc0 == 0 => Ok(Surface::Bound((handle >> 6) as u8)),
            handle => fault!(Access, "no surface has the handle {handle:#x}"),
        }
    }

    fn handle(&self, dword: u8) -> Outcome<u32> {
        let handle = self.registers.dword(ADDRESS + 4 * usize::from(dword & 7));
        if self.registers.doubts(handle.undefined) != 0 {
            fault!(Undefined, "the surface in a0.{dword}");
        }
        Ok(handle.bits)
    }

    fn clear_rest_of_slots(&mut self, size: usize, mask: u32) {
        for at in lanes_of(mask).map(|lane| self.send.response.start + 4 * lane) {
            self.registers.set_element(at, 4, self.registers.element(at, size));
        }
    }

    /// Makes what the lanes outside `mask` have of the response undefined.
    pub fn spoil_disabled_lanes(&mut self, target: Target, mask: u32) {
        let (message, response) = (self.send.message, self.send.response);
        for at in (0..response.length).step_by(4).filter(|_| !mask & lane_mask(message.lanes) != 0) {
            if message.data_lane(target, at as u32).is_some_and(|lane| mask >> lane & 1 == 0) {
                self.registers.spoil(response.start + at, 4);
            }
        }
    }

    #[cold]
    pub(super) fn join_payloads(&mut self) {
        let mut end = STAGE;
        for source in self.send.sources() {
            self.registers.bytes.copy_within(source.range(), end);
            self.registers.undefined.copy_within(source.range(), end);
            end += source.length;
        }
    }

    /// The address of a block, and its dwords that are moved. An oword block ignores the mask.
    fn block(&self, mask: u32) -> Outcome<(u64, u128)> {
        use MessageOp::*;
        let first_dwords = |count: u32| u128::MAX >> (128 - count.clamp(1, 128));
        match self.send.message.op {
            BlockRead { owords, aligned, .. } => {
                Ok((addresses::of_block(self.send, self.registers, aligned)?, first_dwords(4 * u32::from(owords))))
            }
            BlockWrite { owords } => {
                Ok((addresses::of_block(self.send, self.registers, true)?, first_dwords(4 * u32::from(owords))))
            }
            ScratchRead { registers, offset, per_dword } | ScratchWrite { registers, offset, per_dword } => {
                self.check_scratch_header()?;
                let dwords =
                    u128::from(scratch_dwords(mask, per_dword)) & first_dwords(SCRATCH_UNIT / 4 * u32::from(registers));
                Ok((u64::from(offset) * u64::from(SCRATCH_UNIT), dwords))
            }
            TransposedRead { bytes, count } | TransposedWrite { bytes, count } => Ok((
                addresses::of_transposed(self.send, self.registers)?,
                first_dwords(u32::from(bytes / 4) * u32::from(count)),
            )),
            _ => fault!(Unsupported, "the message `{}`", self.send.message),
        }
    }

    fn check_scratch_header(&self) -> Outcome {
        if let Some(address) = self.port.own.scratch_address {
            self.send.header(self.registers, 3, "the size of the scratch space")?;
            if u64::from(self.send.header(self.registers, 5, "the place of the scratch space")? & !0x3ff) != address {
                fault!(Access, "the header of a scratch message is not a copy of r0");
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn serve<S: Simd>(&mut self, simd: S, space: Space, batch: Batch<S>, shape: Shape) -> Outcome {
        let pattern = self.patterns.of(self.index);
        let address =
            u64::from(batch.high) << 32 | u64::from(pattern.adopt(batch.low, batch.lanes, shape.extent() as u32));
        if self.counts_turns {
            self.turns += pattern.turns(simd, address, matches!(space, Space::Local));
        }
        let reach = pattern.reach();
        let (is_write, is_watched) = (self.send.message.writes_memory(), self.watch.is_some());
        if !is_write
            && !is_watched
            && let Some(memory) = self.port.readable(space, address, &reach)
        {
            pattern.gather(simd, memory, shape, self.registers);
            return Ok(());
        }
        let has_gaps = shape.elements & (shape.elements + 1) != 0;
        if is_write
            && !is_watched
            && !has_gaps
            && let Some(memory) =
                self.port.writable(space, address, &reach, pattern.has_defined_data(simd, shape, self.registers))
        {
            pattern.scatter(memory, shape, self.registers);
            return Ok(());
        }
        let pattern = *pattern;
        self.serve_elements(space, address, &pattern.reach(), shape)
    }

    /// Serves a batch whose elements need a look each: for races, or as some lie outside their memory or are undefined
    /// in a buffer.
    #[inline(never)]
    fn serve_elements(&mut self, space: Space, address: u64, reach: &Reach<'_>, shape: Shape) -> Outcome {
        let has_lanes = self.send.message.lanes != 0;
        for lane in lanes_of(reach.lanes) {
            for (offset, slots) in shape.rows() {
                let address = address.wrapping_add(u64::from(reach.offsets[lane]) + offset as u64);
                let element = Element { space, address, size: shape.size, lane: self.first_lane + lane };
                let outcome = self.serve_element(element, slots + lane * shape.slot());
                outcome.map_err(|problem| if has_lanes { problem.in_lanes(1 << element.lane) } else { problem })?;
            }
        }
        Ok(())
    }

    /// Moves `element` between memory and the `slot` in the register file.
    fn serve_element(&mut self, element: Element, slot: usize) -> Outcome {
        let Element { space, address, size, .. } = element;
        if self.send.message.writes_memory() {
            return self.store(element, self.registers.element(slot, size));
        }
        self.watch(element, Kind::Read)?;
        let (Tracked { bits, undefined }, unfilled) = (self.port.read(space, address, size)?, !size_mask(size));
        let value = Tracked { bits: bits | u64::from(FILLER) & unfilled, undefined: undefined | unfilled };
        self.registers.set_element(slot, size.max(4), value);
        Ok(())
    }

    /// Writes `element`, and checks that for races if it is wanted.
    pub(super) fn store(&mut self, element: Element, value: Tracked<u64>) -> Outcome {
        let Element { space, address, size, .. } = element;
        let is_same = self.watch.is_some() && self.port.read(space, address, size)? == value;
        self.watch(element, if is_same { Kind::Rewrite } else { Kind::Write })?;
        self.port.write(space, address, size, value)
    }

    /// Checks an access for races, if that is wanted.
    pub(super) fn watch(&mut self, element: Element, kind: Kind) -> Outcome {
        let Some(Watch { races, first }) = &mut self.watch else { return Ok(()) };
        let by = Accessor { lane: first.lane.map(|first| first + element.lane as u8), ..*first };
        let location = self.port.locate(element.space, element.address, element.size);
        location.map_or(Ok(()), |location| races.access(by, kind, &location))
    }
}

/// Bytes of memory that one lane of a message accesses.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub space: Space,
    pub address: u64,
    pub size: usize,
    pub lane: usize,
}

impl<S: Simd> Batches<S> {
    /// The next batch. For a block, it moves `shape` on to that one's slots.
    #[inline(always)]
    fn next(&mut self, simd: S, shape: &mut Shape) -> Option<Batch<S>> {
        match self {
            Self::Scattered(addresses) => addresses.next_batch(),
            Self::Block { dwords: 0, .. } => None,
            Self::Block { address, dwords, slot } => {
                // A batch ends where the high dword of the address changes.
                let below_carry = ((1 << 32) - u64::from(*address as u32)).div_ceil(4);
                let (count, low) = (below_carry.min(16), (lane_numbers(simd) << 2) + *address as u32);
                let batch =
                    Batch { lanes: *dwords as u32 & lane_mask(count as u8), high: (*address >> 32) as u32, low };
                (*address, *dwords) = (address.wrapping_add(4 * count), *dwords >> count);
                shape.first_slot = std::mem::replace(slot, *slot + 4 * count as usize);
                Some(batch)
            }
        }
    }
}

/// The dwords of a scratch block that `mask` enables. The low 8 lanes stand for the even registers, and the high 8 for
/// the odd ones; unless it goes `per_dword`, any of four lanes enables all their dwords.
fn scratch_dwords(mask: u32, per_dword: bool) -> u64 {
    let any_of_four = (mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111;
    u64::from(if per_dword { mask & 0xffff } else { any_of_four * 0xf }) * 0x0001_0001_0001_0001
}
