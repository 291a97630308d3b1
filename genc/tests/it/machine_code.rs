//! `asm`, `disasm`, `validate`, `evidence`, `targets` and `completions`, and what all commands do on failure.

use std::fs;
use std::process::Stdio;

use crate::folder::Folder;

const PROGRAM: &str = "\
top:
    add (8|M0) r2.0<1>:d r2.0<8;8,1>:d 1:d
    (W&f0.0) jmpi top
    (W) send (8|M0) null r127 0x27 0x02000010 {EOT}
";

#[test]
fn a_listing_assembles_to_the_same_code() {
    let folder = Folder::with(&[("größe.asm", PROGRAM.as_bytes())]);
    folder.ok("asm größe.asm --target skl --compact -o a.bin");
    folder.ok("validate a.bin --target kabylake");
    folder.ok("disasm a.bin --target 0x5916 --offsets -o b.asm");
    folder.ok("asm b.asm --target gen9 -o b.bin");
    assert_eq!((folder.read("a.bin").len(), folder.read("a.bin")), (40, folder.read("b.bin")));
    assert!(folder.ok("disasm a.bin -t skl --classic").contains("add(8) g2<1>:D g2<8,8,1>:D 1D"));
}

#[test]
fn text_in_other_encodings_is_read() {
    let utf16: Vec<u8> = format!("\u{feff}{PROGRAM}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"// gr\xf6\xdfe\n", PROGRAM.as_bytes()].concat();
    let folder = Folder::with(&[("0.asm", PROGRAM.as_bytes()), ("1.asm", &utf16), ("2.asm", &latin1)]);
    (0..3).for_each(|index| drop(folder.ok(&format!("asm {index}.asm -t skl -o {index}.bin"))));
    assert_eq!([folder.read("1.bin"), folder.read("2.bin")], [folder.read("0.bin"), folder.read("0.bin")]);
}

#[test]
fn an_error_shows_its_line_and_leaves_the_output_alone() {
    let folder = Folder::with(&[("bad.asm", b"nop\nmov (8) r1:f r2:x\n"), ("out.bin", b"precious")]);
    let error = folder.fails(1, "asm bad.asm -t skl -o out.bin");
    assert!(
        error.contains("bad.asm:2:17") && error.contains("mov (8) r1:f r2:x") && !error.contains('\x1b'),
        "{error}"
    );
    assert_eq!(folder.read("out.bin"), b"precious");
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 2);
}

