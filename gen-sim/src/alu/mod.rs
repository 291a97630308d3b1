//! Instructions that compute lane by lane.
//!
//! Arithmetic works on rows of equal lanes in the register file. Most operands are such rows as they lie, and the others
//! are [staged](staging). The lanes are computed as host vectors wherever that is exact, and else one by one. Either way
//! an [`operation`] is stated once.

mod condition;
mod definedness;
mod extended;
mod flags;
mod float;
mod integer;
mod lanes;
mod math;
mod operation;
mod packing;
mod pairs;
mod plan;
mod rounding;
mod routines;
mod scalars;
mod staging;
mod vectors;

use fearless_simd::Simd;
use gen_isa::{Instruction, Opcode, Target, Type};

pub use math::MathAccuracy;
use operation::{IntegerOp, Operation, Recipe};
use packing::Carrier;
pub(crate) use plan::Plan;
pub(crate) use rounding::Modes;
use routines::Routine;
use vectors::{Part, Shape, Slot};

use crate::error::Outcome;
use crate::operand::{Access, Layout};
use crate::registers::{GRF_BYTES, Gang, ROW, SLOT, STAGE};

/// An arithmetic instruction, prepared to run. The usual one needs nothing of its `plan`, and fits a cache line.
pub(crate) struct Alu {
    /// The vector that is all there is to compute, if nothing needs staging.
    direct: Option<Shape>,
    routine: Routine,
    is_vectorized: bool,
    is_predicated: bool,
    recipe: Recipe,
    carrier: Carrier,
    sources: [Slot; 3],
    /// Whether any of those is a scalar.
    has_scalars: bool,
    /// The sources that must be unpacked first, a bit each.
    staged: u8,
    /// The sources that are unsigned and fill a dword, a bit each.
    zero_extended: u8,
    in_place: Option<InPlace>,
    gate: Gate,
    pub plan: Box<Plan>,
}

/// A destination that takes a vector as it is, and that is all that its instruction writes.
#[derive(Clone, Copy)]
struct InPlace {
    to: u16,
    /// The vector's lane for the instruction's first. A scalar goes through its whole register, since the host is slow
    /// to load a vector that straddles recent stores.
    first_lane: u8,
}

/// Turns the execution mask into the lanes of a direct instruction's vector.
#[derive(Clone, Copy)]
struct Gate {
    no_mask: bool,
    rotation: u8,
    lanes: u16,
}

impl Alu {
    pub fn new(target: Target, accuracy: MathAccuracy, instruction: &Instruction) -> Outcome<Self> {
        let plan = Box::new(Plan::new(target, accuracy, instruction)?);
        let vectorization = plan.vectorization();
        let carrier = vectorization.map_or(Carrier::Qword, |it| it.carrier);
        let (state, shape) = (plan.instruction.state, Shape::new(carrier, plan.width()));
        let in_place = vectorization.and_then(|_| InPlace::of(&plan, carrier, shape));
        let first_lane = in_place.map_or(0, |place| place.first_lane);
        let mut alu = Self {
            direct: None,
            routine: Routine::GENERAL,
            is_vectorized: vectorization.is_some(),
            is_predicated: state.is_predicated(),
            recipe: vectorization.map_or_else(|| plan.recipe(Operation::Integer(IntegerOp::Move)), |it| it.recipe),
            carrier,
            sources: [Slot::ZERO; 3],
            has_scalars: false,
            staged: 0,
            zero_extended: 0,
            in_place,
            gate: Gate {
                no_mask: state.no_mask,
                rotation: state.offset.wrapping_sub(first_lane) % 32,
                lanes: (plan.unmasked << first_lane) as u16,
            },
            plan,
        };
        alu.place_sources();
        alu.has_scalars = alu.sources.iter().any(|slot| slot.scalar != Slot::ZERO.scalar);
        alu.direct = in_place.map(|_| shape).filter(|_| alu.staged == 0 && !state.is_predicated());
        alu.routine = Routine::find(alu.recipe.operation, alu.sources, shape);
        Ok(alu)
    }

