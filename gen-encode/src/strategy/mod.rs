//! [`mod@proptest`] strategies that make instructions, to test your own code with. [`crate::property`] has what a
//! split must satisfy.
//!
//! ```
//! use gen_encode::{decode, encode, strategy};
//! use proptest::prelude::*;
//!
//! proptest!(|((target, instruction) in strategy::with_target(strategy::legal_instruction))| {
//!     prop_assert_eq!(decode(target, &encode(target, &instruction)?)?, instruction);
//! });
//! ```
//!
//! None of them rejects a case, and all shrink towards plain instructions on low registers.

mod choices;
mod instructions;

use alloc::vec::Vec;

use gen_isa::{Footprint, Instruction, Message, RegisterSet, Target, rules};
use proptest::prelude::*;

use self::choices::Choices;
use self::instructions::Maker;
use crate::{SplitError, encode, split};

/// Any target.
pub fn target() -> impl Strategy<Value = Target> {
    proptest::sample::select(Target::ALL)
}

/// Any target, with a value of `strategy` for it.
pub fn with_target<S: Strategy>(strategy: impl Fn(Target) -> S) -> impl Strategy<Value = (Target, S::Value)> {
    target().prop_flat_map(move |target| (Just(target), strategy(target)))
}

/// Makes values from random choices until one is accepted.
fn attempts<T: core::fmt::Debug>(target: Target, make: impl Fn(&mut Maker) -> Option<T>) -> impl Strategy<Value = T> {
    proptest::collection::vec(any::<u8>(), Choices::COUNT).prop_map(move |bytes| {
        let mut maker = Maker::new(target, Choices::new(bytes));
        loop {
            if let Some(value) = make(&mut maker) {
                return value;
            }
        }
    })
}

fn is_sound(target: Target, instruction: &Instruction) -> bool {
    rules::objections(target, instruction).is_empty() && encode(target, instruction).is_ok()
}

/// A legal instruction of any kind but Align16, in the form that [`crate::decode`] gives. A branch goes at most 64
/// bytes either way.
pub fn legal_instruction(target: Target) -> impl Strategy<Value = Instruction> {
    attempts(target, move |maker| maker.any().filter(|instruction| is_sound(target, instruction)))
}

/// A legal Align16 instruction with swizzles and a write mask. Targets without Align16 get [`legal_instruction`]s.
pub fn align16_instruction(target: Target) -> impl Strategy<Value = Instruction> {
    attempts(target, move |maker| {
        let made = if target.has_align16() { Some(maker.align16()) } else { maker.any() };
        made.filter(|instruction| is_sound(target, instruction))
    })
}

/// Arithmetic that is legal but for its width, on registers below r32 that often overlap. It may have a predicate, a
/// condition modifier, three sources or the accumulator. [`split`] keeps it, splits it, or finds that its pieces would
/// overwrite each other's sources or cannot share the accumulator.
pub fn wide_instruction(target: Target) -> impl Strategy<Value = Instruction> {
    attempts(target, move |maker| {
        let (instruction, mut pieces) = (maker.wide(), Vec::new());
        let footprint = Footprint::of(target, &instruction);
        let is_wanted = match split(target, &instruction, &mut pieces) {
            Ok(_) | Err(SplitError::Clobbers(_)) => true,
            Err(SplitError::Inseparable(_)) => {
                (footprint.reads | footprint.writes).intersects(RegisterSet::ACCUMULATORS)
            }
            Err(_) => false,
        };
        (is_wanted && pieces.iter().all(|piece| encode(target, piece).is_ok())).then_some(instruction)
    })
}

/// A message that the target has.
pub fn message(target: Target) -> impl Strategy<Value = Message> {
    let exists = move |message: &Message| message.send_info(target).is_ok() || message.split_send_info(target).is_ok();
    attempts(target, move |maker| Some(maker.message()).filter(exists))
}
