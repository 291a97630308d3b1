//! What the caller can choose.

/// How to compile machine IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub(crate) schedule: bool,
    pub(crate) scratch: bool,
    pub(crate) check: bool,
    pub(crate) registers: Option<u32>,
}

impl Default for Options {
    fn default() -> Self {
        Self { schedule: true, scratch: true, check: cfg!(debug_assertions), registers: None }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether instructions are reordered, before and after allocation, which they are by default.
    #[must_use]
    pub fn schedule(self, schedule: bool) -> Self {
        Self { schedule, ..self }
    }

    /// Whether registers may spill to scratch space, which they may by default.
    #[must_use]
    pub fn scratch(self, scratch: bool) -> Self {
        Self { scratch, ..self }
    }

    /// Whether to verify the function after each pass, and to check the allocation and the code. It is on in debug
    /// builds.
    #[must_use]
    pub fn check(self, check: bool) -> Self {
        Self { check, ..self }
    }

    /// For tests: allocates from no more than this many registers, so that small kernels spill.
    #[must_use]
    pub fn registers(self, registers: Option<u32>) -> Self {
        Self { registers, ..self }
    }
}
