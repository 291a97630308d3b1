//! Writes the thread's branches, as the [`ThreadGraph`](crate::ThreadGraph) plans them, in place of the terminators.
//!
//! The sizes of the blocks are known by now. If an `if` would not reach its end, the plan is relaxed to a flat one. The
//! encoder relaxes jumps and loops.

use core::mem;

use cranelift_entity::SecondaryMap;
use gen_isa::{CondMod, ExecState, Instruction, Opcode, Operand, Options as Switches, Predicate, Target, Type};

use super::reserved::Parking;
use super::split::Splitter;
use crate::error::Error;
use crate::flow::{Step, ThreadGraph, When, flat};
use crate::function::{Cursor, Function};
use crate::id::{Block, Label};
use crate::inst::{Inst, Kind};
use crate::options::Options;

/// The size of an instruction that is not compacted.
const INSTRUCTION_BYTES: usize = 16;
/// The most instructions that a step takes, once it is split or relaxed.
const STEP_INSTRUCTIONS: usize = 3;
/// In a flat plan, a block is cut into stretches of this many instructions, which any `if` spans.
const STRETCH: usize = 8000;

pub(crate) fn run(function: &mut Function, splitter: &mut Splitter, options: Options) -> Result<(), Error> {
    let (parking, is_flat) = (Parking::new(function, options), !every_if_reaches(function));
    let mut thread = mem::take(&mut function.thread);
    if is_flat {
        thread.flatten();
    }
    let mut writer = Writer { splitter, parking, first_label: function.labels, condition: ExecState::SCALAR };
    function.labels += thread.labels;
    for block in function.blocks() {
        let last = function.inst_ids(block).len() - 1;
        let is_cut = is_flat && !thread.tail(block).is_empty();
        function.rewrite_block(block, |cursor| {
            if cursor.index == 0 {
                writer.head(cursor, &thread)?;
            }
            if cursor.index == last {
                writer.condition = cursor.inst().machine.state;
                return writer.steps(cursor, thread.tail(block));
            } else if is_cut && cursor.index % STRETCH == STRETCH - 1 {
                writer.cut(cursor)?;
            }
            cursor.keep();
            Ok(())
        })?;
        function.set_successors(block, []);
    }
    function.thread = thread;
    Ok(())
}

fn every_if_reaches(function: &Function) -> bool {
    let (target, thread) = (function.target, &function.thread);
    let size = |block| {
        STEP_INSTRUCTIONS * (thread.head(block).len() + thread.tail(block).len()) + function.inst_ids(block).len()
    };
    if target.has_goto() || reaches(target, function.blocks().map(size).sum()) {
        return true;
    }
    // For each label, where the first `if` lies that names it.
    let (mut opened, mut position) = (SecondaryMap::<Label, Option<usize>>::new(), 0);
    for block in function.blocks() {
        for (steps, own) in [(thread.head(block), function.inst_ids(block).len()), (thread.tail(block), 0)] {
            for &step in steps {
                match step {
                    Step::If { end, .. } => opened[end] = Some(position),
                    Step::Label(end) if opened[end].is_some_and(|start| !reaches(target, position - start)) => {
                        return false;
                    }
                    _ => {}
                }
                position += STEP_INSTRUCTIONS;
            }
            position += own;
        }
    }
    true
}

/// Whether an `if` can span this many instructions.
fn reaches(target: Target, instructions: usize) -> bool {
    let branch = |bytes| gen_encode::encode(target, &Instruction::branch(Opcode::If, ExecState::new(8), bytes, bytes));
    i32::try_from(instructions * INSTRUCTION_BYTES).is_ok_and(|bytes| branch(bytes).is_ok())
}

struct Writer<'a> {
    splitter: &'a mut Splitter,
    parking: Parking,
    /// The function's number for the plan's first label.
    first_label: u32,
    /// The predicate that holds where the current block's condition does.
    condition: ExecState,
}

