//! `genc exec`.

mod table;

use std::ffi::OsString;
use std::io::Write;
use std::path::{self, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::{env, fs};

use gen_isa::Target;

use self::table::Table;
use crate::failure::{Failure, Outcome};
use crate::files;
use crate::target::TargetParser;

/// Runs an OpenCL program on a simulated GPU, and lists its kernels
#[derive(clap::Args)]
pub struct Args {
    /// The GPU, by any name that `genc targets` knows; with --device, for one whose PCI id is not known
    #[arg(short, long, value_parser = TargetParser, required_unless_present = "device")]
    target: Option<Target>,
    /// Fail a kernel for these mistakes too
    #[arg(long, value_name = "MISTAKES", value_delimiter = ',', conflicts_with = "device")]
    #[arg(value_parser = ["races", "undefined-values", "divergent-barriers", "bounds"])]
    find: Vec<String>,
    /// Run on past this mistake, as a chip would
    #[arg(long, value_name = "MISTAKE", value_parser = ["stray-writes"], conflicts_with = "device")]
    allow: Option<String>,
    /// Run on the system's Intel GPU, with our code in place of its compiler's
    #[arg(long)]
    device: bool,
    /// Run each launch with both compilers' code, and report where the results differ
    #[arg(long, requires = "device")]
    check: bool,
    /// Let floats differ by this many units in the last place
    #[arg(long, value_name = "ULPS", requires = "check")]
    tolerance: Option<u64>,
    /// Keep a line of JSON for each launch in this file
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    /// The OpenCL library [default: the one beside genc]
    #[arg(long, value_name = "FILE", env = "GEN_OPENCL_LIBRARY")]
    library: Option<PathBuf>,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(args: &Args) -> Outcome {
    let stats = tempfile::NamedTempFile::new()?;
    let (program, arguments) = args.command.split_first().ok_or_else(|| Failure::usage("there is no program"))?;
    let mut command = Command::new(program);
    command.args(arguments).envs(environment(args, library(args)?, path::absolute(stats.path())?)?);
    // Ctrl-C reaches the program too, and its table is still wanted.
    signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::default())?;
    let status = command.status().map_err(|error| Failure::in_file(program.as_ref(), error))?;

    let records = fs::read(stats.path())?;
    let table = Table::of(&records);
    _ = write!(anstream::stderr(), "{table}");
    args.stats.iter().try_for_each(|path| files::write(path, &records))?;
    match (exit_code(status), table.failures()) {
        (0, 0) => Ok(()),
        (0, count) => Err(Failure::new(format_args!(
            "{count} of the launches {}",
            if args.check { "differed" } else { "failed" }
        ))),
        (code, _) => Err(Failure::passed_on(code)),
    }
}

/// Where `cargo build` leaves the library, or where a user puts it after `cargo install`.
fn library(args: &Args) -> Outcome<PathBuf> {
    if let Some(path) = &args.library {
        return fs::canonicalize(path).map_err(|error| Failure::in_file(path, error));
    }
    let name = format!("{}gen_opencl{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
    let own = env::current_exe()?;
    let folder = own.parent().unwrap_or(&own);
    let mut places = ["deps", "", "../lib"].into_iter().map(|place| folder.join(place).join(&name));
    places.find(|path| path.is_file()).ok_or_else(|| {
        Failure::new(format_args!(
            "no OpenCL library: run `cargo build --release -p gen-opencl` in a checkout, \
             and copy target/release/{name} to {}",
            folder.display()
        ))
    })
}

/// The variables that make the ICD loader use the library, and that give it our options.
fn environment(args: &Args, library: PathBuf, stats: PathBuf) -> Outcome<Vec<(&'static str, OsString)>> {
    let mut all: Vec<(_, OsString)> = if args.device {
        let layers = env::var_os("OPENCL_LAYERS").filter(|it| !it.is_empty());
        let others = layers.iter().flat_map(env::split_paths).filter(|other| *other != library);
        let layers =
            env::join_paths(others.chain([library.clone()])).map_err(|error| Failure::in_file(&library, error))?;
        vec![("OPENCL_LAYERS", layers), ("GEN_LAYER_STATS", stats.into())]
    } else {
        // ocl-icd takes a library for the first. Khronos's loader finds no folder there, and reads the second.
        vec![
            ("OCL_ICD_VENDORS", library.clone().into()),
            ("OCL_ICD_FILENAMES", library.into()),
            ("GEN_STATS", stats.into()),
        ]
    };
    let options = [
        ("GEN_TARGET", args.target.map(name_of)),
        ("GEN_CHECK", (!args.find.is_empty()).then(|| args.find.join(","))),
        ("GEN_ALLOW", args.allow.clone()),
        ("GEN_LAYER", args.check.then(|| "check".into())),
        ("GEN_TOLERANCE", args.tolerance.map(|ulps| ulps.to_string())),
    ];
    all.extend(options.into_iter().filter_map(|(name, value)| Some((name, value?.into()))));
    Ok(all)
}

/// A name that selects this very target. Only a PCI id tells the parts of a product apart.
fn name_of(target: Target) -> String {
    let parts = target.products().flat_map(|product| product.parts());
    let ids = parts.flat_map(|part| part.pci_ids()).map(|id| format!("{id:#06x}"));
    let mut names = [target.full_name().to_owned()].into_iter().chain(ids);
    names.find(|name| name.parse() == Ok(target)).unwrap_or_else(|| target.full_name().into())
}

/// As a shell gives it.
fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal as u8;
    }
    status.code().map_or(1, |code| code as u8)
}
