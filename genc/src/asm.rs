//! `genc asm`.

use std::path::PathBuf;

use gen_encode::text::Assembler;

use crate::failure::{Failure, Outcome};
use crate::files;
use crate::target::TargetArg;

/// Assembles IGA syntax to bare machine code
#[derive(clap::Args)]
pub struct Args {
    /// The assembly text, or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    target: TargetArg,
    /// Where to write the code, or `-` for standard output
    #[arg(short, long)]
    output: PathBuf,
    /// Accept branch targets, given as byte offsets, that lie outside the file
    #[arg(long)]
    numeric_labels: bool,
    /// Compact every instruction that can be, not only those marked {Compacted}
    #[arg(long)]
    compact: bool,
    /// From Gen12, work out the scoreboard annotations in place of those in the text
    #[arg(long)]
    auto_deps: bool,
}

pub fn run(args: &Args) -> Outcome {
    files::refuse_overwrite(&args.output, [&args.file])?;
    let bytes = files::read_large(&args.file)?;
    let text = files::text(&args.file, (*bytes).as_ref(), "assembly text")?;
    let assembler = Assembler::new(args.target.target)
        .numeric_labels(args.numeric_labels)
        .compact(args.compact)
        .threads(std::thread::available_parallelism().map_or(1, usize::from));
    let mut code = (assembler.assemble(&text))
        .map_err(|error| Failure::in_source(&args.file, &text, error.span(), error.message()))?;
    if args.auto_deps {
        code = gen_encode::scoreboard::fill(args.target.target, &code)
            .map_err(|error| Failure::in_file(&args.file, error))?;
    }
    files::write(&args.output, code)
}
