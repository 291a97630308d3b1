//! Describes one class of a function's registers to the allocator.

use alloc::vec::Vec;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use gen_isa::{Arf, Format, Opcode, Target, Workaround};
use gen_regalloc::{self as regalloc, Listing, Reg, Role, Shape};

use crate::error::{Error, Location};
use crate::function::Function;
use crate::id::{Block, InstId, VReg};
use crate::inst::{Inst, Kind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Flags,
    General,
}

/// What is known of a virtual register while the instructions are listed.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// The allocator's name for it, if it is of the class.
    reg: PackedOption<Reg>,
    /// A bit for each part that is defined.
    defined: u32,
}

/// The instructions that name a register of the class, and the terminators. The flag of an instruction's state is its
/// first operand, and the destination and the sources follow.
#[derive(Default)]
pub(super) struct Described {
    pub(super) listing: Listing,
    pub(super) insts: Vec<InstId>,
    pub(super) names: PrimaryMap<Reg, VReg>,
    entries: SecondaryMap<VReg, Entry>,
}

impl Described {
    pub(super) fn describe(&mut self, function: &Function, class: Class) {
        self.listing.clear();
        self.insts.clear();
        self.names.clear();
        self.entries.clear();
        self.entries.resize(function.regs.len());
        for (name, (register, shape)) in &function.regs {
            if register.is_flag() == (class == Class::Flags) {
                self.listing.add_reg(*shape);
                let defined = if register.fixed.is_some() { u32::MAX } else { 0 };
                self.entries[name] = Entry { reg: self.names.push(name).into(), defined };
            }
        }
        function.blocks().for_each(|block| self.block(function, block, class));
    }

    fn block(&mut self, function: &Function, block: Block, class: Class) {
        function.params(block).iter().for_each(|&param| self.entries[param].defined = u32::MAX);
        for &id in function.inst_ids(block) {
            if class == Class::General || may_name_flag(&function.insts[id]) {
                self.instruction(function, id);
            }
        }
        let own = |names| regs_of_class(&self.entries, names);
        self.listing.set_params(own(function.params(block)));
        self.listing.set_arguments(function.successors(block).map(|(_, arguments)| own(arguments)));
        let listed = regalloc::Block::new(function.successors(block).map(|(to, _)| to.as_u32()));
        let since = function.thread.awaited_since(block);
        self.listing.end_block(since.map_or(listed, |since| listed.awaited_since(since.as_u32())));
    }

    #[inline]
    fn instruction(&mut self, function: &Function, id: InstId) {
        let (inst, mut count) = (&function.insts[id], 0);
        let mut operands = [regalloc::Operand::read(Reg(0)); 5];
        if let Some((name, reg)) = self.lookup(inst.flag) {
            let is_written = inst.machine.writes_flag() || matches!(inst.kind, Kind::InTurns(_));
            operands[0] = regalloc::Operand::new(reg, if is_written { self.write(name, 1) } else { Role::Read });
            count = 1;
        }
        for n in 0..inst.regs.len() {
            let Some((name, reg)) = self.lookup(inst.regs[n]) else { continue };
            let (first, parts) = parts(function.target, inst, n, &function.regs[name].1);
            let role = match (n, inst.kind) {
                (0, _) | (3, Kind::InTurns(_)) => self.write(name, u32::MAX >> (32 - parts) << first),
                _ if may_share_with_result(function, inst, n, name) => Role::Read,
                _ => Role::LateRead,
            };
            operands[count] = regalloc::Operand::new(reg, role).parts(first, parts);
            count += 1;
        }
        match operands[..count] {
            [] if !inst.kind.is_terminator() => return,
            [to, from] if inst.kind == Kind::Copy && to.role() == Role::Def => self.listing.push_copy(to, from),
            [result] if is_constant(inst) && result.role() == Role::Def && result.part_range().len() == 1 => {
                self.listing.push_constant(result)
            }
            // An instruction with three sources reads the last two at once.
            [.., _, _] if inst.machine.opcode.format() == Format::Ternary && self.lists_last_two(inst) => {
                self.listing.push_with_rivals(operands[..count].iter().copied(), [count as u8 - 2, count as u8 - 1])
            }
            [a, b] => self.listing.push([a, b]),
            [a, b, c] => self.listing.push([a, b, c]),
            _ => self.listing.push(operands[..count].iter().copied()),
        };
        self.insts.push(id);
    }

    fn lists_last_two(&self, inst: &Inst) -> bool {
        inst.regs[2..].iter().all(|&name| self.lookup(name).is_some())
    }

    /// A register's two names, if it is of the class.
    #[inline]
    pub(super) fn lookup(&self, name: PackedOption<VReg>) -> Option<(VReg, Reg)> {
        let name = name.expand()?;
        Some((name, self.entries[name].reg.expand()?))
    }

