//! From a tree to IR: the statements that stand for thousands of instructions.

use fastrand::Rng;
use gen_ir::{AtomicOp, IntCond, Op, Type, Value};

use super::Lowering;
use crate::tree::{Expr, Stmt};

impl Lowering<'_> {
    /// Each instruction has a 32-bit immediate, so that none can be compacted.
    pub(super) fn filler(&mut self, instructions: u32, seed: &Expr) {
        let (mut random, seed) = (Rng::with_seed(instructions.into()), self.value(seed));
        let result = (0..instructions / 2).fold(seed, |value, _| self.scramble(value, &mut random));
        self.tally(AtomicOp::Add, result);
    }

    /// Each boolean feeds the next and they are read last to first, so no order of the code shortens their lives.
    pub(super) fn booleans(&mut self, count: u32, seed: &Expr, block: &[Stmt]) {
        let (mut random, mut value) = (Rng::with_seed(count.into()), self.value(seed));
        let mut booleans = vec![self.b.constant(Type::Bool, 0)];
        for previous in 0..count as usize {
            value = self.scramble(value, &mut random);
            let is_negative = self.with_constant(Op::ICmp(IntCond::LtS), value, 0u32);
            booleans.push(self.b.binary(Op::Xor, booleans[previous], is_negative));
        }
        self.block(block);
        for boolean in booleans.into_iter().rev() {
            let changed = self.scramble(value, &mut random);
            value = self.b.select(boolean, changed, value);
        }
        self.tally(AtomicOp::Add, value);
    }

    /// Two instructions that the optimiser can merge neither with each other nor with those of another call.
    fn scramble(&mut self, value: Value, random: &mut Rng) -> Value {
        let flipped = self.with_constant(Op::Xor, value, random.u32(..));
        self.with_constant(Op::Add, flipped, random.u32(..))
    }
}
