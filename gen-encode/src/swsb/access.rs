//! The bytes that an instruction reads and writes, for the checker.

use alloc::vec::Vec;

use gen_isa::{Instruction, Message, Operand, Options, Target};
use smallvec::SmallVec;

/// Bytes of the general registers: by register, in order, a bit for each.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Bytes(SmallVec<[(u32, u64); 4]>);

impl Bytes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether that is news.
    fn add(&mut self, register: u32, bits: u64) -> bool {
        if self.0.last().is_none_or(|last| last.0 < register) {
            self.0.push((register, bits));
            return true;
        }
        match self.0.binary_search_by_key(&register, |entry| entry.0) {
            Ok(at) => {
                let known = self.0[at].1;
                self.0[at].1 |= bits;
                bits & !known != 0
            }
            Err(at) => {
                self.0.insert(at, (register, bits));
                true
            }
        }
    }

    pub fn add_all(&mut self, other: &Self) -> bool {
        other.0.iter().fold(false, |grew, &(register, bits)| self.add(register, bits) | grew)
    }

    /// Adds an operand: its lanes' elements, or for a payload and the like all `extent` bytes.
    fn add_operand(&mut self, target: Target, operand: &Operand, lanes: u8, extent: u32) {
        let (Some(address), size) = (operand.grf_address(target), target.register_bytes()) else { return };
        let mut add_run = |start: u32, length: u32| {
            for register in start / size..(start + length).div_ceil(size) {
                let (low, high) = (start.max(register * size), (start + length).min((register + 1) * size));
                self.add(register, (u64::MAX >> (64 - (high - low).max(1))) << (low % size));
            }
        };
        if extent == operand.extent(lanes) && operand.region().stride(lanes).is_none_or(|stride| stride > 1) {
            let bytes = operand.ty().bytes();
            (0..lanes.into()).for_each(|lane| add_run(address + operand.region().element(lane) * bytes, bytes));
        } else if extent != 0 {
            add_run(address, extent);
        }
    }

    /// The other byte of each word of which it has only one.
    pub fn rest_of_words(&self) -> Self {
        const LOW: u64 = 0x5555_5555_5555_5555;
        Self(self.0.iter().map(|&(register, bits)| (register, ((bits & LOW) << 1 | bits >> 1 & LOW) & !bits)).collect())
    }

    /// A register in which the sets share a byte.
    pub fn meets(&self, other: &Self) -> Option<u32> {
        let shared = |&&(register, bits): &&(u32, u64)| {
            self.0.binary_search_by_key(&register, |entry| entry.0).is_ok_and(|at| self.0[at].1 & bits != 0)
        };
        other.0.iter().find(shared).map(|entry| entry.0)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Access {
    pub reads: Bytes,
    pub writes: Bytes,
}

impl Access {
    /// Indirect operands are left out, and a computed descriptor is taken to give one register.
    pub fn of(target: Target, instruction: &Instruction) -> Self {
        let (mut access, lanes) = (Self::default(), instruction.state.width);
        let info = instruction.send_info();
        let known = |bytes: u32, is_computed: bool| if is_computed { target.register_bytes() } else { bytes };
        let is_computed =
            |index: usize| info.is_some_and(|info| [info.src0_registers(), info.src1_registers()][index].is_none());
        access.writes.add_operand(
            target,
            &instruction.dst,
            lanes,
            known(instruction.bytes_written(target), is_computed(0)),
        );
        for (index, source) in instruction.sources().iter().enumerate() {
            access.reads.add_operand(
                target,
                source,
                lanes,
                known(instruction.bytes_read(target, index), is_computed(index)),
            );
        }
        access
    }
}

/// All bytes of the registers in which two of the instruction's sources lie.
pub(super) fn shared_registers(target: Target, instruction: &Instruction) -> Bytes {
    let (mut seen, mut shared) = (Bytes::default(), Bytes::default());
    for (index, source) in instruction.sources().iter().enumerate() {
        let mut read = Bytes::default();
        read.add_operand(target, source, instruction.state.width, instruction.bytes_read(target, index));
        for (register, _) in read.0 {
            if !seen.add(register, u64::MAX) {
                shared.add(register, u64::MAX);
            }
        }
    }
    shared
}

/// Each byte of the destination, or of a source by its index, with the lane of the thread that it is touched for.
fn bytes_by_lane(target: Target, instruction: &Instruction, source: Option<usize>) -> Vec<(u32, Option<u32>)> {
    let (operand, state) = (source.map_or(&instruction.dst, |index| &instruction.src[index]), instruction.state);
    let Some(start) = operand.grf_address(target) else { return Vec::new() };
    let length = source.map_or(instruction.bytes_written(target), |index| instruction.bytes_read(target, index));
    let own = |lane: u32| Some(lane + u32::from(state.offset)).filter(|_| !state.no_mask);
    if instruction.opcode.is_alu()
        && length == operand.extent(state.width)
        && !instruction.options.has(Options::ALIGN16)
    {
        let size = operand.ty().bytes();
        let element =
            |lane| (0..size).map(move |byte| (start + operand.region().element(lane) * size + byte, own(lane)));
        return (0..state.width.into()).flat_map(element).collect();
    }
    let message = Message::of(target, instruction);
    let lane = |byte: u32| match source {
        None => message?.data_lane(target, byte),
        Some(0) => message?.payload_lane(target, byte),
        Some(_) => message?.payload_lane(target, instruction.bytes_read(target, 0) + byte),
    };
    (0..length).map(|byte| (start + byte, lane(byte).and_then(own))).collect()
}

/// Whether each lane of `reader` takes, of what `writer` writes, only that same lane's part.
pub(super) fn reads_own_lanes(target: Target, reader: &Instruction, writer: &Instruction) -> bool {
    let written = bytes_by_lane(target, writer, None);
    let mut read = (0..reader.source_count()).flat_map(|index| bytes_by_lane(target, reader, Some(index)));
    read.all(|(byte, lane)| match written.binary_search_by_key(&byte, |entry| entry.0) {
        Ok(at) => lane.is_some() && written[at].1 == lane,
        Err(_) => true,
    })
}
