//! Correctly rounded division and square root of doubles.
//!
//! `math.invm` or `math.rsqtm` gives a first guess, and sets the flag where that is already the result. Steps of `madm`
//! refine it, four lanes at a time, with the `mme` accumulators keeping what does not fit a double's exponent. The
//! steps are those of Intel's manuals, as IGC emits them.

use gen_ir::{Id, Op};
use gen_isa::{ExecState, Instruction, MathFn, Opcode, Operand, Type};
use gen_regalloc::Shape;

use super::Selector;
use crate::code::{Code, Kind, Val};

/// Writes `a + b * c`, extended by accumulator `mme`.
fn step(code: &mut Code, mme: u8, sources: [Val; 3]) -> Val {
    let dst = extended(code.raw(Shape::new(code.target.register_bytes()), Type::DF), mme);
    code.op(Opcode::Madm, dst, sources);
    dst
}

fn extended(val: Val, mme: u8) -> Val {
    val.map(|op| op.with_mme(Some(mme)))
}

fn minus(val: Val) -> Val {
    val.map(Operand::negated)
}

impl Selector<'_> {
    pub(super) fn double_macro(&mut self, id: Id) -> Val {
        let (inst, uniform) = (&self.function[id], self.is_uniform(id));
        let mut sources = [Val::NONE; 2];
        for (source, &arg) in sources.iter_mut().zip(inst.args()) {
            let plain = self.plain(arg);
            *source = self.in_lanes(plain, uniform);
        }
        let [a, b] = sources;
        let mut constant = |number: f64| self.in_lanes(Val::physical(number.into()), true);
        let (zero, one) = (constant(0.0), constant(1.0));
        let fractions = (inst.op() == Op::Sqrt).then(|| (constant(0.5), constant(1.5)));
        let function = if fractions.is_some() { MathFn::Rsqrtm } else { MathFn::Invm };
        let guess = Instruction::math(function, ExecState::SCALAR, Operand::NONE, Operand::NONE, Operand::NONE);
        let dst = if uniform {
            self.code.raw(Shape::new(self.code.target.register_bytes()), Type::DF)
        } else {
            self.code.temp(false, Type::DF)
        };
        let four_lanes = |code: &mut Code| {
            let (done, y0) = (code.flag(), extended(dst, 0));
            code.with(|state| state.flag(done), |code| code.emit(guess, y0, &sources[..inst.args().len()]));
            code.with(
                |state| state.when(minus(done)),
                |code| {
                    let last = match fractions {
                        None => quotient_steps(code, a, b, y0, zero, one),
                        Some((half, three_halves)) => root_steps(code, a, y0, [zero, half, one, three_halves]),
                    };
                    code.op(Opcode::Madm, dst, last);
                },
            );
        };
        self.code.with(
            |state| if uniform { state.lanes(4, 0).unmasked() } else { state },
            |code| code.in_pieces(4, four_lanes),
        );
        if uniform { dst.as_kind(Kind::Scalar) } else { dst }
    }
}

/// Gives the sources of the last step.
fn quotient_steps(code: &mut Code, a: Val, b: Val, y0: Val, zero: Val, one: Val) -> [Val; 3] {
    let q0 = step(code, 1, [zero, a, y0]);
    let e0 = step(code, 2, [one, minus(b), y0]);
    let r0 = step(code, 3, [a, minus(b), q0]);
    let y1 = step(code, 4, [y0, e0, y0]);
    let e1 = step(code, 5, [one, minus(b), y1]);
    let y2 = step(code, 6, [y0, e0, y1]);
    let q1 = step(code, 7, [q0, r0, y1]);
    let y3 = step(code, 0, [y1, y2, e1]);
    let r1 = step(code, 1, [a, minus(b), q1]);
    [q1, r1, y3]
}

/// Gives the sources of the last step.
fn root_steps(code: &mut Code, a: Val, y0: Val, [zero, half, one, three_halves]: [Val; 4]) -> [Val; 3] {
    let h0 = step(code, 1, [zero, half, y0]);
    let s0 = step(code, 2, [zero, a, y0]);
    let d = step(code, 3, [half, minus(s0), h0]);
    let e = step(code, 5, [one, three_halves, d]);
    let t0 = step(code, 6, [zero, d, s0]);
    let g0 = step(code, 7, [zero, d, h0]);
    let s1 = step(code, 6, [s0, e, t0]);
    let h1 = step(code, 5, [h0, e, g0]);
    let rest = step(code, 1, [a, minus(s1), s1]);
    [s1, rest, h1]
}
