//! Where launches run: the simulator, a GPU, or both.

use std::fmt::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use gen_isa::Target;
use gen_sim::{Check, MathAccuracy, RawLaunch, Report, Simulator, Step, ThreadId};
use gen_zebin::{Program, printf};
use indicatif::{HumanDuration, ProgressBar, ProgressState, ProgressStyle};

#[cfg(feature = "device")]
use super::device::run as run_on_device;
use super::{KernelLaunch, Launched, RawJob, check, interrupt, show};
use crate::failure::{self, Failure};
use crate::files;

/// A simulation that is over sooner than this shows no progress bar.
const QUIET_TIME: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Simulator and GPU")]
pub(super) struct Options {
    /// Print the code with execution counts and stalls, and what bounds the kernel
    #[arg(long)]
    profile: bool,
    /// Count no cycles, which is faster
    #[arg(long, conflicts_with = "profile")]
    no_timing: bool,
    /// Look for data races in local and global memory, which is slow
    #[arg(long)]
    races: bool,
    /// Run on past these mistakes, as a chip may
    #[arg(long, value_enum, value_name = "MISTAKES", value_delimiter = ',')]
    allow: Vec<Mistake>,
    /// Print each instruction of one hardware thread, with the values that it writes
    #[arg(long, value_name = "GROUP[:THREAD]", value_parser = thread_id)]
    trace: Option<ThreadId>,
    /// Give up on a work-group after this many instructions
    #[arg(long, value_name = "N", default_value_t = Simulator::DEFAULT_STEP_LIMIT)]
    step_limit: u64,
    /// How exact the math unit is
    #[arg(long, value_enum, default_value_t = Math::Exact)]
    math: Math,
    /// Make errata faults, rather than warnings, also in code that was compiled before
    #[arg(long)]
    strict: bool,
    /// Make pairs of threads follow one path, as the fused EUs of Xe-LP and Xe-HPG do
    #[arg(long)]
    fuse_threads: bool,
    /// Use at most this many host threads
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
    /// Run on an Intel GPU, through the system's OpenCL library
    #[arg(long)]
    device: bool,
    /// Simulate too, and report where the GPU's results differ
    #[arg(long, requires = "device")]
    check: bool,
    /// Let floats differ by this many units in the last place
    #[arg(long, value_name = "ULPS", requires = "check", default_value_t = 0)]
    tolerance: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Mistake {
    /// Bytes that nothing wrote decide a branch or an address
    UndefinedValues,
    /// Only some work-items of a group reach a barrier
    DivergentBarriers,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Math {
    /// The true value, rounded
    Exact,
    /// The largest documented error, up or down
    Worst,
    /// The largest documented error, up
    High,
    /// The largest documented error, down
    Low,
}

fn thread_id(text: &str) -> Result<ThreadId, std::num::ParseIntError> {
    let (group, thread) = text.split_once(':').unwrap_or((text, "0"));
    Ok(ThreadId { group: group.parse()?, thread: thread.parse()? })
}

/// Prints to standard output, and carries on if its reader has gone: there may still be files to write.
pub(super) fn print(text: impl AsRef<[u8]>) -> Result<(), String> {
    match files::print(text).map_err(Failure::into_message) {
        Err(message) if !message.is_empty() => Err(message),
        _ => Ok(()),
    }
}

pub(super) struct Machine<'a> {
    target: Target,
    options: &'a Options,
    is_strict: bool,
}

impl<'a> Machine<'a> {
    /// An erratum in our `own_code` is always a fault.
    pub fn new(target: Target, options: &'a Options, own_code: bool) -> Self {
        Self { target, options, is_strict: own_code || options.strict }
    }

    /// Runs a launch, and leaves the results in its arguments.
    pub fn run(&self, program: &Program, launch: &mut KernelLaunch) -> Launched {
        if self.target.launching(program.target).is_none() {
            return Err(format!("the program is for {}, not {}", program.target.full_name(), self.target.full_name()));
        }
        let (name, grid) = (launch.kernel.clone(), launch.grid());
        let simulate = |arguments: &mut [_]| {
            self.simulate(|simulator| {
                simulator.run(program, &name, &grid, arguments).map_err(|error| match error {
                    gen_sim::Error::Fault(fault) => {
                        // The fault is what must be reported, even if this fails.
                        _ = print(&fault.printed);
                        format!("kernel `{name}`, {fault}")
                    }
                    other => other.to_string(),
                })
            })
        };
        if !self.options.device {
            return simulate(&mut launch.arguments).map(Some);
        }
        // What faults in the simulator may hang a GPU, so the simulator goes first.
        let mut expected = launch.arguments.clone();
        let report = self.options.check.then(|| simulate(&mut expected)).transpose()?;
        let device = run_on_device(program, launch)?;
        if self.options.check {
            let (text, agrees) = check::report(program, launch, &expected, &device, self.options.tolerance);
            print(text)?;
            if !agrees {
                return Err(format!("kernel `{name}`: the GPU's results differ from the simulator's"));
            }
        }
        Ok(report)
    }

