//! `genc validate`.

use std::path::PathBuf;

use gen_encode::{AtOffset, Fault, text};
use gen_isa::Target;

use crate::code::{self, Code};
use crate::failure::{self, Failure, Outcome};
use crate::target::TargetArg;

/// Shipping code can have one erratum in thousands of places, so only this many warnings are spelled out.
const MAX_WARNINGS: usize = 10;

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
    /// Make errata faults, rather than warnings
    #[arg(long)]
    strict: bool,
}

pub fn run(args: &Args) -> Outcome {
    let (target, mut faults, mut warnings) = (args.target.target, Vec::new(), 0);
    for code in code::read(&args.file, target, args.kernel.as_deref())? {
        if code.bytes().is_empty() {
            return Err(Failure::in_file(&args.file, code.describe("has no instructions")));
        }
        for fault in gen_encode::validate_strict(code.target(target), code.bytes()) {
            if args.strict || !fault.error.is_erratum() {
                faults.push(describe(target, &code, fault));
                continue;
            }
            warnings += 1;
            if warnings <= MAX_WARNINGS {
                failure::warn(format_args!("{}: {}", args.file.display(), describe(target, &code, fault)));
            }
        }
    }
    if warnings > MAX_WARNINGS {
        failure::warn(format_args!("{}: {warnings} errata in all, which --strict lists", args.file.display()));
    }
    let report = faults.join("\n");
    match faults.len() {
        0 => Ok(()),
        1 => Err(Failure::in_file(&args.file, format_args!("1 fault on {target}\n{report}"))),
        count => Err(Failure::in_file(&args.file, format_args!("{count} faults on {target}\n{report}"))),
    }
}

fn describe(target: Target, code: &Code, fault: AtOffset<Fault>) -> String {
    match gen_encode::decode(target, &code.bytes()[fault.offset..]) {
        Ok(instruction) => format!("{}\n    {}", code.describe(fault), text::display(target, &instruction)),
        Err(_) => code.describe(fault),
    }
}
