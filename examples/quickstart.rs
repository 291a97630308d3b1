//! Builds `y = a * x + y`, compiles it for Skylake, shows the machine code, simulates it and checks the results.

use gen_compiler::ir::{self, Builder, IntCond, Kernel, Module, Op, Param, Space, Type};
use gen_compiler::zebin::Grid;
use gen_compiler::{Compiler, Target, encode};
use gen_sim::{Argument, Simulator};

const COUNT: u32 = 100;

fn saxpy() -> Result<Module, ir::Error> {
    let buffers = ["y", "x"].map(|name| Param::pointer(name, Space::Global));
    let scalars = [Param::scalar("a", Type::F32), Param::scalar("count", Type::I32)];
    let mut b = Builder::kernel("saxpy", Kernel::new(buffers.into_iter().chain(scalars)));
    let id = b.global_id(0);
    let inside = b.binary(Op::ICmp(IntCond::LtU), id, b.param(3));
    b.if_then(inside, |b| {
        let [y_address, x_address] = [0, 1].map(|buffer| b.element(b.param(buffer), id, 4));
        let [y, x] = [y_address, x_address].map(|address| b.load(Type::F32, Space::Global, address));
        let sum = b.ternary(Op::Fma, b.param(2), x, y);
        b.store(Space::Global, y_address, sum);
    });
    b.ret(&[]);
    let mut module = Module::new();
    module.add_function(b.finish()?);
    Ok(module)
}

fn buffer(value: fn(f32) -> f32) -> Argument {
    Argument::Buffer((0..COUNT).flat_map(|index| value(index as f32).to_le_bytes()).collect())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = Target::SKL;
    let program = Compiler::new(target).compile(&saxpy()?)?.program;
    let kernel = &program.kernels[0];
    println!("saxpy for {}, SIMD{}:\n", target.code_name(), kernel.simd);
    println!("{}", encode::disassemble(target, encode::without_padding(&kernel.code.bytes))?);

    let scalars = [2.5f32.to_le_bytes(), COUNT.to_le_bytes()].map(|bytes| Argument::Bytes(bytes.into()));
    let mut arguments: Vec<Argument> = [buffer(|_| 1.0), buffer(|index| index)].into_iter().chain(scalars).collect();
    let report = Simulator::new(target).run(&program, "saxpy", &Grid::new(&[128]).local(&[64]), &mut arguments)?;
    let y: Vec<f32> = arguments[0].bytes().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    println!("y = {:?} ...", &y[..6]);
    if arguments[0].bytes() != buffer(|index| 2.5 * index + 1.0).bytes() {
        return Err("the results are wrong".into());
    }
    println!("all {COUNT} results are right: {} instructions, {} modelled cycles", report.instructions, report.cycles);
    Ok(())
}
