//! From a tree to IR: runs of loads that the compiler may merge, hoist, or read as a block.

use gen_ir::{Access, AtomicOp, Axis, Builtin, Op, Type};

use super::Lowering;
use super::memory::space;
use crate::tree::{Expr, Stmt, Sweep};

impl Lowering<'_> {
    /// The loads of a run, with `pause` between its halves. Each lane tallies a digest of what it has read.
    pub(super) fn sweep(&mut self, sweep: Sweep, index: &Expr, pause: &[Stmt]) {
        let Sweep { place, ty, count, stride, unit, .. } = sweep;
        let index = self.value(index);
        let index = self.with_constant(Op::And, index, Sweep::STARTS - 1);
        let mut start = self.b.element(self.base(place.memory), index, unit);
        if sweep.follows_lanes {
            let lane = self.b.builtin(Builtin::LocalId(Axis::X));
            start = self.b.element(start, lane, ty.bytes());
        }
        if sweep.follows_rounds {
            let round = self.round();
            start = self.b.element(start, round, count * ty.bytes());
        }
        let mut digest = self.local_item();
        for n in 0..count {
            if n == count / 2 {
                self.block(pause);
            }
            let offset = n * stride * ty.bytes();
            let address = self.b.offset(start, offset.into());
            let moved = if sweep.follows_lanes || sweep.follows_rounds { ty.bytes() } else { 0 };
            let align = 1 << (unit | offset | moved | 8).trailing_zeros();
            let value = self.b.inst(Op::Load(Access::new(space(place.memory), align)), ty, &[address]);
            let value = self.b.convert(Op::ZExt, Type::I32, value);
            let mixed = self.with_constant(Op::Mul, digest, 31u32);
            digest = self.b.binary(Op::Xor, mixed, value);
        }
        self.tally(AtomicOp::Add, digest);
    }
}
