//! Register allocation: runs `gen-regalloc`, and writes its result into the function.
//!
//! The flags come first. Those that do not fit are spilled to scalar registers, which are still virtual and may be
//! spilled in their turn. So nothing limits how many booleans are live.

use alloc::vec::Vec;
use core::mem;

use gen_isa::{self as isa, ExecState, Flag, Instruction, Opcode, Target, Type};
use gen_regalloc::{Allocation, Allocator, Edit, EditKind, File, Function as _, Listing};

use super::listing::{Class, Described, parts};
use super::pressure::Pressure;
use super::reserved;
use super::scratch::{SpillArea, move_registers};
use crate::error::Error;
use crate::function::{Cursor, Function};
use crate::id::{Block, InstId, VReg};
use crate::inst::{Inst, Kind, Operand};
use crate::options::Options;
use crate::register::{Register, RegisterKind};

#[derive(Default)]
pub(crate) struct Allocate {
    /// The flags have their own, so that the general registers' can go on from a measure of the pressure.
    flag_allocator: Allocator,
    allocator: Allocator,
    /// What that measure was taken of, and for which file.
    measured: (Listing, Option<File>),
    described: Described,
    /// The scalar register for each flag that is spilled.
    flag_slots: Vec<VReg>,
}

impl Allocate {
    pub(crate) fn flags(&mut self, function: &mut Function, options: Options) -> Result<(), Error> {
        if !function.regs.values().any(|(register, _)| register.is_flag()) {
            return Ok(());
        }
        let (file, ty) = (reserved::flag_file(function), function.flag_type());
        self.described.describe(function, Class::Flags);
        let outcome = self.flag_allocator.allocate(&self.described.listing, &file);
        let allocation = checked(outcome, &self.described, function, &file, options)?;
        let slots = &mut self.flag_slots;
        slots.clear();
        let slot = Register::scalar(ty.bytes()).mutable();
        slots.extend((0..allocation.spill_bytes() / ty.bytes()).map(|_| function.add_register(slot)));
        let mut rewriter = Rewriter { described: &self.described, allocation, next: 0, edits: allocation.edits() };
        if rewriter.place_in_situ(function) {
            return Ok(());
        }
        function.rewrite(|cursor| {
            if (cursor.block, cursor.index) == (Block::ENTRY, 0) {
                slots.iter().for_each(|&slot| {
                    cursor.add(Inst::pseudo(Kind::Undefined).with_operands(Operand::general(slot, ty), &[]))
                });
            }
            rewriter.step(cursor, |cursor, edit| {
                move_flags(cursor, edit, slots);
                Ok(())
            })
        })
    }

    pub(crate) fn pressure(&mut self, function: &Function, options: Options) -> Result<Pressure, Error> {
        let (file, described) = (reserved::general_file(function, options).with_spilling(true), &mut self.described);
        let (live, available) = (function.statistics.pressure, file.capacity());
        // The estimate leaves out waiting lanes, the gaps between scalars, and results that may not overlap a source.
        if options.scratch && (1..=available - available / 8).contains(&live) {
            return Ok(Pressure { live, available, hides_spills: true });
        }
        described.describe(function, Class::General);
        self.measured.1 = None;
        match self.allocator.demand(&described.listing, &file) {
            Ok(demand) => {
                let pressure = Pressure::new(function, described, &demand, available);
                mem::swap(&mut self.measured.0, &mut described.listing);
                self.measured.1 = Some(file);
                Ok(pressure)
            }
            Err(gen_regalloc::Error::NoRoom { demand, .. }) => {
                Ok(Pressure { live: demand, available, hides_spills: false })
            }
            Err(other) => Err(described.translate(function, other)),
        }
    }

