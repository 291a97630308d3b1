//! `genc run`.

mod array;
mod check;
#[cfg(feature = "device")]
mod device;
mod image;
mod interrupt;
mod launch_file;
mod machine;
mod saving;
mod show;
mod words;

use std::path::PathBuf;

use gen_isa::Target;
use gen_sim::{Argument, RawBuffer, Report};
use gen_zebin::{Grid, Program};
use serde_json::{Value, json};

use self::array::Layout;
use self::machine::Machine;
use self::saving::Files;
use crate::compile::{self, FrontEnd};
use crate::failure::{self, Failure, Outcome};
use crate::files::{self, Kind};
use crate::target::TargetArg;

const AFTER_HELP: &str = "\
Arguments:
  f32:2.5  u8:1,2,3   values of a type: i8 u8 i16 u16 i32 u32 i64 u64 f16 f32 f64
  2.5  1,2,3          the same, where the kernel declares the type
  f32x1024            1024 zeros; also f32x1024:7, f32x1024:0.. (counting) and f32x1024:random
  data.npy  data.bin  a NumPy array, or a file of raw bytes
  hex:0000803f        bytes in memory order
  local:256  null     a size of local memory; a null pointer
  in.png  in.npy      an image; in.png:sRGBA and in.npy:R,UNSIGNED_INT8 name its format
  64x48               an image of zeros, RGBA and UNORM_INT8; also 64x48:R,FLOAT
  clamp,linear        a sampler: its addressing, its filter, and perhaps `normalized`

Example:
  genc run saxpy.cl -t skl --global 8 f32x8:1 f32x8:0.. 2 8";

/// Runs kernels in the simulator, or on a GPU
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP, group = clap::ArgGroup::new("size").required(true).args(["launch", "global"]))]
pub struct Args {
    /// A zebin, anything that `compile` reads, or bare machine code for raw launches
    input: PathBuf,
    #[command(flatten)]
    target: TargetArg,
    /// Compile at this SIMD width
    #[arg(long, value_parser = clap::builder::PossibleValuesParser::new(["8", "16", "32"]))]
    simd: Option<String>,
    #[command(flatten)]
    front_end: FrontEnd,
    /// Run the launches of this JSON file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kernel", "local", "offset", "arguments"])]
    launch: Option<PathBuf>,
    #[command(flatten)]
    words: words::Words,
    /// Save buffers here: those that a launch file names, or else all as NAME.npy, or NAME.png for a picture
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Write each launch's counts, or its error, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// Print every element of the results
    #[arg(long)]
    full: bool,
    #[command(flatten)]
    machine: machine::Options,
}

/// What is run.
enum Input {
    /// What was compiled just now.
    Compiled(Program),
    Zebin(Program),
    Code(Vec<u8>),
}

/// A launch of a described kernel.
struct KernelLaunch {
    kernel: String,
    global: Vec<u32>,
    local: Option<Vec<u32>>,
    offset: Option<Vec<u32>>,
    arguments: Vec<Argument>,
    /// For each argument, how its bytes read as numbers, if that is known.
    layouts: Vec<Option<Layout>>,
}

impl KernelLaunch {
    fn grid(&self) -> Grid {
        let grid = Grid::new(&self.global).offset(self.offset.as_deref().unwrap_or_default());
        self.local.as_ref().map_or(grid, |local| grid.local(local))
    }
}

pub fn run(args: &Args) -> Outcome {
    let target = args.target.target;
    let mut files = Files::new([&args.input].into_iter().chain(&args.launch));
    args.stats.iter().try_for_each(|path| files.check_statistics(path))?;
    let input = read_input(args, target)?;
    let machine = Machine::new(target, &args.machine, matches!(input, Input::Compiled(_)));
    let outcomes = match &args.launch {
        Some(path) => launch_file::run(path, &input, &machine, args.out_dir.as_deref(), &mut files)?,
        None => vec![run_words(args, &input, &machine, &mut files)],
    };
    if let Some(path) = &args.stats {
        files.check_statistics(path)?;
        files::write(path, format!("{:#}\n", Value::from_iter(outcomes.iter().map(stats))))?;
    }
    let count = outcomes.len();
    failure::all(outcomes.into_iter().enumerate().filter_map(|(number, outcome)| {
        let error = outcome.err()?;
        Some(if count > 1 { Failure::new(format_args!("launch {number}: {error}")) } else { Failure::new(error) })
    }))
}

