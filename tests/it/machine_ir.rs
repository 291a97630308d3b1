//! The machine IR of real kernels reads back after every pass, and a reused compiler gives what a new one does.

use gen_compiler::ir::Module;
use gen_compiler::{Compiler, Options, Target, mir};

fn modules() -> impl Iterator<Item = Module> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).unwrap();
    files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap().parse().unwrap())
}

#[test]
fn text_from_any_pass_compiles_to_the_same_code() {
    for target in [Target::BDW, Target::SKL] {
        for module in modules() {
            let mut texts = Vec::new();
            let mut keep = |pass: gen_compiler::Pass| texts.extend(pass.machine.map(ToString::to_string));
            let compiled = Compiler::new(target).compile_observed(&module, &mut keep).unwrap();
            assert_eq!(texts.len(), 1 + mir::Pass::ALL.len(), "these kernels are selected once");
            for text in texts {
                let mut function: mir::Function = text.parse().unwrap();
                assert_eq!(function.to_string(), text);
                let code = mir::Context::default().compile(&mut function).unwrap();
                assert!(code.bytes == compiled.program.kernels[0].code.bytes, "{text}");
            }
        }
    }
}

#[test]
fn a_reused_compiler_gives_what_a_new_one_does() {
    let new = || Compiler::new(Target::SKL).options(Options::new().registers(Some(40)));
    let mut reused = new();
    for module in modules() {
        assert_eq!(reused.compile(&module).unwrap().program, new().compile(&module).unwrap().program);
    }
}
