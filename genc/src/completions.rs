//! `genc completions`.

use clap_complete::Shell;

use crate::failure::Outcome;
use crate::files;

/// Prints a script that completes genc's arguments in a shell
#[derive(clap::Args)]
#[command(after_help = "For bash: source <(genc completions bash)")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: &Args, mut command: clap::Command) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "genc", &mut script);
    files::print(script)
}
