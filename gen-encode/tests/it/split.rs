//! The pieces of a split are legal, cover each lane once, and do what the whole instruction means.

use std::collections::BTreeSet;

use gen_encode::{Encoder, SplitError, fit, property, split, strategy};
use gen_isa::rules::{self, Rule};
use gen_isa::{Flag, Footprint, Instruction, RegisterSet, Target, Type};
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
        property::is_split_of(target, &whole, &pieces)?;
        if counts_pairs(target, &whole) {
            return Ok(());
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
        registers.set_general(0, &(0..32 * Target::MAX_REGISTER_BYTES).map(|_| byte()).collect::<Vec<_>>());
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
fn the_strategy_reaches_every_kind_of_split_on_every_target() {
    for &target in Target::ALL {
        let mut missing = BTreeSet::from([
            "predicate",
            "condition",
            "three sources",
            "reordered",
            "clobbers",
            "kept accumulator",
            "refused accumulator",
        ]);
        for whole in sample(6000, strategy::wide_instruction(target)) {
            let (mut pieces, touched) = (Vec::new(), Footprint::of(target, &whole));
            let outcome = split(target, &whole, &mut pieces);
            let (is_split, accumulates) =
                (pieces.len() > 1, (touched.reads | touched.writes).intersects(RegisterSet::ACCUMULATORS));
            let kinds = [
                ("predicate", is_split && whole.state.is_predicated()),
                ("condition", is_split && whole.writes_flag()),
                ("three sources", is_split && whole.source_count() == 3),
                ("reordered", !pieces.is_sorted_by_key(|piece| piece.state.offset)),
                ("clobbers", matches!(outcome, Err(SplitError::Clobbers(_)))),
                ("kept accumulator", accumulates && outcome.is_ok()),
                ("refused accumulator", accumulates && outcome.is_err()),
            ];
            kinds.into_iter().filter(|&(_, is_met)| is_met).for_each(|(kind, _)| _ = missing.remove(kind));
        }
        assert!(missing.is_empty(), "{target}: {missing:?}");
    }
}

#[test]
fn the_properties_catch_a_wrong_split() {
    let (target, mut right) = (Target::SKL, Vec::new());
    let whole = parse(target, "(f0.0) add (32|M0) (lt)f0.0 r12:f r10:f r20.0<0;1,0>:f");
    split(target, &whole, &mut right).unwrap();
    assert!(property::is_split_of(target, &whole, &right).is_ok());
    let mistakes: [fn(&mut Vec<Instruction>); 7] = [
        |pieces| pieces.reverse(),
        |pieces| pieces.truncate(1),
        |pieces| pieces[0].state.offset = 0,
        |pieces| pieces[0].cond_mod = None,
        |pieces| pieces[0].state.flag = Flag::F1_0,
        |pieces| pieces[0].src[1] = pieces[0].src[1].at(1),
        |pieces| pieces[1].state.acc_write = true,
    ];
    for (index, mistake) in mistakes.into_iter().enumerate() {
        let mut wrong = right.clone();
        mistake(&mut wrong);
        assert!(property::is_split_of(target, &whole, &wrong).is_err(), "mistake {index}");
    }
    assert!(property::is_split_of(target, &whole, &[whole]).is_err());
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