impl Writer<'_> {
    fn head(&mut self, cursor: &mut Cursor, thread: &ThreadGraph) -> Result<(), Error> {
        if cursor.block == Block::ENTRY && thread.parks {
            self.step(cursor, Step::Park { when: When::Always, at: Block::ENTRY })?;
        }
        self.steps(cursor, thread.head(cursor.block))
    }

    /// Ends the `if` around a long block here, and opens another for the rest.
    fn cut(&mut self, cursor: &mut Cursor) -> Result<(), Error> {
        let [here, next] = [(); 2].map(|()| cursor.function.add_label());
        let opening = cursor.last_written(|inst| inst.machine.opcode == Opcode::If);
        let Some(Kind::Goto([end, _])) = opening.map(|inst| mem::replace(&mut inst.kind, Kind::Goto([here; 2]))) else {
            unreachable!("a flat plan opens each block with an `if`")
        };
        let [here, next, end] = [here, next, end].map(|label| Label::from_u32(label.as_u32() - self.first_label));
        self.steps(cursor, &flat::close(here, next))?;
        self.steps(cursor, &flat::open(cursor.block, end))
    }

    fn steps(&mut self, cursor: &mut Cursor, steps: &[Step]) -> Result<(), Error> {
        steps.iter().try_for_each(|&step| self.step(cursor, step))
    }

    fn under(&self, state: ExecState, when: When, width: u8) -> ExecState {
        let ExecState { predicate, flag, invert, .. } = self.condition;
        match when {
            When::Always => state,
            When::Condition(sense) if invert == sense => state.predicated(predicate, flag).inverted(),
            When::Condition(_) => state.predicated(predicate, flag),
            When::Resumed => state.predicated(Predicate::Normal, self.parking.flag),
            When::AnyResumed => state.predicated(Predicate::any(width), self.parking.flag),
        }
    }

    fn step(&mut self, cursor: &mut Cursor, step: Step) -> Result<(), Error> {
        let (target, width, Parking { blocks, flag, saved_flag, .. }) =
            (cursor.function.target, cursor.function.width, self.parking);
        let (all, once, bits) = (ExecState::new(width), ExecState::SCALAR, Operand::flag(flag, Type::UW));
        let lanes = |when| self.under(all, when, width);
        let label = |label: Label| Label::from_u32(self.first_label + label.as_u32());
        let branch =
            |machine: Instruction, jip, uip| Inst::from(machine).with_kind(Kind::Goto([label(jip), label(uip)]));
        let to = |opcode, state, to| branch(Instruction::new(opcode, state), to, to);
        let number = |block: Block| Operand::imm(block.as_u32().into(), blocks.ty());
        let inst = match step {
            Step::Label(place) => Inst::pseudo(Kind::Label(label(place))),
            Step::Jump { when, to: place } => to(Opcode::Jmpi, self.under(once, when, width), place),
            Step::Goto { when, to, next } => {
                let state = if target.goto_jumps_on_true() { lanes(when) } else { lanes(when).inverted() };
                branch(Instruction::new(Opcode::Goto, state), next, to)
            }
            Step::GotoBack { when, to, next } => {
                branch(Instruction::new(Opcode::Goto, lanes(when)).with_options(Switches::BRANCH_CONTROL), next, to)
            }
            Step::Join { next } => to(Opcode::Join, all, next),
            Step::While { when, to: header } => to(Opcode::While, lanes(when), header),
            Step::If { when, otherwise, end } => branch(Instruction::new(Opcode::If, lanes(when)), otherwise, end),
            Step::Else { end } => to(Opcode::Else, all, end),
            Step::Endif { next } => to(Opcode::Endif, all, next),
            Step::Park { when, at } => Instruction::mov(lanes(when), blocks, number(at)).into(),
            Step::Resume(here) => {
                Instruction::cmp(CondMod::Le, all.with_flag(flag), Operand::null(blocks.ty()), blocks, number(here))
                    .into()
            }
            Step::ClearFlag => Instruction::mov(once, bits, 0u16.into()).into(),
            Step::SaveFlag => Instruction::mov(once, saved_flag, bits).into(),
            Step::RestoreFlag => Instruction::mov(once, bits, saved_flag).into(),
        };
        match inst.kind {
            Kind::Plain => self.splitter.add(cursor, inst)?,
            _ => cursor.add(inst),
        }
        Ok(())
    }
}
