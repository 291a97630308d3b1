//! Modules written as SPIR-V assembly, translated and then run in the IR's interpreter.

mod control;
mod groups;
mod memory;
mod numbers;
mod refusals;
mod support;
