//! Showing what a compile did, on standard error.

use std::fmt::Write as _;
use std::io::Write as _;
use std::time::{Duration, Instant};

use gen_compiler::ir::Function;
use gen_compiler::zebin::Kernel;
use gen_compiler::{Compiled, Pass, Target};

use crate::failure::{Failure, Outcome};

#[derive(clap::Args)]
#[command(next_help_heading = "Reports, on standard error")]
pub struct Reports {
    /// Print each kernel's width, group size, code size, registers and memory
    #[arg(long)]
    summary: bool,
    /// Print the time that each pass took
    #[arg(long)]
    timings: bool,
    /// Print the IR or the machine IR after each run of this pass, or of `all`
    #[arg(long, value_name = "PASS")]
    dump: Vec<String>,
}

pub struct Log<'a> {
    reports: &'a Reports,
    last: Instant,
    /// Each pass in the order of its first run, with its total time and whether it has IR to show.
    passes: Vec<(&'static str, Duration, bool)>,
    summary: String,
    /// If wanted, each kernel as its latest pass left it.
    kernels: Option<Vec<Function>>,
    /// If wanted, each kernel's name and the text of its machine IR, as selection gives it.
    selected: Option<Vec<(String, String)>>,
    /// The kernel that is being compiled. Machine IR has no names.
    kernel: String,
}

/// What a log keeps for the command's output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Nothing,
    Ir,
    MachineIr,
}

impl Reports {
    pub fn are_wanted(&self) -> bool {
        self.summary || self.timings || !self.dump.is_empty()
    }

    pub fn start(&self, keep: Keep) -> Log<'_> {
        Log {
            reports: self,
            last: Instant::now(),
            passes: Vec::new(),
            summary: String::new(),
            kernels: (keep == Keep::Ir).then(Vec::new),
            selected: (keep == Keep::MachineIr).then(Vec::new),
            kernel: String::new(),
        }
    }
}

/// A report that cannot be shown is no reason to fail.
fn show(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

fn group_size(target: Target, kernel: &Kernel) -> String {
    match kernel.required_group_size {
        Some([x, y, z]) => format!("{x} x {y} x {z} work-items, in {} threads", (x * y * z).div_ceil(kernel.simd)),
        None => format!("any size up to {} work-items", kernel.simd * target.max_threads_per_group()),
    }
}

impl Log<'_> {
    pub fn is_watching(&self) -> bool {
        self.reports.timings || !self.reports.dump.is_empty() || self.kernels.is_some() || self.selected.is_some()
    }

    pub fn take_kernels(&mut self) -> Vec<Function> {
        self.kernels.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn take_machine_ir(&mut self) -> String {
        self.selected.iter_mut().flat_map(std::mem::take).map(|(_, text)| text).collect()
    }

    pub fn note(&mut self, Pass { name, function, machine, .. }: Pass) {
        let took = self.last.elapsed();
        match self.passes.iter_mut().find(|(known, ..)| *known == name) {
            Some((_, total, _)) => *total += took,
            None => self.passes.push((name, took, function.is_some() || machine.is_some())),
        }
        function.into_iter().for_each(|function| function.name().clone_into(&mut self.kernel));
        let with_name = |machine| format!("; kernel {}\n{machine}\n", self.kernel.escape_debug());
        if self.reports.dump.iter().any(|wanted| wanted == name || wanted == "all") {
            let text = function.map(|function| format!("{function}\n")).or(machine.map(with_name));
            text.into_iter().for_each(|text| show(&format!("; after {name}\n{text}")));
        }
        if let (Some(selected), Some(machine)) = (&mut self.selected, machine.filter(|it| it.last_pass().is_none())) {
            // A kernel that turns out too wide is selected again.
            selected.pop_if(|(earlier, _)| *earlier == self.kernel);
            selected.push((self.kernel.clone(), with_name(machine)));
        }
        if let (Some(kernels), Some(function)) = (&mut self.kernels, function) {
            kernels.pop_if(|earlier| earlier.name() == function.name());
            kernels.push(function.clone());
        }
        self.last = Instant::now();
    }

    pub fn summarise(&mut self, compiled: &Compiled) {
        self.summary.clear();
        for (kernel, figures) in
            compiled.program.kernels.iter().zip(&compiled.summaries).filter(|_| self.reports.summary)
        {
            _ = writeln!(
                self.summary,
                "kernel {} for {}: SIMD{}",
                kernel.name.escape_debug(),
                compiled.program.target,
                kernel.simd
            );
            _ = writeln!(self.summary, "  group      {}", group_size(compiled.program.target, kernel));
            _ = writeln!(
                self.summary,
                "  code       {} instructions, {} bytes",
                figures.instructions,
                kernel.code.bytes.len()
            );
            _ = writeln!(
                self.summary,
                "  registers  {} live at most; {} spills, {} fills",
                figures.registers, figures.spills, figures.fills
            );
            _ = writeln!(
                self.summary,
                "  memory     {} local a group; {} scratch, {} private a thread",
                kernel.local_bytes, kernel.scratch_bytes, kernel.private_bytes
            );
        }
    }

    pub fn finish(self) -> Outcome {
        show(&self.summary);
        let total: Duration = self.passes.iter().map(|&(_, took, _)| took).sum();
        for (pass, took, _) in self.passes.iter().chain([&("total", total, false)]).filter(|_| self.reports.timings) {
            show(&format!(
                "{pass:<16}{:>10.3} ms {:>5.1}%\n",
                took.as_secs_f64() * 1e3,
                100.0 * took.div_duration_f64(total)
            ));
        }
        let shown: Vec<&str> = self.passes.iter().filter(|&&(.., has_ir)| has_ir).map(|&(pass, ..)| pass).collect();
        match self.reports.dump.iter().find(|wanted| *wanted != "all" && !shown.contains(&wanted.as_str())) {
            Some(wanted) => Err(Failure::usage(format_args!(
                "no pass `{wanted}` ran with a result to show; these did: {}",
                shown.join(", ")
            ))),
            None => Ok(()),
        }
    }
}
