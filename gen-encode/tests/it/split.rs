//! The pieces of a split are legal, cover each lane once, and do what the whole instruction means.

use gen_encode::{Encoder, SplitError, fit, split, strategy};
use gen_isa::rules::{self, Rule};
use gen_isa::{Flag, Instruction, Target, Type};
use gen_sim::{Registers, Simulator};
use proptest::prelude::*;

use crate::{for_all, parse, sample, show};

fn pieces(target: Target, text: &str) -> Result<Vec<String>, SplitError> {
    let mut pieces = Vec::new();
    split(target, &parse(target, text), &mut pieces)?;
    Ok(pieces.iter().map(|piece| show(target, piece)).collect())
}

fn counts_pairs(target: Target, whole: &Instruction) -> bool {
    target == Target::IVB && whole.sources().iter().chain([&whole.dst]).any(|operand| operand.ty() == Type::DF)
}

#[test]
fn pieces_are_legal_and_cover_each_lane_once() {
    for_all(3000, strategy::wide_instruction, |target, whole| {
        let mut pieces = Vec::new();
        let Ok(reasons) = split(target, &whole, &mut pieces) else { return Ok(()) };
        if counts_pairs(target, &whole) {
            prop_assert_eq!(pieces.iter().map(|piece| piece.state.width / 2).sum::<u8>(), whole.state.width);
            return Ok(());
        }
        prop_assert!(pieces.iter().all(|piece| rules::objections(target, piece).is_empty()));
        prop_assert_eq!(pieces.iter().map(|piece| piece.state.width).sum::<u8>(), whole.state.width);
        let lanes = |it: &Instruction| (u64::MAX >> (64 - it.state.width)) << it.state.offset;
        if !whole.state.no_mask || whole.state.is_predicated() || whole.writes_flag() {
            prop_assert_eq!(pieces.iter().map(lanes).sum::<u64>(), lanes(&whole));
        }
        // A split has a reason, and that is a rule which the whole instruction breaks.
        let objections = rules::objections(target, &fit(target, &whole));
        prop_assert_eq!(pieces.len() > 1, !reasons.is_empty());
        prop_assert_eq!(pieces.len() > 1, reasons.iter().any(|rule| objections.contains(rule)));
        Ok(())
    });
}

/// Registers of random bytes, most of them small, so that compares go both ways and floats are mostly finite.
fn registers() -> impl Strategy<Value = Registers> {
    any::<(u64, u32, [u16; 4])>().prop_map(|(mut seed, mask, flags)| {
        let mut registers = Registers::new(mask);
        let mut byte = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (seed >> 56) as u8 & [0xff, 0x43][(seed >> 40) as usize & 1]
        };
        registers.set_general(0, &(0..2048).map(|_| byte()).collect::<Vec<_>>());
        (0..).zip(flags).for_each(|(index, bits)| registers.set_flag(Flag::from_index(index), bits));
        registers
    })
}

#[test]
fn pieces_leave_what_the_whole_instruction_means() {
    let compared = std::cell::Cell::new(0);
    for_all(
        3000,
        |target| (strategy::wide_instruction(target), registers()),
        |target, (whole, start)| {
            let (mut pieces, simulator) = (Vec::new(), Simulator::new(target));
            let (mut expected, mut found) = (start.clone(), start);
            let by_lane = if counts_pairs(target, &whole) { Simulator::new(Target::HSW) } else { simulator };
            if split(target, &whole, &mut pieces).is_err() || by_lane.execute(&[whole], &mut expected).is_err() {
                return Ok(());
            }
            simulator.execute(&pieces, &mut found)?;
            let flags = |registers: &Registers| [0, 1, 2, 3].map(|index| registers.flag(Flag::from_index(index)));
            let text: Vec<_> = [whole].iter().chain(&pieces).map(|it| show(target, it)).collect();
            prop_assert!(found.general() == expected.general() && flags(&found) == flags(&expected), "{text:#?}");
            compared.set(compared.get() + usize::from(pieces.len() > 1));
            Ok(())
        },
    );
    assert!(compared.get() > 5000, "only {} splits were run", compared.get());
}

