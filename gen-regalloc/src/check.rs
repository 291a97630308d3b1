//! An independent check of an allocation.
//!
//! It walks the code backwards with a set of *needs*: "this byte run of that virtual register must be at this place".
//! A read adds needs, a definition meets them, and a move carries them between the file and the spill area. Any other
//! write to a needed place is a fault. What waiting lanes need is then carried through each block that the thread may
//! run meanwhile, where only a write to other lanes of the same layout may touch it.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::{Allocation, Direction, Error, File, Function, Move, Operand, Reg, Role};

/// Places from here up are in the spill area.
const MEMORY: u32 = 1 << 31;

/// At most a register of a virtual register's bytes, and where they must be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Need {
    reg: Reg,
    offset: u32,
    len: u32,
    place: u32,
}

impl Need {
    fn touches(&self, places: &Range<u32>) -> bool {
        self.place < places.end && places.start < self.place + self.len
    }
}

/// Checks that every operand of `function` gets its value under `allocation`, in every lane.
///
/// It takes time in proportion to the code's length times the values live, so it is for tests.
///
/// # Errors
/// [`Error::Lost`] or [`Error::Misplaced`] for the first fault found, or what is wrong with the function itself.
pub fn check(function: &impl Function, file: &File, allocation: &Allocation) -> Result<(), Error> {
    crate::validate::validate(function, file)?;
    let checker = Checker { function, file, allocation };
    checker.check_places()?;
    let blocks = function.blocks();
    let mut at_start: Vec<Vec<Need>> = vec![Vec::new(); blocks.len()];
    let mut changed = true;
    while core::mem::take(&mut changed) {
        for (index, block) in blocks.iter().enumerate().rev() {
            let mut needs: Vec<Need> =
                block.successors().iter().flat_map(|&to| &at_start[to as usize]).copied().collect();
            checker.walk(block.insts(), &mut needs, false)?;
            changed |= needs != at_start[index];
            at_start[index] = needs;
        }
    }
    let is_missing =
        |need: &&Need| function.regs()[need.reg.index()].fixed.is_some_and(|at| at + need.offset != need.place);
    if let Some(need) = at_start.first().and_then(|needs| needs.iter().find(is_missing)) {
        return Err(Error::Lost { inst: 0, reg: need.reg });
    }
    let mut waiting: Vec<(u32, Need)> = Vec::new();
    for (block, needs) in blocks.iter().zip(&at_start).rev() {
        waiting.retain(|&(since, _)| since < block.end);
        for group in waiting.chunk_by(|a, b| a.0.max(block.start) == b.0.max(block.start)) {
            let mut needs = group.iter().map(|&(_, need)| need).collect();
            checker.walk(group[0].0.max(block.start) as usize..block.end as usize, &mut needs, true)?;
            let moved = needs.iter().find(|&need| !group.iter().any(|(_, held)| held == need));
            if let Some(need) = moved.filter(|_| group[0].0 <= block.start) {
                return Err(Error::Lost { inst: block.start as usize, reg: need.reg });
            }
        }
        waiting.extend(block.awaited_since.into_iter().flat_map(|since| needs.iter().map(move |&need| (since, need))));
        waiting.sort_unstable_by_key(|&(since, need)| (need, since));
        waiting.dedup_by_key(|&mut (_, need)| need);
        waiting.sort_unstable();
    }
    Ok(())
}

struct Checker<'a, F> {
    function: &'a F,
    file: &'a File,
    allocation: &'a Allocation,
}

