//! `genc compile`.

mod build_options;
mod graph;
mod input;
mod language;
mod picture;
mod report;
mod specialize;

use std::path::{Path, PathBuf};

use gen_compiler::{Compiled, Compiler, Level, Options, Pass, Program, Target, spirv};
use gen_encode::text::Disassembler;
use gen_opencl_c::Flag;

pub use self::build_options::respell;
pub use self::input::FrontEnd;
use self::input::Source;
use self::report::{Keep, Reports};
use crate::failure::{self, Failure, Outcome};
use crate::target::TargetArg;
use crate::{code, files, json};

/// Compiles kernels to machine code
#[derive(clap::Args)]
pub struct Args {
    /// SPIR-V, OpenCL C, WGSL or IR text, or `-` for standard input
    input: PathBuf,
    #[command(flatten)]
    target: TargetArg,
    /// Where to write the result, or `-` for standard output [default for text: standard output]
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_enum, default_value_t = Emit::Zebin)]
    emit: Emit,
    /// Write the kernels that compile, even if others do not; the exit status is then 1
    #[arg(short, long)]
    keep_going: bool,
    /// Force a SIMD width
    #[arg(long, value_parser = ["8", "16", "32"])]
    simd: Option<String>,
    /// Skip the optimisations that are not needed, for the quickest compile
    #[arg(long)]
    quick: bool,
    /// Fail rather than use scratch memory
    #[arg(long)]
    no_scratch: bool,
    /// Allow buffers of more than 4 GiB
    #[arg(long)]
    large_buffers: bool,
    /// Give every argument a fixed place in the payload and the binding table, used or not
    #[arg(long)]
    keep_arguments: bool,
    /// Put the SPIR-V into the zebin, from which Intel's runtime can compile it for another GPU
    #[arg(long)]
    embed_spirv: bool,
    /// Verify the IR after each pass, and check the register allocation
    #[arg(long)]
    check: bool,
    /// Do it all this many times on one thread, for timing
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,
    #[command(flatten)]
    front_end: FrontEnd,
    #[command(flatten)]
    reports: Reports,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    /// Intel's ELF container, with every kernel
    Zebin,
    /// The bare machine code of one kernel
    Bin,
    /// Assembly in IGA's syntax
    Asm,
    /// The IR as text, before any pass
    Ir,
    /// The machine IR as text, as instruction selection gives it
    Mir,
    /// The code and all that a dispatch needs, as JSON
    Json,
    /// The same as Rust source: a function that gives a `gen_zebin::Program`
    Rust,
    /// The control-flow graph of the IR after the last pass, for Graphviz
    Dot,
    /// A picture of the register file over the instructions of one kernel
    Svg,
}