#[test]
fn the_strategy_meets_reordering_and_refusal() {
    let outcomes = sample(3000, strategy::wide_instruction(Target::SKL)).into_iter().map(|whole| {
        let mut pieces = Vec::new();
        split(Target::SKL, &whole, &mut pieces).map(|_| pieces.is_sorted_by_key(|piece| piece.state.offset))
    });
    let outcomes: Vec<_> = outcomes.collect();
    assert!(outcomes.contains(&Ok(false)) && outcomes.iter().any(|it| matches!(it, Err(SplitError::Clobbers(_)))));
}

#[test]
fn a_byte_select_stays_whole_on_every_target_that_has_it() {
    let select = "(~f1.0) sel (16|M0) r95.0<2>:b r100.0<16;8,2>:b 0:w";
    for &target in Target::ALL {
        let strided = &select.replace("<16;8,2>", "<2;1,0>");
        let fitted = if target.has_aligned_regions() { strided } else { select };
        assert_eq!(pieces(target, select).unwrap(), [fitted]);
        assert_eq!(pieces(target, strided).unwrap(), [fitted]);
    }
}

#[test]
fn other_byte_mixes_split_on_gen7_only_and_keep_their_condition() {
    let add = "add (16|M0) (gt)f0.1 r10.0<1>:w r20.0<16;8,2>:b r30.0<16;16,1>:w";
    let halves = [
        "add (8|M0) (gt)f0.1 r10.0<1>:w r20.0<16;8,2>:b r30.0<8;8,1>:w",
        "add (8|M8) (gt)f0.1 r10.8<1>:w r20.16<16;8,2>:b r30.8<8;8,1>:w",
    ];
    assert_eq!(pieces(Target::HSW, add).unwrap(), halves);
    assert_eq!(pieces(Target::BDW, add).unwrap(), [add]);
}

#[test]
fn halves_are_ordered_so_that_neither_overwrites_the_others_source() {
    let widen = pieces(Target::SKL, "mov (16|M0) r10.0<1>:df r10.0<8;8,1>:f").unwrap();
    assert_eq!(
        widen,
        [
            "mov (8|M8) r12.0<1>:df r11.0<8;8,1>:f",
            "mov (4|M4) r11.0<1>:df r10.4<4;4,1>:f",
            "mov (4|M0) r10.0<1>:df r10.0<4;4,1>:f"
        ]
    );
    let crossed = pieces(Target::SKL, "add (32|M0) r12.0<1>:d r10.0<8;8,1>:d r14.0<8;8,1>:d");
    assert!(matches!(crossed, Err(SplitError::Clobbers(reasons)) if reasons.contains(Rule::TwoRegisters)));
}

#[test]
fn what_splitting_cannot_mend_is_refused() {
    let carry = pieces(Target::SKL, "addc (32|M0) r10.0<1>:ud r20.0<8;8,1>:ud r30.0<8;8,1>:ud {AccWrEn}");
    assert!(matches!(carry, Err(SplitError::Inseparable(_))));
    let packed = pieces(Target::SKL, "mov (32|M0) r10.0<1>:b r20.0<8;8,1>:d");
    assert!(matches!(packed, Err(SplitError::Illegal(rules)) if rules.contains(Rule::PackedBytes)));
}

#[test]
fn addresses_for_each_lane_move_with_their_lanes() {
    let gather = pieces(Target::SKL, "mov (16|M0) r10.0<1>:q r[a0.0]<1,0>:q").unwrap();
    assert_eq!(gather, ["mov (8|M0) r10.0<1>:q r[a0.0]<1,0>:q", "mov (8|M8) r12.0<1>:q r[a0.8]<1,0>:q"]);
}

#[test]
fn emitting_the_pieces_gives_the_code_of_the_whole() {
    for_all(500, strategy::wide_instruction, |target, whole| {
        let (mut pieces, mut at_once, mut by_piece) = (Vec::new(), Encoder::new(target), Encoder::new(target));
        if split(target, &whole, &mut pieces).is_ok() {
            at_once.emit(whole);
            pieces.into_iter().for_each(|piece| by_piece.emit_legal(piece));
            prop_assert_eq!(by_piece.finish().ok(), at_once.finish().ok(), "{}", show(target, &whole));
        }
        Ok(())
    });
}
