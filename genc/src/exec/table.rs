//! The table of a program's kernels.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;

/// A line that the library writes for a launch.
#[derive(Deserialize)]
struct Record {
    kernel: String,
    simd: u32,
    spills: u32,
    instructions: Option<u64>,
    cycles: Option<u64>,
    error: Option<String>,
}

#[derive(Default)]
struct Totals {
    launches: u64,
    failures: u64,
    /// A real GPU tells neither.
    instructions: Option<u64>,
    cycles: Option<u64>,
}

/// By name, width and spills, as a program may build one kernel in several ways.
pub struct Table(BTreeMap<(String, u32, u32), Totals>);

impl Table {
    /// A program that was killed may have left half a line, which does not count.
    pub fn of(lines: &[u8]) -> Self {
        let mut rows = BTreeMap::<_, Totals>::new();
        for record in lines.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Record>(line).ok())
        {
            let totals = rows.entry((record.kernel, record.simd, record.spills)).or_default();
            totals.launches += 1;
            totals.failures += u64::from(record.error.is_some());
            totals.instructions = record.instructions.map(|more| more + totals.instructions.unwrap_or(0));
            totals.cycles = record.cycles.map(|more| more + totals.cycles.unwrap_or(0));
        }
        Self(rows)
    }

    pub fn failures(&self) -> u64 {
        self.0.values().map(|totals| totals.failures).sum()
    }
}

/// The costliest kernel comes first.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return writeln!(f, "genc: the program launched none of our kernels");
        }
        let mut sorted: Vec<_> = self.0.iter().collect();
        sorted.sort_by_key(|(_, totals)| std::cmp::Reverse(totals.cycles));
        let count = |number: Option<u64>| number.map_or("-".into(), |number| number.to_string());
        let cells = sorted.into_iter().map(|((name, simd, spills), totals)| {
            let &Totals { launches, failures, instructions, cycles } = totals;
            let [simd, spills] = [simd, spills].map(u32::to_string);
            [
                name.escape_debug().to_string(),
                launches.to_string(),
                count(instructions),
                count(cycles),
                simd,
                spills,
                failures.to_string(),
            ]
        });
        let heads = ["kernel", "launches", "instructions", "cycles", "width", "spills", "failed"].map(String::from);
        let rows: Vec<_> = [heads].into_iter().chain(cells).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<_> = (0..if self.failures() > 0 { 7 } else { 6 }).map(width).collect();
        for row in &rows {
            write!(f, "{:1$}", row[0], widths[0])?;
            row.iter().zip(&widths).skip(1).try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
