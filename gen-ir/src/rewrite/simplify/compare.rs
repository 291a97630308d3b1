//! Identities of comparisons, booleans and selects.

use crate::eval::evaluate;
use crate::rewrite::writer::Writer;
use crate::{FloatCond, Id, IntCond, Op, Type};

impl Writer {
    fn truth(&mut self, holds: bool) -> Id {
        self.constant(Type::Bool, holds.into())
    }

    /// The boolean that `id` chooses by, with the constants for true and for false.
    fn choice(&self, id: Id) -> Option<(Id, u64, u64)> {
        match self.def(id) {
            (Op::Select, [by, a, b]) => Some((by, self.known(a)?, self.known(b)?)),
            _ => None,
        }
    }

    pub(super) fn compare(&mut self, cond: IntCond, a: Id, b: Id) -> Option<Id> {
        let ty = self.ty(a);
        let holds = |x, y| evaluate(Op::ICmp(cond), Type::Bool, ty, [x, y, 0]) == Some(1);
        if a == b {
            return Some(self.truth(holds(0, 0)));
        }
        if let Some(k) = self.known(b) {
            if let Some((by, then, otherwise)) = self.choice(a) {
                let [then, otherwise] = [then, otherwise].map(|x| self.truth(holds(x, k)));
                return Some(self.op(Op::Select, [by, then, otherwise]));
            }
            // A boolean that was kept as a byte, and then masked by another.
            if let (Op::Select, [by, then, otherwise]) = self.def(a)
                && let (Some(otherwise), Some((inner, x, y))) = (self.known(otherwise), self.choice(then))
            {
                let [x, y, otherwise] = [x, y, otherwise].map(|x| self.truth(holds(x, k)));
                let then = self.op(Op::Select, [inner, x, y]);
                return Some(self.op(Op::Select, [by, then, otherwise]));
            }
            if ty == Type::Ptr && k == 0 {
                return self.compare_with_null(cond, a, b);
            }
            // All values of `a` lie on one side of `k`.
            let (largest, ordered) = (self.ones(a), !matches!(cond, IntCond::Eq | IntCond::Ne));
            let settled = if ordered { holds(0, k) == holds(largest, k) } else { k & !largest != 0 };
            if settled && (!cond.is_signed() || self.is_positive(a)) {
                return Some(self.truth(holds(0, k)));
            }
            if let (Op::Sub | Op::Xor, [x, y, _]) = self.def(a)
                && !ordered
                && k == 0
            {
                return Some(self.op(Op::ICmp(cond), [x, y]));
            }
        }
        self.narrow_compare(cond, a, b)
    }

    /// An object's address is not null, and a choice of a pointer or null is tested by its condition.
    fn compare_with_null(&mut self, cond: IntCond, pointer: Id, null: Id) -> Option<Id> {
        let is_leaf = |id: Id| self.def(id).0.is_leaf();
        match self.def(pointer) {
            (Op::SlotAddr(_) | Op::GlobalAddr(_), _) if matches!(cond, IntCond::Eq | IntCond::Ne) => {
                Some(self.truth(cond == IntCond::Ne))
            }
            (Op::Select, [by, a, b]) if is_leaf(a) && is_leaf(b) && (a == null || b == null) => {
                let [a, b] = [a, b].map(|side| self.op(Op::ICmp(cond), [side, null]));
                Some(self.op(Op::Select, [by, a, b]))
            }
            _ => None,
        }
    }

    /// Compares two widened values at the width that they had.
    fn narrow_compare(&mut self, cond: IntCond, a: Id, b: Id) -> Option<Id> {
        let (widen @ (Op::ZExt | Op::SExt), [x, ..]) = self.def(a) else { return None };
        let y = self.narrowed(widen, self.ty(x), b)?;
        Some(self.op(Op::ICmp(if widen == Op::ZExt { cond.unsigned() } else { cond }), [x, y]))
    }

    /// A value of `ty` that `widen` turns into `wide`, if one is to hand.
    pub(super) fn narrowed(&mut self, widen: Op, ty: Type, wide: Id) -> Option<Id> {
        match self.def(wide) {
            (op, [x, ..]) if op == widen && self.ty(x) == ty => Some(x),
            (Op::Const(k), _) if evaluate(widen, self.ty(wide), ty, [k & ty.mask(), 0, 0]) == Some(k) => {
                Some(self.constant(ty, k))
            }
            _ => None,
        }
    }

    pub(super) fn logic(&mut self, op: Op, a: Id, b: Id) -> Option<Id> {
        if op == Op::Not {
            return Some(match self.def(a) {
                (Op::Not, [x, ..]) => x,
                (Op::ICmp(cond), [x, y, _]) => self.op(Op::ICmp(cond.negated()), [x, y]),
                (Op::FCmp(FloatCond::Eq), [x, y, _]) => self.op(Op::FCmp(FloatCond::Ne), [x, y]),
                (Op::FCmp(FloatCond::Ne), [x, y, _]) => self.op(Op::FCmp(FloatCond::Eq), [x, y]),
                _ => return None,
            });
        }
        if !matches!(op, Op::And | Op::Or | Op::Xor) {
            return None;
        }
        Some(match (op, self.known(b)) {
            (Op::And, Some(0)) | (Op::Or, Some(1)) => b,
            (Op::Xor, Some(1)) => self.op(Op::Not, [a]),
            (_, Some(_)) => a,
            (Op::Xor, _) if a == b => self.truth(false),
            _ if a == b => a,
            _ => return None,
        })
    }

    pub(super) fn select(&mut self, ty: Type, by: Id, a: Id, b: Id) -> Option<Id> {
        match (self.def(by), self.def(a), self.def(b)) {
            _ if a == b => return Some(a),
            ((Op::Const(1), _), ..) | (.., (Op::Undef, _)) => return Some(a),
            ((Op::Const(_), _), ..) | (_, (Op::Undef, _), _) => return Some(b),
            ((Op::Not, [not, ..]), ..) => return Some(self.op(Op::Select, [not, b, a])),
            (_, (Op::Select, [same, x, _]), _) if same == by => return Some(self.op(Op::Select, [by, x, b])),
            (_, _, (Op::Select, [same, _, y])) if same == by => return Some(self.op(Op::Select, [by, a, y])),
            _ if ty == Type::Bool => {
                let not = self.op(Op::Not, [by]);
                return Some(match (self.known(a), self.known(b)) {
                    (Some(1), _) => self.op(Op::Or, [by, b]),
                    (_, Some(1)) => self.op(Op::Or, [not, a]),
                    _ => {
                        let halves = [self.op(Op::And, [by, a]), self.op(Op::And, [not, b])];
                        self.op(Op::Or, halves)
                    }
                });
            }
            _ => {}
        }
        let (Op::ICmp(cond), [x, y, _]) = self.def(by) else { return None };
        let cond = if (x, y) == (a, b) {
            cond
        } else if (x, y) == (b, a) {
            cond.swapped()
        } else {
            return None;
        };
        let op = match cond {
            IntCond::Eq => return Some(b),
            IntCond::Ne => return Some(a),
            _ if !ty.is_int() => return None,
            IntCond::LtS | IntCond::LeS => Op::MinS,
            IntCond::GtS | IntCond::GeS => Op::MaxS,
            IntCond::LtU | IntCond::LeU => Op::MinU,
            IntCond::GtU | IntCond::GeU => Op::MaxU,
        };
        Some(self.op(op, [a, b]))
    }
}
