//! Shifts that merge with another value, as in rotations and 64-bit shifts.
//!
//! `bfi2` shifts its second source up to its mask, and takes the bits below from its third. So `high << count | low` is
//! one instruction, with the mask in a scalar register.

use gen_ir::{self as ir, Id, Op};
use gen_isa::{Opcode, Type};

use super::Selector;
use crate::builder::Value;

/// `high << count | low`, where `low` has no bits from `count` up.
#[derive(Clone, Copy)]
pub(super) struct Funnel {
    high: Id,
    pub(super) count: u32,
    /// `None` in a rotation, where it is the top of `high`.
    low: Option<Id>,
}

impl Selector<'_> {
    /// `id` as a funnel shift, where that saves an instruction in lanes.
    #[inline(always)]
    pub(super) fn funnel(&self, id: Id) -> Option<Funnel> {
        let (function, target) = (self.function, self.out.target);
        let (op @ (Op::Rotl | Op::Or | Op::Xor | Op::Add), &[a, b]) = (function[id].op(), function[id].args()) else {
            return None;
        };
        if function[id].ty() != ir::Type::I32 || self.is_uniform(id) || !target.has_wide_bit_insert() {
            return None;
        }
        if matches!(op, Op::Rotl) {
            let count = function.constant(b).filter(|_| !target.has_rotate())? as u32;
            return Some(Funnel { high: a, count, low: None });
        }
        let is_shift = |id: Id| matches!(function[id].op(), Op::Shl);
        (is_shift(a) || is_shift(b)).then(|| self.merged_shift(a, b).or_else(|| self.merged_shift(b, a)))?
    }

    fn merged_shift(&self, shifted: Id, low: Id) -> Option<Funnel> {
        let (Op::Shl, &[high, count]) = self.foldable(shifted)? else { return None };
        let count = self.function.constant(count)? as u32;
        let suits = !self.function.known_zeros(low) >> count == 0 && self.is_packed(high) && self.is_packed(low);
        (suits && !self.is_uniform(high)).then_some(Funnel { high, count, low: Some(low) })
    }

    /// Whether a dword gets registers of its own, so that an instruction with three sources can read it.
    fn is_packed(&self, id: Id) -> bool {
        let op = self.function[id].op();
        let is_view = matches!(op, Op::ZExt | Op::SExt | Op::Low | Op::High) || self.extraction(id).is_some();
        !is_view && !op.is_leaf()
    }

    pub(super) fn shift_funnel(&mut self, dst: Value, Funnel { high, count, low }: Funnel) {
        let high = self.materialise(high);
        let low = low.map(|low| self.materialise(low)).unwrap_or_else(|| {
            let top = self.out.like(high, Type::UD);
            self.out.op(Opcode::Shr, top, [high, Value::imm((u32::BITS - count).into(), Type::UD)]);
            top
        });
        let mask = self.funnel_mask(count);
        self.out.op(Opcode::Bfi2, dst, [mask, high, low]);
    }

    /// A scalar with the bits from `count` up.
    pub(super) fn funnel_mask(&mut self, count: u32) -> Value {
        if let Some((_, mask)) = self.funnel_masks[count as usize].filter(|it| self.cfg.dominates(it.0, self.block)) {
            return mask;
        }
        let mask = self.out.scalar(Type::UD);
        self.out.mov(mask, (u32::MAX << count).into());
        self.funnel_masks[count as usize] = Some((self.block, mask));
        mask
    }
}
