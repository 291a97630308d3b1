//! From a tree to IR: expressions, repaired wherever a result would be unspecified.

use gen_builtins::{LibFunc, Library};
use gen_ir::{Builtin, FloatCond, IntCond, Op, Type, Value};

use super::Lowering;
use crate::signature::FIRST_SCALAR;
use crate::tree::{Expr, Node};

/// Neither sums nor products of singles that are at least this large can be denormal.
const SAFE_SINGLE: f64 = 1.0 / (1u64 << 39) as f64;

impl Lowering<'_> {
    pub(super) fn value(&mut self, Expr { ty, node, operands }: &Expr) -> Value {
        let value = match *node {
            Node::Constant(bits) => return self.b.constant(*ty, bits),
            Node::Variable(variable) => return self.get(variable),
            Node::Scalar(index) => self.b.param(FIRST_SCALAR + index),
            Node::Builtin(builtin) => self.b.builtin(builtin),
            Node::Item => self.item(),
            Node::Round => self.round(),
            Node::Counter => self.carried.map_or_else(|| self.int(0u32), |carried| carried.counter),
            Node::Intrinsic(which, result) => {
                let operands = self.values(operands);
                self.b.intrinsic(which, &operands)[result]
            }
            Node::Math { op, negates } => {
                let choices = self.values(operands);
                self.math(op, *ty, negates, &choices)
            }
            Node::Library(function, result) => self.library_call(function, operands)[result],
            Node::Load(place) => self.load(*ty, place, operands),
            Node::Atomic(op, place) => self.atomic(op, *ty, place, operands),
            Node::Texel(lookup, channel) => self.texel(*ty, lookup, channel, operands),
            Node::Op(op) => {
                let operands = self.values(operands);
                self.operation(op, *ty, operands)
            }
        };
        if *ty == Type::F32 && self.program.avoids_denormals { self.without_tiny(value) } else { value }
    }

    fn values(&mut self, operands: &[Expr]) -> Vec<Value> {
        operands.iter().map(|operand| self.value(operand)).collect()
    }

    /// The one or two results of a function. It is given no NaN, since it may look at the bits.
    fn library_call(&mut self, function: LibFunc, operands: &[Expr]) -> Vec<Value> {
        let args: Vec<_> = self.values(operands).into_iter().map(|arg| self.without_nan(arg)).collect();
        let results = if matches!(function, LibFunc::AddCarry | LibFunc::SubBorrow | LibFunc::Modf | LibFunc::Frexp) {
            Library::new().call::<2>(&mut self.b, function, &args).map(Vec::from)
        } else {
            Library::new().call::<1>(&mut self.b, function, &args).map(Vec::from)
        };
        results.expect("the generator makes well-typed trees")
    }

    pub(super) fn round(&mut self) -> Value {
        self.carried.map_or_else(|| self.int(0u32), |carried| carried.round)
    }

    fn operation(&mut self, op: Op, ty: Type, mut operands: Vec<Value>) -> Value {
        match op {
            Op::DivU | Op::RemU | Op::DivS | Op::RemS => {
                operands[1] = self.divisor(operands[1], matches!(op, Op::DivS | Op::RemS))
            }
            Op::Bitcast => operands[0] = self.without_nan(operands[0]),
            Op::Shuffle => operands[1] = self.active_lane(operands[1]),
            _ => {}
        }
        let result = self.b.inst(op, ty, &operands);
        // Adding 0 makes either zero positive.
        if matches!(op, Op::FMin | Op::FMax) { self.with_constant(Op::FAdd, result, 0u32) } else { result }
    }

    /// `value`, or 3 in place of 0, and of -1 if it is signed.
    fn divisor(&mut self, value: Value, is_signed: bool) -> Value {
        let (ty, three) = (value.ty(), self.b.constant(value.ty(), 3));
        if let Some(bits) = self.b.as_constant(value) {
            return if bits == 0 || is_signed && bits == ty.mask() { three } else { value };
        }
        let shifted = if is_signed { self.with_constant(Op::Add, value, 1u32) } else { value };
        let is_bad = self.with_constant(Op::ICmp(IntCond::LeU), shifted, is_signed);
        self.b.select(is_bad, three, value)
    }

    /// The lane that the low bits of `value` name if it is active, else the work-item's own.
    fn active_lane(&mut self, value: Value) -> Value {
        let (width, own, yes) =
            (self.b.builtin(Builtin::SubgroupWidth), self.b.builtin(Builtin::Lane), self.b.constant(Type::Bool, 1));
        let (lane, active) = (self.b.binary(Op::RemU, value, width), self.b.inst(Op::Ballot, Type::I32, &[yes]));
        let from_lane = self.b.binary(Op::ShrU, active, lane);
        let bit = self.with_constant(Op::And, from_lane, 1u32);
        let is_active = self.with_constant(Op::ICmp(IntCond::Ne), bit, 0u32);
        self.b.select(is_active, lane, own)
    }

    /// A NaN's bits are unspecified, so it becomes 7 before they can be seen.
    pub(super) fn without_nan(&mut self, value: Value) -> Value {
        if !value.ty().is_float() {
            return value;
        }
        let (is_number, seven) = (self.b.binary(Op::FCmp(FloatCond::Eq), value, value), self.b.float(value.ty(), 7.0));
        self.b.select(is_number, value, seven)
    }

    fn without_tiny(&mut self, value: Value) -> Value {
        let (magnitude, least, zero) =
            (self.b.unary(Op::FAbs, value), self.b.float(Type::F32, SAFE_SINGLE), self.b.float(Type::F32, 0.0));
        let is_tiny = self.b.binary(Op::FCmp(FloatCond::Lt), magnitude, least);
        self.b.select(is_tiny, zero, value)
    }
}
