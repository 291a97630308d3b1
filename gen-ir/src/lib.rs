//! A scalar SSA IR for GPU compute kernels, with an optimiser and an interpreter.
