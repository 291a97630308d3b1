//! From OpenCL C or SPIR-V to machine code, through the cache. The platform and the layer both build this way.

use std::collections::BTreeMap;
use std::sync::Arc;

use gen_compiler::ir::Module;
use gen_compiler::spirv::{self, Outline};
use gen_compiler::{Compiler, Level, Options};
use gen_isa::Target;
use gen_opencl_c::{BuildOptions, Flag, FrontEnd, Object, Source};
use parking_lot::Mutex;

use super::cache::Entry;
use crate::scheduler;
use crate::settings::SETTINGS;

/// What a step makes and its warnings, or else why it failed. Either text goes into the build log.
pub type Outcome<T> = Result<(T, String), String>;

/// The bits of specialisation constants, by their ids.
pub type Constants = BTreeMap<u32, u64>;

/// What a program is built from.
#[derive(Clone)]
pub enum Input {
    Source(Vec<u8>),
    Spirv(Vec<u8>),
}

impl Input {
    pub fn specialized(&self, constants: &Constants) -> Result<Self, String> {
        match self {
            Self::Spirv(module) => spirv::with_defaults(module, constants).map(Self::Spirv).map_err(message),
            source => Ok(source.clone()),
        }
    }
}

/// All that decides a build, beside its input.
pub struct Recipe<'a> {
    target: Target,
    /// The options as they were given.
    text: &'a str,
    options: BuildOptions,
}

impl<'a> Recipe<'a> {
    pub fn new(target: Target, text: &'a str) -> Result<Self, String> {
        Ok(Self { target, text, options: text.parse().map_err(message)? })
    }

    pub fn build(&self, input: &Input) -> Outcome<gen_zebin::Program> {
        guarded(|| match input {
            Input::Spirv(spirv) => self.cached(Some(spirv.clone()), || Ok((spirv.clone(), String::new()))),
            Input::Source(bytes) => {
                let (front_end, text) = (FrontEnd::from_environment().map_err(message)?, source_text(bytes));
                let source = Source::from_bytes(text);
                let key = SETTINGS.cache.as_ref().and_then(|_| front_end.key(source, self.target, &self.options));
                let compile = |source: Source<'_>| front_end.compile(source, self.target, &self.options);
                self.cached(key, || self.with_prelude(&front_end, source, compile).map(|it| (it.spirv, it.log)))
            }
        })
    }

    /// Makes an object of source. `headers` has the name and the text of each.
    pub fn compile(&self, source: &[u8], headers: &[(String, Vec<u8>)]) -> Outcome<Vec<u8>> {
        let (front_end, text) = (FrontEnd::from_environment().map_err(message)?, source_text(source));
        let compile = |source: Source<'_>| front_end.compile_object(source, self.target, &self.options);
        let Object { code, log, .. } =
            self.with_prelude(&front_end, Source::from_bytes(text).headers(headers), compile)?;
        Ok((code, log))
    }

    pub fn link(&self, objects: &[&[u8]]) -> Outcome<gen_zebin::Program> {
        let spirv = match objects {
            [only] if spirv::is_spirv(only) => only.to_vec(),
            _ => FrontEnd::from_environment().and_then(|it| it.link(objects, self.target)).map_err(message)?.spirv,
        };
        self.build(&Input::Spirv(spirv))
    }

    /// The same code as a build gives, with its source lines. Those take time, and no zebin keeps them.
    pub fn rebuild_with_lines(&self, spirv: &[u8]) -> Option<gen_zebin::Program> {
        guarded(|| self.generate(spirv.to_vec(), true)).ok()
    }

