//! Text tests. Each `.mir` file of `passes/` is named after a pass, and its functions are run up to that pass. The
//! `.snap` file beside it holds what they become. `INSTA_UPDATE=always cargo test -p gen-mir --test passes` refreshes
//! it.
//!
//! A line `; registers N` limits the register file. Each function must then compile, and read back after every pass.

use std::fs;
use std::path::Path;

use gen_mir::{Context, Function, Options, Pass};
use libtest_mimic::{Arguments, Failed, Trial};

fn test(pass: Pass) -> Result<(), Failed> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes").join(pass.name()).with_extension("mir");
    let mut output = String::new();
    for case in fs::read_to_string(path)?.split("\n\n") {
        let registers = case.lines().find_map(|line| line.strip_prefix("; registers ")).map(str::parse).transpose()?;
        // Scheduling would take away the pressure that the allocator's cases are about.
        let options = Options::new().check(true).registers(registers).schedule(pass != Pass::Allocate);
        let (mut context, mut function) = (Context::new(options), case.parse::<Function>()?);
        for &next in Pass::ALL {
            context.run(next, &mut function)?;
            let text = function.to_string();
            assert_eq!(text.parse::<Function>()?.to_string(), text);
            if next == pass {
                output += &format!("{}\n{text}\n", case.lines().next().unwrap_or_default());
            }
        }
        context.compile(&mut function)?;
    }
    insta::with_settings!({ snapshot_path => "passes", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(pass.name(), output);
    });
    Ok(())
}

fn main() -> std::process::ExitCode {
    let trials = Pass::ALL.iter().map(|&pass| Trial::test(pass.name(), move || test(pass))).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
