//! `genc disasm`.

use std::path::{Path, PathBuf};

use gen_encode::text::{Disassembler, Syntax};

use crate::failure::Outcome;
use crate::target::TargetArg;
use crate::{code, files};

/// Prints a zebin or bare machine code, one instruction a line
#[derive(clap::Args)]
pub struct Args {
    /// The zebin or the code, or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    target: TargetArg,
    /// Print only this kernel of a zebin
    #[arg(long)]
    kernel: Option<String>,
    /// Print branch targets as byte offsets from the branch
    #[arg(long)]
    numeric_labels: bool,
    /// Print the classic syntax of Beignet and Mesa rather than IGA's
    #[arg(long)]
    classic: bool,
    /// Start each line with the instruction's offset
    #[arg(long)]
    offsets: bool,
    /// Write to this file
    #[arg(short, long, default_value = "-", hide_default_value = true)]
    output: PathBuf,
}

pub fn run(args: &Args) -> Outcome {
    let disassembler = Disassembler::new(args.target.target)
        .syntax(if args.classic { Syntax::Classic } else { Syntax::Iga })
        .numeric_labels(args.numeric_labels)
        .offsets(args.offsets);
    files::refuse_overwrite(&args.output, [&args.file])?;
    let codes = code::read(&args.file, args.target.target, args.kernel.as_deref())?;
    if args.output != Path::new("-") {
        let mut listing = String::new();
        let streamed = code::stream_listing(&args.file, codes, disassembler, |text| listing.push_str(text));
        return files::write(&args.output, listing).and(streamed);
    }
    let mut printed = Ok(());
    let streamed = code::stream_listing(&args.file, codes, disassembler, |text| {
        if printed.is_ok() {
            printed = files::print(text);
        }
    });
    // What decodes is printed even if the rest does not.
    printed.and(streamed)
}
