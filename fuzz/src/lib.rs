//! What the fuzz targets do with whatever a reader accepts. Errors are welcome; panics, hangs and large allocations are
//! what the fuzzer looks for.

use gen_compiler::ir::Module;
use gen_compiler::{Compiler, Options, Program, Target, encode};
use gen_sim::{Argument, Simulator};
use gen_zebin::{Addressing, ArgumentKind, ChannelType, Filter, Grid, Image, Order, Sampler};

/// Low enough that an endless loop costs a millisecond.
pub const STEP_LIMIT: u64 = 2000;

/// A target that depends on the input, without taking a byte from it, so that seeds are ordinary files.
pub fn target_for(input: &[u8]) -> Target {
    Target::ALL[input.iter().map(|&byte| usize::from(byte)).sum::<usize>() % Target::ALL.len()]
}

/// Compiles a module with all checks on, and runs the result. A verified module never meets an internal fault.
pub fn compile_and_run(module: &Module, target: Target) {
    match Compiler::new(target).options(Options::new().check(true)).compile(module) {
        Ok(compiled) => {
            for kernel in &compiled.program.kernels {
                assert_eq!(encode::validate_strict(target, &kernel.code.bytes), []);
            }
            run(&compiled.program);
        }
        Err(error) => assert!(!error.to_string().contains("internal fault"), "{error}"),
    }
}

/// Runs each kernel for a few work-items, with small arguments of the kinds that it asks for.
pub fn run(program: &Program) {
    let argument = |argument: &gen_zebin::Argument| match argument.kind {
        ArgumentKind::Buffer { .. } => Some(Argument::Buffer(vec![1; 256])),
        ArgumentKind::Local { .. } => Some(Argument::Local(256)),
        ArgumentKind::Value { size } => Some(Argument::Bytes(vec![1; size.min(4096) as usize])),
        ArgumentKind::Image { ty, .. } => {
            let image = |order| Image::new(ty, order, ChannelType::Float, &[3; 3][..ty.max_size().len()]);
            let image = image(Order::Rgba).or(image(Order::Depth)).ok()?;
            Some(Argument::Image(image, vec![1; image.bytes() as usize]))
        }
        ArgumentKind::Sampler { .. } => Some(Argument::Sampler(Sampler::new(Addressing::Clamp, Filter::Linear))),
        _ => None,
    };
    let simulator = Simulator::new(program.target).step_limit(STEP_LIMIT).workers(1);
    for kernel in program.kernels.iter().take(4) {
        let mut arguments: Vec<_> = kernel.arguments.iter().filter_map(argument).collect();
        _ = simulator.run(program, &kernel.name, &Grid::new(&[12]), &mut arguments);
    }
}
