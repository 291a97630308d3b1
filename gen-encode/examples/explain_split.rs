//! Asks, without encoding, whether an instruction splits on each target, why, and into what.
//!
//! `cargo run -p gen-encode --example explain_split -- "add (32|M0) r10.0<1>:f r20.0<8;8,1>:f 1.0:f"`

use gen_encode::{split, text};
use gen_isa::Target;

const DEFAULT: &str = "(f0.0) add (16|M0) (gt)f0.0 r10.0<1>:d r20.0<16;8,2>:b r30.0<8;8,1>:d";

fn explain(target: Target, line: &str) -> Result<(), Box<dyn std::error::Error>> {
    let mut pieces = Vec::new();
    for rule in split(target, &text::parse(target, line)?, &mut pieces)?.iter() {
        println!("  because: {rule}\n           ({})", rule.source());
    }
    pieces.iter().for_each(|piece| println!("  {}", text::display(target, piece)));
    Ok(())
}

fn main() {
    let line = std::env::args().nth(1).unwrap_or(DEFAULT.into());
    for &target in Target::ALL {
        println!("{target}:");
        explain(target, &line).unwrap_or_else(|error| println!("  {error}"));
    }
}
