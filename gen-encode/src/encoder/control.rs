//! Structured control flow: `goto` and `join` where the target has them, and else `if`, `else` and `endif`.

use core::ops::Not;

use gen_isa::{CondMod, ExecState, Flag, Instruction, Opcode, Operand, Predicate, Type, Workaround};

use super::branches::jump_if;
use super::{Encoder, Label};
use crate::errata::remedy;

/// What a flag says of each lane, or of the whole thread. `!` gives its opposite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition(ExecState);

impl Condition {
    /// That the flag's bit is set, for each of the first `width` lanes. That is to be the kernel's width.
    pub const fn of_lanes(flag: Flag, width: u8) -> Self {
        Self(ExecState::new(width).predicated(Predicate::Normal, flag))
    }

    /// That the flag's first bit is set, on which the whole thread jumps.
    ///
    /// Where [threads are fused](gen_isa::Target::has_fused_eus), all threads of a work group must agree on it.
    pub const fn uniform(flag: Flag) -> Self {
        Self(ExecState::SCALAR.predicated(Predicate::Normal, flag))
    }

    fn is_uniform(self) -> bool {
        self.0.no_mask
    }

    /// A branch for the lanes in which it holds.
    fn branch(self, opcode: Opcode) -> Instruction {
        Instruction::new(opcode, self.0)
    }

    /// A branch for all of its lanes.
    fn for_all(self, opcode: Opcode) -> Instruction {
        Instruction::new(opcode, ExecState::new(self.0.width))
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.inverted())
    }
}

/// Where an arm of a branch starts, behind the instruction that leads into it.
#[derive(Clone, Copy)]
struct Arm {
    opening: usize,
    start: Label,
}

/// Control flow. Each body is a [scope](Encoder::with), and may be of any length.
impl Encoder {
    /// Compares `a` with `b` into `flag`. In the state [`ExecState::SCALAR`] the condition is
    /// [uniform](Condition::uniform), and else one of the state's lanes.
    #[track_caller]
    pub fn compare(&mut self, condition: CondMod, flag: Flag, a: Operand, b: impl Into<Operand>) -> Condition {
        let state = self.state.unpredicated().with_flag(flag);
        self.called().put(Instruction::cmp(condition, state, Operand::null(a.ty()), a, b.into()));
        match state.no_mask && state.width == 1 {
            true => Condition::uniform(flag),
            false => Condition::of_lanes(flag, state.offset.saturating_add(state.width)),
        }
    }

    /// Runs `body` where the condition holds.
    #[track_caller]
    pub fn if_then(&mut self, condition: Condition, body: impl FnOnce(&mut Self)) {
        let end = self.called().label();
        let arm = self.open(condition, end, end);
        self.with(self.state, body);
        self.close(condition, arm, None, end);
    }

    /// Runs `then` where the condition holds, and `otherwise` elsewhere. `then` may use the condition's flag, but
    /// nothing that it leaves there lasts.
    #[track_caller]
    pub fn if_else(&mut self, condition: Condition, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let (middle, end) = (self.called().label(), self.label());
        let first = self.open(condition, middle, end);
        self.with(self.state, then);
        let second = self.change_over(condition, middle, end);
        self.with(self.state, otherwise);
        self.close(condition, first, Some(second), end);
    }

    /// Runs `body`, and again wherever the condition that it gives holds.
    #[track_caller]
    pub fn do_while(&mut self, body: impl FnOnce(&mut Self) -> Condition) {
        self.called().repeat(body);
    }

    /// Runs `body` for as long as the condition holds. `test` is emitted before the loop and at its end.
    #[track_caller]
    pub fn while_do(&mut self, mut test: impl FnMut(&mut Self) -> Condition, body: impl FnOnce(&mut Self)) {
        let (state, end) = (self.state, self.called().label());
        let condition = self.with(state, &mut test);
        let arm = self.open(condition, end, end);
        self.repeat(|encoder| {
            encoder.with(state, body);
            test(encoder)
        });
        self.close(condition, arm, None, end);
    }

