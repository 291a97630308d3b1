//! What the caller can choose.

use gen_ir::pass::Level;

/// How to compile. The default is right for OpenCL kernels with buffers below 4 GiB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub(crate) level: Level,
    pub(crate) simd: Option<u32>,
    pub(crate) scratch: bool,
    pub(crate) large_buffers: bool,
    pub(crate) keep_arguments: bool,
    pub(crate) check: bool,
    pub(crate) registers: Option<u32>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            level: Level::Full,
            simd: None,
            scratch: true,
            large_buffers: false,
            keep_arguments: false,
            check: cfg!(debug_assertions),
            registers: None,
        }
    }
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How hard to work.
    #[must_use]
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Forces a SIMD width of 8, 16 or 32. With `None` it is the one that the kernel requires, or the target's widest
    /// for a shader that uses sub-groups, or else the widest at which the kernel fits. SIMD16 fits if it spills little.
    #[must_use]
    pub fn simd(self, simd: Option<u32>) -> Self {
        Self { simd, ..self }
    }

    /// Whether the code may use scratch space. Without it, a kernel that must spill is an error.
    #[must_use]
    pub fn scratch(self, scratch: bool) -> Self {
        Self { scratch, ..self }
    }

    /// Whether buffers may be larger than 4 GiB. They are then reached by address, which is slower; but not a shader's
    /// buffer of a fixed size, or one whose length is taken.
    #[must_use]
    pub fn large_buffers(self, large_buffers: bool) -> Self {
        Self { large_buffers, ..self }
    }

    /// Whether every argument has its fields at the start of the payload, and every buffer its place in the binding
    /// table, used or not. Where they lie then follows from the kernel's signature, the target and these options alone.
    #[must_use]
    pub fn keep_arguments(self, keep_arguments: bool) -> Self {
        Self { keep_arguments, ..self }
    }

    /// Whether to verify the IR after each pass and to check the register allocation and the code. It is on in debug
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

    /// What they say of the passes on machine IR.
    pub fn for_machine_ir(self) -> gen_mir::Options {
        let Self { level, scratch, check, registers, .. } = self;
        gen_mir::Options::new().schedule(level == Level::Full).scratch(scratch).check(check).registers(registers)
    }
}
