//! The client's function as steps, checked once so that the later stages can index freely.
//!
//! Parameters are isolated as in Sreedhar's first method ("Translating Out of Static Single Assignment Form"): each
//! gets a *carrier*, which every predecessor sets at its end and the block copies at its start. Most of these copies
//! coalesce. Those that remain after assignment are all that it takes to leave SSA form.

use alloc::vec::Vec;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

use crate::cfg::{BlockId, Loop};
use crate::point::{Span, Step};
use crate::table::Lists;
use crate::{Error, File, Function, Operand, Reg, Role, Shape};

/// Larger than any real file, and small enough for sums of sizes not to overflow.
const MAX_FILE_BYTES: u64 = 1 << 20;

/// One part of one register: what lives and dies as a whole.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Part(u32);
entity_impl!(Part, "part");

impl Part {
    pub(crate) fn plus(self, count: u8) -> Self {
        Self(self.0 + u32::from(count))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct PartData {
    /// Its register; for a carrier, the parameter.
    pub(crate) reg: Reg,
    pub(crate) shape: Shape,
    /// Its number among the register's parts.
    pub(crate) index: u8,
    pub(crate) is_last: bool,
}

/// An operand, with its parts numbered.
#[derive(Clone, Copy)]
pub(crate) struct Parts {
    pub(crate) first: Part,
    pub(crate) count: u8,
    pub(crate) role: Role,
}

impl Parts {
    fn one(first: Part, role: Role) -> Self {
        Self { first, count: 1, role }
    }

    #[inline]
    pub(crate) fn iter(self) -> impl Iterator<Item = Part> {
        (self.first.0..self.first.plus(self.count).0).map(Part)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StepKind {
    /// Defines the fixed registers.
    Start,
    Plain,
    Copy,
    Rematerialisable,
    /// A copy to or from a carrier.
    ParamCopy,
}

impl StepKind {
    pub(crate) fn is_copy(self) -> bool {
        matches!(self, Self::Copy | Self::ParamCopy)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct StepData {
    pub(crate) kind: StepKind,
    pub(crate) block: BlockId,
    /// The client's instruction that it is, or that it goes before.
    pub(crate) inst: u32,
}

#[derive(Default)]
pub(crate) struct Program {
    pub(crate) parts: PrimaryMap<Part, PartData>,
    pub(crate) steps: PrimaryMap<Step, StepData>,
    pub(crate) operands: Lists<Step, Parts>,
    /// The parts that a step would like in different banks.
    pub(crate) rivals: Vec<(Step, [Part; 2])>,
    /// The steps that are copies, and those that have an operand of several parts.
    pub(crate) copies: Vec<Step>,
    pub(crate) wide: Vec<Step>,
    /// Each register's first part, and how many it has.
    regs: PrimaryMap<Reg, (Part, u8)>,
    /// The carrier of each block's first parameter. The others follow.
    first_carriers: PrimaryMap<BlockId, Part>,
    /// Each block's first step, and then one past the last step.
    first_steps: PrimaryMap<BlockId, Step>,
}

impl Program {
    /// The blocks have been checked.
    pub(crate) fn read(&mut self, function: &impl Function, file: &File) -> Result<(), Error> {
        let file_bytes = u64::from(file.registers) * u64::from(file.register_bytes);
        if !file.register_bytes.is_power_of_two() || file.capacity() == 0 || file_bytes > MAX_FILE_BYTES {
            return Err(Error::File);
        }
        self.steps.clear();
        self.operands.clear();
        self.number_parts(function, file)?;
        self.rivals.clear();
        self.copies.clear();
        self.wide.clear();
        self.first_steps.clear();
        self.operands.close();
        self.steps.push(StepData { kind: StepKind::Start, block: BlockId::ENTRY, inst: 0 });
        for (index, given) in function.blocks().iter().enumerate() {
            let block = self.first_steps.push(self.steps.next_key());
            for (n, &param) in function.params(index).iter().enumerate() {
                self.copy(block, given.start, self.regs[param].0, self.carrier(block, n));
            }
            for inst in given.insts() {
                if inst + 1 == given.insts().end {
                    self.pass_arguments(function, block)?;
                }
                self.instruction(function, block, inst)?;
            }
        }
        self.first_steps.push(self.steps.next_key());
        Ok(())
    }

    /// Also lists the fixed parts, as the operands of the first step.
    fn number_parts(&mut self, function: &impl Function, file: &File) -> Result<(), Error> {
        self.parts.clear();
        self.regs.clear();
        self.first_carriers.clear();
        for &shape in function.regs() {
            let reg = self.regs.push((self.parts.next_key(), shape.parts));
            if !holds(file, &shape) {
                return Err(Error::Shape(reg));
            }
            for index in 0..shape.parts {
                let part = self.parts.push(PartData { reg, index, is_last: index + 1 == shape.parts, shape });
                if shape.fixed.is_some() {
                    self.operands.append(Parts::one(part, Role::Def));
                }
            }
        }
        for block in 0..function.blocks().len() {
            self.first_carriers.push(self.parts.next_key());
            for &reg in function.params(block) {
                // No edge leads to the function's start.
                let shape =
                    function.regs().get(reg.index()).filter(|it| it.parts == 1 && it.fixed.is_none() && block > 0);
                let &shape = shape.ok_or(Error::Arguments(block))?;
                self.parts.push(PartData { reg, shape, index: 0, is_last: true });
            }
        }
        Ok(())
    }

    /// They come after all other parts.
    pub(crate) fn carriers(&self) -> impl ExactSizeIterator<Item = Part> + use<> {
        let first = self.first_carriers.get(BlockId::ENTRY).map_or(self.parts.len(), |first| first.index());
        (first..self.parts.len()).map(Part::new)
    }

    fn carrier(&self, block: BlockId, param: usize) -> Part {
        Part::new(self.first_carriers[block].index() + param)
    }

    fn copy(&mut self, block: BlockId, before: u32, to: Part, from: Part) {
        self.operands.push([Parts::one(to, Role::Def), Parts::one(from, Role::Read)]);
        self.copies.push(self.steps.push(StepData { kind: StepKind::ParamCopy, block, inst: before }));
    }

    fn pass_arguments(&mut self, function: &impl Function, block: BlockId) -> Result<(), Error> {
        let (given, regs) = (&function.blocks()[block.index()], function.regs());
        for (side, &successor) in given.successors().iter().enumerate() {
            let (arguments, params) = (function.arguments(block.index(), side), function.params(successor as usize));
            let suits = |(argument, param): (&Reg, &Reg)| {
                regs.get(argument.index()).is_some_and(|it| it.parts == 1 && it.bytes() == regs[param.index()].bytes())
            };
            // One carrier cannot take two values from one block.
            let is_second_edge = side == 1 && given.successors()[0] == successor && !params.is_empty();
            if is_second_edge || arguments.len() != params.len() || !arguments.iter().zip(params).all(suits) {
                return Err(Error::Arguments(block.index()));
            }
            for (n, &argument) in arguments.iter().enumerate() {
                let carrier = self.carrier(BlockId::from_u32(successor), n);
                self.copy(block, given.end - 1, carrier, self.regs[argument].0);
            }
        }
        Ok(())
    }

    #[inline]
    fn instruction(&mut self, function: &impl Function, block: BlockId, inst: usize) -> Result<(), Error> {
        let (operands, regs, step) = (function.operands(inst), function.regs(), self.steps.next_key());
        let (mut all_exist, mut counts) = (true, 0);
        self.operands.push(operands.iter().map(|&Operand { reg, role, first, count }| {
            let (start, parts) = self.regs.get(reg).copied().unwrap_or_default();
            all_exist &= (count > 0) & (u32::from(first) + u32::from(count) <= parts.into());
            counts |= count;
            Parts { first: start.plus(first), count, role }
        }));
        if !all_exist {
            return Err(Error::Operand(inst));
        } else if counts > 1 {
            self.wide.push(step);
        }
        let size = |operand: &Operand| (regs[operand.reg.index()].part_bytes, operand.count);
        let kind = match (function.is_copy(inst), function.is_rematerialisable(inst), operands) {
            (false, false, _) => StepKind::Plain,
            (true, _, [to, from]) if (to.role, from.role, size(to)) == (Role::Def, Role::Read, size(from)) => {
                self.copies.push(step);
                StepKind::Copy
            }
            (false, true, [result]) if result.role == Role::Def && result.count == 1 => StepKind::Rematerialisable,
            _ => return Err(Error::Operand(inst)),
        };
        if let Some(rivals) = function.rivals(inst) {
            let own = &self.operands[step];
            let (Some(a), Some(b)) = (own.get(usize::from(rivals[0])), own.get(usize::from(rivals[1]))) else {
                return Err(Error::Operand(inst));
            };
            self.rivals.push((step, [a.first, b.first]));
        }
        self.steps.push(StepData { kind, block, inst: inst as u32 });
        Ok(())
    }

    #[inline]
    pub(crate) fn block_of(&self, step: Step) -> BlockId {
        self.steps[step].block
    }

    /// The block may be one past the last.
    #[inline]
    pub(crate) fn first_step(&self, block: BlockId) -> Step {
        self.first_steps[block]
    }

    #[inline]
    pub(crate) fn block_span(&self, block: BlockId) -> Span {
        self.loop_span(Loop { header: block, last: block })
    }

    #[inline]
    pub(crate) fn loop_span(&self, Loop { header, last }: Loop) -> Span {
        Span { from: self.first_step(header).early(), to: self.first_step(last.next()).early() }
    }
}

#[inline]
fn holds(file: &File, shape: &Shape) -> bool {
    let within = file.register_bytes - 1;
    let is_sized = match shape.part_bytes {
        bytes if bytes < file.register_bytes => bytes.is_power_of_two() && shape.parts == 1 && shape.align == bytes,
        bytes => bytes & within == 0 && shape.parts > 0 && shape.align.is_power_of_two(),
    };
    let start = shape.fixed.unwrap_or(0);
    let end = start.saturating_add(shape.bytes().max(shape.align));
    is_sized && start & (within | (shape.align - 1)) == 0 && end <= file.registers * file.register_bytes
}
