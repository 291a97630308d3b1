//! Compiles `twice.wgsl` into Rust source.

use std::path::Path;
use std::{env, fs};

use gen_compiler::{Compiler, Target, wgsl};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=twice.wgsl");
    let module = wgsl::translate(&fs::read_to_string("twice.wgsl")?, &wgsl::Options::new())?;
    let program = Compiler::new(Target::SKL).compile(&module)?.program;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("twice.rs"), program.to_rust())?)
}
