//! Shaders in WGSL and GLSL, in the interpreter and on every target, against results computed in Rust.

mod barriers;
mod cases;
mod errors;
mod language;
mod textures;

use std::path::{Path, PathBuf};
use std::process::Command;

use gen_compiler::ir::Module;
use gen_compiler::ir::interp::{self, Interpreter, Launch};
use gen_compiler::zebin::Grid;
use gen_compiler::{Compiler, Target, spirv, wgsl};
use gen_sim::{Argument, MathAccuracy, Simulator};

use self::cases::{Case, Expected};

fn path(name: &str, extension: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shaders").join(name).with_extension(extension)
}

fn from_wgsl(name: &str, case: &Case) -> Module {
    let options = case
        .constant
        .iter()
        .fold(wgsl::Options::new(), |options, &(id, value)| options.set(id.to_string(), value.into()));
    let source = std::fs::read_to_string(path(name, "wgsl")).unwrap();
    wgsl::translate(&source, &options).unwrap_or_else(|error| panic!("{name}.wgsl:{error}"))
}

fn glslang(name: &str) -> Vec<u8> {
    let output = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name).with_extension("spv");
    let mut glslang = Command::new("glslangValidator");
    glslang.args(["-V", "--target-env", "vulkan1.1", "-o"]).arg(&output).arg(path(name, "comp"));
    let done = glslang.output().expect("glslangValidator is missing: install Debian's glslang-tools");
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stdout));
    std::fs::read(output).unwrap()
}

fn from_glsl(name: &str, case: &Case) -> Module {
    let options =
        case.constant.iter().fold(spirv::Options::new(), |options, &(id, value)| options.specialize(id, value));
    spirv::translate(&glslang(name), &options).unwrap_or_else(|error| panic!("{name}.comp: {error}"))
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn assert_result(case: &Case, output: &[u8], engine: &str) {
    let got: Vec<u32> = output.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    match &case.expected {
        Expected::Words(wanted) => assert_eq!(&got, wanted, "on {engine}"),
        Expected::Floats(wanted) => {
            assert_eq!(got.len(), wanted.len());
            for (index, (got, wanted)) in got.into_iter().map(f32::from_bits).zip(wanted).enumerate() {
                let is_close = (f64::from(got) - wanted).abs() <= 1e-5 * wanted.abs().max(1.0);
                assert!(is_close, "on {engine}, element {index} is {got}, not {wanted}");
            }
        }
    }
}

fn check(module: &Module, case: &Case) {
    let group = module.kernels().find_map(|(_, function)| function.kernel()?.group_size).unwrap();
    let push_constants = case.push_constants.as_deref().map(bytes);
    for width in [8, 32] {
        let mut buffers: Vec<Vec<u8>> = case.buffers.iter().map(|words| bytes(words)).collect();
        let mut arguments: Vec<_> = buffers.iter_mut().map(|bytes| interp::Argument::Buffer(bytes)).collect();
        arguments.extend(push_constants.as_deref().map(interp::Argument::Value));
        let interpreter = Interpreter::new(module).unwrap().subgroup_width(width);
        let report = interpreter.run("main", &Launch::new(case.global, group), &mut arguments).unwrap();
        assert!(report.unspecified_bits(0).iter().all(|&bits| bits == 0));
        assert_result(case, &buffers[0], "the interpreter");
    }
    for &target in Target::ALL {
        let program = Compiler::new(target).compile(module).unwrap_or_else(|error| panic!("{error}")).program;
        let buffers = case.buffers.iter().map(|words| Argument::Buffer(bytes(words)));
        let mut arguments: Vec<_> = buffers.chain(push_constants.clone().map(Argument::Bytes)).collect();
        let simulator = Simulator::new(target).strict(true).math(MathAccuracy::WorstCase);
        let run = simulator.run(&program, "main", &Grid::new(&case.global), &mut arguments);
        run.unwrap_or_else(|error| panic!("on {target}: {error}"));
        assert_result(case, arguments[0].bytes(), target.name());
    }
}

#[test]
fn a_large_table_stays_in_constant_memory() {
    let text = from_wgsl("crc", &cases::crc()).to_string();
    assert!(text.contains("load.constant") && text.contains("constant size 128"), "{text}");
}

#[test]
fn exp_is_within_its_bound_whichever_way_the_math_unit_errs() {
    let source = "@group(0) @binding(0) var<storage, read_write> data: array<f32>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) { data[id.x] = exp(data[id.x]); }";
    let module = wgsl::translate(source, &wgsl::Options::new()).unwrap();
    let program = Compiler::new(Target::SKL).compile(&module).unwrap().program;
    // From -87 to 87, and densest near 0, where the bound is tightest.
    let inputs: Vec<f32> = (-8192..8192i16).map(|n| 87.0 * (f32::from(n) / 8192.0).powi(3)).collect();
    for math in [MathAccuracy::High, MathAccuracy::Low] {
        let mut arguments = [Argument::Buffer(inputs.iter().flat_map(|x| x.to_le_bytes()).collect())];
        let grid = Grid::new(&[inputs.len() as u32]);
        Simulator::new(Target::SKL).math(math).run(&program, "main", &grid, &mut arguments).unwrap();
        for (&x, &got) in inputs.iter().zip(arguments[0].bytes().as_chunks().0) {
            let (x, got) = (f64::from(x), f64::from(f32::from_le_bytes(got)));
            let ulp = (x.exp().max(got).log2().floor() - 23.0).exp2();
            assert!((got - x.exp()).abs() <= (3.0 + 2.0 * x.abs()) * ulp, "exp({x}) is not {got}");
        }
    }
}

macro_rules! shaders {
    (both: $($both:ident)*; wgsl: $($wgsl:ident)*; glsl: $($glsl:ident)*;) => {
        shaders!(in_wgsl from_wgsl #[cfg(test)] $($both)* $($wgsl)*);
        shaders!(in_glsl from_glsl #[ignore = "needs glslang-tools"] $($both)* $($glsl)*);
    };
    ($language:ident $translate:ident #[$attribute:meta] $($name:ident)*) => {
        mod $language {$(
            #[test]
            #[$attribute]
            fn $name() {
                let case = super::cases::$name();
                super::check(&super::$translate(stringify!($name), &case), &case);
            }
        )*}
    };
}

shaders! {
    both: saxpy reduce scan histogram matmul blur particles skinning collatz life sort tonemap gaussian bitmap compact
        softmax machine quantize optics plot crc;
    wgsl: guarantees;
    glsl: solve quads;
}
