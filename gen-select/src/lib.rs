//! Instruction selection for Intel Gen7 to Xe-LP GPUs.
