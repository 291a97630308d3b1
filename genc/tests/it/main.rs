//! Tests of the `genc` command, as its users call it.

mod compile;
mod folder;
mod machine_code;
mod opencl_c;
mod run;
mod stored;
