//! Keeping the operands that an instruction reads together in different banks.

use alloc::vec::Vec;

use crate::columns::Column;
use crate::point::{Span, Step};
use crate::ranges::{LiveRanges, Problem};
use crate::table::Lists;

/// The most instructions that are asked about one range.
const MAX_RIVALS: usize = 32;

#[derive(Default)]
pub(super) struct Rivals {
    /// For each column, the steps that read it together with another, in order.
    of_column: Lists<Column, (Step, Column)>,
    unsorted: Vec<(Column, (Step, Column))>,
    /// If so, there are no lists.
    pub(super) is_empty: bool,
}

/// What it costs a unit to start in each bank, by the bank's bits. A bank that is not listed costs nothing.
#[derive(Default)]
pub(super) struct Conflicts {
    banks: [(u32, u32); 4],
}

impl Rivals {
    pub(super) fn collect(&mut self, Problem { program, columns, file, .. }: Problem) {
        self.is_empty = program.rivals.is_empty() || file.bank_bits == 0;
        if self.is_empty {
            return;
        }
        self.unsorted.clear();
        for &(step, [a, b]) in &program.rivals {
            let (a, b) = (columns.homes[a].column, columns.homes[b].column);
            self.unsorted.extend([(a, (step, b)), (b, (step, a))]);
        }
        self.of_column.group(columns.all.len(), &self.unsorted);
    }

    /// Adds the conflicts that a column would have within `span`, if it lies `offset` registers into its unit.
    #[inline]
    pub(super) fn weigh(
        &self,
        problem: Problem,
        ranges: &LiveRanges,
        (column, span): (Column, Span),
        offset: u32,
        conflicts: &mut Conflicts,
    ) {
        let all = &self.of_column[column];
        if all.is_empty() {
            return;
        }
        let later = &all[all.partition_point(|&(step, _)| step < span.from.step())..];
        for &(step, rival) in later.iter().take_while(|(step, _)| step.early() < span.to).take(MAX_RIVALS) {
            if let Some(place) = ranges.at(rival, step).and_then(|id| ranges.all[id].place) {
                // A column that is one register into its unit lies in the other of the odd and the even banks.
                let bank = (place ^ offset & 1) & problem.file.bank_bits;
                conflicts.add(bank, 1 << (2 * problem.cfg.loop_depth(problem.program.block_of(step)).min(8)));
            }
        }
    }
}

impl Conflicts {
    fn add(&mut self, bank: u32, weight: u32) {
        if let Some(entry) = self.banks.iter_mut().find(|entry| entry.0 == bank || entry.1 == 0) {
            *entry = (bank, entry.1 + weight);
        }
    }

    /// The bank that costs most, unless all are free.
    pub(super) fn worst(&self) -> Option<u32> {
        self.banks.iter().take_while(|entry| entry.1 > 0).max_by_key(|entry| entry.1).map(|entry| entry.0)
    }
}
