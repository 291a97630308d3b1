//! Differential testing of the compiler: the interpreter's results on a random program, unoptimised, must equal the
//! simulator's on the compiled one. `docs/testing.md` says how to use it.
#![allow(missing_docs, clippy::missing_errors_doc, reason = "this crate is a tool, and is not published")]

mod case;
mod check;
#[cfg(test)]
mod coverage;
mod generate;
mod images;
mod lower;
mod shrink;
mod signature;
mod tree;
mod uniformity;

use gen_isa::Target;

pub use self::case::{Case, Settings};
pub use self::check::{Failure, Stage};
pub use self::uniformity::Claim;

/// The case of `seed`, for one of `targets`.
pub fn case(seed: u64, targets: &[Target]) -> Case {
    let settings = Settings::of_seed(seed, targets);
    Case { settings, module: lower::module(&generate::program(seed, settings.target), settings.local) }
}

/// The case of `seed`, made as small and plain as it can be while `is_interesting` holds for it.
pub fn reduce(seed: u64, targets: &[Target], is_interesting: impl Fn(&Case) -> bool) -> Case {
    let mut settings = Settings::of_seed(seed, targets);
    let mut program = generate::program(seed, settings.target);
    let simplifications: [fn(&mut Settings); 8] = [
        |settings| settings.groups = 1,
        |settings| settings.local = [settings.local.iter().product::<u32>().min(8), 1, 1],
        |settings| settings.local = [settings.local.iter().product(), 1, 1],
        |settings| settings.offset = 0,
        |settings| settings.registers = 0,
        |settings| settings.is_fused = false,
        |settings| settings.has_large_buffers = false,
        |settings| settings.simd = settings.target.native_width().into(),
    ];
    // A smaller program may allow plainer settings, and those a smaller program.
    for _ in 0..2 {
        for simplify in simplifications {
            let mut plainer = settings;
            simplify(&mut plainer);
            if plainer != settings
                && is_interesting(&Case { settings: plainer, module: lower::module(&program, plainer.local) })
            {
                settings = plainer;
            }
        }
        program = shrink::shrink(program, |smaller| {
            is_interesting(&Case { settings, module: lower::module(smaller, settings.local) })
        });
    }
    Case { settings, module: lower::module(&program, settings.local) }
}