/// What a launch comes to. A run on a GPU alone has no report.
type Launched = Result<Option<Report>, String>;

fn read_input(args: &Args, target: Target) -> Outcome<Input> {
    let (path, bytes) = (&args.input, files::read(&args.input)?);
    let simd = args.simd.as_deref().map(str::parse::<u32>).transpose()?;
    let kind = Kind::of(&bytes);
    let is_compiled = kind == Kind::Elf || (kind == Kind::Other && files::is_binary(&bytes));
    if !is_compiled || args.front_end.language(path).is_some_and(|_| kind != Kind::Elf) {
        compile::program(path, bytes, &args.front_end, target, simd).map(Input::Compiled)
    } else if simd.is_some() || args.front_end.needs_source() {
        Err(Failure::usage("--simd and the front end's options need an input that is not yet compiled"))
    } else if kind == Kind::Elf {
        Program::from_zebin(&bytes).map(Input::Zebin).map_err(|error| Failure::in_file(path, error))
    } else {
        Ok(Input::Code(bytes))
    }
}

impl Input {
    fn program(&self) -> Result<&Program, String> {
        match self {
            Self::Compiled(program) | Self::Zebin(program) => Ok(program),
            Self::Code(_) => Err("the input is no zebin and no source; bare machine code needs a raw launch".into()),
        }
    }

    fn bare_code(&self) -> Result<&[u8], String> {
        match self {
            Self::Code(code) => Ok(code),
            Self::Compiled(program) | Self::Zebin(program) => match &program.kernels[..] {
                [kernel] if kernel.code.relocations.is_empty() => Ok(&kernel.code.bytes),
                _ => Err("a raw launch needs bare machine code, or a program of one kernel without relocations".into()),
            },
        }
    }
}

/// Runs the launch that the command line describes, and shows what it changed.
fn run_words(args: &Args, input: &Input, machine: &Machine<'_>, files: &mut Files) -> Launched {
    let sources: Vec<_> = args.words.files().map(|(index, path)| (index, path.into())).collect();
    files.note_sources(&sources);
    let program = input.program()?;
    let mut launch = args.words.launch(program, args.front_end.kernel.as_deref())?;
    let destination = |buffer: &show::Buffer<'_>| Some((buffer.index, args.out_dir.as_ref()?.join(buffer.file_name())));
    let saves: Vec<_> = show::buffers(program, &launch).iter().filter_map(destination).collect();
    files.check_saves(&sources, &saves)?;
    let before: Vec<_> = launch.arguments.iter().map(|argument| show::fingerprint(argument.bytes())).collect();
    let report = machine.run(program, &mut launch)?;
    report.iter().try_for_each(|report| machine::print(&report.printed.text))?;
    let buffers = show::buffers(program, &launch);
    for ((_, path), buffer) in saves.iter().zip(&buffers) {
        match &buffer.image {
            Some(image) => saving::save(path, &[&image::file(image, buffer.bytes, &files::extension(path))?])?,
            None => saving::save(path, &[&buffer.layout.npy_header()?, buffer.bytes])?,
        }
    }
    machine::print(show::results(&buffers, &before, report.as_ref(), args.full))?;
    Ok(report)
}

fn stats(launched: &Launched) -> Value {
    match launched {
        Ok(Some(report)) => json!({
            "instructions": report.instructions,
            "cycles": report.cycles,
            "bound": report.bound.map(|bound| bound.to_string()),
            "threads": report.threads,
            "resident_threads": report.resident_threads,
            "thread_cycles": report.thread_cycles,
            "alu_cycles": report.alu_cycles,
            "math_cycles": report.math_cycles,
            "memory_cycles": report.memory_cycles,
            "local_memory_cycles": report.local_memory_cycles,
            "sampler_cycles": report.sampler_cycles,
            "fetch_cycles": report.fetch_cycles,
        }),
        Ok(None) => json!({}),
        Err(error) => json!({ "error": error }),
    }
}

/// A launch of bare code.
struct RawJob {
    payload: Vec<u8>,
    thread_bytes: usize,
    masks: Vec<u32>,
    groups: u64,
    local_bytes: u32,
    scratch_bytes: u32,
    buffers: Vec<RawBuffer>,
}
