//! Large kernels: spills past each target's reach, branches past Gen7's, and a small stack.

use gen_compiler::ir::interp::{self, Interpreter, Launch};
use gen_compiler::ir::{Builder, Kernel, Module, Op, Param, Space, Type};
use gen_compiler::zebin::Grid;
use gen_compiler::{Compiled, Compiler, Options, Target};
use gen_sim::{Argument, Simulator};

use crate::growth::Growth;
use crate::shapes::{self, ROW, Shape};

const ITEMS: u32 = 20;

/// Compiles the one kernel of `module`, and checks its code against the interpreter.
fn agrees(module: &Module, row: u32, target: Target, options: Options) -> Compiled {
    let start: Vec<u8> = (0..ITEMS * row).flat_map(|n| n.wrapping_mul(0x9E37_79B9).to_le_bytes()).collect();
    let (mut expected, launch) = (start.clone(), Launch::new([ITEMS, 1, 1], [ITEMS, 1, 1]));
    Interpreter::new(module).unwrap().run("shape", &launch, &mut [interp::Argument::Buffer(&mut expected)]).unwrap();
    let compiled = Compiler::new(target).options(options).compile(module).unwrap();
    let mut arguments = [Argument::Buffer(start)];
    Simulator::new(target)
        .strict(true)
        .run(&compiled.program, "shape", &Grid::new(&[ITEMS]).local(&[ITEMS]), &mut arguments)
        .unwrap();
    assert!(arguments[0].bytes() == expected, "wrong results on {target}");
    compiled
}

/// Loads `count` dwords, waits, and stores them in reverse: all are live at once.
fn reversal(count: u32) -> Module {
    let mut b = Builder::kernel("shape", Kernel::new([Param::pointer("data", Space::Global)]));
    let id = b.global_id(0);
    let row = b.element(b.param(0), id, 4 * count);
    let places: Vec<_> = (0..count).map(|n| b.offset(row, (4 * n).into())).collect();
    let values: Vec<_> = places.iter().map(|&place| b.load(Type::I32, Space::Global, place)).collect();
    for (&place, &value) in places.iter().zip(values.iter().rev()) {
        let changed = b.binary(Op::Add, value, id);
        b.store(Space::Global, place, changed);
    }
    b.ret(&[]);
    let mut module = Module::new();
    module.add_function(b.finish().unwrap());
    module
}

#[test]
fn every_width_spills_what_the_largest_register_file_cannot_hold() {
    let module = shapes::module(Shape::Pressure, 400);
    for &target in Target::ALL {
        let exists = |&width: &u32| width >= target.native_width().into() && (width < 32 || target.has_simd32());
        for width in [8, 16, 32].into_iter().filter(exists) {
            let spills = agrees(&module, ROW, target, Options::new().simd(Some(width))).summaries[0].spills;
            let fits = 4 * ROW * width < target.with_register_count(u32::MAX).register_file_bytes();
            assert_eq!(spills == 0, fits, "SIMD{width} on {target}");
        }
    }
}

#[test]
fn the_shapes_of_generated_code_give_the_right_results() {
    const SIZE: usize = 150;
    for shape in Growth::ALL {
        for target in [Target::HSW, Target::SKL, Target::TGL] {
            agrees(&shape.module(SIZE), shape.row(SIZE) as u32, target, Options::new());
        }
    }
}

#[test]
fn spills_past_ivy_bridges_scratch_go_to_private_memory() {
    let program = agrees(&reversal(400), 400, Target::IVB, Options::new().simd(Some(16))).program;
    assert_eq!(program.kernels[0].scratch_bytes, Target::IVB.max_scratch_bytes());
    assert!(program.kernels[0].private_bytes > 0);
}

#[test]
fn spills_go_past_the_reach_of_scratch_messages() {
    for target in [Target::HSW, Target::BDW, Target::SKL, Target::TGL] {
        let program = agrees(&reversal(2400), 2400, target, Options::new().simd(Some(16)).check(false)).program;
        assert!(program.kernels[0].scratch_bytes + program.kernels[0].private_bytes > 128 << 10);
    }
}

#[test]
fn a_loop_may_be_longer_than_a_16_bit_offset() {
    let module = shapes::module(Shape::Loop, 18_000);
    for target in [Target::IVB, Target::HSW, Target::SKL] {
        assert!(
            agrees(&module, ROW, target, Options::new().check(false)).program.kernels[0].code.bytes.len() > 256 << 10
        );
    }
}

#[test]
fn a_hundred_thousand_blocks_compile_on_a_small_stack() {
    let module = shapes::module(Shape::Branches, 50_000);
    assert!(module.kernels().all(|(_, kernel)| kernel.blocks().len() > 100_000));
    for target in [Target::IVB, Target::TGL] {
        let compile = || Compiler::new(target).options(Options::new().check(false)).compile(&module).unwrap();
        let small = std::thread::Builder::new().stack_size(256 << 10);
        let compiled = std::thread::scope(|scope| small.spawn_scoped(scope, compile).unwrap().join().unwrap());
        assert!(compiled.summaries[0].instructions > 100_000);
    }
}
