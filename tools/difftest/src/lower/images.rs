//! From a tree to IR: images, with coordinates in and just around them, and `printf`.

use gen_builtins::{Library, Printable};
use gen_ir::{Fence, Global, Intrinsic, Op, Sampler, Type, Value};

use super::Lowering;
use crate::images::{self, ROW, SAMPLER};
use crate::tree::{Expr, Lookup};

impl Lowering<'_> {
    pub(super) fn texel(&mut self, ty: Type, lookup: Lookup, channel: usize, operands: &[Expr]) -> Value {
        let ([x, y, z, choice], first) = ([0, 1, 2, 3].map(|n| self.value(&operands[n])), images::first(ty.is_float()));
        let image = self.b.select(choice, self.b.param(first), self.b.param(first + 1));
        let colour = match lookup {
            Lookup::Size => return self.b.intrinsic(Intrinsic::ImageSize, &[image])[channel % 3],
            Lookup::Read => {
                let [x, y, z] = [x, y, z].map(|coordinate| self.around(coordinate, 7, 1));
                self.b.intrinsic(Intrinsic::ImageRead, &[image, x, y, z])
            }
            Lookup::Painted => {
                let place = self.painted_place(ty, x);
                self.b.intrinsic(Intrinsic::ImageRead, &place)
            }
            Lookup::Sample(samplers) => self.sample(ty, image, samplers, choice, [x, y, z]),
        };
        let value = colour[channel];
        let value = if value.ty() == ty { value } else { self.b.convert(Op::Bitcast, ty, value) };
        // Adding 0 makes either zero positive.
        if ty.is_float() { self.with_constant(Op::FAdd, value, 0u32) } else { value }
    }

    /// The bits of `value` under `mask`, less `below`.
    fn around(&mut self, value: Value, mask: u32, below: u32) -> Value {
        let small = self.with_constant(Op::And, value, mask);
        self.with_constant(Op::Sub, small, below)
    }

    /// The coordinates are eighths, so that a blend is exact whatever the order of its products.
    fn sample(
        &mut self,
        ty: Type,
        image: Value,
        samplers: [Option<Sampler>; 2],
        choice: Value,
        at: [Value; 3],
    ) -> Vec<Value> {
        let [first, second] = samplers.map(|sampler| match sampler {
            Some(constant) => self.int(constant.bits()),
            None => self.b.param(SAMPLER),
        });
        let sampler = self.b.select(choice, first, second);
        let [u, v, r] = at.map(|coordinate| {
            let eighths = self.around(coordinate, if samplers[0].is_some_and(|it| it.normalized) { 15 } else { 63 }, 5);
            let eighths = self.b.convert(Op::SToF, Type::F32, eighths);
            self.with_constant(Op::FMul, eighths, Type::F32.encode_float(0.125))
        });
        let which = if ty.is_float() { Intrinsic::ImageSample } else { Intrinsic::ImageSampleInt };
        self.b.intrinsic(which, &[image, sampler, u, v, r]).to_vec()
    }

    /// The painted image of `ty`, and coordinates in the work-item's row of it or just after.
    fn painted_place(&mut self, ty: Type, column: Value) -> [Value; 4] {
        let column = self.with_constant(Op::RemU, column, ROW + 1);
        [self.b.param(images::first(ty.is_float()) + 2), column, self.item(), self.int(0u32)]
    }

    pub(super) fn paint(&mut self, operands: &[Expr]) {
        let (ty, column) = (operands[1].ty, self.value(&operands[0]));
        let mut args = self.painted_place(ty, column).to_vec();
        for operand in &operands[1..] {
            let value = self.value(operand);
            let value = self.without_nan(value);
            args.push(if ty.is_float() { self.b.convert(Op::Bitcast, Type::I32, value) } else { value });
        }
        self.b.intrinsic(Intrinsic::ImageWrite, &args);
        self.b.inst(Op::Fence(Fence::Global), Type::Void, &[]);
    }

    /// Prints a line with each operand in hexadecimal.
    pub(super) fn print(&mut self, operands: &[Expr]) {
        let (mut format, mut values) = (String::new(), Vec::new());
        for operand in operands {
            format += if operand.ty.is_float() { "%a " } else { "%lx " };
            let value = self.value(operand);
            values.push([self.without_nan(value)]);
        }
        let format =
            self.b.global(self.module.add_global(Global::constant("format", 1, (format + "\n\0").into_bytes())));
        let args: Vec<_> = values.iter().map(|value| Printable::Number(value)).collect();
        Library::new().printf(&mut self.b, format, &args).expect("the generator makes well-typed trees");
    }
}
