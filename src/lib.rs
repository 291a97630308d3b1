//! A compiler back end for Intel Gen7 to Xe-LP GPUs.
