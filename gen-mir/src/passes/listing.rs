//! Describes one class of a function's registers to the allocator.

use alloc::vec::Vec;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
use gen_isa::{Arf, Format, Instruction, Opcode, Operand, Target, Workaround};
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
    /// Those of its shape.
    has_parts: bool,
    alignment: u32,
}

/// The instructions that name a register of the class, and the terminators. The flag of an instruction's state is its
/// first operand, and the destination and the sources follow.
#[derive(Default)]
pub(super) struct Described {
    pub(super) listing: Listing,
    pub(super) insts: Vec<InstId>,
    pub(super) names: PrimaryMap<Reg, VReg>,
    entries: PrimaryMap<VReg, Entry>,
}

impl Described {
    pub(super) fn describe(&mut self, function: &Function, class: Class) {
        self.listing.clear();
        self.insts.clear();
        self.names.clear();
        self.entries.clear();
        self.entries.extend(function.regs.iter().map(|(name, (register, shape))| {
            if register.is_flag() != (class == Class::Flags) {
                return Entry { alignment: shape.alignment(), ..Entry::default() };
            }
            self.names.push(name);
            Entry {
                reg: self.listing.add_reg(*shape).into(),
                defined: if register.fixed.is_some() { u32::MAX } else { 0 },
                has_parts: shape.part_count() > 1,
                alignment: shape.alignment(),
            }
        }));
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
        let overlap = Overlap::of(function.target, inst, &self.entries);
        // Each place has its own copy of the code, whose branches are easier to predict.
        let mut list = |operand: Option<regalloc::Operand>| {
            if let Some(operand) = operand {
                operands[count] = operand;
                count += 1;
            }
        };
        list(self.operand(function, inst, 0, overlap));
        list(self.operand(function, inst, 1, overlap));
        list(self.operand(function, inst, 2, overlap));
        list(self.operand(function, inst, 3, overlap));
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
            [] => self.listing.push([]),
            [a] => self.listing.push([a]),
            [a, b] => self.listing.push([a, b]),
            [a, b, c] => self.listing.push([a, b, c]),
            _ => self.listing.push(operands[..count].iter().copied()),
        };
        self.insts.push(id);
    }

    /// Operand `n`, if it is of the class.
    #[inline(always)]
    fn operand(&mut self, function: &Function, inst: &Inst, n: usize, overlap: Overlap) -> Option<regalloc::Operand> {
        let name = inst.regs[n].expand()?;
        let Entry { reg, has_parts, alignment, .. } = self.entries[name];
        let reg = reg.expand()?;
        let (first, parts) =
            if has_parts { several_parts(function.target, inst, n, &function.regs[name].1) } else { (0, 1) };
        let role = if n == 0 || n == 3 && matches!(inst.kind, Kind::InTurns(_)) {
            self.write(name, u32::MAX >> (32 - parts) << first)
        } else if overlap.allows(inst, n, alignment) {
            Role::Read
        } else {
            Role::LateRead
        };
        Some(regalloc::Operand::new(reg, role).parts(first, parts))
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

fn regs_of_class<'a>(entries: &'a PrimaryMap<VReg, Entry>, names: &'a [VReg]) -> impl Iterator<Item = Reg> {
    names.iter().filter_map(|&name| entries[name].reg.expand())
}

/// The first part of its register that operand `n` touches, and how many.
#[inline(always)]
pub(super) fn parts(target: Target, inst: &Inst, n: usize, shape: &Shape) -> (u8, u8) {
    if shape.part_count() == 1 { (0, 1) } else { several_parts(target, inst, n, shape) }
}

fn several_parts(target: Target, inst: &Inst, n: usize, shape: &Shape) -> (u8, u8) {
    let Some(bytes) = inst.extent(target, n) else { return (0, shape.part_count()) };
    if bytes.end <= shape.part_bytes() {
        return (0, 1);
    }
    let first = bytes.start / shape.part_bytes();
    (first as u8, (bytes.end.div_ceil(shape.part_bytes()) - first) as u8)
}

/// Where an instruction's result may be written over a source. The splitter or the hardware may do the lanes in two
/// steps, of which the first must not change what the second reads. With the same bytes for each lane, it cannot.
#[derive(Clone, Copy)]
enum Overlap {
    Any,
    None,
    /// Over the first source alone.
    Sums,
    /// Over a source that has this pitch, and is aligned to the bytes of a step.
    Alike {
        pitch: u32,
        step: u32,
    },
}

impl Overlap {
    #[inline(always)]
    fn of(target: Target, inst: &Inst, entries: &PrimaryMap<VReg, Entry>) -> Self {
        let (Some(result), Instruction { opcode, state, dst, src, .. }) = (inst.regs[0].expand(), &inst.machine) else {
            return Self::Any;
        };
        let any_if = |is_safe| if is_safe { Self::Any } else { Self::None };
        match inst.kind {
            Kind::Copy => return Self::Any,
            // It reads its payload again after a part of the response.
            Kind::InTurns(_) => return Self::None,
            Kind::IndexedRead | Kind::IndexedWrite => return any_if(state.width == 1),
            _ if opcode.is_send() => return any_if(!target.needs(Workaround::SeparateResponse)),
            // The sums are read row by row, and the factors again for each.
            _ if opcode.format() == Format::Matrix => {
                return if dst.ty() == src[0].ty() { Self::Sums } else { Self::None };
            }
            _ if state.width == 1 => return Self::Any,
            _ => {}
        }
        let Some(pitch) = pitch(dst, state.width) else { return Self::None };
        // The hardware's two steps are two registers. Aligned to those, the operands overlap in all lanes or in none.
        let step = (pitch * u32::from(state.width)).min(2 * target.register_bytes());
        if is_aligned(dst, entries[result].alignment, pitch, step) { Self::Alike { pitch, step } } else { Self::None }
    }

    /// Source `n` lies in a register with this alignment.
    #[inline(always)]
    fn allows(self, inst: &Inst, n: usize, alignment: u32) -> bool {
        match (self, inst.form(n)) {
            (Self::Alike { pitch: ours, step }, source) => {
                pitch(source, inst.machine.state.width) == Some(ours) && is_aligned(source, alignment, ours, step)
            }
            (Self::Any, _) => true,
            (Self::None, _) => false,
            (Self::Sums, _) => n == 1,
        }
    }
}

/// The bytes from each lane's element to the next, if that is the same for all.
#[inline(always)]
fn pitch(form: &Operand, width: u8) -> Option<u32> {
    form.region().stride(width).map(|stride| u32::from(stride) << form.ty().log2_bytes())
}

#[inline(always)]
fn is_aligned(form: &Operand, alignment: u32, pitch: u32, step: u32) -> bool {
    alignment >= step && form.byte_offset() & step.wrapping_sub(1) < pitch
}

#[inline]
fn is_constant(inst: &Inst) -> bool {
    let is_move = matches!(inst.kind, Kind::Plain | Kind::Copy) && inst.machine.opcode == Opcode::Mov;
    is_move
        && inst.machine.src[0].is_imm()
        && inst.regs[0].is_some()
        && !inst.uses_flag()
        && !inst.machine.state.acc_write
}
