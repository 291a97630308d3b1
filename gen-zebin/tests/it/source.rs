//! Programs as Rust source. Run with `BLESS=1` to refresh the generated files.

use super::*;

mod with_buffers {
    include!("sample.rs.in");
}

mod with_images {
    include!("images.rs.in");
}

#[test]
fn the_source_of_a_program_gives_it_back() {
    for (name, made, read) in [
        ("sample", sample(Target::HSW), with_buffers::program()),
        ("images", images::program(), with_images::program()),
    ] {
        let path = format!("{}/tests/it/{name}.rs.in", env!("CARGO_MANIFEST_DIR"));
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(&path, made.to_rust()).unwrap();
        }
        assert_eq!(made.to_rust(), std::fs::read_to_string(path).unwrap());
        assert_eq!(read, made);
    }
}
