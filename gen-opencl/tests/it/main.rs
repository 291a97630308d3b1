//! Calls the platform through its dispatch table, as an ICD loader does. These tests need no outside tool, so their
//! kernels are IR. `genc/tests/opencl` has programs that go through a real loader, with OpenCL C.
#![expect(unsafe_code)]

#[macro_use]
mod client;

mod commands;
mod errors;
mod memory;