    pub(crate) fn general(&mut self, function: &mut Function, options: Options) -> Result<(), Error> {
        let file = reserved::general_file(function, options);
        self.described.describe(function, Class::General);
        let is_measured = self.measured.1.take() == Some(file) && self.measured.0 == self.described.listing;
        let outcome = match is_measured {
            true => self.allocator.allocate_demanded().unwrap_or_else(|| unreachable!("it has had no call since")),
            false => self.allocator.allocate(&self.described.listing, &file),
        };
        let allocation = checked(outcome, &self.described, function, &file, options)?;
        let (area, described) = (SpillArea::new(function, allocation.spill_bytes())?, &self.described);
        function.statistics.pressure = allocation.pressure() + 1;
        // A spill or a fill takes up to two instructions: its header and its message.
        function.insts.reserve(2 * allocation.edits().len());
        let mut rewriter = Rewriter { described, allocation, next: 0, edits: allocation.edits() };
        function.rewrite(|cursor| {
            if (cursor.block, cursor.index) == (Block::ENTRY, 0) {
                area.prologue(cursor);
            }
            rewriter.step(cursor, |cursor, edit| {
                match edit {
                    EditKind::Spill { address, slot, bytes } => area.spill(cursor, address, slot, bytes)?,
                    EditKind::Fill { address, slot, bytes } => area.fill(cursor, address, slot, bytes)?,
                    EditKind::Move { from, to, bytes } => move_registers(cursor, to, from, bytes),
                    EditKind::Copy { param, from, to } => copy_param(cursor, described.names[param], to, from),
                    EditKind::Rematerialise { .. } => unreachable!("the rewriter does that itself"),
                }
                Ok(())
            })
        })?;
        function.leave_ssa();
        Ok(())
    }
}

/// The allocator's `outcome` in the function's terms, once the checker has agreed if the options ask for that.
fn checked<'a>(
    outcome: Result<&'a Allocation, gen_regalloc::Error>,
    described: &Described,
    function: &Function,
    file: &File,
    options: Options,
) -> Result<&'a Allocation, Error> {
    let translate = |error| described.translate(function, error);
    let allocation = outcome.map_err(translate)?;
    if options.check {
        gen_regalloc::check(&described.listing, file, allocation).map_err(translate)?;
    }
    Ok(allocation)
}

fn flag_at(address: u32) -> Flag {
    Flag::from_index((address / Type::UW.bytes()) as u8)
}

/// Spills, fills or moves flags, one at a time.
fn move_flags(cursor: &mut Cursor, edit: EditKind, slots: &[VReg]) {
    let ty = cursor.function.flag_type();
    let flag = |address: u32| Operand::from(isa::Operand::flag(flag_at(address), ty));
    let scalar = |slot: u32| Operand::general(slots[(slot / ty.bytes()) as usize], ty).map(isa::Operand::scalar);
    let mut each = |bytes: u32, ends: &dyn Fn(u32) -> (Operand, Operand)| {
        for (to, from) in (0..bytes).step_by(ty.bytes() as usize).map(ends) {
            cursor.add(Inst::new(Opcode::Mov, ExecState::SCALAR, to, &[from]));
        }
    };
    match edit {
        EditKind::Spill { address, slot, bytes } => each(bytes, &|n| (scalar(slot + n), flag(address + n))),
        EditKind::Fill { address, slot, bytes } => each(bytes, &|n| (flag(address + n), scalar(slot + n))),
        EditKind::Move { from, to, bytes } => each(bytes, &|n| (flag(to + n), flag(from + n))),
        EditKind::Copy { .. } | EditKind::Rematerialise { .. } => unreachable!("no flag is a parameter"),
    }
}

/// Goes through the listed instructions in step with a cursor.
struct Rewriter<'a> {
    described: &'a Described,
    allocation: &'a Allocation,
    /// The number of the next listed instruction, and the edits from there on.
    next: usize,
    edits: &'a [Edit],
}

