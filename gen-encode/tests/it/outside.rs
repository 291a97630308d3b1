//! Comparisons with tools that we did not write: Intel's assembler, and for Gen7 IGT's disassembler.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::process::Command;

use gen_encode::text::{self, Assembler};
use gen_encode::{encode, strategy};
use gen_isa::{Arf, Format, Instruction, Message, MessageOp, Opcode, Operand, Options, Place, Target, Type};

use crate::{sample, show};

const IGA_TARGETS: [(Target, &str); 8] = [
    (Target::HSW, "-p=7p5"),
    (Target::BDW, "-p=8"),
    (Target::SKL, "-p=9"),
    (Target::ICL, "-p=11"),
    (Target::TGL, "-p=12p1"),
    (Target::DG2, "-p=12p71"),
    (Target::BMG, "-p=2"),
    (Target::PTL, "-p=3"),
];

/// Runs a test for each platform in a thread of its own, so that all report.
fn on_each_platform(test: fn(Target, &str)) {
    std::thread::scope(|scope| {
        IGA_TARGETS.iter().for_each(|&(target, platform)| drop(scope.spawn(move || test(target, platform))))
    });
}

fn run(program: &str, package: &str, arguments: &[&OsStr]) -> String {
    let output = Command::new(program).args(arguments).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program} ({error}): it comes from {package}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    let errors: Vec<_> = errors.lines().skip_while(|line| !line.contains("error")).take(30).collect();
    assert!(output.status.success(), "{program} {arguments:?} failed:\n{}", errors.join("\n"));
    String::from_utf8_lossy(&output.stdout).into()
}

fn iga(target: Target, arguments: &[&str], text: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in.asm"), folder.path().join("out.bin"));
    fs::write(&input, text).unwrap();
    let files = [input.as_os_str(), "-o".as_ref(), output.as_os_str()];
    // Debian 12's knows nothing after Xe-LP.
    let (program, package) = match target.has_load_store_cache() {
        true => (concat!(env!("CARGO_MANIFEST_DIR"), "/../target/current-igc/bin/iga64"), "tools/current-igc"),
        false => ("iga64", "libigc-tools"),
    };
    run(program, package, &arguments.iter().map(OsStr::new).chain(files).collect::<Vec<_>>());
    fs::read(output).unwrap()
}

fn each_instruction(mut code: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || code.split_off(..if *code.get(3)? & 0x20 == 0 { 16 } else { 8 }))
}

/// Fails with the count and an example of each mnemonic's differences.
fn assert_none(target: Target, differences: impl Iterator<Item = (Opcode, String)>) {
    let mut by_opcode = BTreeMap::new();
    differences.for_each(|(opcode, example)| by_opcode.entry(opcode).or_insert((0, example)).0 += 1);
    let report: Vec<_> = by_opcode.values().map(|(count, example)| format!("{count} like {example}")).collect();
    assert!(report.is_empty(), "{target}:\n{}", report.join("\n"));
}

fn compare(target: Target, instructions: &[Instruction], ours: &[u8], theirs: &[u8]) {
    let words = |bytes: &[u8]| {
        bytes.as_chunks().0.iter().rev().map(|&word| format!("{:08x} ", u32::from_le_bytes(word))).collect::<String>()
    };
    let pairs = instructions.iter().zip(each_instruction(ours).zip(each_instruction(theirs)));
    let differences = pairs.filter(|(_, (ours, theirs))| ours != theirs).map(|(instruction, (ours, theirs))| {
        (
            instruction.opcode,
            format!("{}\n  ours {}\n  IGA's {}", show(target, instruction), words(ours), words(theirs)),
        )
    });
    assert_none(target, differences);
    assert_eq!(ours.len(), theirs.len());
}

fn listing(target: Target, instructions: &[Instruction]) -> String {
    instructions.iter().map(|instruction| show(target, instruction) + "\n").collect()
}

/// IGA refuses source modifiers on Haswell's `math`, which the manual allows and Mesa uses.
fn iga_reads(target: Target, instruction: &Instruction) -> bool {
    !(target == Target::HSW && instruction.opcode == Opcode::Math && instruction.src.iter().any(Operand::has_modifier))
}

#[test]
#[ignore = "needs libigc-tools"]
fn random_instructions_encode_as_iga_assembles_their_text() {
    on_each_platform(|target, platform| {
        let margin = [Instruction::NOP; 4];
        let mut instructions = [&margin[..], &sample(30_000, strategy::legal_instruction(target)), &margin].concat();
        instructions.retain(|it| iga_reads(target, it));
        let ours: Vec<u8> = instructions.iter().flat_map(|it| encode(target, it).unwrap().to_vec()).collect();
        compare(target, &instructions, &ours, &iga(target, &["-a", "-n", platform], &listing(target, &instructions)));
    });
}

#[test]
#[ignore = "needs libigc-tools"]
fn random_instructions_compact_as_iga_compacts_them() {
    on_each_platform(|target, platform| {
        let mut instructions = sample(60_000, strategy::legal_instruction(target));
        instructions.retain(|it| (it.opcode.is_alu() || it.opcode == Opcode::Sync) && iga_reads(target, it));
        // Up to Gen11, IGA compacts an offset of 4 lanes away, although no compact form has room for it.
        instructions.retain(|it| target.has_software_scoreboard() || it.state.offset % 8 == 0);
        let text = listing(target, &instructions);
        let ours = Assembler::new(target).compact(true).assemble(&text).unwrap();
        compare(target, &instructions, &ours, &iga(target, &["-a", "-Xautocompact", platform], &text));
    });
}

