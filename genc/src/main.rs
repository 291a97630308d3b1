//! The `genc` command.

fn main() {}