    fn place_sources(&mut self) {
        // The second source of `smov` is its mask.
        let count = if self.plan.instruction.opcode == Opcode::Smov { 1 } else { self.plan.sources.len() };
        for n in 0..count {
            let source = self.plan.sources[n];
            self.zero_extended |= u8::from(source.ty() == Type::UD && !source.operand.has_modifier()) << n;
            self.sources[n] = in_place_slot(&source, self.carrier).unwrap_or_else(|| self.stage(n, source.is_scalar()));
        }
        if self.plan.selects_by_predicate() {
            self.sources[2] = self.stage(2, false);
        } else if matches!(self.recipe.operation, Operation::Truncate | Operation::Integer(IntegerOp::Clamp)) {
            let range = plan::range(self.plan.dst.ty());
            let bound = |value: &i128| Slot { constant: i32::try_from(*value).unwrap_or(i32::MAX), ..Slot::ZERO };
            (self.sources[1], self.sources[2]) = (bound(range.start()), bound(range.end()));
        }
    }

    /// Has source `n` unpacked before each run.
    fn stage(&mut self, n: usize, is_scalar: bool) -> Slot {
        self.staged |= 1 << n;
        let at = (STAGE + n * ROW) as u16;
        if is_scalar || self.plan.width() == 1 {
            Slot { scalar: at, ..Slot::ZERO }
        } else {
            Slot { row: at, ..Slot::ZERO }
        }
    }

    /// Whether its predicate leaves some thread no lanes.
    #[inline(always)]
    pub fn is_idle_in(&self, gang: &Gang<'_>) -> bool {
        self.is_predicated && gang.iter().any(|registers| self.plan.lanes(registers).bits == 0)
    }

    /// Runs the instruction for each thread. All sources are read before anything is written.
    #[inline(always)]
    pub fn execute<S: Simd>(&self, simd: S, modes: Modes, gang: &mut Gang<'_>) -> Outcome {
        let (Some(shape), Some(place)) = (self.direct, self.in_place) else {
            return self.execute_staged(simd, modes, gang);
        };
        let Gate { no_mask, rotation, lanes } = self.gate;
        let lanes = if no_mask { !0 } else { gang[0].active }.rotate_right(rotation.into()) & u32::from(lanes);
        let part = Part { modes, offset: 0, to: place.to.into(), lanes };
        match self.run_routine(simd, shape, part, gang) {
            0 => Ok(()),
            declined => self.execute_declined(simd, modes, gang, declined),
        }
    }
}

impl InPlace {
    fn of(plan: &Plan, carrier: Carrier, shape: Shape) -> Option<Self> {
        let (dst, start) = (&plan.dst, usize::from(plan.dst.start));
        let is_alone = plan.side.is_none() && !plan.instruction.writes_flag();
        if !is_alone || start >= GRF_BYTES || dst.size() != carrier.bytes() || usize::from(plan.width()) > shape.lanes()
        {
            return None;
        }
        match dst.layout {
            Layout::Strided { .. } if plan.width() == 1 && start.is_multiple_of(dst.size()) => {
                Some(Self { to: (start / SLOT * SLOT) as u16, first_lane: (start % SLOT / dst.size()) as u8 })
            }
            Layout::Strided { pitch } if usize::from(pitch) == dst.size() => {
                Some(Self { to: dst.start, first_lane: 0 })
            }
            _ => None,
        }
    }
}

/// The slot of a source that needs no unpacking.
fn in_place_slot(source: &Access, carrier: Carrier) -> Option<Slot> {
    let size = carrier.bytes();
    match source.layout {
        _ if source.operand.has_modifier() => None,
        Layout::Immediate if source.is_scalar() => {
            let value = source.constant(0) as i64;
            let constant = if carrier == Carrier::Dword { value as i32 } else { value.try_into().ok()? };
            Some(Slot { constant, ..Slot::ZERO })
        }
        Layout::Strided { pitch: 0 } if source.size() == size => Some(Slot { scalar: source.start, ..Slot::ZERO }),
        Layout::Strided { pitch } if source.size() == size && usize::from(pitch) == size => {
            Some(Slot { row: source.start, ..Slot::ZERO })
        }
        _ => None,
    }
}
