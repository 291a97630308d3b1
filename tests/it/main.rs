//! The whole pipeline, from IR to results in the simulator.

mod chips;
mod division;
mod growth;
mod machine_ir;
mod misuse;
mod refusals;
mod scale;
#[cfg(feature = "wgsl")]
mod shaders;
mod shapes;
