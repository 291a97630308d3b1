//! Tests your own code with this crate's strategies, which the `proptest` feature exports.
//!
//! The code under test here is a peephole rule that exchanges the sources of a compare.

use gen_encode::strategy;
use gen_isa::{Footprint, Instruction, Opcode, Target, rules};
use proptest::prelude::*;

fn exchange_sources(target: Target, compare: &Instruction) -> Option<Instruction> {
    let mut exchanged = compare.with_cond_mod(compare.cond_mod?.swapped());
    exchanged.src.swap(0, 1);
    (compare.opcode == Opcode::Cmp && rules::is_legal(target, &exchanged)).then_some(exchanged)
}

fn main() {
    let config = ProptestConfig { cases: 5000, failure_persistence: None, ..ProptestConfig::default() };
    proptest!(config, |((target, instruction) in strategy::with_target(strategy::legal_instruction))| {
        if let Some(exchanged) = exchange_sources(target, &instruction) {
            prop_assert_eq!(Footprint::of(target, &exchanged), Footprint::of(target, &instruction));
            prop_assert_eq!(exchange_sources(target, &exchanged), Some(instruction));
        }
    });
    println!("5000 cases pass");
}
