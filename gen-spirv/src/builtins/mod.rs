//! The built-in functions other than the math library, as IR on scalars.

pub(crate) mod common;
pub(crate) mod convert;
pub(crate) mod geometric;
pub(crate) mod integer;
pub(crate) mod linear;
pub(crate) mod relational;
