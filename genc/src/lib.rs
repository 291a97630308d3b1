//! The `genc` command. Each subcommand has a file, with its arguments and a `run` function.

mod asm;
mod code;
mod compile;
mod completions;
mod disasm;
mod evidence;
mod exec;
mod failure;
mod files;
mod json;
mod run;
mod target;
mod targets;
mod validate;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Compiles, assembles, inspects and simulates kernels for Intel Gen7 to Xe3 GPUs.
#[derive(Parser)]
#[command(name = "genc", version, after_help = "Exit status: 0 success, 1 wrong or unsupported input, 2 usage.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Compile(Box<compile::Args>),
    Run(Box<run::Args>),
    Exec(exec::Args),
    Asm(asm::Args),
    Disasm(disasm::Args),
    Validate(validate::Args),
    Evidence(evidence::Args),
    Targets(targets::Args),
    Completions(completions::Args),
}

/// Runs the command with these words, the first being its name. This is public for the binary and the fuzz targets.
#[doc(hidden)]
pub fn main(words: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let outcome = match Cli::parse_from(compile::respell(words.into_iter().map(Into::into))).command {
        Command::Compile(args) => compile::run(&args),
        Command::Exec(args) => exec::run(&args),
        Command::Asm(args) => asm::run(&args),
        Command::Disasm(args) => disasm::run(&args),
        Command::Validate(args) => validate::run(&args),
        Command::Evidence(args) => evidence::run(&args),
        Command::Targets(args) => targets::run(&args),
        Command::Completions(args) => completions::run(&args, Cli::command()),
        Command::Run(args) => run::run(&args),
    };
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
