//! Programs: building, compiling and linking them.

pub mod binary;
pub mod build;
pub mod cache;

use std::sync::Arc;

use gen_compiler::spirv::{self, Outline};
use opencl_sys::*;
use parking_lot::Mutex;

use self::binary::{Archive, Binary, Executable, common_options};
use self::build::{Constants, Input, Outcome, Recipe, source_text};
use crate::c::HostPointer;
use crate::context::Context;
use crate::device;
use crate::error::{Result, ensure};
use crate::handle::{Handle, Object, object};
use crate::info::Info;

pub struct Program {
    handle: Handle,
    pub context: Arc<Context>,
    origin: Origin,
    state: Mutex<State>,
}

object!(Program, CL_INVALID_PROGRAM);

enum Origin {
    Input(Input),
    Binary(Binary),
    Link,
}

struct State {
    status: cl_build_status,
    options: String,
    log: String,
    binary: Option<Binary>,
    constants: Constants,
    /// How many kernels have been made of it and still live.
    kernels: usize,
}

impl Program {
    fn new(context: Arc<Context>, origin: Origin) -> Arc<Self> {
        let binary = if let Origin::Binary(binary) = &origin { Some(binary.clone()) } else { None };
        let (handle, options, log, constants) = Default::default();
        let state = Mutex::new(State { status: CL_BUILD_NONE, options, log, binary, constants, kernels: 0 });
        Arc::new(Self { handle, context, origin, state })
    }

    pub fn of_source(context: Arc<Context>, source: Vec<u8>) -> Arc<Self> {
        Self::new(context, Origin::Input(Input::Source(source)))
    }

    pub fn of_spirv(context: Arc<Context>, module: Vec<u8>) -> Result<Arc<Self>> {
        Outline::of(&module).or(Err(CL_INVALID_VALUE))?;
        Ok(Self::new(context, Origin::Input(Input::Spirv(module))))
    }

    /// As in Intel's runtime, SPIR-V counts as a binary too.
    pub fn of_binary(context: Arc<Context>, bytes: Vec<u8>) -> Result<Arc<Self>> {
        if spirv::is_spirv(&bytes) {
            return Self::of_spirv(context, bytes).or(Err(CL_INVALID_BINARY));
        }
        Ok(Self::new(context, Origin::Binary(Binary::read(&bytes)?)))
    }

    pub fn specialize(&self, id: u32, value: HostPointer, size: usize) -> Result {
        let Origin::Input(Input::Spirv(module)) = &self.origin else { return Err(CL_INVALID_PROGRAM) };
        let wanted = Outline::of(module).ok().and_then(|outline| outline.constants.get(&id).copied());
        ensure(wanted.ok_or(CL_INVALID_SPEC_ID)? as usize == size, CL_INVALID_VALUE)?;
        let bits = crate::bytes::number(&value.bytes(size)?.to_vec());
        self.state.lock().constants.insert(id, bits);
        Ok(())
    }

