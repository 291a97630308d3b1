//! `genc validate`.

use std::fmt::Write;
use std::path::PathBuf;

use gen_encode::text;

use crate::code;
use crate::failure::{Failure, Outcome};
use crate::target::TargetArg;

/// Checks a zebin or bare machine code against the target's hardware rules
#[derive(clap::Args)]
pub struct Args {
    /// The zebin or the code, or `-` for standard input
    file: PathBuf,
    #[command(flatten)]
    target: TargetArg,
    /// Check only this kernel of a zebin
    #[arg(long)]
    kernel: Option<String>,
}

pub fn run(args: &Args) -> Outcome {
    let target = args.target.target;
    let (mut report, mut count) = (String::new(), 0);
    for code in code::read(&args.file, target, args.kernel.as_deref())? {
        if code.bytes.is_empty() {
            return Err(Failure::in_file(&args.file, code.describe("has no instructions")));
        }
        for fault in gen_encode::validate(target, &code.bytes) {
            count += 1;
            write!(report, "\n{}", code.describe(fault))?;
            if let Ok(instruction) = gen_encode::decode(target, &code.bytes[fault.offset..]) {
                write!(report, "\n    {}", text::display(target, &instruction))?;
            }
        }
    }
    match count {
        0 => Ok(()),
        1 => Err(Failure::in_file(&args.file, format_args!("1 fault on {target}{report}"))),
        _ => Err(Failure::in_file(&args.file, format_args!("{count} faults on {target}{report}"))),
    }
}
