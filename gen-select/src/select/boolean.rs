//! Comparisons, logic on flags, and selects.
//!
//! A uniform boolean has the same bit for every lane, or only for the first where no user needs more.

use gen_ir::{self as ir, FloatCond, Id, IntCond, Op};
use gen_isa::{CondMod, Opcode, Predicate, Type};

use super::Selector;
use super::operand::{float_type, int_type};
use crate::builder::{Builder, Kind, State, Value};

/// The flag's bits as they are stored.
pub(super) fn stored(flag: Value) -> Value {
    flag.map(|op| op.with_modifiers(false, false))
}

/// An instruction that sets a flag, with its operands.
pub(super) struct Test {
    opcode: Opcode,
    condition: CondMod,
    sources: [Value; 2],
}

impl Test {
    pub(super) fn new(condition: CondMod, sources: [Value; 2]) -> Self {
        Self { opcode: Opcode::Cmp, condition, sources }
    }

    /// Writes it, under the builder's state.
    pub(super) fn write(&self, out: &mut Builder) {
        out.test(self.opcode, self.condition, self.sources);
    }
}

impl Selector<'_> {
    /// A boolean for a branch or an instruction of the thread as a whole.
    pub(super) fn thread_flag(&mut self, id: Id) -> Value {
        let value = self.value(id);
        if let Kind::Flag(_) = value.kind {
            return value;
        }
        self.out.compare(CondMod::Ne, value, Value::imm(0, value.ty()))
    }

    /// A boolean with a bit for each lane.
    pub(super) fn flag(&mut self, id: Id) -> Value {
        let vote = self.thread_flag(id);
        if vote.kind == Kind::Flag(Predicate::Normal) {
            return vote;
        }
        let (bits, flag) = (self.out.scalar(self.out.flag_type()), self.out.flag());
        self.out.mov(bits, Value::imm(0, bits.ty()));
        self.out.with(|state| state.when(vote), |out| out.mov(bits, Value::imm(u64::MAX, bits.ty())));
        self.out.mov(flag, bits);
        flag
    }

    /// A boolean as a word of 1 or 0 for each lane.
    pub(super) fn flag_to_words(&mut self, id: Id) -> Value {
        let (flag, words) = (self.flag(id), self.out.vector(Type::UW));
        self.out.mov(words, Value::imm(0, Type::UW));
        self.out.with(|state| state.when(flag), |out| out.mov(words, Value::imm(1, Type::UW)));
        words
    }

    fn test(&mut self, test: &Test, state: impl FnOnce(State) -> State) {
        self.out.with(state, |out| test.write(out));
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
                Some(Test::new(condition, self.float_sources(a, b)))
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
                    return Some(Test { opcode: Opcode::And, condition, sources: self.logic_sources(x, mask) });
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

    pub(super) fn boolean(&mut self, id: Id) -> Value {
        let inst = &self.function[id];
        match (inst.op(), inst.args()) {
            (Op::Not, &[a]) => self.thread_flag(a).negated(),
            (op @ (Op::And | Op::Or | Op::Xor), &[a, b]) => self.logic(id, op, a, b),
            _ => {
                let Some(test) = self.comparison(id, false) else { return self.unexpected(id) };
                let (flag, lanes) = (self.out.flag(), self.lanes_of(id));
                self.test(&test, |state| lanes(state).setting(flag));
                flag
            }
        }
    }

    fn logic(&mut self, id: Id, op: Op, a: Id, b: Id) -> Value {
        let (a, b) = if self.foldable(b).is_none() { (b, a) } else { (a, b) };
        let (first, result) = (self.flag(a), self.out.flag());
        let is_inverted = first.op.is_negated();
        // A comparison under the flag replaces the bits of the lanes that it can still change.
        if op != Op::Xor
            && let Some(test) = self.fused_comparison(b, is_inverted)
        {
            let (result_now, lanes) = (if is_inverted { result.negated() } else { result }, self.lanes_of(id));
            self.out.copy(result, stored(first));
            self.test(&test, |state| lanes(state).when(if op == Op::And { result_now } else { result_now.negated() }));
            return result_now;
        }
        // Only the first source can be a flag. With its bits inverted, De Morgan's laws exchange the operations.
        let (second, bits) = (self.flag(b), self.out.scalar(result.ty()));
        let flips = second.op.is_negated() != (is_inverted && op != Op::Xor);
        self.out.op(if flips { Opcode::Not } else { Opcode::Mov }, bits, [stored(second)]);
        let opcode = match (op, is_inverted) {
            (Op::Xor, _) => Opcode::Xor,
            (Op::And, false) | (Op::Or, true) => Opcode::And,
            _ => Opcode::Or,
        };
        self.out.op(opcode, result, [stored(first), bits]);
        if is_inverted { result.negated() } else { result }
    }

    pub(super) fn choose(&mut self, id: Id) -> Value {
        let (inst, &[condition, mut a, mut b]) = (&self.function[id], self.function[id].args()) else {
            return self.unexpected(id);
        };
        let mut flag = if self.is_uniform(id) { self.thread_flag(condition) } else { self.flag(condition) };
        if self.value(a).is_imm() && !self.value(b).is_imm() {
            (a, b, flag) = (b, a, flag.negated());
        }
        let as_float = inst.ty() == ir::Type::F64 || [a, b].into_iter().any(|arm| self.value(arm).op.has_modifier());
        let sources = if as_float { self.float_sources(a, b) } else { self.sources(a, b, true) };
        let dst = self.fresh(id).view(if as_float { float_type(inst.ty()) } else { int_type(inst.ty(), true) }, 0);
        self.out.with(|state| state.when(flag), |out| out.op(Opcode::Sel, dst, sources));
        dst
    }
}
