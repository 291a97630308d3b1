//! A layer over another OpenCL runtime, which gives it our code in place of its own compiler's.
//!
//! A runtime cannot be made to take a binary for a program of source. So the program's own object stays unbuilt, and
//! its kernels come from a second one, which is made of our zebin. In the checking mode both are built: the program
//! holds the runtime's kernels, and each has a twin of ours.

mod check;
mod compare;
mod kernels;
mod programs;

use std::collections::{BTreeMap, BTreeSet};

use parking_lot::Mutex;

use crate::c::{Foreign, Runtime};
use crate::error::say;
use crate::info::Info;

pub struct Layer {
    pub runtime: Runtime,
    programs: Mutex<BTreeMap<Foreign, programs::Known>>,
    kernels: Mutex<BTreeMap<Foreign, kernels::Known>>,
    /// The user events that have not been set. While there is one, waiting for a queue may never end.
    pub open_events: Mutex<BTreeSet<Foreign>>,
    /// The start and the size of each allocation of shared memory, by address.
    shared: Mutex<BTreeMap<usize, (Foreign, usize)>>,
    said: Mutex<BTreeSet<String>>,
}

/// How a query is answered.
pub enum Reply {
    Own(Info),
    /// By the runtime, of this object.
    Ask(Foreign),
}

impl Layer {
    pub fn new(runtime: Runtime) -> Self {
        let (programs, kernels, open_events, shared, said) = Default::default();
        Self { runtime, programs, kernels, open_events, shared, said }
    }

    /// Any that it overlaps have been freed, of which the layer hears nothing else.
    pub fn note_allocation(&self, start: Foreign, size: usize) {
        let (mut shared, address) = (self.shared.lock(), start.address());
        let first =
            shared.range(..address).next_back().filter(|&(at, old)| at + old.1 > address).map_or(address, |it| *it.0);
        shared.extract_if(first..address + size, |_, _| true).for_each(drop);
        shared.insert(address, (start, size));
    }

    /// Says something, unless its `subject` has come up before.
    fn say_once(&self, subject: &str, message: impl std::fmt::Display) {
        if self.said.lock().insert(subject.into()) {
            say(message);
        }
    }
}
