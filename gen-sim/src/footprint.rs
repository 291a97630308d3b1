//! The register bytes that an instruction reads and writes, for the timing model and the scoreboard check.

use gen_isa::{Instruction, Operand, Place, Surface, Target};
use smallvec::SmallVec;

use crate::alu::Plan;
use crate::matrix::Matrices;
use crate::message::{Send, Span};
use crate::operand::{Access, Layout};
use crate::registers::{ACCUMULATOR_COUNT, ADDRESS, FLAGS, GRF_BYTES, Registers, SLOT, STATE, lane_mask, lanes_of};

/// Slots are numbered by their place in the file. These follow those of the general registers.
pub(crate) const ADDRESS_SLOT: u16 = (ADDRESS / SLOT) as u16;
pub(crate) const FIRST_FLAG_SLOT: u16 = ADDRESS_SLOT + 1;
const FLAG_SLOTS: u16 = Target::MAX_FLAGS as u16;
pub(crate) const ACCUMULATOR_SLOT: u16 = FIRST_FLAG_SLOT + FLAG_SLOTS;
pub(crate) const SLOTS: usize = ACCUMULATOR_SLOT as usize + ACCUMULATOR_COUNT;

/// Some bytes of one slot, a bit each.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    pub slot: u16,
    pub bytes: u32,
}

/// A set of bytes.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Bytes {
    /// A bit for each general slot's number modulo 64, which lets most comparisons end early.
    pub summary: u64,
    pub parts: SmallVec<[Part; 4]>,
}

impl Bytes {
    fn add(&mut self, slot: u16, bytes: u32) {
        if slot < ADDRESS_SLOT {
            self.summary |= 1 << (slot % 64);
        }
        match self.parts.iter_mut().find(|part| part.slot == slot) {
            Some(part) => part.bytes |= bytes,
            None => self.parts.push(Part { slot, bytes }),
        }
    }

    /// Adds `length` bytes of the register file.
    fn add_range(&mut self, at: usize, length: usize) {
        match at {
            ..FLAGS if (1..=SLOT - at % SLOT).contains(&length) => {
                self.add((at / SLOT) as u16, lane_mask(length as u8) << (at % SLOT));
            }
            ..FLAGS => {
                for register in at / SLOT..(at + length).div_ceil(SLOT) {
                    let below = |end: usize| lane_mask(end.saturating_sub(register * SLOT).min(SLOT) as u8);
                    self.add(register as u16, below(at + length) & !below(at));
                }
            }
            _ if at < STATE => {
                let first = (at - FLAGS) / SLOT * 2 + at % SLOT / 2;
                (first..FLAG_SLOTS.into())
                    .take(length.div_ceil(2))
                    .for_each(|flag| self.add(FIRST_FLAG_SLOT + flag as u16, !0));
            }
            _ => {}
        }
    }

    fn add_span(&mut self, span: Span) {
        self.add_range(span.start, span.length);
    }

    /// Adds the elements of `lanes` of an operand that lies directly in the general or the architecture registers.
    fn add_lanes(&mut self, access: &Access, lanes: u32) {
        if matches!(access.layout, Layout::Strided { .. } | Layout::Irregular) {
            lanes_of(lanes)
                .for_each(|lane| self.add_range(usize::from(access.start) + access.offset(lane), access.size()));
        }
    }

    fn add_flag(&mut self, instruction: &Instruction) {
        let state = instruction.state;
        let (first, last) = (state.offset / 16, (state.offset + state.width - 1) / 16);
        (first..=last)
            .for_each(|half| self.add(FIRST_FLAG_SLOT + u16::from(state.flag.index() + half) % FLAG_SLOTS, !0));
    }

    /// The first slot of the general registers in which the two sets meet.
    #[inline]
    pub fn meets(&self, other: &Self) -> Option<u16> {
        if self.summary & other.summary == 0 {
            return None;
        }
        let is_shared = |ours: &Part| other.parts.iter().any(|it| it.slot == ours.slot && it.bytes & ours.bytes != 0);
        self.parts.iter().find(|part| part.slot < ADDRESS_SLOT && is_shared(part)).map(|part| part.slot)
    }
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Footprint {
    pub reads: Bytes,
    pub writes: Bytes,
}

impl Footprint {
    /// What every kind of instruction touches: its flag.
    pub fn of_flags(instruction: &Instruction) -> Self {
        let mut footprint = Self::default();
        if instruction.state.is_predicated() {
            footprint.reads.add_flag(instruction);
        }
        if instruction.writes_flag() {
            footprint.writes.add_flag(instruction);
        }
        footprint
    }

