//! A compiled program: kernels, and the data that they share.

use alloc::string::String;
use alloc::vec::Vec;

use gen_isa::Target;

use crate::{Error, Kernel, Relocation, Segment, SegmentId};

/// Everything that one compilation produces.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Program {
    /// The hardware that the code is for.
    pub target: Target,
    /// The entry points.
    pub kernels: Vec<Kernel>,
    /// Read-only program-scope data.
    pub constants: Segment,
    /// Writable program-scope data, as it is before the first launch.
    pub globals: Segment,
    /// The text that the records of [`printf`](crate::printf) name. Our code never reads it. IGC's may, as it keeps
    /// constant tables of bytes here too.
    pub strings: Segment,
    /// The SPIR-V that it was compiled from, or nothing. From that, Intel's runtime compiles a zebin anew which is for
    /// another GPU. Only a zebin keeps it.
    pub spirv: Vec<u8>,
    /// The options of `clBuildProgram` that go with the SPIR-V.
    pub build_options: String,
}

impl Program {
    /// A program with no kernels and no data.
    pub fn new(target: Target) -> Self {
        let [constants, globals, strings] = Default::default();
        Self {
            target,
            kernels: Vec::new(),
            constants,
            globals,
            strings,
            spirv: Vec::new(),
            build_options: String::new(),
        }
    }

    /// The kernel called `name`.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    /// One of the data segments.
    pub fn segment(&self, id: SegmentId) -> &Segment {
        match id {
            SegmentId::Constants => &self.constants,
            SegmentId::Globals => &self.globals,
            SegmentId::Strings => &self.strings,
        }
    }

    /// Checks that the description agrees with itself. Reading and writing a zebin both do so.
    ///
    /// # Errors
    /// Names the first kernel or segment that does not.
    pub fn check(&self) -> Result<(), Error> {
        let mut names: Vec<&str> = self.kernels.iter().map(|kernel| kernel.name.as_str()).collect();
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::kernel(pair[0], "two kernels have this name"));
        }
        for kernel in &self.kernels {
            kernel.check(self.target)?;
            self.check_relocations(&kernel.code)?;
        }
        [&self.constants, &self.globals, &self.strings].into_iter().try_for_each(|data| self.check_relocations(data))
    }

    fn check_relocations(&self, patched: &Segment) -> Result<(), Error> {
        let is_sound = |relocation: &Relocation| {
            patched.bytes.get(relocation.range()).is_some() && !self.segment(relocation.segment).bytes.is_empty()
        };
        match patched.relocations.iter().find(|relocation| !is_sound(relocation)) {
            Some(relocation) => Err(Error::Relocation { offset: relocation.offset }),
            None => Ok(()),
        }
    }
}