    pub fn run_raw(&self, code: &[u8], job: &mut RawJob) -> Result<Report, String> {
        if self.options.device {
            return Err("a raw launch cannot run through OpenCL".into());
        }
        let launch = RawLaunch::new(job.groups, &job.masks, &job.payload, job.thread_bytes);
        let launch = launch.local_bytes(job.local_bytes).scratch_bytes(job.scratch_bytes);
        self.simulate(|simulator| simulator.run_raw(code, &launch, &mut job.buffers).map_err(|error| error.to_string()))
    }

    fn simulate(&self, run: impl FnOnce(Simulator<'_>) -> Result<Report, String>) -> Result<Report, String> {
        let (bar, start, is_traced) = (progress_bar(), Instant::now(), AtomicBool::new(false));
        let trace_error = OnceLock::new();
        let progress = |done, total| {
            if start.elapsed() > QUIET_TIME {
                bar.set_length(total);
                bar.set_position(done);
            }
        };
        let tracer = |step: &Step<'_>| {
            is_traced.store(true, Ordering::Relaxed);
            _ = print(format!("{step}\n")).map_err(|error| trace_error.set(error));
        };
        let work = |interrupt: &AtomicBool| {
            let simulator = self.simulator().interrupt(interrupt);
            let outcome = run(match self.options.trace {
                Some(thread) => simulator.trace(thread, &tracer),
                None => simulator.progress(&progress),
            });
            bar.finish_and_clear();
            outcome
        };
        let report = interrupt::defer(work, |outcome| outcome.as_ref().err().into_iter().for_each(failure::warn))?;
        trace_error.into_inner().map_or(Ok(()), Err)?;
        if let Some(thread) = self.options.trace.filter(|_| !is_traced.into_inner()) {
            return Err(format!("the launch has no {thread} to trace"));
        }
        if let Some(first) = report.warnings.first() {
            let more = report.warnings.len() - 1;
            failure::warn(format_args!(
                "{first}{}",
                if more == 0 { String::new() } else { format!("\nand {more} more") }
            ));
        }
        if report.printed.is_incomplete {
            failure::warn(format_args!(
                "the printf buffer of {} MiB is full, so some text is missing",
                printf::BUFFER_BYTES >> 20
            ));
        }
        if self.options.profile {
            print(show::profile(self.target, &report))?;
        }
        Ok(report)
    }

    fn simulator<'s>(&self) -> Simulator<'s> {
        let math = match self.options.math {
            Math::Exact => MathAccuracy::Exact,
            Math::Worst => MathAccuracy::WorstCase,
            Math::High => MathAccuracy::High,
            Math::Low => MathAccuracy::Low,
        };
        let simulator = Simulator::new(self.target).step_limit(self.options.step_limit).math(math);
        let simulator = simulator.fuse_threads(self.options.fuse_threads).strict(self.is_strict);
        let forbids = |mistake| !self.options.allow.contains(&mistake);
        let simulator = simulator
            .timing(!self.options.no_timing)
            .check(Check::Races, self.options.races)
            .check(Check::UndefinedValues, forbids(Mistake::UndefinedValues))
            .check(Check::DivergentBarriers, forbids(Mistake::DivergentBarriers));
        self.options.jobs.map_or(simulator, |jobs| simulator.workers(jobs))
    }
}

#[cfg(not(feature = "device"))]
fn run_on_device(_: &Program, _: &mut KernelLaunch) -> Result<String, String> {
    Err("--device needs a genc that was built with its feature `device`".into())
}

/// It draws on standard error, only if that is a terminal, and not before its first update.
fn progress_bar() -> ProgressBar {
    let left = |state: &ProgressState, text: &mut dyn Write| {
        if state.pos() > 0 {
            _ = write!(text, ", {:#} left", HumanDuration(state.eta()));
        }
    };
    let style =
        ProgressStyle::with_template("simulating for {elapsed} {wide_bar} {human_pos}/{human_len} groups{left}");
    ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()).with_key("left", left))
}
