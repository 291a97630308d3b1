//! Translates compute SPIR-V to gen-ir.
