//! The `genc` command. Each subcommand has a file, with its arguments and a `run` function.

mod asm;
mod code;
mod compile;
mod disasm;
mod failure;
mod files;
mod json;
mod run;
mod target;
mod validate;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Compiles, assembles, inspects and simulates kernels for Intel Gen7 to Xe-LP GPUs.
#[derive(Parser)]
#[command(name = "genc", version, after_help = "Exit status: 0 success, 1 wrong or unsupported input, 2 usage.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Compile(Box<compile::Args>),
    Asm(asm::Args),
    Disasm(disasm::Args),
    Validate(validate::Args),
    Run(Box<run::Args>),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Compile(args) => compile::run(&args),
        Command::Asm(args) => asm::run(&args),
        Command::Disasm(args) => disasm::run(&args),
        Command::Validate(args) => validate::run(&args),
        Command::Run(args) => run::run(&args),
    };
    outcome.map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}
