//! The whole pipeline, from IR to results in the simulator.

mod chips;
mod division;
mod doubles;
mod growth;
mod images;
mod locks;
mod machine_ir;
mod matrices;
mod misuse;
mod printf;
mod raw_send;
mod refusals;
mod register_files;
mod reuse;
mod scale;
#[cfg(feature = "wgsl")]
mod shaders;
mod shapes;

use gen_compiler::zebin::Grid;
use gen_compiler::{Compiler, Target};
use gen_sim::{Argument, Report, Simulator};

fn module(text: &str) -> gen_compiler::ir::Module {
    format!("version 1\n{text}").parse().unwrap_or_else(|error| panic!("{error}"))
}

/// Compiles the kernel `k` in the IR `text`, and runs one group of `items`.
fn run(simulator: Simulator<'_>, target: Target, text: &str, items: u32, arguments: &mut [Argument]) -> Report {
    let program = Compiler::new(target).compile(&module(text)).unwrap_or_else(|error| panic!("{error}")).program;
    let outcome = simulator.strict(true).run(&program, "k", &Grid::new(&[items]).local(&[items]), arguments);
    outcome.unwrap_or_else(|error| panic!("on {target}: {error}"))
}

fn dwords(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword)).collect()
}
