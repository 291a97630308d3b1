//! The pipeline.

use alloc::string::String;
use alloc::vec::Vec;

use gen_ir::{Function, FunctionId, Module};
use gen_isa::Target;
use gen_select::{Context, Options};
use gen_zebin::{Kernel, Program};
use sync_wrapper::SyncWrapper;

use crate::describe;
use crate::error::Error;
use crate::pipeline::{Observer, Pass, Pipeline};

/// Compiles modules for one target. It keeps most of its memory from one compile to the next.
#[derive(Debug)]
pub struct Compiler {
    target: Target,
    options: Options,
    kernel: Option<String>,
    keep_going: bool,
    #[cfg_attr(not(feature = "std"), expect(dead_code))]
    threads: usize,
    /// Both have arenas, which two threads cannot share. They are only reached through `&mut self`.
    #[cfg(feature = "spirv")]
    front_end: SyncWrapper<gen_spirv::Context>,
    pipeline: SyncWrapper<Pipeline>,
}

/// The result of a compile.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// The code, and all that a driver needs to know of it.
    pub program: Program,
    /// One for each kernel of the program.
    pub summaries: Vec<Summary>,
    /// With [`Compiler::keep_going`], why each other kernel could not be compiled. [`Error::kernel`] names it.
    pub refused: Vec<Error>,
}

impl Compiled {
    fn of(program: Program) -> Self {
        Self { program, summaries: Vec::new(), refused: Vec::new() }
    }

    fn add(&mut self, outcome: Outcome, keep_going: bool) -> Result<(), Error> {
        match outcome {
            Ok((kernel, summary)) => {
                describe::add_strings(&mut self.program, &kernel);
                self.program.kernels.push(kernel);
                self.summaries.push(summary);
            }
            Err(error) if keep_going => self.refused.push(error),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// What comes of one kernel.
type Outcome = Result<(Kernel, Summary), Error>;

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
        let options = Options::new();
        Self {
            target,
            options,
            kernel: None,
            keep_going: false,
            threads: 1,
            #[cfg(feature = "spirv")]
            front_end: SyncWrapper::default(),
            pipeline: SyncWrapper::new(Pipeline::new(options)),
        }
    }

    /// With other options.
    #[must_use]
    pub fn options(self, options: Options) -> Self {
        Self { options, pipeline: SyncWrapper::new(Pipeline::new(options)), ..self }
    }

    /// Compiles only the kernel of this name.
    #[must_use]
    pub fn kernel(self, name: impl Into<String>) -> Self {
        Self { kernel: Some(name.into()), ..self }
    }

    /// Whether to go on past a kernel that cannot be compiled. Its error is then in [`Compiled::refused`], and the
    /// program may have no kernels.
    #[must_use]
    pub fn keep_going(self, keep_going: bool) -> Self {
        Self { keep_going, ..self }
    }

    /// Lets [`Compiler::compile`] share a large module's kernels among up to this many threads. The result is the same.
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
        let front_end = self.front_end.get_mut();
        let (module, refused) = match self.keep_going {
            true => front_end.translate_each(bytes, &options).map(|each| (each.module, each.refused))?,
            false => (front_end.translate(bytes, &options)?, Vec::new()),
        };
        let outcome = self.compile(&module);
        self.front_end.get_mut().recycle(module);
        let mut compiled = match outcome {
            Err(Error::NoKernel(_)) if !refused.is_empty() => Compiled::of(Program::new(self.target)),
            outcome => outcome?,
        };
        compiled.refused.splice(..0, refused.into_iter().map(Error::Spirv));
        Ok(compiled)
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
        let mut compiled = Compiled::of(describe::program(self.target, module, context.data()));
        #[cfg(feature = "std")]
        if observe.is_none()
            && let Some(outcomes) = self.in_parallel(module, &context, &kernels)
        {
            outcomes.into_iter().try_for_each(|outcome| compiled.add(outcome, self.keep_going))?;
            return Ok(compiled);
        }
        let mut ignore = |_: Pass| {};
        let observe: Observer = match observe {
            Some(observe) => observe,
            None => &mut ignore,
        };
        for kernel in kernels {
            let outcome = compile_kernel(self.target, module, &context, self.pipeline.get_mut(), kernel, observe);
            compiled.add(outcome, self.keep_going)?;
        }
        Ok(compiled)
    }

    /// Shares the kernels among threads, unless the module is too small for a thread's start to pay or none starts.
    #[cfg(feature = "std")]
    fn in_parallel(
        &self,
        module: &Module,
        context: &Context,
        kernels: &[(FunctionId, &Function)],
    ) -> Option<Vec<Outcome>> {
        use rayon::prelude::*;

        const INSTRUCTIONS_PER_THREAD: usize = 500;
        const MAX_THREADS: usize = 256;
        let size: usize = module.functions().map(|(_, function)| function.ids().len()).sum();
        let threads = self.threads.min(kernels.len()).min(size / INSTRUCTIONS_PER_THREAD).min(MAX_THREADS);
        let pool = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build())?.ok()?;
        let (target, options) = (self.target, self.options);
        let compile =
            |pipeline: &mut Pipeline, &kernel| compile_kernel(target, module, context, pipeline, kernel, &mut |_| {});
        Some(pool.install(|| kernels.par_iter().map_init(|| Pipeline::new(options), compile).collect()))
    }
}

fn compile_kernel(
    target: Target,
    module: &Module,
    context: &Context,
    pipeline: &mut Pipeline,
    (id, function): (FunctionId, &Function),
    observe: Observer,
) -> Outcome {
    let (selected, code) =
        pipeline.run(context, id, observe).map_err(|cause| Error::refusal(function, target, cause))?;
    let gen_mir::Statistics { pressure, spills, fills, .. } = selected.function.statistics();
    let summary = Summary { instructions: code.instructions, registers: pressure, spills, fills };
    Ok((describe::kernel(module, function, selected, code), summary))
}