pub fn run(args: &Args) -> Outcome {
    let output = match (&args.output, args.emit) {
        (Some(path), _) => Some(path.as_path()),
        (None, Emit::Zebin) if args.reports.are_wanted() => None,
        (None, Emit::Zebin | Emit::Bin) => return Err(Failure::usage("binary output needs -o FILE")),
        (None, _) => Some(Path::new("-")),
    };
    output.map_or(Ok(()), |output| files::refuse_overwrite(output, [&args.input]))?;
    let source = Source::new(&args.input, files::read(&args.input)?, &args.front_end, args.target.target)?;
    if args.embed_spirv && args.emit != Emit::Zebin {
        return Err(Failure::usage("only a zebin can hold SPIR-V"));
    }
    let embedded = args.embed_spirv.then(|| source.for_embedding(&args.front_end)).transpose()?;
    let mut compiler = compiler(args)?;
    let mut log = args.reports.start(match args.emit {
        Emit::Dot => Keep::Ir,
        Emit::Mir => Keep::MachineIr,
        _ => Keep::Nothing,
    });
    let (mut bytes, mut refused, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    let mut context = spirv::Context::default();
    for repeats_left in (0..args.repeat.unwrap_or(1)).rev() {
        let module;
        (module, refused) = source.translate(&args.front_end, &mut context)?;
        if repeats_left == 0 {
            // The back end can have its memory.
            context = spirv::Context::default();
        }
        if !refused.is_empty() && (!args.keep_going || module.kernels().next().is_none()) {
            return failure::all(refused);
        }
        log.note(Pass::new("translate"));
        if args.emit == Emit::Ir {
            bytes = module.to_string().into();
            continue;
        }
        let compiled = match log.is_watching() {
            true => compiler.compile_observed(&module, &mut |pass| log.note(pass)),
            false => compiler.compile(&module),
        };
        context.recycle(module);
        let mut compiled = compiled.map_err(|error| Failure::in_file(&args.input, error))?;
        (compiled.program.spirv, compiled.program.build_options) = embedded.clone().unwrap_or_default();
        refused.extend(compiled.refused.iter().map(|error| Failure::in_file(&args.input, error)));
        if compiled.program.kernels.is_empty() {
            return failure::all(refused);
        }
        if args.emit == Emit::Zebin {
            let program = &compiled.program;
            warnings = program
                .kernels
                .iter()
                .filter_map(|kernel| kernel.check_for_intel_runtime(program.target).err())
                .collect();
        }
        bytes = match args.emit {
            Emit::Dot => graph::graph(&log.take_kernels()).into(),
            Emit::Mir => log.take_machine_ir().into(),
            _ => emit(args, &compiled)?,
        };
        log.note(Pass::new("write"));
        log.summarise(&compiled);
    }
    log.finish()?;
    warnings.iter().for_each(failure::warn);
    let written = output.map_or(Ok(()), |output| files::write(output, bytes));
    failure::all(written.err().into_iter().chain(refused))
}

fn compiler(args: &Args) -> Outcome<Compiler> {
    let mut options = back_end(&args.front_end, args.quick, args.large_buffers)
        .simd(args.simd.as_deref().map(str::parse).transpose()?)
        .keep_arguments(args.keep_arguments)
        .scratch(!args.no_scratch);
    if args.check {
        options = options.check(true);
    }
    let threads = if args.repeat.is_some() { 1 } else { std::thread::available_parallelism().map_or(1, usize::from) };
    let compiler = Compiler::new(args.target.target).options(options).threads(threads).keep_going(args.keep_going);
    Ok(args.front_end.kernel.iter().fold(compiler, Compiler::kernel))
}

/// The options that both we and `clBuildProgram` have a name for.
fn back_end(front_end: &FrontEnd, quick: bool, large_buffers: bool) -> Options {
    let level = if quick || front_end.has(Flag::NoOptimization) { Level::Quick } else { Level::Full };
    Options::new().level(level).large_buffers(large_buffers || front_end.has(Flag::LargeBuffers))
}

fn emit(args: &Args, Compiled { program, .. }: &Compiled) -> Outcome<Vec<u8>> {
    Ok(match (args.emit, &program.kernels[..]) {
        (Emit::Bin, [kernel]) if kernel.code.relocations.is_empty() => kernel.code.bytes.clone(),
        (Emit::Bin, [_]) => {
            return Err(Failure::in_file(
                &args.input,
                "the code needs relocations, which bare code cannot hold: use a zebin",
            ));
        }
        (Emit::Bin, _) => {
            return Err(Failure::in_file(&args.input, "bare code holds one kernel: choose it with --kernel"));
        }
        (Emit::Svg, [kernel]) => picture::picture(program.target, &kernel.name, &kernel.code.bytes)?.into(),
        (Emit::Svg, _) => {
            return Err(Failure::in_file(&args.input, "a picture shows one kernel: choose it with --kernel"));
        }
        (Emit::Asm, _) => {
            code::listing(&args.input, code::of_program(program.clone()), Disassembler::new(program.target))?.into()
        }
        (Emit::Json, _) => json::program(program).into(),
        (Emit::Rust, _) => program.to_rust().into(),
        _ => program.to_zebin().map_err(|error| Failure::in_file(&args.input, error))?,
    })
}

/// Compiles a file's `bytes` with the back end's default options.
pub fn program(
    path: &Path,
    bytes: Vec<u8>,
    front_end: &FrontEnd,
    target: Target,
    simd: Option<u32>,
) -> Outcome<Program> {
    let (module, refused) = Source::new(path, bytes, front_end, target)?
        .with_lines()
        .translate(front_end, &mut spirv::Context::default())?;
    failure::all(refused)?;
    let compiled = Compiler::new(target).options(back_end(front_end, false, false).simd(simd)).compile(&module);
    Ok(compiled.map_err(|error| Failure::in_file(path, error))?.program)
}
