//! Random expressions.

use gen_ir::{AtomicOp, Axis, Builtin, Effects, FloatCond, IntCond, Op, Reduction, Type};

use super::{Generator, Scope};
use crate::tree::{Expr, Indexing, Memory, Node, Place, SCALARS};

const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

const COMMON: [Op; 9] = [Op::Add, Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor, Op::Xor, Op::Add];
const RARE: [Op; 14] = {
    use Op::*;
    [MulHiS, MulHiU, DivS, DivU, RemS, RemU, AddSatS, AddSatU, SubSatS, SubSatU, MinS, MinU, MaxS, MaxU]
};
const REDUCTIONS: [Reduction; 9] = {
    use Reduction::*;
    [Add, Mul, MinS, MinU, MaxS, MaxU, And, Or, Xor]
};
const INT_CONDITIONS: [IntCond; 10] = {
    use IntCond::*;
    [Eq, Ne, LtS, LeS, GtS, GeS, LtU, LeU, GtU, GeU]
};
const FLOAT_CONDITIONS: [FloatCond; 6] = {
    use FloatCond::*;
    [Eq, Ne, Lt, Le, Gt, Ge]
};
/// The atomics whose order does not matter, and then the exchanges.
pub const ATOMICS: [AtomicOp; 11] = {
    use AtomicOp::*;
    [Add, Sub, And, Or, Xor, MinS, MinU, MaxS, MaxU, Exchange, CompareExchange]
};

impl Generator {
    pub(super) fn expression(&mut self, ty: Type, scope: Scope, depth: u32) -> Expr {
        if depth == 0 || self.percent(12) {
            return self.leaf(ty, scope);
        }
        let depth = depth - 1;
        match ty {
            _ if self.percent(6) => Expr::op(ty, Op::Select, self.operands([Type::Bool, ty, ty], scope, depth)),
            _ if scope.is_convergent && self.percent(self.style.subgroups) => self.subgroup(ty, scope, depth),
            Type::Bool => self.condition(scope, depth),
            _ if scope.has_variables && self.percent(self.style.memory) => self.load(ty, scope, depth),
            Type::I32 | Type::F32 if scope.has_variables && self.percent(self.style.images) => {
                self.texel(ty, scope, depth)
            }
            _ if self.percent(18) => self.conversion(ty, scope, depth),
            Type::F16 | Type::F32 if self.percent(self.style.math) => self.math(ty, scope, depth),
            _ if ty.is_float() && self.percent(self.style.library) => self.float_function(ty, scope, depth),
            _ if ty.is_float() => self.float(ty, scope, depth),
            _ if self.percent(self.style.library) => self.integer_function(ty, scope, depth),
            _ => self.integer(ty, scope, depth),
        }
    }

    pub(super) fn operands<const N: usize>(&mut self, types: [Type; N], scope: Scope, depth: u32) -> [Expr; N] {
        types.map(|ty| self.expression(ty, scope, depth))
    }

    pub(super) fn number_type(&mut self) -> Type {
        let types = self.style.types.clone();
        self.pick(&types)
    }

    pub(super) fn integer_type(&mut self) -> Type {
        Some(self.number_type()).filter(|ty| ty.is_int()).unwrap_or(Type::I32)
    }

    pub(super) fn leaf(&mut self, ty: Type, scope: Scope) -> Expr {
        if scope.has_variables && self.percent(65) {
            let suits =
                |&index: &usize| self.variables[index].0 == ty && (self.variables[index].1 || !scope.is_uniform);
            let fitting: Vec<_> = (0..self.variables.len()).filter(suits).collect();
            if !fitting.is_empty() {
                return Expr::leaf(ty, Node::Variable(self.pick(&fitting)));
            }
        }
        if self.percent(if scope.has_variables { 55 } else { 10 }) {
            return self.constant(ty);
        }
        let source = self.source(ty, scope);
        self.convert(source, ty)
    }

