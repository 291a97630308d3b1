//! Builds a kernel with variables and a loop, prints it, and runs it in the interpreter.
//!
//! Run it with `cargo run -p gen-ir --example collatz`.

use gen_ir::interp::{Argument, Interpreter, Launch};
use gen_ir::{Builder, Function, IntCond, Kernel, Module, Op, Param, Space, Type};

/// Replaces each number with the steps that its Collatz sequence takes to reach 1.
fn collatz() -> Result<Function, gen_ir::Error> {
    let mut b = Builder::kernel("collatz", Kernel::new([Param::pointer("numbers", Space::Global)]));
    let [zero, one, three] = [0, 1, 3].map(|number| b.constant(Type::I32, number));
    let index = b.global_id(0);
    let address = b.element(b.param(0), index, 4);
    let start = b.load(Type::I32, Space::Global, address);

    let (number, steps) = (b.variable(start), b.variable(zero));
    b.while_loop(
        |b| {
            let n = b.get(number);
            b.binary(Op::ICmp(IntCond::GtU), n, one)
        },
        |b| {
            let (n, so_far) = (b.get(number), b.get(steps));
            let low_bit = b.binary(Op::And, n, one);
            let is_even = b.binary(Op::ICmp(IntCond::Eq), low_bit, zero);
            let half = b.binary(Op::ShrU, n, one);
            let triple = b.binary(Op::Mul, n, three);
            let grown = b.binary(Op::Add, triple, one);
            let next = b.select(is_even, half, grown);
            b.set(number, next);
            let counted = b.binary(Op::Add, so_far, one);
            b.set(steps, counted);
        },
    );
    let result = b.get(steps);
    b.store(Space::Global, address, result);
    b.ret(&[]);
    b.finish()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::new();
    module.add_function(collatz()?);
    println!("{module}");

    let mut numbers = [1, 6, 7, 27].map(u32::to_le_bytes);
    let launch = Launch::new([4, 1, 1], [2, 1, 1]);
    let report =
        Interpreter::new(&module)?.run("collatz", &launch, &mut [Argument::Buffer(numbers.as_flattened_mut())])?;
    let steps = numbers.map(u32::from_le_bytes);
    println!("1, 6, 7 and 27 take {steps:?} steps; {} instructions ran", report.steps());
    assert_eq!(steps, [0, 8, 16, 111]);
    Ok(())
}
