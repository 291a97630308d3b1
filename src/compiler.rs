//! The pipeline.

use alloc::string::String;
use alloc::vec::Vec;

use gen_encode::{Encoder, Label};
use gen_ir::{Function, FunctionId, Module};
use gen_isa::Target;
use gen_select::{Context, Item, Observer, Options, Pass, Selected};
use gen_zebin::{Kernel, Program, Relocation, RelocationKind, Segment};

use crate::{Error, describe};

/// How far past the last instruction the hardware prefetches.
const PADDING: usize = 128;
/// Where an instruction's 32-bit immediate lies.
const IMMEDIATE_OFFSET: usize = 12;

/// Compiles modules for one target. Reusing it saves setting up again.
#[derive(Debug)]
pub struct Compiler {
    target: Target,
    options: Options,
    kernel: Option<String>,
    #[cfg_attr(not(feature = "std"), expect(dead_code))]
    threads: usize,
    encoder: Encoder,
}

/// The result of a compile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The code, and all that a driver needs to know of it.
    pub program: Program,
    /// One for each kernel of the program.
    pub summaries: Vec<Summary>,
}

/// Figures for one kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Machine instructions.
    pub instructions: usize,
    /// The most registers that were live at once, before spilling.
    pub registers: u32,
    /// The places where registers are written to memory.
    pub spills: u32,
    /// The places where they are read back.
    pub fills: u32,
}

impl Compiler {
    /// A compiler for every kernel of a module, with the default options, on the calling thread.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            options: Options::new(),
            kernel: None,
            threads: 1,
            encoder: Encoder::new(target).padding(PADDING),
        }
    }

    /// With other options.
    #[must_use]
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Compiles only the kernel of this name.
    #[must_use]
    pub fn kernel(self, name: impl Into<String>) -> Self {
        Self { kernel: Some(name.into()), ..self }
    }

    /// Lets [`Compiler::compile`] share a large module's kernels among this many threads. The result is the same.
    #[cfg(feature = "std")]
    #[must_use]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Compiles a SPIR-V module, of the OpenCL or the Vulkan flavour. To specialise it or allow fast math, use
    /// [`gen_spirv::translate`] and then [`Compiler::compile`].
    ///
    /// # Errors
    /// The module is invalid or unsupported, or a kernel needs what the target or the options rule out.
    #[cfg(feature = "spirv")]
    pub fn compile_spirv(&mut self, bytes: &[u8]) -> Result<Compiled, Error> {
        let options = self.kernel.iter().fold(gen_spirv::Options::new(), |options, name| options.kernel(name));
        self.compile(&gen_spirv::translate(bytes, &options)?)
    }

    /// Verifies and compiles a module.
    ///
    /// # Errors
    /// The module is invalid, or a kernel needs what the target or the options rule out.
    pub fn compile(&mut self, module: &Module) -> Result<Compiled, Error> {
        self.run(module, None)
    }

    /// As [`Compiler::compile`], on the calling thread, telling `observe` of each pass as it ends.
    ///
    /// # Errors
    /// As for [`Compiler::compile`].
    pub fn compile_observed(&mut self, module: &Module, observe: Observer) -> Result<Compiled, Error> {
        self.run(module, Some(observe))
    }

    fn run(&mut self, module: &Module, mut observe: Option<Observer>) -> Result<Compiled, Error> {
        module.verify()?;
        observe.iter_mut().for_each(|observe| observe(Pass::new("verify")));
        let is_wanted =
            |(_, function): &(FunctionId, &Function)| self.kernel.as_ref().is_none_or(|name| name == function.name());
        let kernels: Vec<(FunctionId, &Function)> = module.kernels().filter(is_wanted).collect();
        if kernels.is_empty() {
            return Err(Error::NoKernel(self.kernel.clone()));
        }
        let context = Context::new(module, self.target, self.options).map_err(Error::Data)?;
        let done = match observe {
            #[cfg(feature = "std")]
            None if self.threads > 1 && kernels.len() > 1 => self.in_parallel(&context, &kernels),
            None => self.in_turn(&context, &kernels, &mut |_| {}),
            Some(observe) => self.in_turn(&context, &kernels, observe),
        };
        let mut program = describe::program(self.target, module, context.data());
        let summaries;
        (program.kernels, summaries) = done?.into_iter().unzip();
        Ok(Compiled { program, summaries })
    }

    fn in_turn(
        &mut self,
        context: &Context,
        kernels: &[(FunctionId, &Function)],
        observe: Observer,
    ) -> Result<Vec<(Kernel, Summary)>, Error> {
        let (target, mut done) = (self.target, Vec::with_capacity(kernels.len()));
        for &(id, function) in kernels {
            let kernel = || function.name().into();
            let selected = context.select_observed(id, observe);
            let selected = selected.map_err(|cause| Error::Kernel { kernel: kernel(), target, cause })?;
            let code = self.encode(&selected).map_err(|cause| Error::Encode { kernel: kernel(), target, cause })?;
            observe(Pass::new("encode"));
            let (instructions, figures) = (self.encoder.instruction_count(), selected.statistics);
            let summary =
                Summary { instructions, registers: figures.pressure, spills: figures.spills, fills: figures.fills };
            done.push((describe::kernel(function, &selected, code), summary));
        }
        Ok(done)
    }

    /// Gives each thread a run of the kernels, unless the module is too small for a thread's start to pay.
    #[cfg(feature = "std")]
    fn in_parallel(
        &mut self,
        context: &Context,
        kernels: &[(FunctionId, &Function)],
    ) -> Result<Vec<(Kernel, Summary)>, Error> {
        const INSTRUCTIONS_PER_THREAD: usize = 500;
        let size: usize = kernels.iter().map(|(_, function)| function.ids().len()).sum();
        let mut runs = kernels.chunks(kernels.len().div_ceil(self.threads.min(size / INSTRUCTIONS_PER_THREAD).max(1)));
        let (target, own) = (self.target, runs.next().unwrap_or_default());
        std::thread::scope(|scope| {
            let start = |run| {
                let work = move || Self::new(target).in_turn(context, run, &mut |_| {});
                std::thread::Builder::new().spawn_scoped(scope, work).map_err(|_| run)
            };
            let others: Vec<_> = runs.map(start).collect();
            let mut done = self.in_turn(context, own, &mut |_| {})?;
            for other in others {
                done.extend(match other {
                    Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                    Err(unstarted) => self.in_turn(context, unstarted, &mut |_| {})?,
                });
            }
            Ok(done)
        })
    }

    fn encode(&mut self, selected: &Selected) -> Result<Segment, gen_encode::Error> {
        let encoder = &mut self.encoder;
        encoder.reset(self.target);
        let labels: Vec<Label> = (0..selected.labels).map(|_| encoder.label()).collect();
        let mut relocations = Vec::new();
        for item in &selected.items {
            match *item {
                Item::Instruction(inst) => encoder.emit(inst),
                Item::Label(label) => encoder.bind(labels[label as usize]),
                Item::Branch { inst, jip, uip, .. } => encoder.branch(inst, labels[jip as usize], labels[uip as usize]),
                Item::Address { inst, segment, high, .. } => {
                    encoder.emit(inst);
                    let kind = if high { RelocationKind::High32 } else { RelocationKind::Low32 };
                    relocations.push(Relocation::new(
                        (encoder.last_offset() + IMMEDIATE_OFFSET) as u32,
                        kind,
                        describe::segment(segment),
                        0,
                    ));
                }
                _ => describe::unknown(item),
            }
        }
        let mut code = Segment::from(encoder.finish()?.to_vec());
        code.relocations = relocations;
        Ok(code)
    }
}