    /// Without `registers`, the elements of indirect operands are left out.
    pub fn of_alu(target: Target, instruction: &Instruction, plan: &Plan, registers: Option<&Registers>) -> Self {
        let mut footprint = Self::of_flags(instruction);
        for source in &plan.sources {
            add_operand(&mut footprint.reads, target, plan, source, registers);
        }
        for destination in [&plan.dst].into_iter().chain(&plan.side) {
            add_operand(&mut footprint.writes, target, plan, destination, registers);
        }
        for operand in plan.sources.iter().chain([&plan.dst]).map(|access| access.operand) {
            if let Place::Indirect { address, .. } = operand.place(target) {
                let rows =
                    if operand.region().vertical().is_none() { plan.width() / operand.region().width() } else { 1 };
                let words = (usize::from(address)..16).take(rows.max(1).into());
                footprint.reads.add_range(ADDRESS + 2 * usize::from(address).min(16), 2 * words.len());
            }
        }
        footprint
    }

    pub fn of_send(instruction: &Instruction, send: &Send) -> Self {
        let mut footprint = Self::of_flags(instruction);
        send.sources().for_each(|source| footprint.reads.add_span(source));
        if let Surface::Bindless(dword) | Surface::Scratch(dword) = send.message.surface {
            footprint.reads.add_range(ADDRESS + 4 * usize::from(dword & 7), 4);
        }
        footprint.writes.add_span(send.response);
        footprint
    }

    pub fn of_matrices(matrices: &Matrices) -> Self {
        let mut footprint = Self::default();
        matrices.sources.into_iter().for_each(|source| footprint.reads.add_span(source));
        footprint.writes.add_span(matrices.dst);
        footprint
    }

    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in [(&mut self.reads, &other.reads), (&mut self.writes, &other.writes)] {
            theirs.parts.iter().for_each(|part| ours.add(part.slot, part.bytes));
        }
    }

    /// What only some `lanes` touch of the general registers, where all operands are direct.
    pub fn of_alu_lanes(plan: &Plan, lanes: u32) -> Self {
        let mut footprint = Self::default();
        let lanes = lanes & lane_mask(plan.width());
        plan.sources.iter().for_each(|source| footprint.reads.add_lanes(source, lanes));
        footprint.writes.add_lanes(&plan.dst, lanes);
        footprint
    }

    /// What only some `lanes` of a message touch of the general registers.
    pub fn of_send_lanes(target: Target, send: &Send, lanes: u32) -> Self {
        let mut footprint = Self::default();
        let Send { message, payloads, response, .. } = send;
        let is_touched = |lane: Option<u32>| lane.is_none_or(|lane| lanes >> lane & 1 != 0);
        let dwords = |length: usize| (0..length).step_by(4);
        let sent = dwords(payloads[0].length + payloads[1].length)
            .filter(|&at| is_touched(message.payload_lane(target, at as u32)));
        sent.for_each(|at| footprint.reads.add_range(send.at(at), 4));
        let received = dwords(response.length).filter(|&at| is_touched(message.data_lane(target, at as u32)));
        received.for_each(|at| footprint.writes.add_range(response.start + at, 4));
        footprint
    }
}

fn add_operand(set: &mut Bytes, target: Target, plan: &Plan, access: &Access, registers: Option<&Registers>) {
    match (access.layout, registers) {
        _ if access.operand.is_accumulator() => {
            accumulators(target, access.operand, plan.width()).for_each(|index| set.add(ACCUMULATOR_SLOT + index, !0));
        }
        (Layout::Strided { pitch }, _) if usize::from(pitch) <= access.size() => {
            set.add_range(access.start.into(), access.extent());
        }
        (Layout::Indirect, Some(registers)) => {
            let lanes = plan.lanes(registers).bits;
            // A bad address is reported when the instruction runs.
            if let Ok(positions) = access.resolve(target, registers, lanes) {
                lanes_of(lanes).for_each(|lane| set.add_range(usize::from(positions[lane]) % GRF_BYTES, access.size()));
            }
        }
        _ => set.add_lanes(access, lane_mask(plan.width())),
    }
}

fn accumulators(target: Target, operand: Operand, width: u8) -> std::ops::RangeInclusive<u16> {
    let last = ACCUMULATOR_COUNT as u16 - 1;
    let first = operand.arf_register().map_or(0, |register| u16::from(register.index()) & last);
    first..=last.min(first + u16::from(operand.extent(width) > target.register_bytes()))
}
