//! Labels, and the branches that lead to them from any distance.

use gen_isa::{Arf, ExecState, Instruction, Opcode, Operand, Options, Type, rules};

use super::{Caller, Encoder, ErrorKind};
use crate::program::{has_offsets, origin};
use crate::{EncodeError, Encoded, Part, SplitError, encode};

/// A place in the code that branches can name before or after it is [bound](Encoder::bind).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    index: u32,
    program: u32,
}

/// A branch whose offsets are filled in at the end.
#[derive(Clone, Debug)]
pub(super) struct Patch {
    offset: usize,
    instruction: Instruction,
    labels: [Label; 2],
    caller: Caller,
}

const JUMP: Instruction = Instruction::new(Opcode::Jmpi, ExecState::SCALAR);

/// A jump under the predicate of `state`.
pub(super) fn jump_if(state: ExecState) -> Instruction {
    let mut jump = JUMP;
    (jump.state.predicate, jump.state.flag, jump.state.invert) = (state.predicate, state.flag, state.invert);
    jump
}

/// Labels and branches.
impl Encoder {
    /// A new label.
    pub fn label(&mut self) -> Label {
        self.offsets.push(None);
        Label { index: self.offsets.len() as u32 - 1, program: *self.program }
    }

    fn owns(&self, label: Label) -> bool {
        label.program == *self.program && (label.index as usize) < self.offsets.len()
    }

    /// Places `label` before the next instruction.
    #[track_caller]
    pub fn bind(&mut self, label: Label) {
        self.called().arrive(label);
    }

    pub(super) fn arrive(&mut self, label: Label) {
        if !self.owns(label) {
            return self.fail(None, ErrorKind::ForeignLabel);
        } else if self.offsets[label.index as usize].replace(self.code.len()).is_some() {
            return self.fail(None, ErrorKind::ReboundLabel);
        }
        if self.has_scoreboard() {
            self.filler.arrive(label.index as usize);
        }
    }

    /// Emits a branch whose offsets lead to labels. `uip` is ignored where the opcode has none.
    ///
    /// On Gen7 the offsets have 16 bits. `jmpi`, `while` and the helpers such as [`Encoder::if_then`] reach any distance
    /// all the same; the other opcodes reach 256 KiB.
    #[track_caller]
    pub fn branch(&mut self, instruction: Instruction, jip: Label, uip: Label) {
        self.called().put_branch(instruction, jip, uip);
    }

    /// Jumps with the whole thread, under the state's predicate.
    #[track_caller]
    pub fn jump(&mut self, label: Label) {
        let state = self.state;
        self.called().put_branch(jump_if(state), label, label);
    }

    pub(super) fn put_jump(&mut self, label: Label) {
        self.put_branch(JUMP, label, label);
    }

    pub(super) fn put_branch(&mut self, instruction: Instruction, jip: Label, uip: Label) {
        let mut instruction = instruction.with_offsets(0, 0);
        instruction.options = instruction.options.with(Options::COMPACTED, false);
        let labels = [jip, if instruction.opcode.has_uip(self.target) { uip } else { jip }];
        let violations = rules::violations(self.target, &instruction);
        if !has_offsets(&instruction) {
            return self.fail(Some(&instruction), ErrorKind::BranchWithoutLabel);
        } else if !violations.is_empty() {
            return self.fail(Some(&instruction), SplitError::Illegal(violations).into());
        } else if !labels.iter().all(|&label| self.owns(label)) {
            return self.fail(Some(&instruction), ErrorKind::ForeignLabel);
        } else if self.is_far_loop(&instruction, jip) {
            return self.far_loop(instruction, jip);
        }
        if self.has_scoreboard() {
            let ahead = labels.map(|label| Some(label.index as usize).filter(|&index| self.offsets[index].is_none()));
            self.annotate(&mut instruction, &ahead);
        }
        self.patches.push(Patch { offset: self.code.len(), instruction, labels, caller: self.caller });
        self.append(Encoded::new(0));
    }

    /// Whether a structured branch can span from `offset` to here, and one instruction more.
    pub(super) fn is_in_reach(&self, offset: usize) -> bool {
        let distance = i32::try_from(self.code.len() - offset + 16).unwrap_or(i32::MAX);
        encode(self.target, &Instruction::branch(Opcode::Endif, ExecState::new(8), distance, 0)).is_ok()
    }

    fn is_far_loop(&self, instruction: &Instruction, head: Label) -> bool {
        instruction.opcode == Opcode::While && self.offsets[head.index as usize].is_some_and(|at| !self.is_in_reach(at))
    }

    /// The lanes that loop go back to a jump nearby, and that takes the thread the rest of the way.
    fn far_loop(&mut self, instruction: Instruction, head: Label) {
        let (relay, past) = (self.label(), self.label());
        self.put_jump(past);
        self.arrive(relay);
        self.put_jump(head);
        self.arrive(past);
        self.put_branch(instruction, relay, relay);
    }

    /// Turns the branch that was emitted at `offset` into a jump. That is only for targets with no scoreboard.
    pub(super) fn replace_by_jump(&mut self, offset: usize, label: Label) {
        if let Ok(index) = self.patches.binary_search_by_key(&offset, |patch| patch.offset) {
            self.patches[index] = Patch { instruction: JUMP, labels: [label; 2], ..self.patches[index] };
        }
    }

    pub(super) fn resolve_branches(&mut self) {
        for index in 0..self.patches.len() {
            let Patch { offset, instruction, caller, .. } = self.patches[index];
            self.caller = caller;
            match self.resolve(&self.patches[index]) {
                Ok(encoded) => self.code[offset..offset + encoded.len()].copy_from_slice(&encoded),
                Err(kind) => self.fail_at(offset, Some(&instruction), kind),
            }
        }
        self.patches.clear();
    }

    fn resolve(&self, Patch { offset, instruction, labels, .. }: &Patch) -> Result<Encoded, ErrorKind> {
        let distance = |label: Label| -> Result<i32, ErrorKind> {
            let at = self.offsets[label.index as usize].ok_or(ErrorKind::UnboundLabel)?;
            Ok(i32::try_from(at as i64 - origin(instruction.opcode, *offset) as i64)
                .map_err(|_| EncodeError::from(Part::Jump))?)
        };
        let jip = distance(labels[0])?;
        let uip = if instruction.opcode.has_uip(self.target) { distance(labels[1])? } else { 0 };
        Ok(match encode(self.target, &instruction.with_offsets(jip, uip)) {
            Err(EncodeError::Field(Part::Jump)) if instruction.opcode == Opcode::Jmpi => {
                let ip = Operand::arf(Arf::IP, Type::UD).scalar();
                let add = Instruction::binary(Opcode::Add, instruction.state, ip, ip, jip.into());
                encode(self.target, &add.with_options(Options::SWITCH))?
            }
            other => other?,
        })
    }
}
