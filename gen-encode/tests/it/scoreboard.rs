//! The filler's annotations satisfy the checker, and the checker misses nothing that is taken away.

use gen_encode::scoreboard::{Hazard, fill};
use gen_encode::{Encoder, Erratum, Fault, assemble, strategy, validate, validate_strict};
use gen_isa::{
    ExecState, Flag, Instruction, MathFn, Message, MessageOp, Opcode, Operand, Options, Predicate, Surface, Target,
    Type,
};
use proptest::prelude::*;

use crate::{lines, runner};

const TGL: Target = Target::TGL;

/// Assembles lines in a shorthand: `add 1 2 3`, `load 1 2` and `store 1 2` on registers, then any annotation.
fn program(shorthand: &str) -> Vec<u8> {
    let expand = |line: &str| match *line.split_whitespace().collect::<Vec<_>>() {
        ["add", dst, a, b, ref rest @ ..] => {
            format!("add (8|M0) r{dst}.0<1>:d r{a}.0<8;8,1>:d r{b}.0<8;8,1>:d {}\n", rest.concat())
        }
        ["load", dst, at, ref rest @ ..] => {
            format!("send.dc1 (8|M0) r{dst} r{at} null 0x0 0x02106E00 {}\n", rest.concat())
        }
        ["store", at, data, ref rest @ ..] => {
            format!("send.dc1 (8|M0) null r{at} r{data} 0x40 0x02026E00 {}\n", rest.concat())
        }
        _ => format!("{line}\n"),
    };
    assemble(TGL, &shorthand.split("; ").map(expand).collect::<String>()).unwrap()
}

fn hazards(code: &[u8]) -> Vec<(usize, Hazard)> {
    let hazard = |fault: gen_encode::AtOffset<Fault>| match fault.error {
        Fault::Scoreboard(hazard) => (fault.offset / 16, hazard),
        other => panic!("{other}"),
    };
    validate(TGL, code).into_iter().map(hazard).collect()
}

/// The annotation of each instruction once filled in, with `sync` in front for those that were added.
fn filled(shorthand: &str) -> Vec<String> {
    let code = fill(TGL, &program(shorthand)).unwrap();
    assert_eq!(hazards(&code), []);
    let brief = |line: String| {
        let annotation = line.split_once('{').map_or("", |(_, rest)| rest.trim_end_matches('}'));
        format!("{}{annotation}", if line.contains("sync") { "sync " } else { "" })
    };
    lines(TGL, &code).into_iter().map(brief).collect()
}

#[test]
fn distances_count_in_order_instructions_only() {
    assert_eq!(filled("add 1 0 0; add 2 0 0; load 9 0; add 3 1 0; add 4 1 0"), ["", "", "$0", "@2", ""]);
}

#[test]
fn a_token_is_waited_for_once() {
    assert_eq!(filled("load 1 0; store 2 3; add 4 1 1; add 5 1 1; add 3 0 0"), ["$0", "$1", "$0.dst", "", "$1.src"]);
}

#[test]
fn a_second_wait_goes_on_the_instruction_before_or_on_a_sync() {
    assert_eq!(filled("load 1 0; load 2 0; add 9 0 0; add 3 1 2"), ["$0", "$1", "$1.dst", "$0.dst"]);
    assert_eq!(filled("load 1 0; load 2 0; add 3 1 2"), ["$0", "$1", "sync $1.dst", "$0.dst"]);
}

#[test]
fn a_send_takes_the_token_that_it_must_wait_for() {
    assert_eq!(filled("load 1 0; store 2 1"), ["$0", "$0"]);
}

#[test]
fn a_wait_that_can_be_skipped_is_repeated() {
    let skipping = "load 1 0; (W&f0.0) jmpi past; add 2 1 1; past: ; add 3 1 1";
    assert_eq!(filled(skipping), ["$0", "", "$0.dst", "$0.dst"]);
}

#[test]
fn the_checker_names_what_is_missing() {
    let distance = Hazard::Distance { register: 1, producer: 0, distance: 2, pipes: gen_isa::Pipes::Implied };
    assert_eq!(hazards(&program("add 1 0 0; add 2 0 0; add 3 1 0 {@3}")), [(2, distance)]);
    assert_eq!(hazards(&program("load 1 0 {$3}; add 2 1 1 {$3.src}")), [(1, Hazard::Write { register: 1, token: 3 })]);
    assert_eq!(hazards(&program("store 1 2 {$3}; add 2 0 0")), [(1, Hazard::Read { register: 2, token: 3 })]);
    assert_eq!(hazards(&program("load 1 0")), [(0, Hazard::NoToken)]);
}