#[test]
#[ignore = "needs libigc-tools"]
fn iga_explains_messages_as_we_do() {
    use MessageOp::*;
    let target = Target::SKL;
    let messages = sample(2000, strategy::message(target));
    let send = |message: &Message| {
        let register = |number| Operand::grf(number, Type::UD);
        let state = gen_isa::ExecState::new(message.lanes.max(8));
        Instruction::send(target, state, register(10), register(112), Operand::NONE, message.send_info(target).unwrap())
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("code.bin");
    fs::write(&path, messages.iter().flat_map(|it| encode(target, &send(it)).unwrap().to_vec()).collect::<Vec<_>>())
        .unwrap();
    let listing = run("iga64", "libigc-tools", &["-d".as_ref(), "-p=9".as_ref(), path.as_os_str()]);
    let comments: Vec<_> =
        listing.lines().filter_map(|line| line.split_once("//")).map(|(_, comment)| comment).collect();
    assert_eq!(comments.len(), messages.len());
    for (message, comment) in messages.iter().zip(comments) {
        let words = match message.op {
            UntypedRead { channels } | UntypedWrite { channels } => {
                let names = "xyzw".chars().enumerate().filter(|(index, _)| channels >> index & 1 != 0);
                format!("with {}", names.map(|(_, name)| name).collect::<String>())
            }
            Atomic { op, .. } => if op.is_float() { "float atomic" } else { "int" }.into(),
            ByteRead { .. } | ByteWrite { .. } => "byte".into(),
            DwordRead { .. } | DwordWrite { .. } => "dword".into(),
            QwordRead { .. } | QwordWrite { .. } => "qword".into(),
            BlockRead { owords, .. } | BlockWrite { owords } => format!("x{owords}"),
            ScratchRead { registers, .. } | ScratchWrite { registers, .. } => format!("x{registers}"),
            Fence { .. } => "fence".into(),
            Barrier => "barrier".into(),
            _ => "end of thread".into(),
        };
        let says_write = comment.contains("write") || comment.contains("atomic");
        assert!(comment.contains(&words) && says_write == message.writes_memory(), "`{message}` is to IGA `{comment}`");
    }
}

/// The words of a line of classic syntax, in a spelling that both tools share. Null and float immediates are left out,
/// as IGT prints no region for the one and few digits of the other.
fn words_of(line: &str) -> Vec<String> {
    let (operands, controls) = line.split_once('{').unwrap_or((line, ""));
    let operands = operands.to_lowercase().replace(':', "").replace("a0.0", "a0").replace(" 0]", "]");
    let names = [
        ("rsqt", "rsq"),
        ("fdiv", "tan"),
        ("sqt", "sqrt"),
        ("idiv", "intdivmod"),
        ("iqot", "intdiv"),
        ("irem", "intmod"),
    ];
    let operands = names.iter().fold(operands, |text, (ours, theirs)| text.replace(ours, theirs));
    let is_float = |word: &str| word.ends_with('f') && !word.ends_with("vf") && !word.contains(['<', '(']);
    let plain = |word: &str| match word.strip_prefix("0x") {
        Some(digits) => digits.trim_start_matches('0').into(),
        None => String::from(word),
    };
    let mut controls: Vec<_> = controls.to_lowercase().replace(',', " ").split_whitespace().map(String::from).collect();
    controls.retain(|word| !word.ends_with('n'));
    controls.sort();
    operands
        .split_whitespace()
        .filter(|word| !word.starts_with("null") && !is_float(word))
        .map(plain)
        .chain(controls)
        .collect()
}

/// Whether IGT's disassembler knows all that the instruction uses. It predates some of Gen7.
fn igt_reads(target: Target, instruction: &Instruction) -> bool {
    use Opcode::*;
    let is_known =
        |operand: &Operand| !matches!(operand.ty(), Type::DF | Type::UV | Type::VF) && !operand.is_arf(Arf::TM0);
    matches!(instruction.opcode.format(), Format::Unary | Format::Binary)
        && instruction.sources().iter().chain([&instruction.dst]).all(is_known)
        && !matches!(instruction.opcode, F32to16 | F16to32 | Bfrev | Bfi1 | Fbh | Fbl | Cbit | Addc | Subb)
        && !instruction.options.has(Options::ATOMIC | Options::BREAKPOINT)
        && instruction.state.predicate.group() < 32
        // It divides the number of a destination's address register by the size of the type.
        && !matches!(instruction.dst.place(target), Place::Indirect { address: 1.., .. })
}

#[test]
#[ignore = "needs intel-gpu-tools"]
fn igt_reads_random_gen7_instructions_as_we_do() {
    let target = Target::IVB;
    let mut instructions = sample(40_000, strategy::legal_instruction(target));
    instructions.retain(|instruction| igt_reads(target, instruction));
    let row = |instruction| {
        let encoded = encode(target, instruction).unwrap();
        let words: Vec<_> =
            encoded.as_chunks().0.iter().map(|&word| format!("{:#010x}", u32::from_le_bytes(word))).collect();
        format!("{{ {} }},\n", words.join(", "))
    };
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("code.txt");
    fs::write(&path, instructions.iter().map(row).collect::<String>()).unwrap();
    let listing = run("intel-gen4disasm", "intel-gpu-tools", &["-g".as_ref(), "7".as_ref(), path.as_os_str()]);
    let theirs: Vec<_> = listing.split_inclusive(';').collect();
    assert!(instructions.len() > 20_000 && theirs.len() >= instructions.len());
    let differences = instructions.iter().zip(theirs).filter_map(|(instruction, theirs)| {
        let (ours, theirs) = (words_of(&text::display_classic(target, instruction).to_string()), words_of(theirs));
        (ours != theirs).then(|| (instruction.opcode, format!("{}\n  IGT's {}", ours.join(" "), theirs.join(" "))))
    });
    assert_none(target, differences);
}
