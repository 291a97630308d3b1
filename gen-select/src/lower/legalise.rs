//! Legalisation: expanding what the target has no instruction for, while the simplifier can still see it and it can
//! still spill.

use cranelift_entity::EntitySet;
use gen_ir::backend::{Arena, Rule, Uses, Writer};
use gen_ir::{Function, Id, Inst, IntCond, Op, Type};
use gen_isa::Target;

use super::{divide, float, intrinsics, narrow, qwords, wide};
use crate::Error;

pub(super) struct Legalise<'a> {
    pub(super) target: Target,
    old: &'a Function,
    /// The old function's use lists, if products may be fused into sums.
    contract: Option<Uses<'a>>,
    /// The old function's 64-bit integers that are not split.
    whole: EntitySet<Id>,
    pub(super) fault: Option<Error>,
}

impl<'a> Legalise<'a> {
    pub(super) fn new(target: Target, old: &'a Function, arena: &'a Arena) -> Self {
        let has_products = || old.ids().any(|id| matches!(old[id].op(), Op::FMul));
        let contract = old.kernel().is_some_and(|kernel| kernel.contract) && has_products();
        Self {
            target,
            old,
            contract: contract.then(|| Uses::new(old, arena)),
            whole: qwords::whole_values(old, target),
            fault: None,
        }
    }

    pub(super) fn lower(&mut self, out: &mut Writer, op: Op, ty: Type, args: &[Id]) -> Id {
        let Some(&a) = args.first() else { return out.inst(op, ty, args) };
        let (from, last) = (out.ty(a), args[args.len() - 1]);
        let halves = match op {
            Op::Intrinsic(which, _) => return intrinsics::intrinsic(out, self.target, which, args),
            Op::CallResult(index) => return intrinsics::result(out, a, index, ty),
            _ if op.is_subgroup() => return self.subgroup(out, op, ty, args),
            Op::FConvert | Op::FToS | Op::FToU | Op::SToF | Op::UToF => {
                return float::convert(out, self.target, op, ty, a);
            }
            Op::Bitcast | Op::Low | Op::High | Op::Pack | Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::PtrAdd => {
                return out.inst(op, ty, args);
            }
            _ if from.is_float() => return float::arithmetic(out, self.target, op, ty, args),
            Op::Trunc if from == Type::I64 => {
                let low = out.op(Op::Low, [a]);
                return out.convert(op, ty, low);
            }
            Op::ICmp(cond) if from == Type::I64 => {
                let [a, b] = [a, last].map(|side| wide::halves(out, side));
                return wide::compare(out, cond, a, b);
            }
            _ if ty.is_int() && ty != Type::I64 => {
                let count = matches!(op, Op::Shl | Op::ShrS | Op::ShrU | Op::Rotl) && out.ty(last) == Type::I64;
                let low = count.then(|| [a, out.op(Op::Low, [last])]);
                if matches!(op, Op::DivS | Op::DivU | Op::RemS | Op::RemU) && !self.target.has_integer_division() {
                    return divide::through_floats(out, op, a, last);
                }
                return narrow::integer(out, op, ty, low.as_ref().map_or(args, |args| args));
            }
            _ if ty != Type::I64 => return out.inst(op, ty, args),
            Op::DivS | Op::DivU | Op::RemS | Op::RemU => {
                self.fault.get_or_insert(Error::Internal("a 64-bit division was not replaced by a call".into()));
                return a;
            }
            Op::ZExt | Op::SExt => {
                let low = out.convert(op, Type::I32, a);
                [low, if op == Op::ZExt { wide::dword(out, 0) } else { out.op_with(Op::ShrS, low, 31) }]
            }
            Op::Select => {
                let [then, otherwise] = [args[1], last].map(|side| wide::halves(out, side));
                wide::select(out, a, then, otherwise)
            }
            _ => {
                // Only a shift's count can be narrower.
                let second = if out.ty(last) == Type::I64 {
                    wide::halves(out, last)
                } else {
                    [out.convert(Op::ZExt, Type::I32, last); 2]
                };
                let first = wide::halves(out, a);
                wide::arithmetic(out, op, first, second)
            }
        };
        out.inst(Op::Pack, ty, &halves)
    }

    /// The sum `inst` as one fused operation, if a term is a product that nothing else needs.
    fn contract(&self, out: &mut Writer, inst: &Inst, args: &[Id]) -> Option<[Id; 3]> {
        let uses = self.contract.as_ref()?;
        (0..2).rev().find_map(|side| {
            let (mut old, mut new) = (inst.args()[side], args[side]);
            let negated =
                self.old[old].op() == Op::FNeg && uses[old].len() == 1 && out.function()[new].op() == Op::FNeg;
            if negated {
                (old, new) = (self.old[old].args()[0], out.function()[new].args()[0]);
            }
            let product = out.function()[new];
            let &[a, b] = product.args() else { return None };
            (product.op() == Op::FMul && self.old[old].op() == Op::FMul && uses[old].len() == 1)
                .then(|| [if negated { out.op(Op::FNeg, [a]) } else { a }, b, args[1 - side]])
        })
    }
}

impl Rule for Legalise<'_> {
    #[inline]
    fn inst(&mut self, out: &mut Writer, old: Id, inst: &Inst, args: &[Id]) -> Id {
        let is_native = matches!(inst.op(), Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Const(_));
        if is_native && inst.ty() == Type::I32 || self.whole.contains(old) {
            return out.inst(inst.op(), inst.ty(), args);
        }
        if matches!(inst.op(), Op::Atomic(..)) && inst.ty() == Type::I64 && !self.target.has_a64() {
            self.fault.get_or_insert(Error::Unsupported("a 64-bit atomic on global memory".into()));
        }
        if matches!(inst.op(), Op::FAdd)
            && let Some(fused) = self.contract(out, inst, args)
        {
            return self.lower(out, Op::Fma, inst.ty(), &fused);
        }
        self.lower(out, inst.op(), inst.ty(), args)
    }

    /// Flags hold no boolean across a join, since lanes write them at different times: it travels as a word.
    fn send(&mut self, out: &mut Writer, phi: Id, _: Id, value: Id) -> (Id, Option<Id>) {
        match out.ty(value) {
            Type::Bool => (out.convert(Op::ZExt, Type::I16, value), None),
            Type::I64 if !self.whole.contains(phi) => {
                let [low, high] = wide::halves(out, value);
                (low, Some(high))
            }
            _ => (value, None),
        }
    }

    fn receive(&mut self, out: &mut Writer, old: Id, (first, second): (Id, Option<Id>)) -> Id {
        match second {
            Some(high) => out.inst(Op::Pack, Type::I64, &[first, high]),
            None if self.old[old].ty() == Type::Bool => out.op_with(Op::ICmp(IntCond::Ne), first, 0),
            None => first,
        }
    }
}
