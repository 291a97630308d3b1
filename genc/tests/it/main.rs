//! Tests of the `genc` command, as its users call it.

mod machine_code;
mod run;
