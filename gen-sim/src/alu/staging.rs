//! Running an instruction whose operands arithmetic cannot use as they lie: its sources are unpacked into rows, and its
//! results packed from rows.

use fearless_simd::prelude::*;
use fearless_simd::{Simd, i32x8, i64x8};

use super::Alu;
use super::flags::Verdict;
use super::lanes::Vector;
use super::operation::Operation;
use super::packing::{Carrier, Mover, eighths};
use super::rounding::Modes;
use super::routines::Routine;
use super::vectors::{Part, Shape};
use crate::error::Outcome;
use crate::operand::Access;
use crate::registers::{Gang, RESULT, ROW, Registers, SIDE, STAGE, Tracked, lanes_of};
use crate::vector::{load_vector, store_vector};

impl Alu {
    #[inline(never)]
    pub(crate) fn execute_staged<S: Simd>(&self, simd: S, modes: Modes, gang: &mut Gang<'_>) -> Outcome {
        let plan = &*self.plan;
        let lanes = plan.lanes(gang[0]);
        if plan.instruction.state.is_predicated() && gang[1..].iter().any(|other| plan.lanes(other) != lanes) {
            return gang.chunks_mut(1).try_for_each(|alone| self.execute_staged(simd, modes, alone));
        }
        simd.vectorize(
            #[inline(always)]
            || {
                let mover = self.mover(simd);
                if lanes.bits == 0 {
                    return Ok(());
                }
                self.stage_sources(mover, gang, lanes.bits)?;
                let can_vectorize = self.is_vectorized && lanes.undefined == 0;
                match if can_vectorize { self.compute_vectors(simd, modes, gang, lanes.bits) } else { !0 } {
                    0 if self.in_place.is_some() => Ok(()),
                    0 => self.commit(simd, gang, lanes.bits, Verdict::default()),
                    declined => self.execute_declined(simd, modes, gang, declined),
                }
            },
        )
    }

