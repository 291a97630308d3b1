//! A strict simulator of Intel Gen7 to Xe-LP GPUs, with a timing model.
