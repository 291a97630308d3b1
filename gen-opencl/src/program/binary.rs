//! What a build leaves in a program, and the bytes that stand for it.

use std::sync::{Arc, OnceLock};

use gen_compiler::spirv::{KernelOutline, Outline};
use gen_opencl_c::{BuildOptions, Flag};
use gen_sim::Fault;
use opencl_sys::*;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::build::Recipe;
use crate::device;
use crate::error::Result;

/// How objects and libraries start: a name, and the version of what follows.
const ARCHIVE_MAGIC: &[u8] = b"gen-opencl objects 1\n";

#[derive(Clone)]
pub enum Binary {
    Archive(Arc<Archive>),
    Executable(Arc<Executable>),
}

impl Binary {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        if let Some(rest) = bytes.strip_prefix(ARCHIVE_MAGIC) {
            return Ok(Self::Archive(Arc::new(postcard::from_bytes(rest).or(Err(CL_INVALID_BINARY))?)));
        }
        let program =
            gen_zebin::Program::from_zebin(bytes).ok().filter(|it| device::target().launching(it.target).is_some());
        Ok(Self::executable(program.ok_or(CL_INVALID_BINARY)?))
    }

    pub fn executable(code: gen_zebin::Program) -> Self {
        let outline = Outline::of(&code.spirv).unwrap_or_default();
        Self::Executable(Arc::new(Executable { code, outline, variables: Mutex::default(), lines: OnceLock::new() }))
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let bytes = match self {
            Self::Archive(archive) => postcard::to_extend(&**archive, ARCHIVE_MAGIC.to_vec()).ok(),
            Self::Executable(executable) => executable.code.to_zebin().ok(),
        };
        bytes.ok_or(CL_OUT_OF_RESOURCES)
    }

    pub fn kind(&self) -> cl_program_binary_type {
        match self {
            Self::Archive(archive) if archive.is_library => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Self::Archive(_) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Self::Executable(_) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }
    }
}

/// A compiled object, or a library of several.
#[derive(Serialize, Deserialize)]
pub struct Archive {
    pub is_library: bool,
    pub objects: Vec<Object>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Object {
    /// As `gen-opencl-c` links it.
    pub code: Vec<u8>,
    /// Those of its compile.
    pub options: String,
}

/// The options for the code that `objects` are linked into. It takes a liberty only if all of them allow it, and meets
/// a demand that any of them makes.
pub fn common_options(objects: &[Object]) -> String {
    let all: Vec<BuildOptions> = objects.iter().map(|object| object.options.parse().unwrap_or_default()).collect();
    let is_demand = |flag| matches!(flag, Flag::CorrectlyRoundedDivideSqrt | Flag::LargeBuffers);
    let flags =
        all.iter().flat_map(BuildOptions::flags).filter(|&flag| is_demand(flag) || all.iter().all(|it| it.has(flag)));
    flags.map(Flag::name).collect::<std::collections::BTreeSet<_>>().into_iter().collect::<Vec<_>>().join(" ")
}

/// Machine code, with what its launches share.
pub struct Executable {
    pub code: gen_zebin::Program,
    outline: Outline,
    /// The program-scope variables. They are empty until the first launch.
    pub variables: Mutex<Vec<u8>>,
    /// The code again, with source lines. The first fault has it built.
    lines: OnceLock<Option<gen_zebin::Program>>,
}

impl Executable {
    /// What the source declares of a kernel, if the binary has SPIR-V.
    pub fn outline(&self, kernel: &str) -> Option<&KernelOutline> {
        self.outline.kernels.iter().find(|outline| outline.name == kernel)
    }

    /// Tells a fault of `kernel` its source lines, if the SPIR-V still compiles to the code that ran.
    pub fn add_lines(&self, kernel: &gen_zebin::Kernel, fault: &mut Fault) {
        let gen_zebin::Program { target, spirv, build_options, .. } = &self.code;
        let rebuild = || Recipe::new(*target, build_options).ok()?.rebuild_with_lines(spirv);
        let twin = self.lines.get_or_init(rebuild).as_ref().and_then(|program| program.kernel(&kernel.name));
        if let Some(twin) = twin.filter(|twin| twin.code.bytes == kernel.code.bytes) {
            fault.context.source = twin.line_at(fault.offset).cloned();
            fault.related.iter_mut().for_each(|place| place.context.source = twin.line_at(place.offset).cloned());
        }
    }
}
