//! The command for long runs, and for looking into what they find.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use clap::Parser;
use difftest::{Case, Failure};
use gen_isa::Target;
use gen_sim::ThreadId;

/// Compares the compiler with the IR interpreter on random programs
#[derive(Parser)]
enum Command {
    /// Tries the programs of a range of seeds, and shrinks those that fail to text tests
    Run(Run),
    /// Tries one text test
    Replay {
        file: PathBuf,
        /// Print each instruction of this hardware thread of group 0
        #[arg(long, value_name = "THREAD")]
        trace: Option<u32>,
    },
    /// Prints the program of a seed
    Show { seed: u64 },
}

#[derive(clap::Args)]
struct Run {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many seeds
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// Only these targets
    #[arg(long, value_delimiter = ',', default_values_t = Target::ALL.to_vec())]
    targets: Vec<Target>,
    /// Host threads; by default one for each processor
    #[arg(short, long)]
    jobs: Option<usize>,
    /// How many failures of each kind to shrink
    #[arg(long, default_value_t = 3)]
    keep: u64,
    /// Where the shrunk cases go
    #[arg(long, default_value = "target/difftest")]
    out_dir: PathBuf,
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(run) => run.all(),
        Command::Replay { file, trace } => replay(&file, trace),
        Command::Show { seed } => {
            print!("{}", difftest::case(seed, Target::ALL));
            Ok(())
        }
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn replay(file: &Path, trace: Option<u32>) -> Result<(), Box<dyn Error>> {
    let case: Case = fs::read_to_string(file)?.parse()?;
    if let Some(thread) = trace {
        case.trace(ThreadId { group: 0, thread }, &|step| println!("{step}")).map_err(|failure| failure.to_string())?;
    }
    Ok(case.check().map_err(|failure| failure.to_string())?)
}

impl Run {
    fn all(&self) -> Result<(), Box<dyn Error>> {
        fs::create_dir_all(&self.out_dir)?;
        // A panic of the compiler is reported as a failure; `replay` shows where it is.
        std::panic::set_hook(Box::new(|_| {}));
        let (start, taken, kinds) = (Instant::now(), AtomicU64::new(0), Mutex::new(BTreeMap::new()));
        let seeds = || std::iter::repeat_with(|| taken.fetch_add(1, Ordering::Relaxed)).take_while(|&n| n < self.count);
        let work = || seeds().try_for_each(|n| self.one(self.from.wrapping_add(n), &kinds));
        let jobs = self.jobs.unwrap_or(std::thread::available_parallelism()?.get()).max(1);
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
            workers
                .into_iter()
                .try_for_each(|worker| worker.join().unwrap_or(Err("the generator or an oracle panicked".into())))
        })?;
        let kinds = kinds.into_inner()?;
        kinds.iter().for_each(|(kind, count)| println!("{count:>7} {kind}"));
        let failed: u64 = kinds.values().sum();
        println!("{} programs, {failed} failed, in {:.0} s", self.count, start.elapsed().as_secs_f64());
        if failed == 0 { Ok(()) } else { Err(format!("the shrunk cases are in {}", self.out_dir.display()).into()) }
    }

    fn one(&self, seed: u64, kinds: &Mutex<BTreeMap<String, u64>>) -> Result<(), String> {
        let Err(failure) = difftest::case(seed, &self.targets).check() else { return Ok(()) };
        let kind = failure.kind();
        let count =
            kinds.lock().map(|mut kinds| *kinds.entry(kind.clone()).and_modify(|count| *count += 1).or_insert(1));
        if count.is_ok_and(|count| count > self.keep) {
            return Ok(());
        }
        let case = difftest::reduce(seed, &self.targets, |case| case.check().is_err_and(|other| other.kind() == kind));
        let (failure, path): (Failure, _) =
            (case.check().err().unwrap_or(failure), self.out_dir.join(format!("{seed}.gir")));
        println!("{} ({}): {failure}", path.display(), case.settings.target);
        let comment: String = failure.to_string().lines().map(|line| format!("// {line}\n")).collect();
        fs::write(&path, format!("{comment}{case}")).map_err(|error| format!("{}: {error}", path.display()))
    }
}
