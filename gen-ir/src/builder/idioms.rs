//! What kernels often need, in terms of the builder's single instructions.

use alloc::format;

use super::{Builder, Value};
use crate::{Axis, Builtin, IntCond, Op, Type};

impl Builder {
    /// The mistake that [`Builder::finish`] will report, for a front end that wants to say where it was made.
    #[inline]
    pub fn first_mistake(&self) -> Option<&str> {
        self.fault.as_deref()
    }

    /// The work-item's place in the launch along dimension 0, 1 or 2, as `i32`.
    pub fn global_id(&mut self, dimension: usize) -> Value {
        let Some(&axis) = Axis::ALL.get(dimension) else {
            self.fail(|| format!("a launch has no dimension {dimension}"));
            return self.undef(Type::I32);
        };
        let [group, size, offset, local] =
            [Builtin::GroupId, Builtin::LocalSize, Builtin::GlobalOffset, Builtin::LocalId]
                .map(|of| self.builtin(of(axis)));
        let start = self.binary(Op::Mul, group, size);
        let start = self.binary(Op::Add, start, offset);
        self.binary(Op::Add, start, local)
    }

    /// The address of element `index`, an unsigned integer, of an array at `base` whose elements are `stride` apart.
    pub fn element(&mut self, base: Value, index: Value, stride: u32) -> Value {
        let index = self.convert(Op::ZExt, Type::I64, index);
        let stride = self.constant(Type::I64, stride.into());
        let offset = self.binary(Op::Mul, index, stride);
        self.binary(Op::PtrAdd, base, offset)
    }

    /// The address `bytes` after `base`.
    pub fn offset(&mut self, base: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return base;
        }
        let bytes = self.constant(Type::I64, bytes as u64);
        self.binary(Op::PtrAdd, base, bytes)
    }

    /// `condition ? a : b`.
    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.ternary(Op::Select, condition, a, b)
    }

    /// Runs what `then` builds if `condition` holds.
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.if_else(condition, then, |_| {});
    }

    /// Runs what `then` builds if `condition` holds, else what `otherwise` builds.
    pub fn if_else(&mut self, condition: Value, then: impl FnOnce(&mut Self), otherwise: impl FnOnce(&mut Self)) {
        let [first, second, join] = [(); 3].map(|()| self.block());
        self.branch(condition, first, second);
        self.switch_to(first);
        then(self);
        self.fall_to(join, second);
        otherwise(self);
        self.fall_to(join, join);
    }

    /// Runs what `body` builds for as long as what `condition` builds is true.
    pub fn while_loop(&mut self, condition: impl FnOnce(&mut Self) -> Value, body: impl FnOnce(&mut Self)) {
        let [header, inside, after] = [(); 3].map(|()| self.block());
        self.fall_to(header, header);
        let again = condition(self);
        self.branch(again, inside, after);
        self.switch_to(inside);
        body(self);
        self.fall_to(header, after);
    }

    /// Runs what `body` builds for each unsigned integer from `start` up to, but without, `end`.
    pub fn for_range(&mut self, start: Value, end: Value, body: impl FnOnce(&mut Self, Value)) {
        let counter = self.variable(start);
        self.while_loop(
            |b| {
                let index = b.get(counter);
                b.binary(Op::ICmp(IntCond::LtU), index, end)
            },
            |b| {
                let (index, one) = (b.get(counter), b.constant(start.ty, 1));
                let next = b.binary(Op::Add, index, one);
                b.set(counter, next);
                body(b, index);
            },
        );
    }

    /// Jumps to `to` unless the current block has ended, and goes on building in `next`.
    fn fall_to(&mut self, to: crate::Block, next: crate::Block) {
        if !self.is_terminated() {
            self.jump(to);
        }
        self.switch_to(next);
    }
}
