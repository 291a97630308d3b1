//! Assembly text: known encodings, labels, text as people save it, and errors.

use gen_encode::text::{self, Assembler, Disassembler, Syntax, display_classic};
use gen_encode::{assemble, disassemble, encode};
use gen_isa::Target;
use proptest::prelude::*;

use crate::{lines, parse, runner};

/// What Intel's assembler makes of one instruction of each format, highest dword first.
const KNOWN: [(Target, &str, &str); 14] = [
    (Target::HSW, "(W) jmpi 32", "00000010 00001400 34001c00 00000220"),
    (Target::HSW, "if (8|M0) 32 48", "00060004 00000000 200001e0 00600022"),
    (Target::HSW, "mov (8|M0) r5.0<1>:w -5:w", "fffbfffb 00000000 20a001ed 00600001"),
    (Target::BDW, "math.invm (4|M0) (eo)f1.0 r98.mme1:f r48.nomme:f r76.mme3:f", "00600983 3a600608 0c413aea 0e400138"),
    (
        Target::SKL,
        "mad (1|M0) r9.3<1>:df r9.2<0;0>:df r9.3<0;0>:df r126.1<0>:df",
        "1f877013 3b809888 0998d800 0020015b",
    ),
    (Target::SKL, "sends (8|M0) r5:f r6 r7 a0.2 a0.0", "00000000 000220c0 20a070f8 00600033"),
    (Target::SKL, "send (8|M0) r[a0.1,32] r[a0.2,64] 0xC 0x02106E00", "02106e00 06008440 a2200208 0c600031"),
    (Target::SKL, "not (16|M0) r2.0<1>:d r26.0<8;8,1>:d {Compacted}", "001a0207 2002d604"),
    (Target::ICL, "call (8|M0) r7.2 r5.1", "000000a4 0a490000 20e80028 0060002c"),
    (Target::ICL, "madm (4|M0) r14.mme1:f r55.nomme:f r48.nomme:f r98.mme2:f", "18888461 06237831 0e104008 0040005d"),
    (Target::TGL, "goto.b (8|M0) 32 48", "00000020 00000030 0000c002 0003002e"),
    (Target::TGL, "send.dc1 (8|M0) r5 r6 r7 a0.2 a0.0 {Serialize}", "00000704 c0000604 05070202 00030031"),
    (Target::TGL, "sync.allrd ($2,$4)", "00000014 20000000 00014200 00000001"),
    (Target::TGL, "movi (8|M0) r5.0<1>:ud r[a0.0]<1,0>:ud null<0;1,0>:ud", "00000000 02f10000 05050220 00030063"),
];

#[test]
fn known_instructions_have_their_known_bytes() {
    for (target, text, words) in KNOWN {
        let bytes: Vec<u8> =
            words.rsplit(' ').flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_le_bytes()).collect();
        assert_eq!(encode(target, &parse(target, text)).unwrap()[..], bytes, "{text}");
    }
}

const PROGRAM: &str = "start:\nmov (8|M0) r1.0<1>:f 1.5:f\n(W&f0.0) jmpi end\n(W) jmpi start\nend:\n";

#[test]
fn labels_survive_a_round_trip() {
    let code = assemble(Target::SKL, PROGRAM).unwrap();
    assert_eq!(lines(Target::SKL, &code)[1..], ["(W&f0.0) jmpi 32", "(W) jmpi -32"]);
    let listing = disassemble(Target::SKL, &code).unwrap();
    assert!(listing.starts_with("L0:\n") && listing.ends_with("L48:\n"), "{listing}");
    assert_eq!(assemble(Target::SKL, &listing).unwrap(), code);
}

#[test]
fn text_as_people_save_it_gives_the_same_code() {
    let variants = [
        PROGRAM.replace('\n', "\r\n"),
        PROGRAM.replace('\n', "\r"),
        PROGRAM.replace(' ', "\t"),
        PROGRAM.replace(' ', " \u{a0}"),
        PROGRAM.replace('\n', "  \n\n"),
        PROGRAM.trim_end().into(),
        PROGRAM.replace('\n', " // größer, 大きい\n"),
        PROGRAM.replace(" r1", " /* naïve\n*/ r1"),
        PROGRAM.replace(":\n", ": ").replace('\n', ";"),
        PROGRAM.replace("(8|M0)", "( 8 | M0 )").replace("1.5:f", "0x3FC00000:F"),
    ];
    for text in variants {
        assert_eq!(assemble(Target::SKL, &text), assemble(Target::SKL, PROGRAM), "{text:?}");
    }
}

