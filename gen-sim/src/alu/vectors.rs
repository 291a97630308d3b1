//! Computing a host vector of lanes at once.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, i32x8, i32x16, i64x8};

use super::Alu;
use super::lanes::Vector;
use super::operation::{IntegerOp, Operation, Recipe};
use super::packing::Carrier;
use super::rounding::{Format, Modes};
use crate::registers::{Gang, Registers, Tracked, ZEROS, in_file};
use crate::vector::{lane_bits, load_vector, merge_vector, store_vector};

/// A host vector.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Dwords8,
    Dwords16,
    Qwords8,
}

impl Shape {
    /// The one for an instruction of `width` lanes, which may take several.
    pub fn new(carrier: Carrier, width: u8) -> Self {
        match carrier {
            Carrier::Dword if width <= 8 => Self::Dwords8,
            Carrier::Dword => Self::Dwords16,
            Carrier::Qword => Self::Qwords8,
        }
    }

    #[inline(always)]
    pub fn lanes(self) -> usize {
        if let Self::Dwords16 = self { 16 } else { 8 }
    }
}

/// Where arithmetic finds a source: it is the or of a row of lanes, a scalar and a constant, of which two are zero.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub row: u16,
    pub scalar: u16,
    pub constant: i32,
}

impl Slot {
    pub const ZERO: Self = Self { row: ZEROS as u16, scalar: ZEROS as u16, constant: 0 };
}

/// The parts of a [`Slot`] that are read. The others are taken as zero.
#[derive(Clone, Copy)]
pub(super) struct Form {
    pub row: bool,
    pub scalar: bool,
    pub constant: bool,
}

impl Form {
    pub fn covers(self, slot: Slot) -> bool {
        (self.row || slot.row == Slot::ZERO.row)
            && (self.scalar || slot.scalar == Slot::ZERO.scalar)
            && (self.constant || slot.constant == 0)
    }
}

/// A [`Slot`] as the threads of a gang read it.
#[derive(Clone, Copy)]
struct Source<V> {
    form: Form,
    row: usize,
    scalar: usize,
    constant: V,
}

impl<V> Source<V> {
    /// For the vector that starts `offset` bytes into the row.
    #[inline(always)]
    fn new<S: Simd>(simd: S, slot: Slot, form: Form, offset: usize) -> Self
    where
        V: Vector<S>,
    {
        let (row, scalar) = (in_file(usize::from(slot.row) + offset), in_file(slot.scalar.into()));
        Self { form, row, scalar, constant: V::of_immediate(simd, if form.constant { slot.constant } else { 0 }) }
    }

    #[inline(always)]
    fn read<S: Simd>(self, simd: S, Registers { bytes, undefined, .. }: &Registers) -> Tracked<V>
    where
        V: Vector<S>,
    {
        let mut value = Tracked { bits: self.constant, undefined: V::of_immediate(simd, 0) };
        if self.form.row {
            value.bits = value.bits | load_vector::<S, V>(simd, bytes, self.row);
            value.undefined = load_vector(simd, undefined, self.row);
        }
        if self.form.scalar {
            value.bits = value.bits | V::broadcast(simd, bytes, self.scalar);
            value.undefined = value.undefined | V::broadcast(simd, undefined, self.scalar);
        }
        value
    }
}

/// One vector's worth of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub modes: Modes,
    /// How many bytes into their rows the sources' lanes start.
    pub offset: usize,
    /// Where the result goes in the register file.
    pub to: usize,
    /// The lanes of the vector that are written.
    pub lanes: u32,
}

impl Alu {
    /// Computes and writes `part` for each thread. It returns those, a bit each, for which it wrote nothing: a lane had
    /// an undefined source, or needed a directed rounding, a flushed denormal or the bits of a NaN.
    #[inline(always)]
    pub(super) fn compute_vector<S: Simd>(
        &self,
        simd: S,
        shape: Shape,
        operation: Operation,
        part: Part,
        gang: &mut Gang<'_>,
    ) -> u32 {
        let forms = [Form { row: true, scalar: self.has_scalars, constant: true }; 3];
        match shape {
            Shape::Dwords8 => self.compute_each::<S, i32x8<S>>(simd, operation, forms, part, gang),
            Shape::Dwords16 => self.compute_each::<S, i32x16<S>>(simd, operation, forms, part, gang),
            Shape::Qwords8 => self.compute_each::<S, i64x8<S>>(simd, operation, forms, part, gang),
        }
    }

    /// The same in vectors of `V`, with sources that these `forms` cover.
    #[inline(always)]
    pub(super) fn compute_each<S: Simd, V: Vector<S>>(
        &self,
        simd: S,
        operation: Operation,
        forms: [Form; 3],
        part: Part,
        gang: &mut Gang<'_>,
    ) -> u32 {
        let (Part { modes, offset, .. }, to) = (part, in_file(part.to));
        if matches!(operation, Operation::Float(_) | Operation::Round) && !modes.is_nearest() {
            return !0;
        }
        let (recipe, zero) = (self.recipe, V::of_immediate(simd, 0));
        let flushes = modes.flushes(if V::BITS == 32 { Format::Single } else { Format::Double });
        let is_whole = !part.lanes << (32 - V::LEN) == 0;
        let enabled = if is_whole { !zero } else { lane_bits::<S, V::Mask>(simd, part.lanes) };
        let a = Source::<V>::new(simd, self.sources[0], forms[0], offset);
        let b = Source::<V>::new(simd, self.sources[1], forms[1], offset);
        let c = Source::<V>::new(simd, self.sources[2], forms[2], offset);
        let mut declined = 0;
        for (thread, registers) in gang.iter_mut().map(|registers| &mut **registers).enumerate() {
            let (a, b, c) = (a.read(simd, registers), b.read(simd, registers), c.read(simd, registers));
            let (result, unusual) = evaluate(&recipe, operation, flushes, [a.bits, b.bits, c.bits]);
            if ((unusual | a.undefined | b.undefined | c.undefined) & enabled).simd_eq(zero).any_false() {
                std::hint::cold_path();
                declined |= 1 << thread;
            } else if is_whole {
                store_vector(&mut registers.bytes, to, result);
                store_vector(&mut registers.undefined, to, zero);
            } else {
                merge_vector(simd, &mut registers.bytes, to, result, enabled);
                merge_vector(simd, &mut registers.undefined, to, zero, enabled);
            }
        }
        declined
    }
}

/// The result, and the lanes in which it cannot be trusted.
#[inline(always)]
fn evaluate<S: Simd, V: Vector<S>>(recipe: &Recipe, operation: Operation, flushes: bool, [a, b, c]: [V; 3]) -> (V, V) {
    let none = a.constant(0);
    match operation {
        Operation::Integer(operation) => (recipe.integers(operation, a, b, c), none),
        Operation::Truncate if recipe.is_unsigned => (V::truncated(a.floats(), true), none),
        Operation::Truncate => (recipe.integers(IntegerOp::Clamp, V::truncated(a.floats(), false), b, c), none),
        Operation::Round => (V::of_floats(a.rounded(recipe.is_unsigned)), none),
        Operation::Float(operation) => {
            let result = recipe.floats(operation, a, b, c);
            let nans = if operation.compares() { none } else { result.floats().is_nan().to_vector() };
            (result, if flushes { nans | denormals(a) | denormals(b) | denormals(c) | denormals(result) } else { nans })
        }
    }
}

#[inline(always)]
fn denormals<S: Simd, V: Vector<S>>(bits: V) -> V {
    bits.floats().is_subnormal().to_vector()
}
