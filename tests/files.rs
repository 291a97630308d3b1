//! Text tests: each file of `tests/files` is a kernel, with comments that say what must hold of it.
//!
//! | comment | meaning |
//! |---|---|
//! | `// in: N ...`, `// s: N` | The dwords that the buffer `in` repeats, and the scalar. |
//! | `// out: N ...` | The first dwords of `out`. All of it must also equal the interpreter's, at every target and width. |
//! | `// only: TARGET ...` | The targets to run on, if not all. |
//! | `// code TARGET ... WIDTH:` | Picks the machine code that the next lines speak of. |
//! | `// ir:` | Picks the IR after the last pass instead. |
//! | `//   COUNT: PATTERN` | Just so many lines start with the pattern, in which `*` is any text without a space. |

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use gen_compiler::ir::Module;
use gen_compiler::ir::interp::{self, Interpreter, Launch};
use gen_compiler::zebin::Grid;
use gen_compiler::{Compiler, Level, Options, Target, encode};
use gen_sim::{Argument, Simulator};
use libtest_mimic::{Arguments, Failed, Trial};

/// The group, unless the kernel demands another. It leaves the last thread partly filled at every width.
const ITEMS: u32 = 36;
const BUFFER_BYTES: usize = 1024;

fn words<'a>(text: &'a str, key: &str) -> impl Iterator<Item = &'a str> {
    text.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(key)).unwrap_or_default().split_whitespace()
}

fn dwords(text: &str, key: &str) -> Vec<u8> {
    let number =
        |word: &str| word.strip_prefix("0x").map_or_else(|| word.parse::<i64>(), |hex| i64::from_str_radix(hex, 16));
    words(text, key).flat_map(|word| (number(word).unwrap() as u32).to_le_bytes()).collect()
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((fixed, rest)) = pattern.split_once('*') else { return text.starts_with(pattern) };
    let Some(text) = text.strip_prefix(fixed) else { return false };
    (0..=text.find(' ').unwrap_or(text.len())).any(|skipped| matches(rest, &text[skipped..]))
}

fn listing(module: &Module, target: Target, width: u32) -> String {
    let program = Compiler::new(target).options(Options::new().simd(Some(width))).compile(module).unwrap().program;
    encode::disassemble(target, encode::without_padding(&program.kernels[0].code.bytes)).unwrap()
}

fn last_ir(module: &Module) -> String {
    let mut last = String::new();
    Compiler::new(Target::SKL)
        .compile_observed(module, &mut |pass| pass.function.into_iter().for_each(|ir| last = ir.to_string()))
        .unwrap();
    last
}

fn check_text(text: &str, module: &Module) {
    let mut subjects: Vec<(String, String)> = Vec::new();
    for line in text.lines() {
        if let Some(head) = line.strip_prefix("// code ").and_then(|rest| rest.strip_suffix(':')) {
            let (targets, width) = head.rsplit_once(' ').unwrap();
            let subject = |target: &str| {
                (format!("{target} SIMD{width}"), listing(module, target.parse().unwrap(), width.parse().unwrap()))
            };
            subjects = targets.split(' ').map(subject).collect();
        } else if line == "// ir:" {
            subjects = vec![("the IR".into(), last_ir(module))];
        } else if let Some((count, pattern)) = line.strip_prefix("//   ").and_then(|rest| rest.split_once(": ")) {
            assert!(!subjects.is_empty(), "`{line}` speaks of nothing");
            for (name, subject) in &subjects {
                let lines = subject.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
                let found = lines.filter(|line| matches(pattern, line)).count();
                assert_eq!(found, count.parse::<usize>().unwrap(), "`{pattern}` in {name}:\n{subject}");
            }
        }
    }
}

fn check_values(text: &str, module: &Module) {
    let input: Vec<u8> = dwords(text, "in:").into_iter().cycle().take(BUFFER_BYTES).collect();
    let (scalar, first) = (dwords(text, "s:"), dwords(text, "out:"));
    let table: Vec<u8> = (100..116u32).flat_map(u32::to_le_bytes).collect();
    let only: Vec<Target> = words(text, "only:").map(|name| name.parse().unwrap()).collect();
    let demanded = module.kernels().next().and_then(|(_, function)| function.kernel()?.group_size);
    let size = demanded.unwrap_or([ITEMS, 1, 1]);
    assert!(!first.is_empty(), "the file states no result");
    for width in [8, 16, 32] {
        let (mut expected, mut unchanged) = (vec![0; BUFFER_BYTES], input.clone());
        let buffers = [&mut expected, &mut unchanged].map(|bytes| interp::Argument::Buffer(bytes));
        let mut arguments: Vec<_> =
            buffers.into_iter().chain([&scalar, &table].map(|bytes| interp::Argument::Value(bytes))).collect();
        Interpreter::new(module)
            .unwrap()
            .subgroup_width(width)
            .run("test", &Launch::new(size, size), &mut arguments)
            .unwrap();
        assert_eq!(expected[..first.len()], first, "in the interpreter");

        let has_width = |it: &&Target| width >= it.native_width().into() && (width < 32 || it.has_simd32());
        for &target in if only.is_empty() { Target::ALL } else { &only }.iter().filter(has_width) {
            let usual = Options::new().simd(Some(width)).check(true);
            for options in [usual, usual.level(Level::Quick), usual.large_buffers(true).scratch(false)] {
                let program = Compiler::new(target).options(options).compile(module).unwrap().program;
                let buffers = [vec![0; BUFFER_BYTES], input.clone()].map(Argument::Buffer);
                let mut arguments: Vec<_> =
                    buffers.into_iter().chain([&scalar, &table].map(|bytes| Argument::Bytes(bytes.clone()))).collect();
                Simulator::new(target)
                    .strict(true)
                    .run(&program, "test", &Grid::new(&size).local(&size), &mut arguments)
                    .unwrap();
                assert_eq!(arguments[0].bytes(), expected, "on {target} with {options:?}");
            }
        }
    }
}

fn check(path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let module = text.parse()?;
    assert!(text.contains("\n//   "), "the file states no pattern");
    check_values(&text, &module);
    check_text(&text, &module);
    Ok(())
}

fn main() -> ExitCode {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty(), "there are no text tests");
    paths.sort();
    let trial = |path: PathBuf| Trial::test(path.file_stem().unwrap().display().to_string(), move || check(&path));
    libtest_mimic::run(&Arguments::from_args(), paths.into_iter().map(trial).collect()).exit_code()
}
