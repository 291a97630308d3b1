//! Modules written as SPIR-V assembly, translated and then run in the IR's interpreter.

mod constants;
mod control;
mod groups;
mod interface;
mod memory;
mod numbers;
mod refusals;
mod reuse;
mod shaders;
mod support;