    /// The first write to some parts defines them.
    #[inline]
    fn write(&mut self, name: VReg, parts: u32) -> Role {
        let defined = &mut self.entries[name].defined;
        if core::mem::replace(defined, *defined | parts) & parts == 0 { Role::Def } else { Role::Update }
    }

    /// One of the allocator's errors, in the function's terms.
    #[cold]
    pub(super) fn translate(&self, function: &Function, error: regalloc::Error) -> Error {
        use regalloc::Error::{Lost, NoRoom, Pressure, Redefined, Undefined};
        let location = |inst: usize| {
            let within = |block| {
                Some(Location { block, index: function.inst_ids(block).iter().position(|&id| id == self.insts[inst])? })
            };
            function.blocks().find_map(within).unwrap_or(Location { block: Block::ENTRY, index: inst })
        };
        let name = |reg: Reg| self.names.get(reg).copied().unwrap_or(VReg::new(reg.index()));
        match error {
            Pressure { inst, reg, demand, registers } | NoRoom { inst, reg, demand, registers } => {
                let may_spill = matches!(error, NoRoom { .. });
                Error::Registers { at: location(inst), value: name(reg), demand, registers, may_spill }
            }
            Undefined { inst, reg } => {
                Error::invalid(location(inst), format_args!("{} is not defined on every path here", name(reg)))
            }
            Redefined { inst, reg } => Error::invalid(location(inst), format_args!("{} is defined again", name(reg))),
            Lost { inst, reg } => Error::invalid(location(inst), format_args!("the allocation loses {}", name(reg))),
            regalloc::Error::Shape(reg) => {
                Error::invalid(name(reg), "the registers cannot hold it, or its fixed place is taken")
            }
            other => Error::invalid("allocation", other),
        }
    }
}

#[inline]
fn may_name_flag(inst: &Inst) -> bool {
    inst.flag.is_some()
        || inst.kind.is_terminator()
        || [&inst.machine.dst].into_iter().chain(&inst.machine.src).any(|form| form.is_arf(Arf::F0))
}

fn regs_of_class<'a>(entries: &'a SecondaryMap<VReg, Entry>, names: &'a [VReg]) -> impl Iterator<Item = Reg> {
    names.iter().filter_map(|&name| entries[name].reg.expand())
}

/// The first part of its register that operand `n` touches, and how many.
#[inline(always)]
pub(super) fn parts(target: Target, inst: &Inst, n: usize, shape: &Shape) -> (u8, u8) {
    if shape.part_count() == 1 { (0, 1) } else { several_parts(target, inst, n, shape) }
}

fn several_parts(target: Target, inst: &Inst, n: usize, shape: &Shape) -> (u8, u8) {
    let Some(bytes) = inst.extent(target, n) else { return (0, shape.part_count()) };
    let first = bytes.start / shape.part_bytes();
    (first as u8, (bytes.end.div_ceil(shape.part_bytes()) - first) as u8)
}

/// Whether the result may be written where source `n` lies. The splitter or the hardware may do the lanes in two steps,
/// of which the first must not change what the second reads. With the same bytes for each lane, it cannot.
#[inline]
fn may_share_with_result(function: &Function, inst: &Inst, n: usize, source: VReg) -> bool {
    let (Some(result), width) = (inst.regs[0].expand(), inst.machine.state.width) else { return true };
    match inst.kind {
        Kind::Copy => return true,
        // It reads its payload again after a part of the response.
        Kind::InTurns(_) => return false,
        Kind::IndexedRead | Kind::IndexedWrite => return width == 1,
        _ if inst.machine.opcode.is_send() => return !function.target.needs(Workaround::SeparateResponse),
        // The sums are read row by row, and the factors again for each.
        _ if inst.machine.opcode.format() == Format::Matrix => return n == 1 && inst.form(0).ty() == inst.form(1).ty(),
        _ if width == 1 => return true,
        _ if inst.form(n).is_scalar() => return false,
        _ => {}
    }
    let pitch = |n: usize| {
        inst.form(n).region().stride(width).map(|stride| u32::from(stride) << inst.form(n).ty().log2_bytes())
    };
    let Some(pitch) = pitch(0).filter(|&ours| Some(ours) == pitch(n)) else { return false };
    // The hardware's two steps are two registers. Aligned to those, the operands overlap in all lanes or in none.
    let step = (pitch * u32::from(width)).min(2 * function.target.register_bytes());
    let is_aligned = |n: usize, name: VReg| {
        function.regs[name].1.alignment() >= step && inst.form(n).byte_offset() & (step - 1) < pitch
    };
    is_aligned(0, result) && is_aligned(n, source)
}

fn is_constant(inst: &Inst) -> bool {
    let is_move = matches!(inst.kind, Kind::Plain | Kind::Copy) && inst.machine.opcode == Opcode::Mov;
    is_move
        && inst.machine.src[0].is_imm()
        && inst.regs[0].is_some()
        && !inst.uses_flag()
        && !inst.machine.state.acc_write
}
