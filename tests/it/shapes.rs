//! Kernels of any size, in the shapes that strain a compiler.

use gen_compiler::ir::{Builder, IntCond, Kernel, Module, Op, Param, Space, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// One block of arithmetic on a few values.
    Straight,
    /// A divergent branch around each statement's store.
    Branches,
    /// One block in which 160 values are live throughout.
    Pressure,
    /// The straight statements in a loop that lanes leave at different times.
    Loop,
}

/// The dwords of the one buffer that each work-item uses.
pub const ROW: u32 = 160;

/// A kernel `shape` of about so many statements, each of two or three instructions.
pub fn module(shape: Shape, statements: usize) -> Module {
    let mut b = Builder::kernel("shape", Kernel::new([Param::pointer("data", Space::Global)]));
    let id = b.global_id(0);
    let row = b.element(b.param(0), id, 4 * ROW);
    let places: Vec<Value> =
        (0..if shape == Shape::Pressure { ROW } else { 8 }).map(|n| b.offset(row, (4 * n).into())).collect();
    let body = |b: &mut Builder| {
        let mut values: Vec<Value> = places.iter().map(|&place| b.load(Type::I32, Space::Global, place)).collect();
        for n in 0..statements {
            let [own, first, second] = [n, 7 * n + 1, 3 * n + 2].map(|n| n % values.len());
            let mixed = b.binary(Op::Xor, values[first], values[second]);
            values[own] = b.binary(Op::Add, values[own], mixed);
            if shape == Shape::Branches {
                let taken = b.binary(Op::ICmp(IntCond::LtS), values[own], mixed);
                b.if_then(taken, |b| b.store(Space::Global, places[0], mixed));
            }
        }
        places.iter().zip(values).skip(1).for_each(|(&place, value)| b.store(Space::Global, place, value));
    };
    if shape == Shape::Loop {
        let [zero, three] = [0, 3].map(|bits| b.constant(Type::I32, bits));
        let trips = b.binary(Op::And, id, three);
        b.for_range(zero, trips, |b, _| body(b));
    } else {
        body(&mut b);
    }
    b.ret(&[]);
    let mut module = Module::new();
    module.add_function(b.finish().expect("the kernel is well formed"));
    module
}
