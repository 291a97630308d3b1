//! A register allocator for SIMD machines whose register file is an array of bytes.