#[test]
fn errors_point_at_line_and_column() {
    let cases = [
        ("nop\n  mvo (8) r1:f r2:f", "2:3: unknown mnemonic `mvo`"),
        ("nop\r\n/* é */ rol (8) r1:d r2:d 1:d", "2:9: skl has no `rol`"),
        ("mov (8) r1.8<1>:f r2:f", "1:9: the subregister is no byte of the register"),
        ("mov (8) r1:w 70000:w", "1:14: the value does not fit its type"),
        ("mov (8) r1:f 1e50:f", "1:14: the value does not fit its type"),
        ("mov (8) r1:f r2<8;8>:f", "1:20: expected `,`, found `>`"),
        ("add (8) r1:f r2:f\nnop", "1:18: expected an operand, found the end of the line"),
        ("nop nop", "1:5: expected the end of the instruction, found `n`"),
        ("nop {Fast}", "1:6: unknown option `Fast`"),
        ("(W) jmpi nowhere", "1:10: there is no label `nowhere`"),
        ("a:\na:", "2:1: the label `a` is defined twice"),
        ("(W) jmpi 32", "1:1: the branch leads outside the code"),
        ("(f0.0) cmp (8) (lt)f1.0 null:f r1:f r2:f", "1:20: the condition must use the predicate's flag"),
        ("nop /* open", "1:5: expected the end of the instruction, found a comment that is never closed"),
    ];
    for (text, message) in cases {
        assert_eq!(assemble(Target::SKL, text).unwrap_err().to_string(), message);
    }
    assert!(Assembler::new(Target::SKL).numeric_labels(true).assemble("(W) jmpi 32").is_ok());
}

#[test]
fn special_floats_have_igas_names() {
    let bits = |literal: &str| parse(Target::SKL, &format!("mov (1) r1:f {literal}")).src[0].imm_bits().unwrap();
    let expected = [0xff80_0000, 0x7fc0_0000, 0xff80, 0x7f80_0001, 0x8000_0000, 1];
    assert_eq!(
        ["-inf:f", "qnan(0x0):f", "-qnan(0x180):hf", "snan(0x1):f", "-0.0:f", "1.4013e-45:f"].map(bits),
        expected
    );
}

#[test]
fn the_classic_syntax_is_beignets() {
    let classic = |text| display_classic(Target::HSW, &parse(Target::HSW, text)).to_string();
    assert_eq!(
        classic("(W) cmp (8|M8) (le)f0.1 null<1>:f -r2.1<0;1,0>:f 0.5:f {Switch}"),
        "cmp.le.f0.1(8) null<1>:F -g2.1<0,1,0>:F 0.5F { align1 WE_all 2Q Switch };"
    );
    let (mut listing, code) = (String::new(), assemble(Target::HSW, PROGRAM).unwrap());
    Disassembler::new(Target::HSW).syntax(Syntax::Classic).write(&code, &mut listing).unwrap();
    assert!(listing.contains("(+f0) jmpi(1) JIP: L48 { align1 WE_all };"), "{listing}");
}

#[test]
fn a_listing_goes_on_past_what_does_not_decode() {
    let (mut code, mut listing) = (assemble(Target::SKL, "nop; nop; mov (8) r1:d 7:d").unwrap(), String::new());
    code[16] = 0x7f;
    let outcome = Disassembler::new(Target::SKL).stream(&code, |text| listing.push_str(text));
    let lines: Vec<_> = listing.lines().collect();
    assert_eq!(outcome.map_err(|fault| fault.offset), Err(16));
    assert!(
        lines[0].contains("nop") && lines[1].starts_with("// at offset 0x10") && lines[2].contains("7:d"),
        "{listing}"
    );
}

#[test]
fn a_comment_explains_each_message() {
    let code = assemble(Target::SKL, "sends (16|M0) null r20 r22 0x8C 0x04025E03").unwrap();
    let listing = disassemble(Target::SKL, &code).unwrap();
    assert!(listing.ends_with("// untyped write x, SIMD16, surface 3; sends 2+2, receives 0\n"), "{listing}");
}

/// The reader skips blanks eight at a time, except near the end of the text.
#[test]
fn a_line_reads_the_same_wherever_it_stands() {
    let edit = prop::option::of((any::<prop::sample::Index>(), "[ -~]?"));
    crate::for_all(
        4000,
        |target| (gen_encode::strategy::legal_instruction(target), edit.clone()),
        |target, (instruction, edit)| {
            let mut line = crate::show(target, &instruction) + "\n";
            if let Some((at, replacement)) = edit {
                let at = at.index(line.len() - 1);
                line.replace_range(at..=at, &replacement);
            }
            let read = |text: &str| gen_encode::text::parse(target, text).ok();
            prop_assert_eq!(read(&(line.clone() + &" ".repeat(300))), read(&line), "{}", line);
            Ok(())
        },
    );
}

