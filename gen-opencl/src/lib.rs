#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout))]

// `c` speaks OpenCL's C interface, and has all the `unsafe` code. The other modules are the safe core:
//
// - What all share: `bytes`, `error`, `info`, `handle`, `settings`, `stats`.
// - The objects: `platform`, `device`, `context`, `memory`, `sampler`, `program`, `kernel`.
// - Commands: `event`, `queue`, `scheduler`.
// - The layer over another runtime: `layer`.

mod bytes;
mod c;
mod context;
mod device;
mod error;
mod event;
mod handle;
mod info;
mod kernel;
mod layer;
mod memory;
mod platform;
mod program;
mod queue;
mod sampler;
mod scheduler;
mod settings;
mod stats;