#[test]
fn the_checker_follows_back_edges() {
    let looping = program("head: ; add 2 1 1; load 1 0 {@1,$5}; (f0.0) while (8|M0) head");
    assert_eq!(hazards(&looping), [(0, Hazard::Write { register: 1, token: 5 })]);
}

#[test]
fn the_checker_knows_that_a_receiver_reads_in_order() {
    assert_eq!(hazards(&program("store 1 2 {$0}; store 3 4 {$1}; add 2 0 0 {$1.src}")), []);
    assert_eq!(hazards(&program("store 1 2 {$0}; store 3 4 {$1}; add 4 0 0 {$0.src}")).len(), 1);
}

#[test]
fn a_wait_that_can_be_dropped_is_repeated() {
    let predicated = "load 1 0; (f0.0) mov (8) r2:d r1:d; add 3 1 1; add 4 1 1";
    assert_eq!(filled(predicated), ["$0", "$0.dst", "$0.dst", ""]);
    let other_lanes = "(W) mov (8) r1:d 0:d; add 2 1 1; add 3 1 1; mov (8|M8) r4:d r1:d";
    assert_eq!(filled(other_lanes), ["", "@1", "", "@3"]);
    let unrelated = "load 1 0; load 2 0; mov (8|M8) r9:d 0:d; add 3 1 2";
    assert_eq!(filled(unrelated), ["$0", "$1", "", "sync $1.dst", "$0.dst"]);
}

#[test]
fn a_masked_instruction_does_not_wait_for_an_unmasked_load_under_divergence() {
    let load = "(W) send.dc1 (8) r1 r0 null 0x0 0x02106E00";
    assert_eq!(filled(&format!("{load}; add 2 1 1")), ["$0", "$0.dst"]);
    assert_eq!(filled(&format!("(f0.0) goto (8) l l; {load}; add 2 1 1; l:")), ["", "$0", "sync $0.dst", ""]);
}

#[test]
fn whatever_follows_an_indirect_source_waits_for_it() {
    let text = "load 1 0; load 2 0; (W) mov (1) r9:d r[a0.0]<0;1,0>:d; load 3 0; mov (8) r[a0.0]<1>:d 0:d; add 7 8 8";
    assert_eq!(filled(text)[3..], ["$0.dst", "@1,$2", "$2.dst", "@1"]);
}

#[test]
fn a_join_falls_through_when_lanes_wait_at_it() {
    let skipping = "load 1 0 {$1}; (f0.0) goto (8) inner inner; add 2 1 1 {$1.dst}; (f0.1) goto (8) inner outer; \
        inner: ; join (8) outer; add 3 1 1 {$1.dst}; outer: ; join (8) end; end: ; add 4 1 1";
    assert_eq!(hazards(&program(skipping)), []);
    assert_eq!(hazards(&program(&skipping.replace("inner inner", "inner outer"))).len(), 1);
    let chain = "load 1 0 {$1}; (f0.0) goto (8) a b; a: ; join (8) b; b: ; join (8) c; add 2 1 1 {$1.dst}; \
        c: ; join (8) end; end: ; add 3 1 1";
    assert_eq!(hazards(&program(chain)), []);
    let leaving_a_loop = "head: ; load 1 0 {$1}; (f0.0) goto (8) latch out; latch: ; (f0.1) goto.b (8) out head; \
        add 2 1 1 {$1.dst}; out: ; join (8) end; end: ; add 3 1 1";
    assert_eq!(hazards(&program(leaving_a_loop)).len(), 1);
}

#[test]
fn the_other_arm_of_a_branch_reads_its_own_lanes_without_waiting() {
    let forms = [
        "(f0.0) if (8) other done; load 1 0 {$1}; else (8) done done; other: ; #; done: ; endif (8) end; end:",
        "(f0.0) goto (8) other other; load 1 0 {$1}; goto (8) other done; other: ; join (8) done; #; done: ; join (8) end; end:",
    ];
    for form in forms {
        let count = |arm| hazards(&program(&form.replace('#', arm))).len();
        assert_eq!(["add 2 1 1", "store 3 1 {$2}"].map(count), [0; 2]);
        let others = ["add 1 2 2", "mov (8) r2:d r1.0<0;1,0>:d", "(W) mov (8) r2:d r1:d", "mov (8) r2:w r1:w"];
        assert_eq!(others.map(count), [1; 4]);
        assert_eq!(hazards(&program(&(form.replace('#', "nop") + "; add 2 1 1"))).len(), 1);
    }
    let before_the_branch = "load 1 0 {$1}; (f0.0) if (8) other done; else (8) done done; other: ; add 2 1 1; done:";
    assert_eq!(hazards(&program(before_the_branch)).len(), 1);
}

