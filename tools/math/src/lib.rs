//! High-precision arithmetic for the two programs that keep the math library honest: `coefficients` derives its
//! constants, and `sweep` measures its errors.

pub mod functions;
pub mod pi;
mod real;

pub use real::Real;
