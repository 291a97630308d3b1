//! Making room for a unit that finds no place.
//!
//! Those in its way move to other registers if they can, and are evicted if not. Either splits their ranges at the
//! present step or later, so nothing that the walk has passed is done again.

use alloc::vec::Vec;
use core::cmp::Reverse;
use core::mem;
use core::ops::Range;

use super::{Unit, Walk};
use crate::Error;
use crate::columns::{Column, ColumnData};
use crate::point::{Span, Step};
use crate::ranges::{LiveRange, Problem, RangeId};

/// What it costs to move a range and to evict one, and the distance in points at which an eviction costs double.
const MOVE_COST: u32 = 16;
const EVICTION_COST: u32 = 256;
const NEAR: u32 = 64;
/// How many times an eviction is paid for, if the loop around it needs the range.
const TRIPS: u32 = 16;

impl Walk<'_> {
    fn release(&mut self, id: RangeId) {
        if let Some(place) = self.ranges.all[id].place {
            let registers = place..place + self.column(id).size;
            self.memory.occupancy.release(registers, id);
        }
    }

    pub(super) fn evict(&mut self, id: RangeId, step: Step) -> Result<(), Error> {
        self.ranges.find_accesses(self.problem);
        if !self.ranges.may_evict(self.problem, self.ranges.all[id].column) {
            return Err(self.failure(self.ranges.all[id].column));
        }
        self.split(id, step);
        Ok(())
    }

    /// Evicts a range that may be evicted.
    fn split(&mut self, id: RangeId, step: Step) {
        self.release(id);
        for new in self.ranges.evict(self.problem, id, step) {
            match self.ranges.all[new] {
                LiveRange { place: Some(place), .. } => self.take(new, place),
                LiveRange { span, .. } => self.memory.split_off.push(Reverse((span.from, new))),
            }
        }
    }

    /// Frees the place that costs least, and gives it.
    #[cold]
    pub(super) fn clear(&mut self, unit: &Unit) -> Option<u32> {
        self.ranges.find_accesses(self.problem);
        let places = self.places(&unit.offsets, unit.align, 0);
        let (cost, place) = places.filter_map(|place| Some((self.cost_of_clearing(unit, place)?, place))).min()?;
        if cost >= EVICTION_COST * TRIPS && self.evict_idle(unit.offsets.len()) {
            return self.clear(unit);
        }
        self.find_victims(unit, place);
        let (victims, cleared) = (mem::take(&mut self.memory.victims), place..place + unit.offsets.len() as u32);
        let mut is_clear = true;
        for &(victim, step) in &victims {
            let is_stranded =
                self.refuge(victim, &cleared).is_none() && self.ranges.may_move(self.problem, victim, self.now);
            if is_stranded && self.evict_idle(unit.offsets.len()) {
                is_clear = false;
                break;
            } else if let Some(refuge) = self.refuge(victim, &cleared) {
                self.release(victim);
                let [_, moved] = self.ranges.move_to(victim, self.now, refuge);
                self.take(moved, refuge);
            } else if self.may_evict_at(victim, step) {
                self.split(victim, step);
            } else {
                // Another has taken its refuge.
                is_clear = false;
            }
        }
        self.memory.victims = victims;
        if is_clear { Some(place) } else { self.clear(unit) }
    }

    /// Evicts up to `count` ranges that the loop around the present step does not need, and tells whether there were
    /// any. Those in a unit's way can then move to their places.
    fn evict_idle(&mut self, count: usize) -> bool {
        let Some((_, around)) = self.problem.loops_around(self.now).next() else { return false };
        let is_idle = |&id: &RangeId| {
            self.ranges.accesses(self.ranges.all[id].column, around).is_empty() && self.may_evict_at(id, self.now)
        };
        let residents = self.memory.occupancy.conflicts(0..self.problem.file.registers, self.now.span());
        let mut idle: Vec<RangeId> = residents.map(|it| it.range).filter(is_idle).take(count).collect();
        idle.dedup();
        idle.iter().for_each(|&id| self.split(id, self.now));
        !idle.is_empty()
    }

    fn find_victims(&mut self, unit: &Unit, place: u32) {
        let mut victims = mem::take(&mut self.memory.victims);
        victims.clear();
        for (id, own) in self.members(unit, place) {
            let LiveRange { column, span, .. } = self.ranges.all[id];
            for span in self.problem.columns.spans(column, span) {
                let conflicts = self.memory.occupancy.conflicts(own..own + self.column(id).size, span);
                victims.extend(conflicts.map(|it| (it.range, it.span.from.max(span.from).step())));
            }
        }
        victims.sort_unstable();
        victims.dedup_by_key(|&mut (victim, _)| victim);
        self.memory.victims = victims;
    }

    /// `None` if something in the way can neither move nor be evicted.
    fn cost_of_clearing(&mut self, unit: &Unit, place: u32) -> Option<u32> {
        self.find_victims(unit, place);
        let cleared = place..place + unit.offsets.len() as u32;
        let cost = |&(victim, step): &(RangeId, Step)| {
            if self.refuge(victim, &cleared).is_some() {
                return Some(MOVE_COST);
            }
            let LiveRange { column, span, .. } = self.ranges.all[victim];
            let next = self.ranges.accesses(column, Span { from: step.early(), ..span }).first();
            let distance = Span { from: step.early(), to: next.map_or(span.to, |access| access.step.early()) }.len();
            let around = self.problem.loops_around(step).next();
            let is_in_loop = around.is_some_and(|(_, around)| !self.ranges.accesses(column, around).is_empty());
            let cost = EVICTION_COST + EVICTION_COST * NEAR / distance.saturating_add(1);
            self.may_evict_at(victim, step).then_some(if is_in_loop { cost * TRIPS } else { cost })
        };
        self.memory.victims.iter().map(cost).try_fold(0u32, |sum, cost| Some(sum.saturating_add(cost?)))
    }

    /// The present step's own operands stay, or they would evict each other for ever.
    fn may_evict_at(&self, id: RangeId, step: Step) -> bool {
        let column = self.ranges.all[id].column;
        self.ranges.may_evict(self.problem, column) && !(step == self.now && self.ranges.is_accessed(column, step))
    }

    /// A free place outside `cleared` to which a range can move now.
    fn refuge(&self, id: RangeId, cleared: &Range<u32>) -> Option<u32> {
        if !self.ranges.may_move(self.problem, id, self.now) {
            return None;
        }
        let (&ColumnData { offset, size, align, .. }, span) = (self.column(id), self.ranges.all[id].span);
        let is_apart = |&place: &u32| place + size <= cleared.start || cleared.end <= place;
        let is_free = |&place: &u32| self.is_free(id, place, Span { from: self.now.early(), ..span });
        self.places(&(offset..offset + size), align, 0).filter(is_apart).find(is_free)
    }

    /// The last resort, when the present step's own operands are in each other's way: evicts everything, and gives
    /// each operand a range of this step alone, the most demanding first.
    #[cold]
    pub(super) fn start_afresh(&mut self, id: RangeId, unit: &mut Unit) -> Result<(), Error> {
        let (Problem { program, columns, file, .. }, now) = (self.problem, self.now);
        if !file.may_spill {
            return Err(self.failure(self.ranges.all[id].column));
        }
        self.split(id, now);
        loop {
            let Some(&resident) = self.memory.occupancy.conflicts(0..file.registers, now.span()).next() else { break };
            self.split(resident.range, now);
        }
        let parts = program.operands[now].iter().flat_map(|operand| operand.iter().map(|part| (operand.count, part)));
        let mut operands: Vec<_> = parts.map(|(count, part)| (count, columns.homes[part].column)).collect();
        operands.sort_unstable_by_key(|&(count, column)| {
            Reverse((columns.all[column].align, u32::from(count) * columns.all[column].size, column))
        });
        for &(_, column) in &operands {
            self.ranges.at(column, now).into_iter().for_each(|own| self.split(own, now.next()));
        }
        for &(_, column) in &operands {
            if let Some(own) = self.ranges.at(column, now).filter(|&own| self.ranges.all[own].place.is_none()) {
                self.gather(own, unit)?;
                self.turn = 0;
                let place = self.search(unit).ok_or_else(|| self.failure(column))?;
                self.take_unit(unit, place);
            }
        }
        Ok(())
    }

    #[cold]
    fn failure(&self, column: Column) -> Error {
        let (Problem { columns, file, .. }, (inst, reg)) = (self.problem, self.problem.names(self.now, column));
        let here =
            |range: &&LiveRange| columns.spans(range.column, range.span.intersection(self.now.span())).next().is_some();
        let demand = self.ranges.all.values().filter(here).map(|range| columns.all[range.column].size).sum();
        match file.may_spill {
            true => Error::NoRoom { inst, reg, demand, registers: file.capacity() },
            false => Error::Pressure { inst, reg, demand, registers: file.capacity() },
        }
    }
}
