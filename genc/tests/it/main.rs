//! Tests of the `genc` command, as its users call it.

mod builtins;
mod compile;
mod exec;
mod folder;
mod images;
mod machine_code;
mod mistakes;
mod opencl_c;
mod outputs;
mod run;
mod stored;