impl<F: Function> Checker<'_, F> {
    /// The bytes of its virtual register that an operand covers.
    fn bytes(&self, operand: &Operand) -> Range<u32> {
        let (parts, size) = (operand.part_range(), self.function.regs()[operand.reg.index()].part_bytes);
        parts.start * size..parts.end * size
    }

    fn check_places(&self) -> Result<(), Error> {
        let file_bytes = self.file.registers * self.file.register_bytes;
        let mut pins: Vec<Option<u32>> = self.function.regs().iter().map(|shape| shape.fixed).collect();
        for inst in 0..self.function.inst_count() {
            let (operands, addresses) = (self.function.operands(inst), self.allocation.addresses(inst));
            let is_placed = |(operand, &address): (&Operand, &u32)| {
                let (shape, bytes) = (self.function.regs()[operand.reg.index()], self.bytes(operand));
                let start = address.wrapping_sub(bytes.start);
                start % shape.align == 0
                    && address + bytes.len() as u32 <= file_bytes
                    && (!shape.pinned || *pins[operand.reg.index()].get_or_insert(start) == start)
            };
            if operands.len() != addresses.len() || !operands.iter().zip(addresses).all(is_placed) {
                return Err(Error::Misplaced(inst));
            }
        }
        let is_outside = |step: &&Move| {
            step.address + step.bytes > file_bytes || step.slot + step.bytes > self.allocation.spill_bytes
        };
        self.allocation.moves.iter().find(is_outside).map_or(Ok(()), |step| Err(Error::Misplaced(step.before)))
    }

    fn add(&self, needs: &mut Vec<Need>, operand: &Operand, address: u32) {
        let bytes = self.bytes(operand);
        let len = self.file.register_bytes.min(bytes.len() as u32);
        for offset in bytes.clone().step_by(len as usize) {
            let need = Need { reg: operand.reg, offset, len, place: address + offset - bytes.start };
            if !needs.contains(&need) {
                needs.push(need);
            }
        }
    }

    /// Turns what is needed after `insts` into what is needed before them, by their own lanes or by `waiting` ones.
    fn walk(&self, insts: Range<usize>, needs: &mut Vec<Need>, waiting: bool) -> Result<(), Error> {
        let moves = self.allocation.moves();
        let mut moves = &moves[..moves.partition_point(|step| step.before < insts.end)];
        needs.sort_unstable();
        needs.dedup();
        for inst in insts.rev() {
            self.step(inst, needs, waiting)?;
            while let Some((step, earlier)) = moves.split_last().filter(|(step, _)| step.before == inst) {
                let (register, slot) = (step.address, MEMORY + step.slot);
                let (from, to) = if step.direction == Direction::Fill { (slot, register) } else { (register, slot) };
                needs
                    .iter_mut()
                    .filter(|need| need.touches(&(to..to + step.bytes)))
                    .for_each(|need| need.place = need.place - to + from);
                moves = earlier;
            }
        }
        needs.sort_unstable();
        needs.dedup();
        Ok(())
    }

    /// Before a copy, what is needed of its destination is needed of its source, be it the value or the place. So
    /// copies of one value may share a place.
    fn copy(&self, inst: usize, needs: &mut [Need]) -> Result<(), Error> {
        let (operands, addresses) = (self.function.operands(inst), self.allocation.addresses(inst));
        let (&[to, from], &[to_place, from_place]) = (operands, addresses) else { return Err(Error::Misplaced(inst)) };
        let (to_bytes, from_bytes) = (self.bytes(&to), self.bytes(&from));
        for need in needs {
            if need.reg == to.reg && to_bytes.contains(&need.offset) {
                (need.reg, need.offset) = (from.reg, need.offset - to_bytes.start + from_bytes.start);
            }
            let written = to_place..to_place + to_bytes.len() as u32;
            if written.start <= need.place && need.place + need.len <= written.end {
                need.place = need.place - to_place + from_place;
            } else if need.touches(&written) && to_place != from_place {
                return Err(Error::Lost { inst, reg: need.reg });
            }
        }
        Ok(())
    }

    /// Takes the needs back over one instruction.
    fn step(&self, inst: usize, needs: &mut Vec<Need>, waiting: bool) -> Result<(), Error> {
        if let (&[to, from], &[address, source]) = (self.function.operands(inst), self.allocation.addresses(inst))
            && self.function.is_copy(inst)
            && address == source
        {
            // The copy is dropped, so its source must already be wherever its result is needed.
            let (written, read) = (self.bytes(&to), self.bytes(&from));
            for need in needs.iter_mut().filter(|need| !waiting && need.reg == to.reg && written.contains(&need.offset))
            {
                (need.reg, need.offset) = (from.reg, need.offset - written.start + read.start);
            }
            return Ok(());
        }
        let operands = || self.function.operands(inst).iter().zip(self.allocation.addresses(inst).iter().copied());
        let reading = |role: Role| operands().filter(move |(operand, _)| operand.role == role && !waiting);
        reading(Role::LateRead).for_each(|(operand, address)| self.add(needs, operand, address));
        for (operand, address) in operands().filter(|(operand, _)| operand.writes()) {
            self.write(inst, operand, address, needs, waiting)?;
        }
        for (operand, address) in reading(Role::Read).chain(reading(Role::LateRead)).chain(reading(Role::Update)) {
            self.add(needs, operand, address);
        }
        Ok(())
    }

    fn write(
        &self,
        inst: usize,
        operand: &Operand,
        address: u32,
        needs: &mut Vec<Need>,
        waiting: bool,
    ) -> Result<(), Error> {
        let (regs, bytes) = (self.function.regs(), self.bytes(operand));
        let written = address..address + bytes.len() as u32;
        let is_own = |need: &Need| need.reg == operand.reg && bytes.contains(&need.offset);
        let in_other_lanes = |need: &Need| {
            let (ours, theirs) = (regs[operand.reg.index()], regs[need.reg.index()]);
            let same_lanes = (ours.layout, ours.part_bytes) == (theirs.layout, theirs.part_bytes)
                && (need.place - need.offset % theirs.part_bytes).abs_diff(address).is_multiple_of(ours.part_bytes);
            waiting && ours.layout != 0 && same_lanes
        };
        if self.function.is_copy(inst) && !waiting {
            return self.copy(inst, needs);
        }
        let is_lost = |need: &&Need| match is_own(need) {
            true => !waiting && need.place != address + need.offset - bytes.start,
            false => need.touches(&written) && !in_other_lanes(need),
        };
        if let Some(need) = needs.iter().find(is_lost) {
            return Err(Error::Lost { inst, reg: need.reg });
        }
        if waiting {
            return Ok(());
        }
        needs.retain(|need| operand.role == Role::Update || !is_own(need));
        Ok(())
    }
}
