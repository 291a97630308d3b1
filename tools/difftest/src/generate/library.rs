//! Random uses of the math unit, and calls of those functions of `gen-builtins` whose results are exact.

use gen_builtins::{LibFunc, Rounding, Sign};
use gen_ir::{Op, Type};

use super::{Generator, Scope};
use crate::tree::{Expr, Node};

const ROUNDINGS: [Rounding; 4] = [Rounding::NearestEven, Rounding::TowardZero, Rounding::Up, Rounding::Down];

/// A function, the result of it that is used, and the types of its operands.
type Choice<'a> = (LibFunc, usize, &'a [Type]);

impl Generator {
    /// An approximate operation on halves or singles.
    pub(super) fn math(&mut self, ty: Type, scope: Scope, depth: u32) -> Expr {
        use Op::*;
        let op =
            self.pick(if ty == Type::F16 { &[FDiv, Sqrt] } else { &[FDiv, Sqrt, Rcp, Rsqrt, Exp2, Log2, Sin, Cos] });
        let count = if op == FDiv { 2 } else { 1 };
        let operands = (0..count).map(|_| self.expression(Type::I32, scope, depth)).collect();
        Expr { ty, node: Node::Math { op, negates: self.percent(30) }, operands }
    }

    pub(super) fn integer_function(&mut self, ty: Type, scope: Scope, depth: u32) -> Expr {
        use LibFunc::*;
        let (sign, from_sign, rounding) = (self.sign(), self.sign(), self.pick(&ROUNDINGS));
        let (integer, result) = (self.integer_type(), self.random.usize(..2));
        let choices: &[Choice] = &[
            (AbsDiff(sign), 0, &[ty; 2]),
            (HalfAdd(sign), 0, &[ty; 2]),
            (RoundedHalfAdd(sign), 0, &[ty; 2]),
            (Clamp(sign), 0, &[ty; 3]),
            (MadHi(sign), 0, &[ty; 3]),
            (MadSat(sign), 0, &[ty; 3]),
            (AddCarry, result, &[ty; 2]),
            (SubBorrow, result, &[ty; 2]),
            (HighestBit(sign), 0, &[ty]),
            (BitSelect, 0, &[ty; 3]),
            (Saturate(from_sign, ty, sign), 0, &[integer]),
            (FloatToInt(ty, sign, rounding), 0, &[Type::F32]),
        ];
        self.call_one_of(choices, ty, scope, depth)
    }

    /// The first five may use the math unit, and the remainders have a loop.
    pub(super) fn float_function(&mut self, ty: Type, scope: Scope, depth: u32) -> Expr {
        use LibFunc::*;
        let (sign, rounding) = (self.sign(), self.pick(&ROUNDINGS));
        let (integer, result) = (self.integer_type(), self.random.usize(..2));
        let choices: &[Choice] = &[
            (CorrectlyRoundedDiv, 0, &[ty; 2]),
            (CorrectlyRoundedSqrt, 0, &[ty]),
            (Fmod, 0, &[ty; 2]),
            (FlooredMod, 0, &[ty; 2]),
            (Remainder, 0, &[ty; 2]),
            (Round, 0, &[ty]),
            (Modf, result, &[ty]),
            (Frexp, 0, &[ty]),
            (Ldexp, 0, &[ty, integer]),
            (CopySign, 0, &[ty; 2]),
            (NextAfter, 0, &[ty; 2]),
            (IntToFloat(sign, ty, rounding), 0, &[integer]),
        ];
        self.call_one_of(choices, ty, scope, depth)
    }

    fn call_one_of(&mut self, choices: &[Choice], ty: Type, scope: Scope, depth: u32) -> Expr {
        let (function, result, params) = self.pick(choices);
        let operands = params.iter().map(|&param| self.expression(param, scope, depth)).collect();
        Expr { ty, node: Node::Library(function, result), operands }
    }

    fn sign(&mut self) -> Sign {
        self.pick(&[Sign::Signed, Sign::Unsigned])
    }
}
