//! Comparisons, logic on flags, and selects.
//!
//! A uniform boolean has the same bit for every lane, or only for the first where no user needs more.

use gen_ir::{self as ir, FloatCond, Id, IntCond, Op};
use gen_isa::{CondMod, ExecState, Instruction, Opcode, Operand, Predicate, Type};

use super::Selector;
use super::operand::{float_type, int_type};
use crate::code::{Kind, State, Val};

pub(super) fn inverted(flag: Val) -> Val {
    flag.map(Operand::negated)
}

/// The flag's bits as they are stored.
pub(super) fn stored(flag: Val) -> Val {
    flag.map(|op| op.with_modifiers(false, false))
}

/// An instruction that sets a flag, with its operands.
pub(super) struct Test {
    inst: Instruction,
    sources: [Val; 2],
}

impl Test {
    pub(super) fn new(condition: CondMod, sources: [Val; 2]) -> Self {
        Self { inst: Instruction::new(Opcode::Cmp, ExecState::SCALAR).with_cond_mod(condition), sources }
    }
}

impl Selector<'_> {
    /// A boolean for a branch or an instruction of the thread as a whole.
    pub(super) fn thread_flag(&mut self, id: Id) -> Val {
        let val = self.val(id);
        if let Kind::Flag(_) = val.kind {
            return val;
        }
        let flag = self.code.flag();
        self.test(&Test::new(CondMod::Ne, [val, Val::imm(0, val.ty())]), |state| state.flag(flag));
        flag
    }

    /// A boolean with a bit for each lane.
    pub(super) fn flag(&mut self, id: Id) -> Val {
        let vote = self.thread_flag(id);
        if vote.kind == Kind::Flag(Predicate::Normal) {
            return vote;
        }
        let (bits, flag) = (self.code.temp(true, self.code.flag_type()), self.code.flag());
        self.code.mov(bits, Val::imm(0, bits.ty()));
        self.code.with(|state| state.when(vote), |code| code.mov(bits, Val::imm(u64::MAX, bits.ty())));
        self.code.mov(flag, bits);
        flag
    }

    pub(super) fn constant_flag(&mut self, holds: bool) -> Val {
        let flag = self.code.flag();
        self.code.mov(flag, Val::imm(if holds { u64::MAX } else { 0 }, flag.ty()));
        flag
    }

    /// A boolean as a word of 1 or 0 for each lane.
    pub(super) fn flag_to_words(&mut self, id: Id) -> Val {
        let (flag, words) = (self.flag(id), self.code.temp(false, Type::UW));
        self.code.mov(words, Val::imm(0, Type::UW));
        self.code.with(|state| state.when(flag), |code| code.mov(words, Val::imm(1, Type::UW)));
        words
    }

    pub(super) fn test(&mut self, test: &Test, state: impl FnOnce(State) -> State) {
        let widest = test.sources.map(Val::ty).into_iter().max_by_key(|ty| ty.bytes()).filter(|ty| ty.bytes() > 1);
        self.code.with(state, |code| code.emit(test.inst, Val::null(widest.unwrap_or(Type::W)), &test.sources));
    }

    /// The state in which the boolean `id` is computed.
    fn lanes_of(&self, id: Id) -> fn(State) -> State {
        match (self.is_uniform(id), self.usage.in_lanes(id)) {
            (false, _) => |state| state,
            (true, true) => State::unmasked,
            (true, false) => State::scalar,
        }
    }

    /// The one instruction that sets a flag to the comparison `id`, or if `negated` to its opposite.
    fn comparison(&mut self, id: Id, negated: bool) -> Option<Test> {
        let &[a, b] = self.function[id].args() else { return None };
        match self.function[id].op() {
            Op::FCmp(cond) => {
                let condition = match (cond, negated) {
                    (FloatCond::Eq, false) | (FloatCond::Ne, true) => CondMod::Eq,
                    (FloatCond::Ne, false) | (FloatCond::Eq, true) => CondMod::Ne,
                    (_, true) => return None,
                    (FloatCond::Lt, _) => CondMod::Lt,
                    (FloatCond::Le, _) => CondMod::Le,
                    (FloatCond::Gt, _) => CondMod::Gt,
                    (FloatCond::Ge, _) => CondMod::Ge,
                };
                Some(Test::new(condition, self.real_sources(a, b)))
            }
            Op::ICmp(cond) => {
                let (condition, signed) = match if negated { cond.negated() } else { cond } {
                    IntCond::Eq => (CondMod::Eq, true),
                    IntCond::Ne => (CondMod::Ne, true),
                    cond @ (IntCond::LtS | IntCond::LtU) => (CondMod::Lt, cond.is_signed()),
                    cond @ (IntCond::LeS | IntCond::LeU) => (CondMod::Le, cond.is_signed()),
                    cond @ (IntCond::GtS | IntCond::GtU) => (CondMod::Gt, cond.is_signed()),
                    cond @ (IntCond::GeS | IntCond::GeU) => (CondMod::Ge, cond.is_signed()),
                };
                if let (CondMod::Eq | CondMod::Ne, Some(0), Some((Op::And, &[x, mask]))) =
                    (condition, self.function.constant(b), self.foldable(a))
                {
                    let inst = Instruction::new(Opcode::And, ExecState::SCALAR).with_cond_mod(condition);
                    return Some(Test { inst, sources: self.logic_sources(x, mask) });
                }
                Some(Test::new(condition, self.sources(a, b, signed)))
            }
            _ => None,
        }
    }

    /// The instruction that sets a flag to `id` or its opposite, if `id` is a comparison that only its user needs.
    pub(super) fn fused_comparison(&mut self, id: Id, negated: bool) -> Option<Test> {
        match self.foldable(id)? {
            (Op::Not, &[inner]) => self.fused_comparison(inner, !negated),
            _ => self.comparison(id, negated),
        }
    }

    pub(super) fn boolean(&mut self, id: Id) -> Val {
        let inst = &self.function[id];
        match (inst.op(), inst.args()) {
            (Op::Not, &[a]) => inverted(self.thread_flag(a)),
            (op @ (Op::And | Op::Or | Op::Xor), &[a, b]) => self.logic(id, op, a, b),
            _ => {
                let Some(test) = self.comparison(id, false) else { return self.unexpected(id) };
                let (flag, lanes) = (self.code.flag(), self.lanes_of(id));
                self.test(&test, |state| lanes(state).flag(flag));
                flag
            }
        }
    }

    fn logic(&mut self, id: Id, op: Op, a: Id, b: Id) -> Val {
        let (a, b) = if self.foldable(b).is_none() { (b, a) } else { (a, b) };
        let (first, result) = (self.flag(a), self.code.flag());
        let is_inverted = first.op.is_negated();
        // A comparison under the flag replaces the bits of the lanes that it can still change.
        if op != Op::Xor
            && let Some(test) = self.fused_comparison(b, is_inverted)
        {
            let (result_now, lanes) = (if is_inverted { inverted(result) } else { result }, self.lanes_of(id));
            self.code.copy(result, stored(first));
            self.test(&test, |state| lanes(state).when(if op == Op::And { result_now } else { inverted(result_now) }));
            return result_now;
        }
        // Only the first source can be a flag. With its bits inverted, De Morgan's laws exchange the operations.
        let (second, bits) = (self.flag(b), self.code.temp(true, result.ty()));
        let flips = second.op.is_negated() != (is_inverted && op != Op::Xor);
        self.code.op(if flips { Opcode::Not } else { Opcode::Mov }, bits, [stored(second)]);
        let opcode = match (op, is_inverted) {
            (Op::Xor, _) => Opcode::Xor,
            (Op::And, false) | (Op::Or, true) => Opcode::And,
            _ => Opcode::Or,
        };
        self.code.op(opcode, result, [stored(first), bits]);
        if is_inverted { inverted(result) } else { result }
    }

    pub(super) fn choose(&mut self, id: Id) -> Val {
        let (inst, &[condition, mut a, mut b]) = (&self.function[id], self.function[id].args()) else {
            return self.unexpected(id);
        };
        let mut flag = if self.is_uniform(id) { self.thread_flag(condition) } else { self.flag(condition) };
        if self.val(a).is_imm() && !self.val(b).is_imm() {
            (a, b, flag) = (b, a, inverted(flag));
        }
        let as_float = inst.ty() == ir::Type::F64 || [a, b].into_iter().any(|arm| self.val(arm).op.has_modifier());
        let sources = if as_float { self.real_sources(a, b) } else { self.sources(a, b, true) };
        let dst = self.fresh(id).view(if as_float { float_type(inst.ty()) } else { int_type(inst.ty(), true) }, 0);
        self.code.with(|state| state.when(flag), |code| code.op(Opcode::Sel, dst, sources));
        dst
    }
}