    /// Finishes an instruction whose sources are staged, and that host vectors have computed for all threads but the
    /// `declined`.
    #[inline(never)]
    pub(super) fn execute_declined<S: Simd>(
        &self,
        simd: S,
        modes: Modes,
        gang: &mut Gang<'_>,
        declined: u32,
    ) -> Outcome {
        let lanes = self.plan.lanes(gang[0]);
        for (thread, alone) in gang.chunks_mut(1).enumerate().filter(|_| lanes.bits != 0) {
            let verdict = match declined >> thread & 1 {
                0 if self.in_place.is_some() => continue,
                0 => Verdict::default(),
                _ => self.compute_lanes(simd, modes, alone[0], lanes)?,
            };
            self.commit(simd, alone, lanes.bits, verdict)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn mover<S: Simd>(&self, simd: S) -> Mover<S> {
        Mover { simd, target: self.plan.target, carrier: self.carrier }
    }

    /// Writes the flag and the destinations from the rows of results.
    #[inline(never)]
    fn commit<S: Simd>(&self, simd: S, gang: &mut Gang<'_>, lanes: u32, verdict: Verdict) -> Outcome {
        let plan = &*self.plan;
        simd.vectorize(
            #[inline(always)]
            || {
                if plan.instruction.writes_flag() {
                    for registers in gang.iter_mut() {
                        self.write_flag(simd, registers, lanes, verdict);
                    }
                }
                let mut destination = plan.side.as_ref().unwrap_or(&plan.dst);
                let mut row = if plan.has_second_result() { SIDE } else { RESULT };
                loop {
                    self.mover(simd).pack(destination, gang, row, lanes)?;
                    if std::ptr::eq(destination, &plan.dst) {
                        return Ok(());
                    }
                    (destination, row) = (&plan.dst, RESULT);
                }
            },
        )
    }

    #[inline(always)]
    fn stage_sources<S: Simd>(&self, mover: Mover<S>, gang: &mut Gang<'_>, lanes: u32) -> Outcome {
        for n in lanes_of(self.staged.into()) {
            let (source, row) = (self.plan.sources.get(n), STAGE + n * ROW);
            if let Some(source) = source {
                mover.unpack(source, gang, row, lanes)?;
                if !source.operand.has_modifier() {
                    continue;
                }
            }
            for registers in gang.iter_mut() {
                match (source, self.carrier) {
                    (Some(source), Carrier::Dword) => self.modify::<S, i32x8<S>>(mover.simd, source, registers, row),
                    (Some(source), Carrier::Qword) => self.modify::<S, i64x8<S>>(mover.simd, source, registers, row),
                    (None, Carrier::Dword) => self.stage_predicate::<S, i32x8<S>>(mover.simd, registers, row),
                    (None, Carrier::Qword) => self.stage_predicate::<S, i64x8<S>>(mover.simd, registers, row),
                }
            }
        }
        Ok(())
    }

    /// Applies a source's modifiers to its row.
    #[inline(always)]
    fn modify<S: Simd, V: Vector<S>>(&self, simd: S, source: &Access, registers: &mut Registers, row: usize) {
        let (operand, ty, zero) = (source.operand, source.ty(), V::of_immediate(simd, 0));
        let sign = zero.constant(1 << (8 * ty.bytes() - 1));
        for at in eighths(self.plan.width()).map(|first| row + first * self.carrier.bytes()) {
            let value: V = load_vector(simd, &registers.bytes, at);
            let value = match operand.is_abs() {
                true if ty.is_float() => value & !sign,
                true if ty.is_signed() && !self.plan.inverts() => value.less(zero).choose(zero - value, value),
                _ => value,
            };
            let value = match operand.is_negated() {
                true if ty.is_float() => value ^ sign,
                true if self.plan.inverts() => !value,
                true => zero - value,
                false => value,
            };
            store_vector(&mut registers.bytes, at, value);
        }
    }

    /// Fills a row with ones for the lanes that pass the predicate, and with zeros for the others.
    #[inline(always)]
    fn stage_predicate<S: Simd, V: Vector<S>>(&self, simd: S, registers: &mut Registers, row: usize) {
        let Tracked { bits, undefined } = registers.predicate(self.plan.instruction.state);
        for first in eighths(self.plan.width()) {
            for (file, lanes) in [(&mut registers.bytes, bits), (&mut registers.undefined, undefined)] {
                let mask = V::Mask::from_bitmask(simd, (lanes >> first).into());
                store_vector(file, row + first * self.carrier.bytes(), mask.to_vector());
            }
        }
    }

    /// Computes the results on host vectors: into their rows, or straight into a destination that needs no packing.
    /// Returns the threads that those decline, a bit each.
    #[inline(always)]
    fn compute_vectors<S: Simd>(&self, simd: S, modes: Modes, gang: &mut Gang<'_>, lanes: u32) -> u32 {
        let (shape, mut declined) = (Shape::new(self.carrier, self.plan.width()), 0);
        let (to, lanes) = self.in_place.map_or((RESULT, lanes), |place| (place.to.into(), lanes << place.first_lane));
        let mut second = self.plan.second_operation().filter(|_| self.plan.has_second_result());
        if self.routine != Routine::GENERAL && second.is_none() && usize::from(self.plan.width()) <= shape.lanes() {
            return self.run_routine(simd, shape, Part { modes, offset: 0, to, lanes }, gang);
        }
        let (mut operation, mut row, mut first) = (self.recipe.operation, to, 0);
        loop {
            let offset = first * self.carrier.bytes();
            let part = Part { modes, offset, to: row + offset, lanes: lanes >> first };
            declined |= self.compute_vector(simd, shape, operation, part, gang);
            first += shape.lanes();
            if first >= self.plan.width().into() {
                let Some(next) = second.take() else { return declined };
                (operation, row, first) = (Operation::Integer(next), SIDE, 0);
            }
        }
    }
}
