//! Correctly rounded division and square root of doubles.
//!
//! `math.invm` or `math.rsqtm` gives a first guess, and sets the flag where that is already the result. Steps of `madm`
//! refine it, a few lanes at a time, with the `mme` accumulators keeping what does not fit a double's exponent. The
//! steps are those of Intel's manuals, as IGC emits them.

use gen_ir::{Id, Op};
use gen_isa::{ExecState, Instruction, MathFn, Opcode, Operand, Type};

use super::Selector;
use crate::builder::{Builder, Kind, Value};

/// Writes `a + b * c`, extended by accumulator `mme`.
fn step(out: &mut Builder, mme: u8, sources: [Value; 3]) -> Value {
    let dst = extended(out.raw(Type::DF.bytes() * u32::from(out.state.exec.width), Type::DF), mme);
    out.op(Opcode::Madm, dst, sources);
    dst
}

fn extended(value: Value, mme: u8) -> Value {
    value.map(|op| op.with_mme(Some(mme)))
}

impl Selector<'_> {
    pub(super) fn double_macro(&mut self, id: Id) -> Value {
        let (inst, uniform) = (&self.function[id], self.is_uniform(id));
        let mut sources = [Value::NONE; 2];
        for (source, &arg) in sources.iter_mut().zip(inst.args()) {
            let plain = self.materialise(arg);
            *source = self.in_lanes(plain, uniform);
        }
        let [a, b] = sources;
        let lanes = if uniform || self.out.target.has_align16() { 4 } else { self.out.target.native_width() };
        let mut constant = |number: f64| self.repeated(Value::physical(number.into()), lanes);
        let (zero, one) = (constant(0.0), constant(1.0));
        let fractions = (inst.op() == Op::Sqrt).then(|| (constant(0.5), constant(1.5)));
        let function = if fractions.is_some() { MathFn::Rsqrtm } else { MathFn::Invm };
        let guess = Instruction::math(function, ExecState::SCALAR, Operand::NONE, Operand::NONE, Operand::NONE);
        let dst = if uniform { self.out.one_register(Type::DF) } else { self.out.vector(Type::DF) };
        let some_lanes = |out: &mut Builder| {
            let (done, y0) = (out.flag(), extended(dst, 0));
            out.with(|state| state.setting(done), |out| out.emit(guess, y0, &sources[..inst.args().len()]));
            out.with(
                |state| state.when(done.negated()),
                |out| {
                    let last = match fractions {
                        None => quotient_steps(out, a, b, y0, zero, one),
                        Some((half, three_halves)) => root_steps(out, a, y0, [zero, half, one, three_halves]),
                    };
                    out.op(Opcode::Madm, dst, last);
                },
            );
        };
        self.out.with(
            |state| if uniform { state.lanes(4, 0).unmasked() } else { state },
            |out| out.in_pieces(lanes, some_lanes),
        );
        if uniform { dst.as_kind(Kind::Scalar) } else { dst }
    }
}

/// Gives the sources of the last step.
fn quotient_steps(out: &mut Builder, a: Value, b: Value, y0: Value, zero: Value, one: Value) -> [Value; 3] {
    let q0 = step(out, 1, [zero, a, y0]);
    let e0 = step(out, 2, [one, b.negated(), y0]);
    let r0 = step(out, 3, [a, b.negated(), q0]);
    let y1 = step(out, 4, [y0, e0, y0]);
    let e1 = step(out, 5, [one, b.negated(), y1]);
    let y2 = step(out, 6, [y0, e0, y1]);
    let q1 = step(out, 7, [q0, r0, y1]);
    let y3 = step(out, 0, [y1, y2, e1]);
    let r1 = step(out, 1, [a, b.negated(), q1]);
    [q1, r1, y3]
}

/// Gives the sources of the last step.
fn root_steps(out: &mut Builder, a: Value, y0: Value, [zero, half, one, three_halves]: [Value; 4]) -> [Value; 3] {
    let h0 = step(out, 1, [zero, half, y0]);
    let s0 = step(out, 2, [zero, a, y0]);
    let d = step(out, 3, [half, s0.negated(), h0]);
    let e = step(out, 5, [one, three_halves, d]);
    let t0 = step(out, 6, [zero, d, s0]);
    let g0 = step(out, 7, [zero, d, h0]);
    let s1 = step(out, 6, [s0, e, t0]);
    let h1 = step(out, 5, [h0, e, g0]);
    let rest = step(out, 1, [a, s1.negated(), s1]);
    [s1, rest, h1]
}