/// In a long text the reader recalls the words that it has met, whatever their register and their instruction.
#[test]
fn a_long_text_reads_as_its_lines_do() {
    let edit = prop::option::weighted(0.2, (any::<prop::sample::Index>(), "[ -~]?"));
    crate::for_all(
        4,
        |target| prop::collection::vec((gen_encode::strategy::legal_instruction(target), edit.clone()), 2000),
        |target, edited| {
            let assembler = Assembler::new(target).numeric_labels(true);
            let (mut text, mut code, mut wrong) = (String::new(), Vec::new(), Vec::new());
            for (instruction, edit) in edited {
                let mut line = crate::show(target, &instruction);
                if let Some((at, replacement)) = edit {
                    let at = at.index(line.len());
                    line.replace_range(at..=at, &replacement);
                }
                match assembler.assemble(&line) {
                    // A label could not stand twice.
                    Ok(bytes) if bytes.is_empty() || text::parse(target, &line).is_err() => {}
                    Ok(bytes) => {
                        text += &format!("{line}\n");
                        code.extend(bytes);
                    }
                    Err(_) => wrong.push(line),
                }
            }
            prop_assert!(text.len() > 64 << 10);
            prop_assert!(assembler.assemble(&text.repeat(2)).unwrap() == code.repeat(2));
            for line in wrong.iter().take(20) {
                prop_assert!(assembler.assemble(&format!("{text}{line}\n{:40}", "")).is_err(), "{}", line);
            }
            Ok(())
        },
    );
}

#[test]
fn damaged_text_never_panics() {
    let edits = prop::collection::vec((any::<prop::sample::Index>(), prop::option::of("[ -~é\n]")), 1..4);
    let outcome = runner(10_000).run(&(prop::sample::select(&KNOWN[..]), edits), |((target, text, _), edits)| {
        let mut characters: Vec<String> = text.chars().map(String::from).collect();
        for (at, replacement) in edits {
            *at.get_mut(&mut characters) = replacement.unwrap_or_default();
        }
        let text = characters.concat();
        if let Err(error) = assemble(target, &text) {
            prop_assert!(text.get(error.span()).is_some());
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn threads_change_neither_the_code_nor_the_error() {
    let line = |n: usize| format!("l{n}:\n add (8|M0) r2.0<1>:d r3.0<8;8,1>:d {n}:d\n(W) jmpi l{}\n", n * 7 % 20_000);
    let good: String = (0..20_000).map(line).collect();
    for (text, is_valid) in [(good.clone(), true), (good.clone() + "l1:", false), (good + "nonsense", false)] {
        let assembler = gen_encode::text::Assembler::new(gen_isa::Target::SKL);
        let [alone, shared] =
            [1, 3].map(|threads| assembler.threads(threads).assemble(&text).map_err(|fault| fault.to_string()));
        assert!(alone == shared && alone.is_ok() == is_valid);
    }
}

#[test]
fn a_lone_operand_reads_back() {
    let texts = [
        "r4.3<2;1,0>:w",
        "-(abs)r127.1<8;8,1>:f",
        "r3.1b<0;1,0>:d",
        "r2.0<4;4,1>.xxzw:f",
        "r6.mme2<1;1,0>:df",
        "null<0;1,0>:ud",
        "acc1.0<1;1,0>:f",
        "f1.1<0;1,0>:uw",
        "-r[a0.2,-32]<1,0>:ub",
        "-1.5:f",
        "0x7FC00001:f",
        "0x76543210:v",
        "~(abs)-7:q",
    ];
    for line in texts {
        let operand = text::parse_operand(Target::SKL, line).unwrap();
        assert_eq!(text::display_operand(Target::SKL, &operand).to_string(), line);
    }
    for line in ["", "r4.0<1;1,0>", "r4.8<1;1,0>:d", "1:d 2:d"] {
        assert!(text::parse_operand(Target::SKL, line).is_err(), "{line}");
    }
}

#[test]
fn a_text_that_is_read_in_pieces_gives_the_same_code() {
    let block =
        |n: usize| format!("L{n}:\n  add (8|M0) r2.0<1>:d r3.0<8;8,1>:d {n}:d // {n}\n  (W) jmpi L{}\n", n * 7 % 9000);
    let (text, assembler) = ((0..9000).map(block).collect::<String>(), gen_encode::text::Assembler::new(Target::SKL));
    let in_pieces = |text: &str| assembler.assemble_from(text.as_bytes(), text.len());
    assert_eq!(in_pieces(text.trim_end()), Some(assembler.assemble(&text).unwrap()));
    for fault in ["L0:", "jmpi nowhere", "nonsense", "/* open"] {
        assert_eq!(in_pieces(&format!("{text}{fault}")), None, "{fault}");
    }
    assert_eq!(in_pieces(&format!("nop{}nop", " ".repeat(1 << 20))), None);
}