#[test]
fn a_file_of_the_wrong_kind_is_told_as_such() {
    let spirv = 0x0723_0203u32.to_le_bytes().repeat(8);
    let folder =
        Folder::with(&[("a.asm", PROGRAM.as_bytes()), ("m.spv", &spirv), ("m.bc", b"BC\xc0\xde"), ("empty", b"")]);
    folder.ok("asm a.asm -t skl -o a.bin");
    let cases = [
        ("disasm a.asm", "this is text"),
        ("validate m.spv", "this is a SPIR-V module"),
        ("validate empty", "has no instructions"),
        ("asm a.bin -o out", "this is binary data"),
        ("asm a.asm -o missing/out", "cannot write"),
        ("compile m.bc -o out", "this is LLVM bitcode"),
        ("compile a.bin -o out", "this is binary data"),
        ("disasm missing", "missing: "),
    ];
    for (line, words) in cases {
        let error = folder.fails(1, &format!("{line} -t skl"));
        assert!(error.contains(words), "{line}: {error}");
    }
    assert!(folder.fails(2, "disasm a.bin -t gen10").contains("unknown target"));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::with(&[("long.asm", "nop\n".repeat(50_000).as_bytes())]);
    folder.ok("asm long.asm -t skl -o long.bin");
    let mut child =
        folder.command("disasm long.bin -t skl").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[test]
fn validate_reports_every_fault_and_auto_deps_mends_the_scoreboard() {
    let text = "mov (8) r1:d 1:d \n mov (8) r2:d r1:d \n math.inv (8) r3:f r4:f";
    let folder = Folder::with(&[("a.asm", text.as_bytes())]);
    folder.ok("asm a.asm -t tgl -o a.bin");
    let error = folder.fails(1, "validate a.bin -t tgl");
    assert!(
        error.contains("2 faults") && error.contains("at offset 0x10") && error.contains("at offset 0x20"),
        "{error}"
    );
    folder.ok("asm a.asm -t tgl --auto-deps -o a.bin");
    folder.ok("validate a.bin -t tgl");
}

#[test]
fn evidence_lists_what_no_reference_has() {
    let ours = "add (8) r1:ud r2:ud 1:ud \n lzd (8) r1:ud r2:ud \n send (8) r1 r2 0xC 0x02106E07 \n send (8) r1 r2 0xC 0x02106EFE";
    let theirs = "add (16) r5:d r7:d 9:d \n send (8) r1 r2 0xC 0x02106E00";
    let folder = Folder::with(&[("ours.asm", ours.as_bytes()), ("theirs.asm", theirs.as_bytes())]);
    folder.ok("asm ours.asm -t skl -o ours.bin");
    folder.ok("asm theirs.asm -t skl -o theirs.bin");
    let report = folder.ok("evidence ours.bin -t skl --reference theirs.bin");
    assert!(
        report.contains("lzd r:d r:d") && report.contains("local memory") && report.contains("2 of 4 forms"),
        "{report}"
    );
    assert!(folder.ok("evidence ours.bin -t skl --fine --reference theirs.bin").contains("3 of 4 forms"));
}

#[test]
fn evidence_takes_offsets_of_any_size_for_one_form() {
    let load = |ex_desc: u32, desc: u32| format!("send.ugm (16) r4 r2 null:0 {ex_desc:#x} {desc:#x}\n");
    let ours = [0, 0x8000, 0x10000].map(|offset| load(offset, 0x6210_0500)).concat();
    let folder = Folder::with(&[("ours.asm", ours.as_bytes()), ("theirs.asm", load(0, 0x6218_0500).as_bytes())]);
    folder.ok("asm ours.asm -t bmg -o ours.bin");
    folder.ok("asm theirs.asm -t bmg -o theirs.bin");
    let report = folder.ok("evidence ours.bin -t bmg --reference theirs.bin");
    assert!(report.contains("with an offset") && report.contains("1 of 2 forms, in 2 of 3"), "{report}");
    assert!(folder.ok("evidence ours.bin -t bmg --fine --reference theirs.bin").contains("2 of 2 forms"));
}

#[test]
fn targets_and_completions_are_listed() {
    let folder = Folder::with(&[]);
    assert_eq!(folder.ok("targets").lines().count(), 1 + gen_isa::Target::ALL.len());
    assert!(folder.ok("targets 8086:9a49").starts_with("tgl: Gen12"));
    assert!(folder.ok("completions bash").contains("ivb hsw bdw chv skl bxt icl tgl"));
}

#[test]
fn an_erratum_is_a_warning_unless_the_check_is_strict() {
    let text = "cmp (1|M0) (eq)f0.0 null<1>:ud r0.0<0;1,0>:ud 0x0:ud
        (W) mov (8) r127:ud r0:ud \n (W) send (8|M0) null r127 0x27 0x02000010 {EOT}";
    let launch = r#"{"raw": {"payload": "r0.bin", "thread_bytes": 32, "masks": [255], "groups": 1}, "buffers": []}"#;
    let folder = Folder::with(&[("a.asm", text.as_bytes()), ("r0.bin", &[0; 32]), ("launch.json", launch.as_bytes())]);
    folder.ok("asm a.asm -t ivb -o a.bin");
    for command in ["validate a.bin -t ivb", "run a.bin -t ivb --launch launch.json"] {
        let warning = folder.fails(0, command);
        assert!(warning.starts_with("warning") && warning.contains("CompareSwitch"), "{warning}");
        assert!(folder.fails(1, &format!("{command} --strict")).contains("CompareSwitch"));
    }
}

#[test]
fn disasm_prints_what_lies_around_bytes_that_do_not_decode() {
    let folder = Folder::with(&[("a.asm", b"mov (8) r1:d 5:d \n nop \n mov (8) r1:d 7:d")]);
    folder.ok("asm a.asm -t tgl -o a.bin");
    let mut code = folder.read("a.bin");
    code[16] = 0x7f;
    folder.write("a.bin", code);
    let output = folder.command("disasm a.bin -t tgl").output().unwrap();
    let listing = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(["5:d", "// at offset 0x10", "7:d"].iter().all(|part| listing.contains(part)), "{listing}");
    folder.fails(1, "disasm a.bin -t tgl -o a.txt");
    assert_eq!(folder.read("a.txt"), listing.as_bytes());
}

/// Haswell takes media blocks at its own data port and at Ivy Bridge's.
#[test]
fn a_raw_launch_draws_on_a_buffer_that_has_a_pitch() {
    let launch = |pitch: u32| {
        format!(
            r#"{{"raw": {{"payload": "r0.bin", "thread_bytes": 32, "masks": [255], "groups": 1}},
                "buffers": [{{"buffer": "in.bin", "address": 4096, "bti": [0], "pitch": {pitch}, "save": "out.bin"}}]}}"#
        )
    };
    for (target, port) in [("ivb", 0x5), ("hsw", 0x5), ("hsw", 0xC), ("skl", 0xC)] {
        // A block of 4 by 2 bytes, at column 8 of row 1.
        let program = format!(
            "mov (8) r2:ud r0:ud \n mov (1) r2.0:ud 8:ud \n mov (1) r2.1:ud 1:ud \n mov (1) r2.2:ud 0x10003:ud
             mov (8) r3:ud 0x04030201:ud \n send (8) null r2 {port} 0x040A8000
             mov (8) r127:ud r0:ud \n send (8) null r127 0x27 0x02000010 {{EOT}}"
        );
        let folder = Folder::with(&[("a.asm", program.as_bytes()), ("r0.bin", &[0; 32]), ("in.bin", &[9; 64])]);
        folder.ok(&format!("asm a.asm -t {target} -o a.bin"));
        let run = format!("run a.bin -t {target} --launch launch.json --out-dir .");
        folder.write("launch.json", launch(16));
        folder.ok(&run);
        let mut picture = [9; 64];
        [24, 40].into_iter().for_each(|at| picture[at..at + 4].copy_from_slice(&[1, 2, 3, 4]));
        assert_eq!(folder.read("out.bin"), picture, "{target}");
        folder.write("launch.json", launch(24));
        assert!(folder.fails(1, &run).contains("has 64 bytes"));
    }
}