    fn repeat(&mut self, body: impl FnOnce(&mut Self) -> Condition) {
        let head = self.here();
        match self.with(self.state, body) {
            again if again.is_uniform() => self.put_branch(jump_if(again.0), head, head),
            again => self.diverge(again.branch(Opcode::While), head, head),
        }
    }

    fn here(&mut self) -> Label {
        let label = self.label();
        self.arrive(label);
        label
    }

    fn diverge(&mut self, branch: Instruction, jip: Label, uip: Label) {
        if self.target.needs(Workaround::DropKeptSources) {
            self.put(remedy::idle_select(self.target));
        }
        self.put_branch(branch, jip, uip);
    }

    /// Sends the lanes in which the condition fails to `otherwise`.
    fn open(&mut self, condition: Condition, otherwise: Label, end: Label) -> Arm {
        if condition.is_uniform() {
            self.put_branch(jump_if((!condition).0), otherwise, otherwise);
        } else if self.target.has_goto() {
            let predicate = if self.target.goto_jumps_on_true() { !condition } else { condition };
            self.diverge(predicate.branch(Opcode::Goto), otherwise, otherwise);
        } else {
            self.put_branch(condition.branch(Opcode::If), otherwise, end);
        }
        Arm { opening: self.last_offset, start: self.here() }
    }

    /// Sends the first arm's lanes to `end`, and takes up those that wait at `middle`.
    fn change_over(&mut self, condition: Condition, middle: Label, end: Label) -> Arm {
        if condition.is_uniform() {
            self.put_jump(end);
        } else if !self.target.has_goto() {
            self.put_branch(condition.for_all(Opcode::Else), end, end);
        } else if self.target.goto_jumps_on_true() {
            self.put_branch(condition.for_all(Opcode::Goto), middle, end);
        } else {
            // This `goto` takes the lanes whose predicate is false, and so none without one.
            let (never, any) =
                (Condition::of_lanes(condition.0.flag, condition.0.width), Operand::grf(0, Type::UW).scalar());
            self.put(Instruction::cmp(CondMod::Ne, never.0.unpredicated(), Operand::null(Type::UW), any, any));
            self.put_branch(never.branch(Opcode::Goto), middle, end);
        }
        let opening = self.last_offset;
        self.arrive(middle);
        if self.target.has_goto() && !condition.is_uniform() {
            self.put_branch(condition.for_all(Opcode::Join), end, end);
        }
        Arm { opening, start: middle }
    }

    fn close(&mut self, condition: Condition, first: Arm, second: Option<Arm>, end: Label) {
        if condition.is_uniform() {
            return self.arrive(end);
        } else if !self.is_in_reach(first.opening) {
            self.move_arms_out(condition, first, second, end);
        }
        let (opcode, next) = (if self.target.has_goto() { Opcode::Join } else { Opcode::Endif }, self.label());
        self.arrive(end);
        self.put_branch(condition.for_all(opcode), next, next);
        self.arrive(next);
    }

    /// Gen7's `if` cannot span its arms. So they stay where they are, and a short `if` behind them jumps to each and back.
    fn move_arms_out(&mut self, condition: Condition, first: Arm, second: Option<Arm>, end: Label) {
        let (after_first, middle) = (self.label(), self.label());
        self.put_jump(if second.is_some() { end } else { after_first });
        let head = self.here();
        self.replace_by_jump(first.opening, head);
        self.put_branch(condition.branch(Opcode::If), if second.is_some() { middle } else { end }, end);
        self.put_jump(first.start);
        self.arrive(after_first);
        if let Some(second) = second {
            self.replace_by_jump(second.opening, after_first);
            self.put_branch(condition.for_all(Opcode::Else), end, end);
            self.arrive(middle);
            self.put_jump(second.start);
        }
    }
}
