//! `add3` and `bfn`, for the instructions that have [absorbed](crate::kernel::joins) others.

use gen_ir::{Id, Op};
use gen_isa::{ExecState, Instruction, Opcode, Type};

use super::Selector;
use crate::builder::Value;
use crate::kernel::joins::short_immediate;

/// For each source of `bfn`, the rows of the truth table in which it is 1.
const COLUMNS: [u8; 3] = [0xAA, 0xCC, 0xF0];

impl Selector<'_> {
    /// Whether one instruction with three sources is the best for `id`. With two inputs, a complement is a modifier.
    pub(super) fn is_ternary(&self, id: Id) -> bool {
        let is_pending = |&arg: &Id| self.usage.joins.is_absorbed(arg) && !self.is_selected(arg);
        let mut absorbed = self.function[id].args().iter().filter(|&&arg| self.usage.joins.is_absorbed(arg));
        absorbed.clone().all(is_pending)
            && absorbed
                .any(|&arg| self.function[arg].op() != Op::Not || self.function[arg].args().iter().any(is_pending))
    }

    /// The three inputs, of which some may be one.
    fn inputs(&self, id: Id) -> [Id; 3] {
        let mut all = self.usage.joins.inputs(self.function, id).unwrap_or_default().iter().cycle();
        [(); 3].map(|()| all.next().unwrap_or(id))
    }

    pub(super) fn truth_table_of(&self, id: Id) -> ([Id; 3], u8) {
        (self.inputs(id), self.truth_table(id, self.inputs(id)))
    }

    pub(super) fn ternary(&mut self, dst: Value, id: Id) {
        let (dst, mut ids) = (dst.view(Type::D, 0), self.inputs(id));
        // The second source cannot be an immediate.
        let second = [1, 0, 2].into_iter().find(|&n| self.function.constant(ids[n]).is_none()).unwrap_or(1);
        ids.swap(1, second);
        if matches!(self.function[id].op(), Op::Add | Op::Sub) {
            let mut signs = self.signs(id);
            signs.swap(1, second);
            let sources = [0, 1, 2].map(|n| self.ternary_source(ids[n], n, signs[n]));
            self.out.op(Opcode::Add3, dst, sources);
        } else {
            let sources = [0, 1, 2].map(|n| self.ternary_source(ids[n], n, false));
            let template = Instruction::new(Opcode::Bfn, ExecState::SCALAR).with_control(self.truth_table(id, ids));
            self.out.emit(template, dst, &sources);
        }
    }

    /// Whether each input of a sum is subtracted.
    fn signs(&self, id: Id) -> [bool; 3] {
        let subtracts = |id: Id| self.function[id].op() == Op::Sub;
        let (outer, args) = (subtracts(id), self.function[id].args());
        match self.usage.joins.is_absorbed(args[0]) {
            true => [false, subtracts(args[0]), outer],
            false => [false, outer, outer != subtracts(args[1])],
        }
    }

    fn truth_table(&self, id: Id, inputs: [Id; 3]) -> u8 {
        if let Some(n) = inputs.iter().position(|&input| input == id) {
            return COLUMNS[n];
        }
        let of = |n: usize| self.truth_table(self.function[id].args()[n], inputs);
        match self.function[id].op() {
            Op::And => of(0) & of(1),
            Op::Or => of(0) | of(1),
            Op::Xor => of(0) ^ of(1),
            _ => !of(0),
        }
    }

    /// Source `n`, which is a word or a dword.
    fn ternary_source(&mut self, id: Id, n: usize, is_negated: bool) -> Value {
        let value = self.int_source(id, true);
        if let Some(bits) =
            value.op.imm_bits().map(|bits| if is_negated { (bits as u32).wrapping_neg().into() } else { bits })
            && let Some(ty) = short_immediate(bits & u64::from(u32::MAX)).filter(|_| n != 1)
        {
            return Value::imm(bits, ty);
        }
        let is_fit = !value.is_imm() && value.ty().bytes() >= if is_negated { 4 } else { 2 };
        let source = if is_fit { value } else { self.materialise(id).view(Type::D, 0) };
        if is_negated { source.negated() } else { source }
    }
}
