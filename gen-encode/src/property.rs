//! What every split of an instruction must satisfy, to test your own splitter with.
//!
//! ```
//! use gen_encode::{property, split, strategy};
//! use proptest::prelude::*;
//!
//! proptest!(|((target, whole) in strategy::with_target(strategy::wide_instruction))| {
//!     let mut pieces = Vec::new();
//!     if split(target, &whole, &mut pieces).is_ok() {
//!         property::is_split_of(target, &whole, &pieces)?;
//!     }
//! });
//! ```
//!
//! They work lane by lane, and share no code with [`split`](crate::split). A double is one lane of the whole instruction,
//! and on Ivy Bridge two of a piece.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ops::Range;

use gen_isa::{Arf, Generation, Instruction, Operand, Place, Target, Type, rules};
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;

use crate::{encode, text};

/// All of the properties below.
///
/// # Errors
/// The first that fails.
pub fn is_split_of(target: Target, whole: &Instruction, pieces: &[Instruction]) -> TestCaseResult {
    are_legal(target, pieces)?;
    keep_the_operation(target, whole, pieces)?;
    cover_each_lane_once(target, whole, pieces)?;
    spare_later_sources(target, pieces)
}

/// Each piece has an encoding, breaks no rule and has no erratum.
///
/// # Errors
/// One does not.
pub fn are_legal(target: Target, pieces: &[Instruction]) -> TestCaseResult {
    pieces.iter().try_for_each(|piece| {
        let objections = rules::objections(target, piece);
        prop_assert!(objections.is_empty(), "`{}`: {objections}", shown(target, piece));
        prop_assert!(encode(target, piece).is_ok(), "`{}` has no encoding", shown(target, piece));
        Ok(())
    })
}

/// Each piece has the whole's opcode, function, condition modifier, predicate, controls, types and source modifiers.
///
/// # Errors
/// One differs.
pub fn keep_the_operation(target: Target, whole: &Instruction, pieces: &[Instruction]) -> TestCaseResult {
    let operation = |it: &Instruction| {
        let state = it.state.with_lanes(1, 0);
        let sources = it.src.map(|source| (source.ty(), source.is_negated(), source.is_abs()));
        let result = (!it.dst.is_null()).then_some(it.dst.ty());
        (it.opcode, it.math_function(), it.control(), it.cond_mod, state, result, sources)
    };
    pieces.iter().try_for_each(|piece| {
        prop_assert_eq!(operation(piece), operation(whole), "`{}`", shown(target, piece));
        Ok(())
    })
}

/// Each lane of the whole is in one piece, where it has the same elements, the same bits of the mask and the flag, and
/// the same channel of an implied accumulator.
///
/// # Errors
/// A lane is missing, repeated or changed.
pub fn cover_each_lane_once(target: Target, whole: &Instruction, pieces: &[Instruction]) -> TestCaseResult {
    let mut wanted = lanes(target, whole, 1);
    for piece in pieces {
        for lane in lanes(target, piece, lanes_to_a_double(target, piece)) {
            let found = wanted.iter().position(|it| *it == lane);
            prop_assert!(found.is_some(), "`{}` has a lane that is not the whole's: {lane:?}", shown(target, piece));
            wanted.swap_remove(found.unwrap_or(0));
        }
    }
    prop_assert!(wanted.is_empty(), "no piece has {:?}", wanted[0]);
    Ok(())
}

/// No piece overwrites what a later one reads.
///
/// # Errors
/// One does.
pub fn spare_later_sources(target: Target, pieces: &[Instruction]) -> TestCaseResult {
    let mut written: Vec<Element> = Vec::new();
    for piece in pieces {
        let lanes = lanes(target, piece, lanes_to_a_double(target, piece));
        let is_spoilt = |read: &Element| written.iter().any(|written| written.overlaps(read));
        let reads_spoilt = lanes.iter().any(|lane| lane.sources.iter().any(is_spoilt));
        prop_assert!(!reads_spoilt, "`{}` reads what an earlier piece has written", shown(target, piece));
        written.extend(lanes.into_iter().map(|lane| lane.result));
    }
    Ok(())
}

/// What one lane has of an operand.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Element {
    Null,
    Immediate(u64),
    /// Bytes of the general registers, or of all architecture registers of one kind.
    Bytes(Option<Arf>, Range<u32>),
    Indirect {
        address: u8,
        offset: i16,
    },
}

impl Element {
    fn of(target: Target, operand: &Operand, lane: u32, is_paired: bool) -> Self {
        // Where Ivy Bridge counts a double as two elements, a region counts dwords.
        let counted = if is_paired && operand.ty() == Type::DF { operand.with_type(Type::UD) } else { *operand };
        let bytes = |register: u32, byte: u8| {
            let start = register * target.register_bytes() + u32::from(byte);
            start..start + operand.ty().bytes()
        };
        match (counted.lane(lane).place(target), operand.ty()) {
            _ if operand.is_null() => Self::Null,
            (Place::Imm(bits), Type::V | Type::UV) => Self::Immediate(bits >> (lane % 8 * 4) & 0xf),
            (Place::Imm(bits), Type::VF) => Self::Immediate(bits >> (lane % 4 * 8) & 0xff),
            (Place::Imm(bits), _) => Self::Immediate(operand.imm_bits().unwrap_or(bits)),
            (Place::Grf { number, byte }, _) => Self::Bytes(None, bytes(number.into(), byte)),
            (Place::Arf { register, byte }, _) => {
                Self::Bytes(Some(register.kind()), bytes(register.index().into(), byte))
            }
            (Place::Indirect { address, offset }, _) => Self::Indirect { address, offset },
        }
    }

    fn overlaps(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Bytes(a, x), Self::Bytes(b, y)) if a == b && x.start < y.end && y.start < x.end)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Lane {
    /// Its bit of the execution mask and of the flag, if either counts.
    channel: Option<u32>,
    /// Its place in an accumulator that the instruction implies.
    accumulated: Option<u32>,
    result: Element,
    sources: Vec<Element>,
}

fn lanes_to_a_double(target: Target, piece: &Instruction) -> u32 {
    let has_double = piece.sources().iter().chain([&piece.dst]).any(|operand| operand.ty() == Type::DF);
    1 + u32::from(has_double && target.generation() == Generation::Gen7)
}

/// The lanes of an instruction whose width counts each `step` times.
fn lanes(target: Target, instruction: &Instruction, step: u32) -> Vec<Lane> {
    let state = instruction.state;
    let has_channels = !state.no_mask || state.is_predicated() || instruction.writes_flag();
    let accumulates = instruction.reads_accumulator_implicitly() || instruction.writes_accumulator_implicitly();
    let lane = |lane: u32| {
        let element = |operand: &Operand| Element::of(target, operand, lane * step, step > 1);
        Lane {
            channel: has_channels.then_some(u32::from(state.offset) + lane),
            accumulated: accumulates.then_some(lane),
            result: element(&instruction.dst),
            sources: instruction.sources().iter().map(element).collect(),
        }
    };
    (0..u32::from(state.width) / step).map(lane).collect()
}

fn shown(target: Target, instruction: &Instruction) -> String {
    text::display(target, instruction).to_string()
}
