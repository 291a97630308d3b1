//! Intel Gen7 to Xe-LP GPUs as data: targets, instructions, messages and hardware rules.
