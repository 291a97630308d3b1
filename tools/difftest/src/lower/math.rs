//! From a tree to IR: the math unit, used so that its error cannot show.
//!
//! The interpreter rounds these operations correctly, and the simulator errs as far as the manual allows. So the
//! operands come from a set of 64 numbers, and the result is rounded to a grid so coarse that every value within the
//! documented error goes to the same point.

use gen_ir::{Op, Type, Value};

use super::Lowering;

/// An operand is an odd number of eighths, up to this many of either sign.
const MAX_EIGHTHS: i32 = 63;

/// How many points of the grid lie between two integers.
fn resolution(op: Op, ty: Type) -> f64 {
    match op {
        _ if ty == Type::F16 => 4.0,
        Op::Sin | Op::Cos => 16.0,
        _ => 256.0,
    }
}

fn needs_positive_operand(op: Op) -> bool {
    matches!(op, Op::Sqrt | Op::Rsqrt | Op::Log2)
}

impl Lowering<'_> {
    /// `op` of the operands that the low bits of `choices` pick, in units of the grid.
    pub(super) fn math(&mut self, op: Op, ty: Type, negates: bool, choices: &[Value]) -> Value {
        let mut operands: Vec<_> = choices.iter().map(|&choice| self.math_operand(ty, choice)).collect();
        // The hardware has these two as modifiers of a source.
        if needs_positive_operand(op) {
            operands[0] = self.b.unary(Op::FAbs, operands[0]);
        } else if negates {
            operands[0] = self.b.unary(Op::FNeg, operands[0]);
        }
        let result = self.b.inst(op, ty, &operands);
        let scaled = self.with_constant(Op::FMul, result, ty.encode_float(resolution(op, ty)));
        self.b.unary(Op::RoundEven, scaled)
    }

    fn math_operand(&mut self, ty: Type, choice: Value) -> Value {
        let small = self.with_constant(Op::And, choice, MAX_EIGHTHS as u32);
        let even = self.with_constant(Op::Shl, small, 1u32);
        let odd = self.with_constant(Op::Sub, even, MAX_EIGHTHS as u32);
        let eighths = self.b.convert(Op::SToF, ty, odd);
        self.with_constant(Op::FMul, eighths, ty.encode_float(0.125))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The true result, and the most that `docs/ir.md` and `docs/builtins.md` let it be off.
    fn result_and_error(op: Op, ty: Type, x: f64, y: f64) -> (f64, f64) {
        let ulp = 2f64.powi(if ty == Type::F16 { -10 } else { -23 });
        let within_ulps = |result: f64, ulps: f64| (result, ulps * ulp * result.abs());
        match op {
            Op::FDiv => within_ulps(x / y, if ty == Type::F16 { 1.0 } else { 2.5 }),
            Op::Sqrt => within_ulps(x.sqrt(), 1.0),
            Op::Rcp => within_ulps(x.recip(), 1.0),
            Op::Rsqrt => within_ulps(x.sqrt().recip(), 3.0),
            Op::Exp2 => within_ulps(x.exp2(), 3.0),
            Op::Log2 => (x.log2(), 2f64.powi(-21) * x.log2().abs().max(1.0)),
            Op::Sin => (x.sin(), 0.0008),
            Op::Cos => (x.cos(), 0.0008),
            _ => panic!("{op:?} is not of the math unit"),
        }
    }

    #[test]
    fn the_grid_hides_the_documented_error() {
        use Op::*;
        let operands = || (-MAX_EIGHTHS..=MAX_EIGHTHS).step_by(2).map(|eighths| f64::from(eighths) / 8.0);
        let singles = [FDiv, Sqrt, Rcp, Rsqrt, Exp2, Log2, Sin, Cos].map(|op| (op, Type::F32));
        for (op, ty) in singles.into_iter().chain([(FDiv, Type::F16), (Sqrt, Type::F16)]) {
            let firsts = operands().filter(|&x| x > 0.0 || !needs_positive_operand(op));
            for (x, y) in firsts.flat_map(|x| operands().map(move |y| (x, y))) {
                let (result, error) = result_and_error(op, ty, x, y);
                let [low, high] =
                    [result - error, result + error].map(|it| (it * resolution(op, ty)).round_ties_even());
                assert_eq!(low.to_bits(), high.to_bits(), "{op:?} of {ty} {x} and {y}");
            }
        }
    }
}
