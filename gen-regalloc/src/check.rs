//! An independent check of an allocation.
//!
//! It walks the code backwards with a set of *needs*: "these bytes of that virtual register must be at this place".
//! A read adds needs, a definition meets them, an edit carries them from one place to another, and an edge renames
//! parameters to arguments. Any other write to a needed place is a fault.
//!
//! What waiting lanes need is carried in the same way along the thread's own edges, where only a write to other lanes
//! of the same layout may touch it. It joins the other needs at the edge by which those lanes left.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use cranelift_entity::EntityRef;

use crate::cfg::Cfg;
use crate::liveness::Liveness;
use crate::program::Program;
use crate::{Allocation, Edit, EditKind, Error, File, Function, Operand, Reg, Role, Shape};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Store {
    File,
    Memory,
    /// What this instruction defines, wherever it is run.
    Recipe(usize),
}

/// At most a register of a virtual register's bytes, and where they must be.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Need {
    /// The block for which the lanes wait that need it, unless they are the active ones.
    waits_for: Option<usize>,
    reg: Reg,
    offset: u32,
    len: u32,
    store: Store,
    place: u32,
}

impl Need {
    fn touches(&self, store: Store, places: &Range<u32>) -> bool {
        self.store == store && self.place < places.end && places.start < self.place + self.len
    }

    fn is_active(&self) -> bool {
        self.waits_for.is_none()
    }
}

/// Checks that every operand of `function` gets its value under `allocation`, in every lane.
///
/// It takes time in proportion to the code's length times the values live, so it is for tests.
///
/// # Errors
/// [`Error::Lost`] or [`Error::Misplaced`] for the first fault found, or what is wrong with the function itself.
pub fn check(function: &impl Function, file: &File, allocation: &Allocation) -> Result<(), Error> {
    // These only vouch that the function's indices are in range, and that it is in SSA form.
    let (mut cfg, mut program) = (Cfg::default(), Program::default());
    cfg.compute(function)?;
    program.read(function, file)?;
    Liveness::default().compute(&program, &cfg)?;
    let checker = Checker { function, file, allocation };
    checker.check_places()?;
    let mut at_start: Vec<Vec<Need>> = vec![Vec::new(); function.blocks().len()];
    let mut changed = true;
    while core::mem::take(&mut changed) {
        // What must hold wherever the thread may skip ahead to a block that lanes wait for, by since when they do.
        let mut landings: BTreeSet<(usize, Need)> = BTreeSet::new();
        for (index, block) in function.blocks().iter().enumerate().rev() {
            landings.split_off(&(index + 2, LEAST));
            let mut needs = checker.at_end(index, &at_start, &landings);
            checker.walk(block.insts(), &mut needs)?;
            if let Some(since) = block.awaited_since.map(|since| since as usize).filter(|&since| since < index) {
                let waiting = |need: &Need| Need { waits_for: need.waits_for.or(Some(index)), ..*need };
                landings.extend(needs.iter().map(|need| (since, waiting(need))));
            }
            changed |= needs != at_start[index];
            at_start[index] = needs;
        }
    }
    let is_given = |need: &Need| {
        need.store == Store::File && checker.shape(need.reg).fixed.is_some_and(|at| at + need.offset == need.place)
    };
    match at_start.first().and_then(|needs| needs.iter().find(|need| need.is_active() && !is_given(need))) {
        Some(need) => Err(Error::Lost { inst: 0, reg: need.reg }),
        None => Ok(()),
    }
}

const LEAST: Need = Need { waits_for: None, reg: Reg(0), offset: 0, len: 0, store: Store::File, place: 0 };

struct Checker<'a, F> {
    function: &'a F,
    file: &'a File,
    allocation: &'a Allocation,
}

