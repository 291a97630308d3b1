//! Describes compiled Intel GPU kernels, and reads and writes Intel's zebin container.
