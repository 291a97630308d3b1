//! Tests of `gen-encode`, and of the rules and messages of `gen-isa`, which are easiest to state as text.

mod encoder;
mod errata;
mod extremes;
mod helpers;
mod meaning;
mod outside;
mod repeats;
mod round_trip;
mod rules;
mod scoreboard;
mod split;
mod text;

use gen_isa::{Instruction, Target};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner};

/// A seeded runner. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.
fn runner(cases: u32) -> TestRunner {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    TestRunner::new(config)
}

/// Checks a property of `cases` values on each target.
fn for_all<S: Strategy>(
    cases: u32,
    strategy: impl Fn(Target) -> S,
    property: impl Fn(Target, S::Value) -> TestCaseResult,
) {
    for &target in Target::ALL {
        if let Err(error) = runner(cases).run(&strategy(target), |value| property(target, value)) {
            panic!("{target}: {error}");
        }
    }
}

fn sample<S: Strategy>(count: u32, strategy: S) -> Vec<S::Value> {
    let mut runner = runner(count);
    (0..runner.config().cases).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

fn parse(target: Target, text: &str) -> Instruction {
    gen_encode::text::parse(target, text).unwrap_or_else(|error| panic!("{target}: `{text}`: {error}"))
}

fn show(target: Target, instruction: &Instruction) -> String {
    gen_encode::text::display(target, instruction).to_string()
}

/// The instructions of a program, with byte offsets for branch targets.
fn lines(target: Target, code: &[u8]) -> Vec<String> {
    gen_encode::Decoder::new(target, code).map(|decoded| show(target, &decoded.unwrap().1)).collect()
}