    /// A value that the compiler cannot know.
    fn source(&mut self, ty: Type, scope: Scope) -> Expr {
        let axis = self.pick(&[Axis::X, Axis::X, Axis::Y, Axis::Z]);
        let uniform = [
            Builtin::GroupId,
            Builtin::GroupId,
            Builtin::LocalSize,
            Builtin::NumGroups,
            Builtin::GlobalSize,
            Builtin::GlobalOffset,
        ];
        let of_subgroup = self.pick(&[Builtin::Lane, Builtin::Lane, Builtin::SubgroupId]);
        let varying = [Node::Item, Node::Item, Node::Builtin(Builtin::LocalId(axis)), Node::Builtin(of_subgroup)];
        let id = if scope.is_uniform || self.percent(25) {
            Node::Builtin(self.pick(&uniform)(axis))
        } else {
            self.pick(&varying)
        };
        let (id, scalar) = (Expr::leaf(Type::I32, id), self.random.usize(..SCALARS.len()));
        match self.random.u32(..10) {
            0 | 1 => Expr::leaf(SCALARS[scalar], Node::Scalar(scalar)),
            2 | 3 if scope.has_variables => Expr::leaf(Type::I32, self.pick(&[Node::Round, Node::Counter])),
            2..=4 => id,
            _ => {
                let ty = if ty == Type::Bool { Type::I8 } else { ty };
                let (memory, step) = (Memory::Input, self.random.u32(..Place::RUN));
                let place = Place {
                    memory,
                    other: None,
                    may_be_null: false,
                    step,
                    is_unaligned: false,
                    indexing: Indexing::Masked,
                    is_volatile: false,
                };
                let index =
                    Expr::op(Type::I32, Op::Add, [id, Expr::leaf(Type::I32, Node::Constant(self.random.u64(..64)))]);
                Expr { ty, node: Node::Load(place), operands: vec![index, Expr::leaf(Type::Bool, Node::Constant(1))] }
            }
        }
    }

    /// Mostly the values at which encodings and algorithms change.
    pub(super) fn constant(&mut self, ty: Type) -> Expr {
        const FLOATS: [f64; 12] =
            [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 3.0, 0.1, 255.5, -32768.0, 4294967296.0, f64::INFINITY];
        let power = 1u64 << self.random.u32(..ty.bits().max(1));
        let bits = match self.random.u32(..10) {
            _ if ty == Type::Bool => self.random.u64(..2),
            0..7 if ty.is_float() => ty.encode_float(self.pick(&FLOATS)),
            _ if ty.is_float() => ty.encode_float((self.random.f64() - 0.5) * 1000.0),
            0..3 => self.random.u64(..9),
            3 => self.random.u64(1..70).wrapping_neg(),
            4 | 5 => power,
            6 => power - 1,
            7 => power.wrapping_neg(),
            _ => self.random.u64(..) >> self.random.u32(..64),
        };
        Expr::leaf(ty, Node::Constant(bits & ty.mask()))
    }

    fn convert(&mut self, value: Expr, to: Type) -> Expr {
        let from = value.ty;
        let op = match (from.is_float(), to.is_float()) {
            _ if from == to => return value,
            (is_float, _) if to == Type::Bool => {
                let op = if is_float { Op::FCmp(FloatCond::Gt) } else { Op::ICmp(IntCond::GtS) };
                return Expr::op(to, op, [value, self.constant(from)]);
            }
            _ if from != Type::Bool && from.bits() == to.bits() && self.percent(30) => Op::Bitcast,
            (true, true) => Op::FConvert,
            (true, false) => self.pick(&[Op::FToS, Op::FToU]),
            (false, true) => self.pick(&[Op::SToF, Op::UToF]),
            _ if from == Type::I64 && to == Type::I32 => self.pick(&[Op::Trunc, Op::Low, Op::High]),
            _ if from.bits() > to.bits() => Op::Trunc,
            _ => self.pick(&[Op::ZExt, Op::SExt]),
        };
        Expr::op(to, op, [value])
    }