#[derive(Clone, Debug)]
enum Step {
    Emit(Instruction),
    /// Binds one of the labels, unless it is bound.
    Bind(usize),
    Branch(Opcode, usize),
}

const LABELS: usize = 6;

fn step() -> impl Strategy<Value = Step> {
    let register = || (0..12u16).prop_map(|number| Operand::grf(number, Type::F));
    let (lanes, flag) = (ExecState::new(8), Flag::F0_0);
    let states = [lanes, lanes.with_lanes(8, 8), lanes.unmasked(), lanes.predicated(Predicate::Normal, flag)];
    let state = || prop::sample::select(states.to_vec());
    let send = move |op, state, dst, addresses, data| {
        let info = Message::new(op, Surface::Local, 8).split_send_info(TGL).unwrap();
        Step::Emit(Instruction::send(TGL, state, dst, addresses, data, info))
    };
    let without_overlap = |whole: &Instruction| gen_encode::split(TGL, whole, &mut Vec::new()).is_ok();
    prop_oneof![
        6 => strategy::wide_instruction(TGL).prop_filter("splits", without_overlap).prop_map(Step::Emit),
        2 => (state(), register(), register()).prop_map(move |(state, dst, x)| Step::Emit(Instruction::math(MathFn::Inv, state, dst, x, Operand::NONE))),
        3 => (state(), register(), register()).prop_map(move |(state, dst, at)| send(MessageOp::UntypedRead { channels: 3 }, state, dst, at, Operand::NONE)),
        2 => (state(), register()).prop_map(move |(state, at)| send(MessageOp::UntypedWrite { channels: 1 }, state, Operand::NONE, at, at.at(16))),
        2 => (0..LABELS).prop_map(Step::Bind),
        2 => (prop::sample::select(&[Opcode::Jmpi, Opcode::Goto][..]), 0..LABELS).prop_map(|(opcode, label)| Step::Branch(opcode, label)),
    ]
}

#[test]
fn random_programs_are_filled_in_completely() {
    let outcome = runner(1500).run(&prop::collection::vec(step(), 1..80), |steps| {
        let mut encoder = Encoder::new(TGL);
        let (labels, mut bound) = ([(); LABELS].map(|()| encoder.label()), [false; LABELS]);
        for step in steps.into_iter().chain((0..LABELS).map(Step::Bind)) {
            match step {
                Step::Emit(instruction) => encoder.emit(instruction),
                Step::Bind(label) if !std::mem::replace(&mut bound[label], true) => encoder.bind(labels[label]),
                Step::Bind(_) => {}
                Step::Branch(opcode, label) => {
                    let mut branch =
                        Instruction::new(opcode, ExecState::new(1).predicated(Predicate::Normal, Flag::F0_0));
                    branch.options =
                        Options::NONE.with(Options::BRANCH_CONTROL, opcode == Opcode::Goto && bound[label]);
                    encoder.branch(branch, labels[label], labels[label]);
                }
            }
        }
        encoder.end_thread();
        let code = encoder.finish()?;
        let mut faults = validate_strict(TGL, code);
        let is_the_callers = |it| {
            matches!(
                it,
                Erratum::KeptSources | Erratum::DirtyAccumulator | Erratum::UnfencedWrite | Erratum::StartWithoutLanes
            )
        };
        faults.retain(|fault| !matches!(fault.error, Fault::Erratum(erratum) if is_the_callers(erratum)));
        prop_assert_eq!(faults, [], "{}", gen_encode::disassemble(TGL, code)?);
        prop_assert_eq!(validate(TGL, &fill(TGL, code)?), []);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn a_path_that_reads_nothing_does_not_hide_the_order_of_a_queue() {
    let text = "(W&f0.0) jmpi other
                mov (8|M0) r10:df 0.0:df {$1}
                (W) jmpi both
        other:  mov (8|M0) r10:df r20:df {$1}
                mov (8|M0) r12:df r22:df {$2}
        both:   (W) sync.nop null {$2.src}
                mov (8|M0) r20:d 0:d";
    let faults = |text: &str| gen_encode::validate(Target::MTL, &gen_encode::assemble(Target::MTL, text).unwrap());
    assert_eq!(faults(text), []);
    assert_eq!(faults(&text.replace("0.0:df", "r20:df")).len(), 1);
}

#[test]
fn from_xe2_a_send_waits_only_beside_its_own_token() {
    let end = "(W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT,I@1}";
    assert!(gen_encode::assemble(Target::DG2, end).is_ok() && gen_encode::assemble(Target::BMG, end).is_err());
    let mut encoder = gen_encode::Encoder::new(Target::BMG);
    encoder.end_thread();
    assert!(crate::lines(Target::BMG, encoder.finish().unwrap())[1].ends_with("{EOT,I@1,$0}"));
}
