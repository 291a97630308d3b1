//! Each file of `cases` is a test: a shrunk program that once failed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use difftest::{Case, Settings};
use libtest_mimic::{Arguments, Failed, Trial};

/// Runs a case as it failed, and then at every width with and without optimisation.
fn check(path: &Path) -> Result<(), Failed> {
    let Case { settings, module } = fs::read_to_string(path)?.parse()?;
    let widths = [8, 16, 32].into_iter().filter(|&simd| simd < 32 || settings.target.has_simd32());
    let others =
        widths.flat_map(|simd| [true, false].map(|optimises| Settings { simd, optimises, registers: 0, ..settings }));
    for settings in [settings].into_iter().chain(others) {
        Case { settings, module: module.clone() }.check().map_err(|failure| format!("with {settings}: {failure}"))?;
    }
    Ok(())
}

fn main() -> ExitCode {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/cases")).unwrap();
    let mut paths: Vec<_> = folder.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty(), "there are no cases");
    paths.sort();
    let trial = |path: PathBuf| Trial::test(path.file_stem().unwrap().display().to_string(), move || check(&path));
    libtest_mimic::run(&Arguments::from_args(), paths.into_iter().map(trial).collect()).exit_code()
}