    fn conversion(&mut self, ty: Type, scope: Scope, depth: u32) -> Expr {
        if ty == Type::F32 && self.percent(10) {
            // Every target stores halves.
            let half = Expr::op(Type::F16, Op::FConvert, self.operands([ty], scope, depth));
            return Expr::op(ty, Op::FConvert, [half]);
        }
        let from = if ty.is_int() && self.percent(20) { Type::Bool } else { self.number_type() };
        let value = self.expression(from, scope, depth);
        self.convert(value, ty)
    }

    fn condition(&mut self, scope: Scope, depth: u32) -> Expr {
        let (ty, bool) = (self.number_type(), Type::Bool);
        match self.random.u32(..10) {
            0 => Expr::op(bool, Op::Not, self.operands([bool], scope, depth)),
            1 | 2 => Expr::op(bool, self.pick(&[Op::And, Op::Or, Op::Xor]), self.operands([bool; 2], scope, depth)),
            _ if ty.is_float() => {
                Expr::op(bool, Op::FCmp(self.pick(&FLOAT_CONDITIONS)), self.operands([ty; 2], scope, depth))
            }
            3..6 => {
                // A test of low bits splits the lanes, where a comparison of random values seldom does.
                let mask = Expr::leaf(ty, Node::Constant(self.random.u64(1..8)));
                let masked = Expr::op(ty, Op::And, [self.expression(ty, scope, depth), mask]);
                Expr::op(
                    bool,
                    Op::ICmp(self.pick(&[IntCond::Eq, IntCond::Ne])),
                    [masked, Expr::leaf(ty, Node::Constant(0))],
                )
            }
            _ => Expr::op(bool, Op::ICmp(self.pick(&INT_CONDITIONS)), self.operands([ty; 2], scope, depth)),
        }
    }

    fn integer(&mut self, ty: Type, scope: Scope, depth: u32) -> Expr {
        use Op::*;
        match self.random.u32(..20) {
            0..10 => Expr::op(ty, self.pick(&COMMON), self.operands([ty; 2], scope, depth)),
            10..13 => Expr::op(ty, self.pick(&RARE), self.operands([ty; 2], scope, depth)),
            13..17 => {
                let count = if self.percent(50) { ty } else { self.integer_type() };
                Expr::op(ty, self.pick(&[Shl, Shl, ShrS, ShrU, ShrU, Rotl]), self.operands([ty, count], scope, depth))
            }
            17 if ty.bits() >= 32 && scope.has_variables && !scope.is_uniform && self.percent(self.style.memory) => {
                let memories =
                    &[Memory::Local, Memory::Output][..1 + usize::from(ty == Type::I32 || self.style.has_wide_atomics)];
                let place = Place { other: None, is_unaligned: false, ..self.place(memories) };
                let operands = self.operands([Type::I32, Type::Bool, ty, ty], scope, depth).into();
                Expr { ty, node: Node::Atomic(self.pick(&ATOMICS), place), operands }
            }
            17 if ty == Type::I64 => Expr::op(ty, Pack, self.operands([Type::I32; 2], scope, depth)),
            18 if ty == Type::I32 => {
                let is_arithmetic = |it: &&gen_ir::Intrinsic| {
                    it.effects() == Effects::NONE && !it.takes_image() && it.results()[0] == ty
                };
                let which = *self.pick(&Vec::from_iter(gen_ir::Intrinsic::ALL.iter().filter(is_arithmetic)));
                let operands = which.params().iter().map(|&ty| self.expression(ty, scope, depth)).collect();
                Expr { ty, node: Node::Intrinsic(which, self.random.usize(..which.results().len())), operands }
            }
            _ => Expr::op(
                ty,
                self.pick(&[Not, Not, Abs, Clz, Ctz, Popcount, BitReverse]),
                self.operands([ty], scope, depth),
            ),
        }
    }

