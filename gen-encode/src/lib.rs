//! Assembler, disassembler and encoder for Intel Gen7 to Xe-LP GPUs.
