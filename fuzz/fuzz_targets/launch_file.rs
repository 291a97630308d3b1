//! Launch files, through `genc run` itself, for a kernel `k` and a file `a` in a folder of their own.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use gen_compiler::{Target, encode};
use gen_zebin::{Access, Argument, ArgumentKind, Kernel, Program};
use tempfile::TempDir;

/// The launch size has limits, but they allow launches that would take a fuzzer too long.
const MOST_DIGITS: usize = 9;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let mut kernel = Kernel::new("k", 8);
    let code = "(W) mov (8) r127:ud r0:ud \n (W) send (8) null r127 0x27 0x02000010";
    kernel.code = encode::assemble(Target::SKL, code).unwrap().into();
    kernel.add_argument(Argument::new("buffer", ArgumentKind::Buffer { access: Access::ReadWrite, surface: Some(0) }));
    kernel.add_argument(Argument::new("value", ArgumentKind::Value { size: 4 }));
    let mut program = Program::new(Target::SKL);
    program.kernels.push(kernel);
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("program"), program.to_zebin().unwrap()).unwrap();
    fs::write(folder.path().join("a"), [1; 256]).unwrap();
    folder
});

/// Whether the sizes of a launch multiply to a large one that is still within the limits.
fn is_slow(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let after = |key| text.split(key).skip(1).map(|rest| rest.split([']', '}']).next().unwrap_or(rest));
    let digits = |sizes: &str| sizes.bytes().filter(u8::is_ascii_digit).count();
    after("\"global\"").chain(after("\"groups\"")).any(|sizes| (6..=2 * MOST_DIGITS).contains(&digits(sizes)))
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    // Without separators or escapes, a path stays in the folder.
    if input.iter().any(|byte| b"/\\\0".contains(byte)) || is_slow(input) {
        return;
    }
    let [program, launch, out] =
        ["program", "launch", "out"].map(|name| FOLDER.path().join(name).display().to_string());
    fs::write(&launch, input).unwrap();
    genc::main(["genc", "run", &program, "-t", "skl", "--launch", &launch, "--out-dir", &out]);
    _ = fs::remove_dir_all(out);
});
