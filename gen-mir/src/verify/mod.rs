//! The rules of machine IR.

mod dominance;
mod inst;

use core::mem;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use gen_isa::Target;

use crate::error::{Error, Location};
use crate::flow::ThreadGraph;
use crate::function::Function;
use crate::id::{Block, VReg};
use crate::inst::{Divergence, Kind};
use crate::pass::Pass;
use crate::register::{Register, RegisterKind};

/// More private memory for one thread than any driver gives, and little enough for sums not to overflow.
const MAX_FRAME_BYTES: u32 = 1 << 30;

impl Function {
    /// Checks the function, at whichever pass it is. A [`Context`](crate::Context) does so before its first pass.
    ///
    /// - The width is 8, 16, or 32 where the target has that.
    /// - Each block ends in its one terminator, with as many successors as that takes. The last block, and no other,
    ///   ends the thread. No edge leads to the entry.
    /// - A loop's blocks lie together. It is entered at the first, and has one back edge, from the last. That block may
    ///   also go on to the next.
    /// - An edge's arguments are like its successor's parameters, which are scalars or have lanes, and have one part.
    /// - A branch has every lane's bit of its condition wherever the thread needs that.
    /// - An operand lies within its virtual register, and is a flag if that is. Until registers are allocated, the only
    ///   physical ones are r0, which is not written, and the architecture registers other than flags. Afterwards there
    ///   are no virtual ones.
    /// - A scalar register, and a flag as a destination, is written at width 1 and with no mask.
    /// - A register's definition dominates its uses. All writes to it are in one block, unless it is mutable.
    /// - Each kind of pseudo-instruction has the operands that it needs, and is gone after the pass that replaces it.
    /// - Once instructions are split, they obey the hardware's rules.
    ///
    /// # Errors
    /// [`Error::Invalid`], for the first rule that is broken.
    pub fn verify(&self) -> Result<(), Error> {
        Verifier::default().check(self, &mut ThreadGraph::default())?;
        if self.is_past(Pass::Allocate) { Ok(()) } else { dominance::check(self) }
    }
}

#[derive(Default)]
pub(crate) struct Verifier {
    /// The block that writes each register.
    homes: SecondaryMap<VReg, PackedOption<Block>>,
}

impl Verifier {
    /// Checks all but dominance, which the allocator does in its stride, and brings the thread's graph up to date.
    pub(crate) fn prepare(&mut self, function: &mut Function) -> Result<(), Error> {
        if function.is_checked {
            return Ok(());
        }
        let mut thread = mem::take(&mut function.thread);
        let outcome = self.check(function, &mut thread);
        (function.thread, function.is_checked) = (thread, outcome.is_ok());
        outcome
    }

    fn check(&mut self, function: &Function, thread: &mut ThreadGraph) -> Result<(), Error> {
        let (target, frame) = (function.target, &function.frame);
        if !matches!(function.width, 8 | 16) && (function.width != 32 || !target.has_simd32()) {
            return Err(Error::invalid("the function", format_args!("{target} has no SIMD{}", function.width)));
        } else if frame.private_bytes.max(frame.scratch_bytes) > MAX_FRAME_BYTES {
            return Err(Error::invalid("the function", "it has more than 1 GiB of memory a thread"));
        }
        for (reg, (register, _)) in &function.regs {
            check_register(target, function.width, register).map_err(|problem| Error::invalid(reg, problem))?;
        }
        let has_edges = !function.is_past(Pass::LowerBranches);
        if has_edges {
            thread.compute(target, function.blocks().map(|block| function.exits(block)))?;
        }
        self.homes.clear();
        self.homes.resize(function.regs.len());
        for block in function.blocks() {
            if has_edges {
                check_ends(function, thread, block).map_err(|problem| Error::invalid(block, problem))?;
            }
            function.params(block).iter().for_each(|&param| self.homes[param] = block.into());
            let last = has_edges.then(|| function.inst_ids(block).len().wrapping_sub(1));
            for (index, inst) in function.insts(block).enumerate() {
                let fail = |problem: &dyn core::fmt::Display| Error::invalid(Location { block, index }, problem);
                inst::check(function, inst, Some(index) == last).map_err(|problem| fail(&problem))?;
                let mut write = |reg: Option<VReg>| match reg.filter(|&reg| !self.may_write(function, reg, block)) {
                    Some(reg) => Err(fail(&format_args!("{reg} is not mutable, and is defined elsewhere"))),
                    None => Ok(()),
                };
                write(inst.regs[0].expand())?;
                if inst.flag.is_some() && inst.machine.writes_flag() {
                    write(inst.flag())?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn may_write(&mut self, function: &Function, reg: VReg, block: Block) -> bool {
        let (register, home) = (&function.regs[reg].0, mem::replace(&mut self.homes[reg], block.into()));
        register.is_mutable || register.fixed.is_none() && home.expand().is_none_or(|home| home == block)
    }
}

fn check_register(target: Target, width: u8, register: &Register) -> Result<(), &'static str> {
    let is_sized = match register.kind {
        RegisterKind::Flag => register.parts == 1 && register.fixed.is_none(),
        RegisterKind::Scalar { bytes } => bytes.is_power_of_two() && bytes <= 8 && register.parts == 1,
        RegisterKind::Lanes { first, count, pitch } => {
            let is_run = matches!(count, 8 | 16 | 32) && first & (count - 1) == 0 && first < width && count <= width;
            is_run && matches!(pitch, 1 | 2 | 4 | 8)
        }
        RegisterKind::Raw { bytes } => (1..=target.register_file_bytes()).contains(&bytes),
    };
    match register.parts {
        1..=Register::MAX_PARTS if is_sized => Ok(()),
        _ => Err("its size, its lanes or its number of parts is out of range"),
    }
}

/// Checks a block's parameters, its terminator and its edges.
fn check_ends(function: &Function, thread: &ThreadGraph, block: Block) -> Result<(), &'static str> {
    let kind = |reg: &VReg| function.register(*reg).filter(|it| it.parts == 1).map(|it| it.kind);
    let can_be_param = |reg: &VReg| {
        matches!(kind(reg), Some(RegisterKind::Scalar { .. } | RegisterKind::Lanes { .. })) && block != Block::ENTRY
    };
    if !function.params(block).iter().all(can_be_param) {
        return Err("a parameter must be a scalar or have lanes, in one part, and the entry has none");
    }
    for (to, arguments) in function.successors(block) {
        if !arguments.iter().map(kind).eq(function.params(to).iter().map(kind)) {
            return Err("its arguments are not like its successor's parameters");
        }
    }
    let Some(last) = function.insts(block).next_back() else { return Err("it has no terminator") };
    match (last.kind, function.successors(block).count()) {
        (Kind::Branch(Divergence::FirstLane), 2) if thread.reads_every_lane(block) => {
            Err("its branch needs every lane's bit of the condition")
        }
        (Kind::Jump, 1) if function.is_past(Pass::Reserve) && thread.reads_every_lane(block) != last.uses_flag() => {
            Err("its jump must have a predicate if, and only if, it becomes a `goto` that needs one")
        }
        (Kind::Branch(_), 2) if !last.uses_flag() => Err("its branch has no predicate"),
        (Kind::End, 0) | (Kind::Jump, 1) | (Kind::Branch(_), 2) => Ok(()),
        _ => Err("it must end in a terminator with as many successors as that takes"),
    }
}