    /// Replaces the binary with what `step` makes. The two codes are for bad options and for a step that fails.
    fn run(
        &self,
        options: &str,
        [bad_options, failure]: [cl_int; 2],
        step: impl FnOnce(&Recipe<'_>, &Constants) -> Outcome<Binary>,
    ) -> Result {
        let mut state = self.state.lock();
        ensure(state.status != CL_BUILD_IN_PROGRESS && state.kernels == 0, CL_INVALID_OPERATION)?;
        (state.status, state.options) = (CL_BUILD_IN_PROGRESS, options.into());
        let constants = state.constants.clone();
        drop(state);
        let outcome = match Recipe::new(device::target(), options) {
            Ok(recipe) => step(&recipe, &constants).map_err(|log| (failure, log)),
            Err(log) => Err((bad_options, log)),
        };
        let state = &mut *self.state.lock();
        let code = outcome.as_ref().map(drop).map_err(|&(code, _)| code);
        (state.status, state.binary, state.log) = match outcome {
            Ok((binary, log)) => (CL_BUILD_SUCCESS, Some(binary), log),
            Err((_, log)) => (CL_BUILD_ERROR, None, log),
        };
        code
    }

    pub fn build(&self, options: &str) -> Result {
        ensure(!matches!(self.origin, Origin::Link), CL_INVALID_OPERATION)?;
        self.run(options, [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE], |recipe, constants| {
            match &self.origin {
                Origin::Input(input) => {
                    recipe.build(&input.specialized(constants)?).map(|(code, log)| (Binary::executable(code), log))
                }
                Origin::Binary(Binary::Archive(archive)) => link(&archive.objects, options),
                // Its variables start afresh.
                Origin::Binary(Binary::Executable(old)) => Ok((Binary::executable(old.code.clone()), String::new())),
                Origin::Link => Err(String::new()),
            }
        })
    }

    /// `headers` has programs of source, each with its name.
    pub fn compile(&self, options: &str, headers: Vec<(String, Arc<Self>)>) -> Result {
        let Origin::Input(input) = &self.origin else { return Err(CL_INVALID_OPERATION) };
        let text = |(name, header): (String, Arc<Self>)| match &header.origin {
            Origin::Input(Input::Source(source)) => Ok((name, source_text(source).to_vec())),
            _ => Err(CL_INVALID_PROGRAM),
        };
        let headers = headers.into_iter().map(text).collect::<Result<Vec<_>>>()?;
        self.run(options, [CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE], |recipe, constants| {
            let (code, log) = match input.specialized(constants)? {
                Input::Source(source) => recipe.compile(&source, &headers)?,
                Input::Spirv(module) => (module, String::new()),
            };
            let objects = vec![binary::Object { code, options: options.into() }];
            Ok((Binary::Archive(Arc::new(Archive { is_library: false, objects })), log))
        })
    }

    /// Gives the program even if the link fails, for the sake of its log.
    pub fn link(context: Arc<Context>, options: &str, inputs: &[Arc<Self>]) -> Result<(Arc<Self>, Result)> {
        let (own, others): (Vec<_>, Vec<_>) =
            options.split_whitespace().partition(|word| ["-create-library", "-enable-link-options"].contains(word));
        let is_library = own.contains(&"-create-library");
        // The specification has spelt this one both ways.
        let others = others.join(" ").replace("-cl-no-signed-zeroes", "-cl-no-signed-zeros");
        ensure(
            others.parse::<gen_opencl_c::BuildOptions>().is_ok() && (is_library || own.is_empty()),
            CL_INVALID_LINKER_OPTIONS,
        )?;
        let mut objects = Vec::new();
        for input in inputs {
            let Some(Binary::Archive(archive)) = input.state.lock().binary.clone() else {
                return Err(CL_INVALID_OPERATION);
            };
            objects.extend_from_slice(&archive.objects);
        }
        let program = Self::new(context, Origin::Link);
        let outcome = program.run(&others, [CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE], |_, _| {
            if is_library {
                return Ok((Binary::Archive(Arc::new(Archive { is_library, objects })), String::new()));
            }
            link(&objects, &others)
        });
        program.state.lock().options = options.into();
        Ok((program, outcome))
    }

    pub fn executable(&self) -> Result<Arc<Executable>> {
        match &*self.state.lock() {
            State { status: CL_BUILD_SUCCESS, binary: Some(Binary::Executable(executable)), .. } => {
                Ok(executable.clone())
            }
            _ => Err(CL_INVALID_PROGRAM_EXECUTABLE),
        }
    }

    /// Only the kernels of source have attributes.
    pub fn is_of_source(&self) -> bool {
        matches!(self.origin, Origin::Input(Input::Source(_)))
    }

    /// Whether its kernels tell of their arguments. Source must have asked for that.
    pub fn describes_arguments(&self) -> bool {
        !self.is_of_source() || self.state.lock().options.contains("-cl-kernel-arg-info")
    }

    /// While it has kernels, a program cannot be built again.
    pub fn count_kernel(&self, change: isize) {
        let kernels = &mut self.state.lock().kernels;
        *kernels = kernels.saturating_add_signed(change);
    }

    /// It is empty if there is none.
    pub fn binary(&self) -> Result<Vec<u8>> {
        let binary = self.state.lock().binary.clone();
        binary.map_or(Ok(Vec::new()), |binary| binary.to_bytes())
    }

    pub fn info(&self, name: cl_program_info) -> Result<Info> {
        Ok(match (name, &self.origin) {
            (CL_PROGRAM_REFERENCE_COUNT, _) => self.reference_count().into(),
            (CL_PROGRAM_CONTEXT, _) => self.context.raw().into(),
            (CL_PROGRAM_NUM_DEVICES, _) => 1u32.into(),
            (CL_PROGRAM_DEVICES, _) => device::raw().into(),
            (CL_PROGRAM_SOURCE, Origin::Input(Input::Source(source))) => Info::text(source),
            (CL_PROGRAM_SOURCE, _) => Info::text(""),
            (CL_PROGRAM_IL, Origin::Input(Input::Spirv(module))) => Info(module.clone()),
            (CL_PROGRAM_IL, _) => Info::default(),
            (CL_PROGRAM_BINARY_SIZES, _) => self.binary()?.len().into(),
            (CL_PROGRAM_NUM_KERNELS, _) => self.executable()?.code.kernels.len().into(),
            (CL_PROGRAM_KERNEL_NAMES, _) => {
                Info::text(self.executable()?.code.kernels.iter().map(|it| &*it.name).collect::<Vec<_>>().join(";"))
            }
            (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => false.into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    pub fn build_info(&self, name: cl_program_build_info) -> Result<Info> {
        let variables = self.executable().map_or(0, |executable| executable.code.globals.bytes.len());
        let state = self.state.lock();
        Ok(match name {
            CL_PROGRAM_BUILD_STATUS => state.status.into(),
            CL_PROGRAM_BUILD_OPTIONS => Info::text(&state.options),
            CL_PROGRAM_BUILD_LOG => Info::text(&state.log),
            CL_PROGRAM_BINARY_TYPE => state.binary.as_ref().map_or(CL_PROGRAM_BINARY_TYPE_NONE, Binary::kind).into(),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => variables.into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

fn link(objects: &[binary::Object], options: &str) -> Outcome<Binary> {
    let options = format!("{} {options}", common_options(objects));
    let code: Vec<&[u8]> = objects.iter().map(|object| &object.code[..]).collect();
    let (program, log) = Recipe::new(device::target(), &options)?.link(&code)?;
    Ok((Binary::executable(program), log))
}