impl<F: Function> Checker<'_, F> {
    fn shape(&self, reg: Reg) -> Shape {
        self.function.regs()[reg.index()]
    }

    /// The bytes of its virtual register that an operand covers.
    fn bytes(&self, operand: &Operand) -> Range<u32> {
        let (parts, size) = (operand.part_range(), self.shape(operand.reg).part_bytes);
        parts.start * size..parts.end * size
    }

    /// The byte of which a register's byte is a copy, through any chain of copies whose sides never change.
    fn origin(&self, reg: Reg, offset: u32) -> (Reg, u32) {
        let insts = || (0..self.function.inst_count()).map(|inst| (inst, self.function.operands(inst)));
        let covers = |it: &Operand, reg, offset| it.reg == reg && self.bytes(it).contains(&offset);
        let is_updated =
            |reg, offset| insts().flat_map(|(_, all)| all).any(|it| it.role == Role::Update && covers(it, reg, offset));
        let copy = insts().find(|&(inst, all)| self.function.is_copy(inst) && covers(&all[0], reg, offset));
        let source = copy.map(|(_, all)| (all[1].reg, offset - self.bytes(&all[0]).start + self.bytes(&all[1]).start));
        match source.filter(|&(from, at)| !is_updated(reg, offset) && !is_updated(from, at)) {
            Some((from, at)) => self.origin(from, at),
            None => (reg, offset),
        }
    }

    fn check_places(&self) -> Result<(), Error> {
        let (function, allocation, unit) = (self.function, self.allocation, self.file.register_bytes);
        let in_file = |at: u32, bytes: u32| self.file.reserved * unit <= at && at + bytes <= self.file.registers * unit;
        for inst in (0..function.inst_count()).filter(|&inst| !allocation.is_dropped(inst)) {
            let (operands, addresses) = (function.operands(inst), allocation.addresses(inst));
            let is_placed = |(operand, &address): (&Operand, &u32)| {
                let bytes = self.bytes(operand);
                address.wrapping_sub(bytes.start) % self.shape(operand.reg).align == 0
                    && in_file(address, bytes.len() as u32)
            };
            if operands.len() != addresses.len() || !operands.iter().zip(addresses).all(is_placed) {
                return Err(Error::Misplaced(inst));
            }
        }
        let is_placed = |edit: &&Edit| match edit.kind {
            EditKind::Spill { address, slot, bytes } | EditKind::Fill { address, slot, bytes } => {
                self.file.may_spill && in_file(address, bytes) && slot + bytes <= allocation.spill_bytes
            }
            EditKind::Move { from, to, bytes } => {
                in_file(from, bytes) && in_file(to, bytes) && from.abs_diff(to) >= bytes
            }
            EditKind::Rematerialise { inst, .. } => inst < function.inst_count() && function.is_rematerialisable(inst),
            EditKind::Copy { param, .. } => param.index() < function.regs().len(),
        };
        allocation.edits.iter().find(|edit| !is_placed(edit)).map_or(Ok(()), |edit| Err(Error::Misplaced(edit.before)))
    }

    /// What is needed after a block's last instruction.
    fn at_end(&self, index: usize, at_start: &[Vec<Need>], landings: &BTreeSet<(usize, Need)>) -> Vec<Need> {
        let (blocks, successors) = (self.function.blocks(), self.function.blocks()[index].successors());
        let next = successors.iter().map(|&to| to as usize).chain((index + 1 < blocks.len()).then_some(index + 1));
        let carried = next.flat_map(|to| &at_start[to]).filter(|need| !need.is_active());
        let waiting: Vec<Need> = carried.copied().chain(landings.iter().map(|&(_, need)| need)).collect();
        let mut needs = Vec::new();
        for (side, to) in successors.iter().map(|&to| to as usize).enumerate() {
            let (params, arguments) = (self.function.params(to), self.function.arguments(index, side));
            let renamed = |reg: Reg| params.iter().position(|&param| param == reg).map_or(reg, |n| arguments[n]);
            let direct = at_start[to].iter().filter(|need| need.is_active());
            let leaving = direct.chain(waiting.iter().filter(|need| need.waits_for == Some(to)));
            needs.extend(leaving.map(|&need| Need { waits_for: None, reg: renamed(need.reg), ..need }));
        }
        let is_waiting_here = |to: usize| index < to && blocks[to].awaited_since.is_some_and(|it| it as usize <= index);
        needs.extend(waiting.into_iter().filter(|need| need.waits_for.is_some_and(is_waiting_here)));
        needs
    }

    /// Turns what is needed after `insts` into what is needed before them.
    fn walk(&self, insts: Range<usize>, needs: &mut Vec<Need>) -> Result<(), Error> {
        let edits = self.allocation.edits();
        let mut edits = &edits[..edits.partition_point(|edit| edit.before < insts.end)];
        needs.sort_unstable();
        needs.dedup();
        for inst in insts.rev() {
            self.instruction(inst, needs)?;
            while let Some((edit, earlier)) = edits.split_last().filter(|(edit, _)| edit.before == inst) {
                self.edit(edit, needs)?;
                edits = earlier;
            }
        }
        needs.sort_unstable();
        needs.dedup();
        Ok(())
    }

    fn edit(&self, edit: &Edit, needs: &mut [Need]) -> Result<(), Error> {
        let ((from_store, from), (to_store, to), bytes) = match edit.kind {
            EditKind::Spill { address, slot, bytes } => ((Store::File, address), (Store::Memory, slot), bytes),
            EditKind::Fill { address, slot, bytes } => ((Store::Memory, slot), (Store::File, address), bytes),
            EditKind::Move { from, to, bytes } => ((Store::File, from), (Store::File, to), bytes),
            EditKind::Rematerialise { inst, address } => (
                (Store::Recipe(inst), 0),
                (Store::File, address),
                self.bytes(&self.function.operands(inst)[0]).len() as u32,
            ),
            EditKind::Copy { param, from, to } => return self.copy(edit.before, &Operand::def(param), to, from, needs),
        };
        for need in needs.iter_mut().filter(|need| need.touches(to_store, &(to..to + bytes))) {
            if need.place < to || need.place + need.len > to + bytes {
                return Err(Error::Lost { inst: edit.before, reg: need.reg });
            }
            (need.store, need.place) = (from_store, need.place - to + from);
        }
        Ok(())
    }

    /// Before a copy, what the active lanes need at its destination they need at its source. So copies of one value
    /// may share a place.
    fn copy(&self, inst: usize, result: &Operand, to: u32, from: u32, needs: &mut [Need]) -> Result<(), Error> {
        let written = to..to + self.bytes(result).len() as u32;
        for need in needs.iter_mut().filter(|need| need.touches(Store::File, &written)) {
            if need.is_active() && written.start <= need.place && need.place + need.len <= written.end {
                need.place = need.place - to + from;
            } else if need.is_active() || !self.spares(result, to, need) {
                return Err(Error::Lost { inst, reg: need.reg });
            }
        }
        Ok(())
    }

    /// Whether a write to `address` leaves alone what waiting lanes need there: it is their own register, or one whose
    /// lanes lie at the same bytes.
    fn spares(&self, result: &Operand, address: u32, need: &Need) -> bool {
        let (ours, theirs) = (self.shape(result.reg), self.shape(need.reg));
        let is_in_step =
            (need.place - need.offset % theirs.part_bytes).abs_diff(address).is_multiple_of(ours.part_bytes);
        let is_by_lane = ours.layout != 0 && (ours.layout, ours.part_bytes) == (theirs.layout, theirs.part_bytes);
        is_in_step && (is_by_lane || need.reg == result.reg)
    }

    /// Takes the needs back over one instruction.
    fn instruction(&self, inst: usize, needs: &mut Vec<Need>) -> Result<(), Error> {
        let (operands, addresses) = (self.function.operands(inst), self.allocation.addresses(inst));
        let is_dropped = self.allocation.is_dropped(inst);
        if let (true, [to, from]) = (self.function.is_copy(inst), operands) {
            let (written, read) = (self.bytes(to), self.bytes(from));
            if !is_dropped {
                // Waiting lanes may need the very value that is copied. If they have it at both places, it does not
                // matter whether their lanes are written.
                let is_copied = |it: &mut Need| {
                    let byte = it.place.checked_sub(addresses[0]).filter(|&byte| byte < read.len() as u32);
                    let is_same = |byte| self.origin(from.reg, read.start + byte) == self.origin(it.reg, it.offset);
                    let is_at_risk = !it.is_active() && it.store == Store::File && !self.spares(to, addresses[0], it);
                    is_at_risk && byte.is_some_and(is_same)
                };
                let spared: Vec<Need> = needs.extract_if(.., is_copied).collect();
                self.copy(inst, to, addresses[0], addresses[1], needs)?;
                needs.extend(spared.iter().map(|&it| Need { place: it.place - addresses[0] + addresses[1], ..it }));
                needs.extend(spared);
            }
            for need in needs.iter_mut().filter(|it| it.is_active() && it.reg == to.reg && written.contains(&it.offset))
            {
                (need.reg, need.offset) = (from.reg, need.offset - written.start + read.start);
            }
            return Ok(());
        }
        if self.function.is_rematerialisable(inst) {
            let (result, start) = (operands[0].reg, self.bytes(&operands[0]).start);
            let is_met =
                |it: &Need| it.store == Store::Recipe(inst) && it.reg == result && it.offset == start + it.place;
            needs.retain(|need| !is_met(need));
            if is_dropped {
                return Ok(());
            }
        } else if is_dropped {
            return Err(Error::Misplaced(inst));
        }
        let placed = || operands.iter().zip(addresses.iter().copied());
        placed().filter(|(it, _)| it.role == Role::LateRead).for_each(|(it, address)| self.read(it, address, needs));
        placed().filter(|(it, _)| it.writes()).try_for_each(|(it, address)| self.write(inst, it, address, needs))?;
        placed().filter(|(it, _)| it.role != Role::Def).for_each(|(it, address)| self.read(it, address, needs));
        Ok(())
    }

    fn read(&self, operand: &Operand, address: u32, needs: &mut Vec<Need>) {
        let bytes = self.bytes(operand);
        let len = self.file.register_bytes.min(bytes.len() as u32);
        for offset in bytes.clone().step_by(len as usize) {
            let need = Need { reg: operand.reg, offset, len, place: address + offset - bytes.start, ..LEAST };
            if !needs.contains(&need) {
                needs.push(need);
            }
        }
    }

    fn write(&self, inst: usize, operand: &Operand, address: u32, needs: &mut Vec<Need>) -> Result<(), Error> {
        let bytes = self.bytes(operand);
        let written = address..address + bytes.len() as u32;
        let is_own = |need: &Need| need.is_active() && need.reg == operand.reg && bytes.contains(&need.offset);
        let is_lost = |need: &&Need| match is_own(need) {
            true => (need.store, need.place) != (Store::File, address + need.offset - bytes.start),
            false => need.touches(Store::File, &written) && (need.is_active() || !self.spares(operand, address, need)),
        };
        if let Some(need) = needs.iter().find(is_lost) {
            return Err(Error::Lost { inst, reg: need.reg });
        }
        needs.retain(|need| operand.role == Role::Update || !is_own(need));
        Ok(())
    }
}
