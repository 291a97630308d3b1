//! Programs as Rust source. Run with `BLESS=1` to refresh the generated file.

use super::*;

include!("sample.rs.in");

#[test]
fn the_source_of_a_program_gives_it_back() {
    let source = sample(Target::HSW).to_rust();
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/sample.rs.in"), &source).unwrap();
    }
    assert_eq!(source, include_str!("sample.rs.in"));
    assert_eq!(program(), sample(Target::HSW));
}
