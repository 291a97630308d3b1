//! What each stage and the whole pipeline cost for an instruction of IR.
#![allow(missing_docs)]

#[path = "../tests/it/shapes.rs"]
mod shapes;

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use gen_compiler::ir::Module;
use gen_compiler::{Compiler, Level, Options, Target};
use shapes::Shape;

const SHAPES: [Shape; 4] = [Shape::Straight, Shape::Branches, Shape::Pressure, Shape::Loop];

fn instructions(module: &Module) -> Throughput {
    Throughput::Elements(module.kernels().map(|(_, kernel)| kernel.ids().len() as u64).sum())
}

/// The time between the report before each run of `stage` and its own.
fn time_of(compiler: &mut Compiler, module: &Module, stage: &str) -> Duration {
    let (mut total, mut last) = (Duration::ZERO, Instant::now());
    let mut observe = |pass: gen_compiler::Pass| {
        total += if pass.name == stage { last.elapsed() } else { Duration::ZERO };
        last = Instant::now();
    };
    black_box(compiler.compile_observed(module, &mut observe).expect("the kernel compiles"));
    total
}

fn stages(criterion: &mut Criterion) {
    let (module, mut compiler) = (shapes::module(Shape::Loop, 300), Compiler::new(Target::SKL));
    let mut names = Vec::new();
    compiler.compile_observed(&module, &mut |pass| names.push(pass.name)).expect("the kernel compiles");
    // A module is verified only once.
    names.retain(|&name| name != "verify");
    names.sort_unstable();
    names.dedup();
    let mut group = criterion.benchmark_group("stage");
    group.throughput(instructions(&module)).sampling_mode(criterion::SamplingMode::Flat);
    group.warm_up_time(Duration::from_millis(20)).measurement_time(Duration::from_millis(100));
    for stage in names {
        group.bench_function(stage, |b| {
            b.iter_custom(|runs| (0..runs).map(|_| time_of(&mut compiler, &module, stage)).sum())
        });
    }
    group.finish();
}

fn pipeline(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("pipeline");
    for shape in SHAPES {
        let module = shapes::module(shape, 300);
        group.throughput(instructions(&module));
        for (target, level) in [(Target::SKL, Level::Full), (Target::TGL, Level::Full), (Target::SKL, Level::Quick)] {
            let mut compiler = Compiler::new(target).options(Options::new().level(level));
            let name = BenchmarkId::new(format!("{shape:?}"), format!("{target} {level:?}"));
            group.bench_function(name, |b| b.iter(|| compiler.compile(&module).map(|done| done.program.to_zebin())));
        }
    }
    group.finish();
}

criterion_group!(benches, stages, pipeline);
criterion_main!(benches);
