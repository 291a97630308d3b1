//! A compiler that is used again keeps its memory, and nothing else.

use gen_compiler::ir::Module;
use gen_compiler::{Compiler, Options, Target};

use crate::shapes::{self, Shape};

const SHAPES: [Shape; 4] = [Shape::Branches, Shape::Straight, Shape::Loop, Shape::Pressure];

fn compiler(target: Target) -> Compiler {
    Compiler::new(target).options(Options::new().check(false))
}

fn zebin(compiler: &mut Compiler, module: &Module) -> Vec<u8> {
    compiler.compile(module).unwrap().program.to_zebin().unwrap()
}

#[test]
fn earlier_kernels_do_not_change_the_code() {
    for target in [Target::IVB, Target::SKL, Target::BMG] {
        let mut used = compiler(target);
        for (shape, size) in [200, 10].into_iter().flat_map(|size| SHAPES.map(|shape| (shape, size))) {
            let module = shapes::module(shape, size);
            assert!(zebin(&mut used, &module) == zebin(&mut compiler(target), &module), "{shape:?} on {target}");
        }
    }
}

#[test]
fn a_warm_compile_allocates_little_beyond_its_result() {
    // The result alone has seven allocations.
    const MOST: u64 = 16;
    for target in [Target::SKL, Target::BMG] {
        for shape in SHAPES {
            let (module, mut compiler) = (shapes::module(shape, 200), compiler(target));
            let mut compile = || _ = compiler.compile(&module).unwrap();
            (0..4).for_each(|_| compile());
            let count = allocation_counter::measure(compile).count_total;
            assert!(count <= MOST, "{shape:?} on {target} takes {count} allocations");
        }
    }
}

#[test]
fn threads_can_share_and_send_a_compiler() {
    let (module, mut compiler) = (shapes::module(Shape::Loop, 10), compiler(Target::SKL));
    let here = zebin(&mut compiler, &module);
    let shared = std::sync::RwLock::new(compiler);
    let there = std::thread::scope(|scope| scope.spawn(|| zebin(&mut shared.write().unwrap(), &module)).join());
    assert!(there.unwrap() == here);
}
