//! Tests of the `genc` command, as its users call it.

mod run;
