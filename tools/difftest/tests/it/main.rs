//! The seeded run and the tool's own tests.

use difftest::{Case, Claim, Stage};
use gen_ir::Op;
use gen_isa::Target;

/// The programs in each half of the seeded run.
const PROGRAMS: u64 = 1000;

fn seeded_run(first: u64) {
    for seed in first..first + PROGRAMS {
        if let Err(failure) = difftest::case(seed, Target::ALL).check() {
            panic!("{failure}\nshrink it with: cargo run -p difftest -- run --from {seed} --count 1");
        }
    }
}

#[test]
fn random_programs_first_half() {
    seeded_run(0);
}

#[test]
fn random_programs_second_half() {
    seeded_run(PROGRAMS);
}

#[test]
fn a_case_survives_being_text() {
    for seed in 0..50 {
        let text = difftest::case(seed, Target::ALL).to_string();
        assert_eq!(text.parse::<Case>().unwrap().to_string(), text);
    }
}

#[test]
fn shrinking_keeps_only_what_matters() {
    let lines = |case: &Case| case.to_string().lines().count();
    let matters = |case: &Case| case.to_string().contains("popcount");
    let seed = (0..)
        .find(|&seed| Some(difftest::case(seed, Target::ALL)).is_some_and(|case| matters(&case) && lines(&case) > 500))
        .unwrap();
    let reduced = difftest::reduce(seed, Target::ALL, matters);
    assert!(matters(&reduced) && lines(&reduced) < 50, "{reduced}");
}

/// Each wrong analysis forgets one way in which work-items come to differ.
#[test]
fn a_wrong_claim_of_uniformity_is_refuted() {
    let forgets_divergent_exits: fn(Claim<'_>) -> bool = |claim| claim.uniformity.is_uniform(claim.value);
    let forgets_divergent_joins = |claim: Claim<'_>| {
        let operands = claim.function.incoming(claim.value);
        !operands.is_empty() && operands.iter().all(|incoming| claim.function.constant(incoming.value).is_some())
    };
    let forgets_atomics = |claim: Claim<'_>| matches!(claim.function[claim.value].op(), Op::Atomic(..));
    for (index, wrong) in [forgets_divergent_exits, forgets_divergent_joins, forgets_atomics].into_iter().enumerate() {
        let refutation = (0..300).find_map(|seed| difftest::case(seed, Target::ALL).check_uniformity(16, wrong).err());
        assert_eq!(refutation.map(|failure| failure.stage), Some(Stage::Uniformity), "claim {index}");
    }
}
