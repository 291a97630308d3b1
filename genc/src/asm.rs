//! `genc asm`.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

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
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let assembler =
        Assembler::new(args.target.target).numeric_labels(args.numeric_labels).compact(args.compact).threads(threads);
    let streamed = if threads == 1 { assemble_in_pieces(assembler, &args.file) } else { None };
    let mut code = streamed.map_or_else(|| assemble_whole(assembler, &args.file), Ok)?;
    if args.auto_deps {
        code = gen_encode::scoreboard::fill(args.target.target, &code)
            .map_err(|error| Failure::in_file(&args.file, error))?;
    }
    files::write(&args.output, code)
}

fn assemble_whole(assembler: Assembler, path: &Path) -> Outcome<Vec<u8>> {
    let bytes = files::read_large(path)?;
    let text = files::text(path, (*bytes).as_ref(), "assembly text")?;
    assembler.assemble(&text).map_err(|error| Failure::in_source(path, &text, error.span(), error.message()))
}

/// The quicker way for one thread and a long file. Where it gives nothing, [`assemble_whole`] has the last word.
fn assemble_in_pieces(assembler: Assembler, path: &Path) -> Option<Vec<u8>> {
    const LONG: Range<u64> = 1 << 20..1 << 30;
    let metadata =
        path.metadata().ok().filter(|it| path != Path::new("-") && it.is_file() && LONG.contains(&it.len()))?;
    assembler.assemble_from(File::open(path).ok()?, metadata.len() as usize)
}
