//! A function that breaks a rule gets an error that names the rule and the place, and no text makes anything panic.

use gen_mir::{Context, Error, Function, Options};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

const REGISTERS: &str = "function skl simd 16
    %0 = scalar 4
    %1 = lanes 0..16 pitch 4
    %2 = flag
    %3 = lanes 0..16 pitch 4
    b0:
    cmp (16|M0) (eq)%2 null<1>:d r0.0<0>:d 0:d\n";

fn compile(text: &str, options: Options) -> Result<(), Error> {
    gen_mir::parse(text)?.iter_mut().try_for_each(|function| Context::new(options).compile(function).map(drop))
}

#[test]
fn each_flaw_is_named() {
    let scalar =
        "instruction 1 of b0: %0 holds one value for the thread, and must be written at width 1 and with no mask";
    for (body, message) in [
        ("mov (1|M0) %0<1>:d 0:d / end", scalar),
        ("(W) mov (8|M0) %0<1>:d 0:d / end", "instruction 1 of b0: %0 is too small for the operand"),
        ("mov (16|M0) %1+4<1>:d 0:d / end", "instruction 1 of b0: %1 is too small for the operand"),
        ("mov (16|M0) %9<1>:d 0:d / end", "instruction 1 of b0: %9 does not exist"),
        ("mov (16|M0) r5.0<1>:d 0:d / end", "instruction 1 of b0: of the general registers it may only read r0"),
        ("(f0.0) mov (16|M0) %1<1>:d 0:d / end", "instruction 1 of b0: its flag must be virtual"),
        ("(%1) mov (16|M0) %3<1>:d 0:d / end", "instruction 1 of b0: %1 is no flag"),
        ("mov (16|M0) %1<1>:d %3<1>:d / end", "instruction 1 of b0: %3 is not defined on every path here"),
        (
            "mov (16|M0) %1<1>:d 0:d / copy (8|M0) %3<1>:d %1+32<1>:d / end",
            "instruction 2 of b0: its opcode or operands",
        ),
        ("end / end", "instruction 1 of b0: a block has one terminator"),
        ("mov (16|M0) %1<1>:d 0:d", "b0: it must end in a terminator"),
        ("end / b1: / end", "b0: only the last block may end the thread"),
        ("jump b7 / b1: / end", "b0: it leads to the entry, or to a block that does not exist"),
        ("jump b1 / b1(%1): / end", "b0: its arguments are not like its successor's parameters"),
        (
            "(%2) branch.uniform b1 b2 / b1: / jump b2 / b2: / jump b1 / b3: / end",
            "b2: it is entered from outside its loop",
        ),
        (
            "mov (16|M0) %1<1>:d 0:d / jump b1 / b1: / mov (8|M0) %1<1>:d 1:d / end",
            "instruction 0 of b1: %1 is not mutable",
        ),
        (
            "(%2) branch.uniform b1 b2 / b1: / mov (16|M0) %1<1>:d 0:d / jump b2 / b2: / mov (16|M0) %3<1>:d %1<1>:d / end",
            "instruction 0 of b2: %1 is not defined on every path here",
        ),
        (
            "(%2) branch.divergent b1 b3 / b1: / (%2) branch.first_lane b2 b4 / b2: / jump b3 / b3: / jump b4 / b4: / end",
            "b1: its branch needs every lane's bit of the condition",
        ),
        ("mov (16|M0) %1<1>:d 0:d / and (16|M0) %3<1>:f %1<1>:f 1.0:f / end", "instruction 2 of b0: `and (16|M0)"),
        ("frobnicate (16|M0) / end", "line 8: expected an instruction, and found `frobnicate`"),
        ("load.dwords.5.local (16|M0) / end", "line 8: `load.dwords.5.local`: the message cannot have this"),
    ] {
        let error = compile(&(REGISTERS.to_owned() + &body.replace(" / ", "\n")), Options::new()).expect_err(body);
        assert!(error.to_string().starts_with(message), "{body}: {error}");
    }
}

#[test]
fn a_lack_of_registers_names_the_value_the_place_and_the_demand() {
    let body = "add (16|M0) %1<1>:d r0.0<0>:d 1:d\nadd (16|M0) %3<1>:d r0.0<0>:d 2:d\nadd (16|M0) null<1>:d %1<1>:d %3<1>:d\nend";
    let error = compile(&(REGISTERS.to_owned() + body), Options::new().registers(Some(4)).scratch(false)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "at instruction 2 of b0, %3 finds no place without spilling: 4 of 3 registers are live"
    );
}

#[test]
fn a_function_with_nothing_in_it_is_an_error() {
    for width in [0, 3, 16, 64] {
        let outcome = Context::default().compile(&mut Function::new(gen_isa::Target::SKL, width));
        assert!(matches!(outcome, Err(Error::Invalid(_))), "{outcome:?}");
    }
}

const SAMPLES: [&str; 8] = [
    include_str!("passes/preschedule.mir"),
    include_str!("passes/reserve.mir"),
    include_str!("passes/allocate-flags.mir"),
    include_str!("passes/allocate.mir"),
    include_str!("passes/expand.mir"),
    include_str!("passes/schedule.mir"),
    include_str!("passes/lower-branches.mir"),
    include_str!("passes/workarounds.mir"),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 10_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// Words and numbers of a sample are replaced by others of the samples, and by extreme numbers.
    #[test]
    fn a_damaged_function_is_refused_or_gives_valid_code(sample: Index, damage in vec(any::<(Index, Index)>(), 1..3)) {
        let pieces = |text: &'static str| text.split_inclusive([' ', '\n', '.', '<', '|', '(', ',', '%']);
        let cases: Vec<&str> = SAMPLES.iter().flat_map(|text| text.split("\n\n")).collect();
        let others: Vec<&str> = cases.iter().flat_map(|case| pieces(case)).chain(["0 ", "255 ", "4294967294\n", "255."].repeat(50)).collect();
        let mut words: Vec<&str> = pieces(cases[sample.index(cases.len())]).collect();
        for (place, other) in damage {
            *place.get_mut(&mut words) = others[other.index(others.len())];
        }
        for mut function in gen_mir::parse(&words.concat()).unwrap_or_default() {
            if let Ok(code) = Context::new(Options::new().check(false)).compile(&mut function) {
                prop_assert_eq!(gen_encode::validate(function.target(), &code.bytes), []);
            }
        }
    }
}
