//! Building the program's programs with our compiler.

use std::sync::Arc;

use gen_isa::Target;
use opencl_sys::*;

use super::{Layer, Reply};
use crate::c::Foreign;
use crate::device::INTEL;
use crate::error::{Result, ensure, say};
use crate::info::Info;
use crate::program::build::{Constants, Input, Recipe, message};
use crate::settings::SETTINGS;

/// What the layer knows of one of the runtime's programs.
#[derive(Default)]
pub(super) struct Known {
    /// The program's, and one for each kernel. The runtime's own count may have others.
    references: usize,
    pub kernels: usize,
    constants: Constants,
    pub built: Option<Arc<Built>>,
}

pub(super) struct Built {
    /// The runtime's program of our zebin.
    pub loaded: Foreign,
    pub code: gen_zebin::Program,
    log: String,
    options: String,
}

impl Layer {
    /// Starts to follow a program, if that is new.
    pub(super) fn with_program<R>(&self, program: Foreign, work: impl FnOnce(&mut Known) -> R) -> Result<R> {
        let references = self.runtime.program_info(program, CL_PROGRAM_REFERENCE_COUNT)?.number();
        Ok(work(self.programs.lock().entry(program).or_insert_with(|| Known { references, ..Known::default() })))
    }

    pub fn retain_program(&self, program: Foreign) -> Result {
        self.runtime.retain_program(program)?;
        self.programs.lock().entry(program).and_modify(|known| known.references += 1);
        Ok(())
    }

    pub fn release_program(&self, program: Foreign) -> Result {
        let mut programs = self.programs.lock();
        programs.entry(program).and_modify(|known| known.references -= 1);
        let ended = programs.extract_if(program..=program, |_, known| known.references == 0).next();
        drop(programs);
        self.discard(ended.and_then(|(_, known)| known.built));
        self.runtime.release_program(program)
    }

    fn discard(&self, built: Option<Arc<Built>>) {
        built.into_iter().for_each(|built| _ = self.runtime.release_program(built.loaded));
    }

    pub fn specialize(&self, program: Foreign, id: u32, value: &[u8]) -> Result {
        self.with_program(program, |known| _ = known.constants.insert(id, crate::bytes::number(value)))
    }

    /// Forgets an earlier build, before a new one.
    fn reset(&self, program: Foreign) -> Result<Constants> {
        let taken = |known: &mut Known| {
            ensure(known.kernels == 0, CL_INVALID_OPERATION).map(|()| (known.built.take(), known.constants.clone()))
        };
        let (old, constants) = self.with_program(program, taken)??;
        self.discard(old);
        Ok(constants)
    }

    pub fn leave_compile(&self, program: Foreign) -> Result {
        self.say_once("compile", "the runtime's own compiler builds what is compiled and linked separately");
        self.reset(program).map(drop)
    }

    /// Gives whether the program is built. If not, the runtime must build it too.
    pub fn build(&self, program: Foreign, devices: &[Foreign], options: &str) -> Result<bool> {
        let constants = self.reset(program)?;
        let (source, spirv) =
            (self.runtime.program_info(program, CL_PROGRAM_SOURCE), self.runtime.program_info(program, CL_PROGRAM_IL));
        let input = match (source.map(|it| it.0).unwrap_or_default(), spirv.map(|it| it.0).unwrap_or_default()) {
            (source, _) if source.len() > 1 => Input::Source(source),
            (_, spirv) if !spirv.is_empty() => Input::Spirv(spirv),
            _ => {
                self.say_once(
                    "binary",
                    "a program that is loaded from a binary keeps its code; clear the application's cache",
                );
                return Ok(false);
            }
        };
        let all = self.runtime.devices_of(program)?;
        ensure(devices.iter().all(|device| all.contains(device)), CL_INVALID_DEVICE)?;
        match self.compile(program, &all, &input, options, &constants) {
            Ok(built) => {
                self.with_program(program, |known| known.built = Some(Arc::new(built))).map(|()| !SETTINGS.compares)
            }
            Err(why) => {
                say(format_args!("falling back to the runtime's own compiler: {}", why.trim_end()));
                Ok(false)
            }
        }
    }

    fn compile(
        &self,
        program: Foreign,
        devices: &[Foreign],
        input: &Input,
        options: &str,
        constants: &Constants,
    ) -> std::result::Result<Built, String> {
        let &[device] = devices else { return Err("the context has several devices".into()) };
        let target = self.identify(device)?;
        let (mut code, log) = Recipe::new(target, options)?.build(&input.specialized(constants)?)?;
        code.kernels.iter().try_for_each(|kernel| kernel.check_for_intel_runtime(target)).map_err(message)?;
        // With the SPIR-V, a runtime that dislikes our code would quietly compile its own.
        code.spirv.clear();
        let loaded = self.runtime.load(program, device, &code.to_zebin().map_err(message)?);
        let loaded =
            loaded.map_err(|error| format!("the runtime refuses our code for {target}, with error {error}"))?;
        Ok(Built { loaded, code, log, options: options.into() })
    }

    /// The part that a device is.
    fn identify(&self, device: Foreign) -> std::result::Result<Target, String> {
        let query = |name| self.runtime.device_info(device, name).ok();
        let name = query(CL_DEVICE_NAME).map(|it| it.text()).unwrap_or_default();
        let is_gpu = query(CL_DEVICE_TYPE).is_some_and(|it| it.number() as u64 & CL_DEVICE_TYPE_GPU != 0);
        if !is_gpu || query(CL_DEVICE_VENDOR_ID).is_none_or(|it| it.number() != INTEL as usize) {
            return Err(format!("{name} is no Intel GPU"));
        }
        let part = match query(CL_DEVICE_ID_INTEL) {
            Some(id) => id.number().try_into().ok().and_then(Target::from_pci_id),
            None => Target::from_device_name(&name),
        };
        part.or(SETTINGS.target)
            .ok_or_else(|| format!("the PCI id of {name} is not known; GEN_TARGET can name its target"))
    }

    /// Our build of a program, unless the program is given the runtime's.
    fn replacement(&self, program: Foreign) -> Option<Arc<Built>> {
        self.programs.lock().get(&program)?.built.clone().filter(|_| !SETTINGS.compares)
    }

    pub fn maker_of_kernels(&self, program: Foreign) -> Foreign {
        self.replacement(program).map_or(program, |built| built.loaded)
    }

    pub fn program_info(&self, program: Foreign, name: cl_program_info) -> Reply {
        let is_of_code =
            (CL_PROGRAM_BINARY_SIZES..=CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT).contains(&name) && name != CL_PROGRAM_IL;
        Reply::Ask(if is_of_code { self.maker_of_kernels(program) } else { program })
    }

    pub fn build_info(&self, program: Foreign, name: cl_program_build_info) -> Reply {
        match (self.replacement(program), name) {
            (None, _) => Reply::Ask(program),
            (Some(built), CL_PROGRAM_BUILD_LOG) => Reply::Own(Info::text(&built.log)),
            (Some(built), CL_PROGRAM_BUILD_OPTIONS) => Reply::Own(Info::text(&built.options)),
            (Some(built), _) => Reply::Ask(built.loaded),
        }
    }
}