impl Rewriter<'_> {
    /// Visits the listed instructions alone, if none is added or dropped. Tells whether that is so.
    fn place_in_situ(&self, function: &mut Function) -> bool {
        let listed = self.described.insts.iter().enumerate();
        let goes = |(number, &id): (usize, &InstId)| self.is_dropped(number, &function.insts[id]);
        if !self.edits.is_empty() || listed.clone().any(goes) {
            return false;
        }
        for (number, &id) in listed {
            self.place(function.target, &mut function.insts[id], self.allocation.addresses(number));
        }
        true
    }

    #[inline]
    fn is_dropped(&self, number: usize, inst: &Inst) -> bool {
        self.allocation.is_dropped(number) || matches!(inst.kind, Kind::Undefined)
    }

    /// Writes the edits that go before the cursor's instruction, and then that on its places. `write` does the edits
    /// that depend on the class.
    #[inline]
    fn step(
        &mut self,
        cursor: &mut Cursor,
        mut write: impl FnMut(&mut Cursor, EditKind) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.described.insts.get(self.next) != Some(&cursor.id) {
            cursor.keep();
            return Ok(());
        }
        while let Some((edit, later)) = self.edits.split_first().filter(|(edit, _)| edit.before == self.next) {
            self.edits = later;
            match edit.kind {
                EditKind::Rematerialise { inst, address } => self.rematerialise(cursor, inst, address),
                other => write(cursor, other)?,
            }
        }
        let number = self.next;
        self.next += 1;
        if self.is_dropped(number, cursor.inst()) {
            return Ok(());
        }
        let addresses = self.allocation.addresses(number);
        if !self.edits.is_empty() && self.described.listing.is_rematerialisable(number) {
            // Its first form is kept for the places that make it again.
            let inst = self.placed(cursor.function, cursor.id, addresses);
            cursor.add(inst);
        } else {
            self.place(cursor.function.target, cursor.inst(), addresses);
            cursor.keep();
        }
        Ok(())
    }

    fn rematerialise(&self, cursor: &mut Cursor, number: usize, address: u32) {
        let mut inst = self.placed(cursor.function, self.described.insts[number], &[address]);
        inst.machine.state = inst.machine.state.unmasked();
        cursor.add(inst);
    }

    #[inline(never)]
    fn placed(&self, function: &Function, id: InstId, addresses: &[u32]) -> Inst {
        let mut inst = function.insts[id];
        self.place(function.target, &mut inst, addresses);
        inst
    }

    /// Replaces the instruction's registers of the class by their addresses.
    #[inline(always)]
    fn place(&self, target: Target, inst: &mut Inst, addresses: &[u32]) {
        let mut addresses = addresses.iter().copied();
        let mut next = || addresses.next().unwrap_or_else(|| unreachable!("each listed operand has an address"));
        if self.described.lookup(inst.flag).is_some() {
            (inst.machine.state.flag, inst.flag) = (flag_at(next()), None.into());
        }
        self.place_operand(target, inst, 0, &mut next);
        self.place_operand(target, inst, 1, &mut next);
        self.place_operand(target, inst, 2, &mut next);
        self.place_operand(target, inst, 3, &mut next);
        // Both sides of a copy are of one class.
        if matches!(inst.kind, Kind::Copy) {
            inst.kind = Kind::Plain;
        }
    }

    #[inline(always)]
    fn place_operand(&self, target: Target, inst: &mut Inst, n: usize, next_address: &mut impl FnMut() -> u32) {
        let Some((_, reg)) = self.described.lookup(inst.regs[n]) else { return };
        let (form, start) = (inst.form(n), next_address());
        let placed = if form.is_grf() {
            let mut within = form.byte_offset();
            if within != 0 {
                let shape = &self.described.listing.regs()[reg.0 as usize];
                within -= u32::from(parts(target, inst, n, shape).0) * shape.part_bytes();
            }
            let (address, size) = (start + within, target.register_bytes());
            form.moved_to(address & (size - 1)).in_register((address >> size.trailing_zeros()) as u16)
        } else {
            isa::Operand::flag(flag_at(start), form.ty()).with_region(form.region())
        };
        inst.set_physical(n, placed);
    }
}

/// Copies a scalar parameter, or the active lanes of any other.
fn copy_param(cursor: &mut Cursor, param: VReg, to: u32, from: u32) {
    let (target, kind) = (cursor.function.target, cursor.function.regs[param].0.kind);
    let (state, element) = match kind {
        RegisterKind::Lanes { first, count, pitch } => (ExecState::new(count).with_lanes(count, first), pitch.into()),
        _ => (ExecState::SCALAR, cursor.function.part_bytes(param)),
    };
    let ty = match element {
        8 if target.has_fp64() => Type::DF,
        _ => Type::integer(element.min(4), false).unwrap_or(Type::UD),
    };
    for byte in (0..element).step_by(ty.bytes() as usize) {
        let stride = if state.width == 1 { 0 } else { (element / ty.bytes()) as u8 };
        let [to, from] =
            [to, from].map(|at| isa::Operand::grf_at(at + byte, ty).with_stride(stride).normalised(target));
        cursor.add(Instruction::mov(state, to, from));
    }
}
