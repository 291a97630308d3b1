//! Text tests of the passes: IR in, IR out.
//!
//! Each `tests/passes/NAME.gir` has a kernel `test` with one buffer, and a line `// passes: PASS ...`. The kernel is
//! inlined and goes through those passes. It must then print as `NAME.snap` says, and compute what it did before.
//! `INSTA_UPDATE=always cargo test -p gen-ir --lib` writes the expectations anew.

use std::path::Path;
use std::string::String;
use std::vec::Vec;
use std::{format, fs};

use super::Unit;
use super::pipeline::{Pass, Pipeline};
use crate::interp::{Argument, Interpreter, Launch};
use crate::{Function, Module};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes");

/// The buffer after eight work-items have run on it.
fn results(module: &Module) -> Vec<u8> {
    let mut buffer: Vec<u8> = (0..64u32).flat_map(|n| (n * 7 % 11).to_le_bytes()).collect();
    let launch = Launch::new([8, 1, 1], [8, 1, 1]);
    Interpreter::new(module).unwrap().run("test", &launch, &mut [Argument::Buffer(&mut buffer)]).unwrap();
    buffer
}

fn check(path: &Path) {
    let (name, text) = (path.file_stem().unwrap().to_str().unwrap(), fs::read_to_string(path).unwrap());
    let module: Module = text.parse().unwrap_or_else(|error| panic!("{name}: {error}"));
    let (id, _) = module.kernels().next().unwrap();
    let mut verify = |pass, function: &Function| {
        function.verify().unwrap_or_else(|error| panic!("{name}, after {pass}: {error}"));
    };
    let mut unit = Unit::default();
    let mut pipeline = Pipeline::new(&module, &mut unit, &mut verify);
    pipeline.inline(id).unwrap();
    for word in text.lines().find_map(|line| line.strip_prefix("// passes:")).unwrap().split_whitespace() {
        let pass = Pass::ALL.iter().copied().find(|pass| pass.name() == word);
        pipeline.run(pass.unwrap_or_else(|| panic!("{name}: there is no pass `{word}`"))).unwrap();
    }
    let (function, mut after) = (unit.function, module.clone());
    let printed = format!("{function}");
    after.define_function(id, function);
    assert_eq!(results(&after), results(&module), "{name} computes something else as\n{printed}");
    insta::with_settings!({snapshot_path => FOLDER, prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, printed);
    });
}

#[test]
fn each_file_gives_its_snapshot() {
    inputs().for_each(|name| check(&Path::new(FOLDER).join(name)));
}

#[test]
fn each_pass_has_a_file_named_after_it() {
    for pass in Pass::ALL.iter().map(|pass| pass.name()).chain(["inline"]) {
        assert!(inputs().any(|name| name.starts_with(&pass.replace('-', "_"))), "no file tests `{pass}`");
    }
}

fn inputs() -> impl Iterator<Item = String> {
    let names = fs::read_dir(FOLDER).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| name.ends_with(".gir"))
}