    /// Takes the program from the cache if `key` is there. Else compiles the SPIR-V that `translate` gives.
    fn cached(
        &self,
        key: Option<Vec<u8>>,
        translate: impl FnOnce() -> Outcome<Vec<u8>>,
    ) -> Outcome<gen_zebin::Program> {
        let recipe = format!("{:?}", (self.target, self.text, self.back_end()));
        let entry = key.and_then(|key| Entry::of(&[b"program", recipe.as_bytes(), &key]));
        let load = |bytes: Vec<u8>| {
            let (zebin, log): (&[u8], String) = postcard::from_bytes(&bytes).ok()?;
            Some((gen_zebin::Program::from_zebin(zebin).ok()?, log))
        };
        if let Some(built) = entry.as_ref().and_then(Entry::load).and_then(load) {
            return Ok(built);
        }
        let (spirv, log) = translate()?;
        let program = self.generate(spirv, false).map_err(|error| format!("{log}{error}"))?;
        if let Some(entry) = entry {
            entry.store(&postcard::to_stdvec(&(program.to_zebin().map_err(message)?, &log)).map_err(message)?);
        }
        Ok((program, log))
    }

    /// Runs the front end with its precompiled declarations, if the cache can keep those.
    fn with_prelude<T>(
        &self,
        front_end: &FrontEnd,
        source: Source<'_>,
        compile: impl Fn(Source<'_>) -> Result<T, gen_opencl_c::Error>,
    ) -> Result<T, String> {
        let prelude = self.prelude(front_end);
        // clang refuses a prelude once its own headers have changed, so only a compile without one can condemn the
        // source.
        prelude.and_then(|it| compile(source.prelude(&it)).ok()).map_or_else(|| compile(source).map_err(message), Ok)
    }

    fn prelude(&self, front_end: &FrontEnd) -> Option<Arc<[u8]>> {
        static LOADED: Mutex<BTreeMap<String, Arc<[u8]>>> = Mutex::new(BTreeMap::new());
        let (key, mut loaded) = (front_end.prelude_key(self.target, &self.options), LOADED.lock());
        if !loaded.contains_key(&key) {
            let entry = Entry::of(&[b"prelude", key.as_bytes()])?;
            let make = || front_end.prelude(self.target, &self.options).ok()?.inspect(|made| entry.store(made));
            loaded.insert(key.clone(), entry.load().or_else(make)?.into());
        }
        loaded.get(&key).cloned()
    }

    fn back_end(&self) -> Options {
        let level = if self.options.has(Flag::NoOptimization) { Level::Quick } else { Level::Full };
        // By address, no access out of bounds goes unnoticed.
        Options::new().level(level).large_buffers(self.options.has(Flag::LargeBuffers) || SETTINGS.checks_bounds)
    }

    fn generate(&self, spirv: Vec<u8>, with_lines: bool) -> Result<gen_zebin::Program, String> {
        let mut program = gen_zebin::Program::new(self.target);
        let outline = Outline::of(&spirv).map_err(message)?;
        if !outline.kernels.is_empty() {
            let options =
                self.options.flags().map(Flag::name).fold(spirv::Options::new(), spirv::Options::build_option);
            let mut module = spirv::translate(&spirv, &options.source_lines(with_lines)).map_err(message)?;
            settle_sub_groups(&mut module, &outline);
            let threads = std::thread::available_parallelism().map_or(1, usize::from);
            let mut compiler = Compiler::new(self.target).options(self.back_end()).threads(threads);
            program = compiler.compile(&module).map_err(message)?.program;
        }
        (program.spirv, program.build_options) = (spirv, self.text.into());
        Ok(program)
    }
}

/// Gives each kernel the size of sub-group that it relies on without saying so.
fn settle_sub_groups(module: &mut Module, outline: &Outline) {
    for (name, size) in outline.kernels.iter().filter_map(|kernel| Some((&kernel.name, kernel.subgroup_size?))) {
        let found = module.kernels().find(|(_, function)| function.name() == name);
        if let Some((id, mut function)) = found.map(|(id, function)| (id, function.clone())) {
            function.kernel_mut().into_iter().for_each(|kernel| kernel.subgroup_width = Some(size));
            module.define_function(id, function);
        }
    }
}

pub fn message(error: impl std::fmt::Display) -> String {
    format!("{error}\n")
}

/// Programs pass a file's bytes as they are, and often count the NUL that ends them.
pub fn source_text(bytes: &[u8]) -> &[u8] {
    let text = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

fn guarded<T: Send>(work: impl FnOnce() -> Result<T, String> + Send) -> Result<T, String> {
    scheduler::isolated(work).unwrap_or_else(|| Err(message("the compiler has a bug; standard error has the details")))
}
