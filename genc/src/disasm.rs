//! `genc disasm`.

use std::path::PathBuf;

use gen_encode::text::{Disassembler, Syntax};

use crate::failure::{Failure, Outcome};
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
    let (mut listing, mut base) = (String::new(), 0);
    for code in code::read(&args.file, args.target.target, args.kernel.as_deref())? {
        if let Some(name) = &code.name {
            listing += &format!("{}// kernel {}\n", if listing.is_empty() { "" } else { "\n" }, name.escape_debug());
        }
        let written = disassembler.label_base(base).write(&code.bytes, &mut listing);
        written.map_err(|error| Failure::in_file(&args.file, code.describe(error)))?;
        // Past the end, where this kernel may have a label too.
        base += code.bytes.len() + 8;
    }
    files::write(&args.output, listing)
}
