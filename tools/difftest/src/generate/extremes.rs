//! Rare statements that are very large: code beyond a short branch's reach, and crowds of live booleans.

use std::ops::Range;

use gen_ir::{IntCond, Op, Type, Unroll};
use gen_isa::{Generation, Target};

use super::{Generator, MAX_NESTING, Scope};
use crate::tree::{Action, Expr, Node, SCALARS, Stmt};

const LIVE_BOOLEANS: Range<u32> = 200..1400;

/// Gen7's branches reach 256 KiB, which is 16,384 instructions. A few programs stay just within that.
const FILLER_INSTRUCTIONS: Range<u32> = 16_200..17_400;

/// The ordinary statements that may stand in and around an extreme one.
const BUDGET: u32 = 10;

impl Generator {
    /// The statements, mostly none, that go at the end of a program.
    pub(super) fn extremes(&mut self, target: Target, scope: Scope) -> Vec<Stmt> {
        let scope = Scope { is_convergent: false, is_reached_by_all: false, nesting: MAX_NESTING - 2, ..scope };
        self.budget = BUDGET;
        let mut statements = Vec::new();
        if self.one_in(if target.generation() < Generation::Gen8 { 100 } else { 2000 }) {
            statements.push(self.far_branches(scope));
        }
        if self.one_in(200) {
            statements.push(self.many_booleans(scope));
        }
        statements
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn many_booleans(&mut self, scope: Scope) -> Stmt {
        Stmt::new(Action::Booleans(self.random.u32(LIVE_BOOLEANS)), [self.unknown()], [self.inner_block(scope)])
    }

    /// A filler inside one to three branches and loops, among ordinary statements that may leave them early.
    fn far_branches(&mut self, scope: Scope) -> Stmt {
        let filler = Stmt::new(Action::Filler(self.random.u32(FILLER_INSTRUCTIONS)), [self.unknown()], []);
        (0..self.random.u32(1..=3)).fold(filler, |inner, _| {
            let mut block = self.inner_block(scope);
            block.insert(self.random.usize(..=block.len()), inner);
            if self.percent(50) { self.branch_around(block, scope) } else { self.loop_around(block, scope) }
        })
    }

    fn branch_around(&mut self, block: Vec<Stmt>, scope: Scope) -> Stmt {
        let [bit, zero] = [1 << self.random.u32(..3), 0].map(|bits| Expr::leaf(Type::I32, Node::Constant(bits)));
        let masked = Expr::op(Type::I32, Op::And, [self.unknown(), bit]);
        let condition = Expr::op(Type::Bool, Op::ICmp(IntCond::Ne), [masked, zero]);
        let mut arms = [block, self.inner_block(scope)];
        self.random.shuffle(&mut arms);
        Stmt::new(Action::If, [condition], arms)
    }

    fn loop_around(&mut self, block: Vec<Stmt>, scope: Scope) -> Stmt {
        let (start, counting) = self.counting(Scope { is_uniform: true, ..scope }, true);
        let (runs_once, hint) = (self.percent(40), Some(Unroll::Never));
        Stmt::new(
            Action::Loop { has_exits: true, runs_once, mask: 3, hint, counting },
            [self.unknown(), start],
            [block],
        )
    }

    /// An `i32` that cannot be folded away, and that is as often uniform as not.
    fn unknown(&mut self) -> Expr {
        let scalar = SCALARS.iter().position(|&ty| ty == Type::I32).map(Node::Scalar);
        Expr::leaf(Type::I32, scalar.filter(|_| self.percent(50)).unwrap_or(Node::Item))
    }
}