    /// Only the operations whose results are exact.
    fn float(&mut self, ty: Type, scope: Scope, depth: u32) -> Expr {
        use Op::*;
        match self.random.u32(..20) {
            0 if ty == Type::F64 => Expr::op(ty, FDiv, self.operands([ty; 2], scope, depth)),
            1 if ty == Type::F64 => Expr::op(ty, Sqrt, self.operands([ty], scope, depth)),
            0..11 => Expr::op(
                ty,
                self.pick(&[FAdd, FAdd, FSub, FMul, FMul, FMin, FMax]),
                self.operands([ty; 2], scope, depth),
            ),
            11..14 => Expr::op(ty, Fma, self.operands([ty; 3], scope, depth)),
            _ => Expr::op(
                ty,
                self.pick(&[FNeg, FNeg, FAbs, Floor, Ceil, RoundZero, RoundEven]),
                self.operands([ty], scope, depth),
            ),
        }
    }

    fn subgroup(&mut self, ty: Type, scope: Scope, depth: u32) -> Expr {
        let scope = Scope { is_uniform: self.percent(20), ..scope };
        match self.random.u32(..6) {
            _ if ty == Type::Bool => Expr::op(ty, self.pick(&[Op::Any, Op::All]), self.operands([ty], scope, depth)),
            0 if ty == Type::I32 => Expr::op(ty, Op::Ballot, self.operands([Type::Bool], scope, depth)),
            1..4 if INTEGERS.contains(&ty) => {
                let op = self.pick(&[Op::Reduce, Op::ScanInclusive, Op::ScanExclusive])(self.pick(&REDUCTIONS));
                Expr::op(ty, op, self.operands([ty], scope, depth))
            }
            4 => Expr::op(ty, Op::BroadcastFirst, self.operands([ty], scope, depth)),
            _ => Expr::op(ty, Op::Shuffle, self.operands([ty, Type::I32], scope, depth)),
        }
    }

    /// A place in one of `memories`.
    pub(super) fn place(&mut self, memories: &[Memory]) -> Place {
        Place {
            memory: self.pick(memories),
            other: self.percent(10).then(|| self.pick(memories)),
            may_be_null: self.percent(4),
            step: self.random.u32(..Place::RUN),
            is_unaligned: self.percent(8),
            indexing: self.pick(&[
                Indexing::Masked,
                Indexing::Masked,
                Indexing::Signed,
                Indexing::Induction,
                Indexing::Consecutive,
                Indexing::Checked,
            ]),
            is_volatile: self.percent(3),
        }
    }

    /// The memories that can be written. An array is mostly accessed as its own type, so that it can live in registers.
    pub(super) fn writable(&mut self, ty: Type) -> Vec<Memory> {
        let any_type = self.percent(5);
        let arrays = (0..self.arrays.len()).filter(|&array| any_type || self.arrays[array].0 == ty).map(Memory::Array);
        [
            Memory::Output,
            Memory::Output,
            Memory::Output,
            Memory::Global,
            Memory::Alternating,
            Memory::Local,
            Memory::Struct,
        ]
        .into_iter()
        .chain(arrays.clone())
        .chain(arrays)
        .collect()
    }

    pub(super) fn readable(&mut self, ty: Type, scope: Scope) -> Vec<Memory> {
        let own = if scope.is_uniform && self.percent(80) { Vec::new() } else { self.writable(ty) };
        [Memory::Input, Memory::Cursor, Memory::ConstantBuffer, Memory::ConstantTable, Memory::SmallTable]
            .into_iter()
            .chain(own)
            .collect()
    }

    fn load(&mut self, ty: Type, scope: Scope, depth: u32) -> Expr {
        let (memories, index) = (self.readable(ty, scope), self.integer_type());
        let scope = Scope { is_uniform: scope.is_uniform || self.percent(30), ..scope };
        Expr {
            ty,
            node: Node::Load(self.place(&memories)),
            operands: self.operands([index, Type::Bool], scope, depth).into(),
        }
    }
}
