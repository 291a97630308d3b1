//! From a file to IR.

use std::io::Write;
use std::path::{Path, PathBuf};

use gen_compiler::ir::{Module, ParseError};
use gen_compiler::{Target, spirv, wgsl};
use gen_opencl_c::{BuildOptions, Flag};

use super::build_options::BuildArgs;
use super::language::{self, Language};
use super::specialize::Specialization;
use crate::failure::{self, Failure, Outcome};
use crate::files::{self, Kind};

/// What decides the IR.
#[derive(clap::Args)]
pub struct FrontEnd {
    /// Only this kernel
    #[arg(long)]
    pub kernel: Option<String>,
    /// The language of the input, where its name does not tell
    #[arg(short = 'x', long, value_enum)]
    language: Option<Language>,
    /// Allow the short, less exact forms of the math functions
    #[arg(long)]
    fast_math: bool,
    /// Give a shader the math functions with OpenCL's precision
    #[arg(long, conflicts_with = "fast_math")]
    exact_math: bool,
    /// Give a value to a specialisation constant, or to a WGSL override by its id or name
    #[arg(long, value_name = "ID=VALUE")]
    specialize: Vec<Specialization>,
    /// Check each index into a buffer of a Vulkan shader; WGSL's are always checked
    #[arg(long)]
    robust_buffers: bool,
    #[command(flatten)]
    build: BuildArgs,
    /// OpenCL C: the clang or the ocloc to use, by name or path
    #[arg(long = "front-end", value_name = "PROGRAM", env = "GEN_FRONT_END")]
    program: Option<PathBuf>,
}

impl FrontEnd {
    /// Whether any option is given that only source can follow.
    pub fn needs_source(&self) -> bool {
        let flags = [self.fast_math, self.exact_math, self.robust_buffers];
        flags.contains(&true) || !self.specialize.is_empty() || self.build.0 != BuildOptions::new()
    }

    /// The language that the options or the file's name say.
    pub fn language(&self, path: &Path) -> Option<Language> {
        self.language.or_else(|| Language::of_file(path))
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.build.0.has(flag)
    }

    fn compile_opencl_c(&self, path: &Path, text: &str, target: Target) -> Outcome<Vec<u8>> {
        let named = self.program.as_ref().filter(|program| !program.as_os_str().is_empty());
        let front_end = named.map_or_else(gen_opencl_c::FrontEnd::find, gen_opencl_c::FrontEnd::named);
        let source = gen_opencl_c::Source::new(text).path(path);
        let output = front_end.and_then(|front_end| front_end.compile(source, target, &self.build.0));
        let output = output.map_err(|error| Failure::in_file(path, error))?;
        _ = std::io::stderr().write_all(output.log.as_bytes());
        Ok(output.spirv)
    }

    fn for_spirv(&self) -> Outcome<spirv::Options> {
        let options = spirv::Options::new()
            .robust_buffers(self.robust_buffers)
            .exact_math(self.exact_math)
            .fast_math(self.fast_math);
        let options = self.build.0.flags().map(Flag::name).fold(options, spirv::Options::build_option);
        let options = self.kernel.iter().fold(options, spirv::Options::kernel);
        self.specialize.iter().try_fold(options, |options, each| each.for_spirv(options))
    }

    fn for_wgsl(&self) -> wgsl::Options {
        let options = self.kernel.iter().fold(wgsl::Options::new().exact_math(self.exact_math), wgsl::Options::kernel);
        self.specialize.iter().fold(options, |options, each| each.for_wgsl(options))
    }
}

/// An input, with any outside front end already run.
pub struct Source<'a> {
    path: &'a Path,
    form: Form,
    keeps_lines: bool,
}

enum Form {
    Spirv(Vec<u8>),
    Wgsl(String),
    Ir(String),
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, bytes: Vec<u8>, front_end: &FrontEnd, target: Target) -> Outcome<Self> {
        let options = &front_end.build.0;
        let form = match (Kind::of(&bytes), front_end.language(path)) {
            (Kind::Text | Kind::Other, Some(Language::Cl)) => {
                Form::Spirv(front_end.compile_opencl_c(path, &files::decode(&bytes), target)?)
            }
            (Kind::Spirv, _) if options.needs_preprocessor() => {
                return Err(Failure::usage("-D, -U, -I and -include are for OpenCL C, and the input is SPIR-V"));
            }
            (Kind::Spirv, _) => Form::Spirv(bytes),
            (_, Some(Language::Cl)) => return Err(Kind::of(&bytes).mismatch(path, "OpenCL C")),
            (_, Some(Language::Wgsl)) if *options != BuildOptions::new() => {
                return Err(Failure::usage("WGSL takes none of OpenCL's options; --specialize sets an override"));
            }
            (_, Some(Language::Wgsl)) => Form::Wgsl(files::text(path, &bytes, "WGSL")?.into()),
            _ => Form::Ir(files::text(path, &bytes, "SPIR-V or source")?.into()),
        };
        Ok(Self { path, form, keeps_lines: false })
    }

    /// Has the code keep its source lines, for the simulator's messages.
    pub fn with_lines(self) -> Self {
        Self { keeps_lines: true, ..self }
    }

    /// The SPIR-V, and the build options with which another compiler gives kernels that behave as ours do.
    pub fn for_embedding(&self, front_end: &FrontEnd) -> Outcome<(Vec<u8>, String)> {
        let (Form::Spirv(bytes), []) = (&self.form, &front_end.specialize[..]) else {
            return Err(Failure::usage("--embed-spirv needs SPIR-V or OpenCL C, and no --specialize"));
        };
        let flags = front_end.build.0.flags().chain(front_end.fast_math.then_some(Flag::FastRelaxedMath));
        Ok((bytes.clone(), flags.map(Flag::name).collect::<Vec<_>>().join(" ")))
    }

    /// The kernels that can be translated, and a failure for each of the others.
    pub fn translate(&self, front_end: &FrontEnd, context: &mut spirv::Context) -> Outcome<(Module, Vec<Failure>)> {
        match &self.form {
            Form::Spirv(bytes) => {
                let failure = |error| Failure::in_file(self.path, error);
                let options = front_end.for_spirv()?.source_lines(self.keeps_lines);
                let translation = context.translate_each(bytes, &options).map_err(failure)?;
                for id in translation.unknown_constants {
                    failure::warn(format_args!("{}: there is no specialisation constant {id}", self.path.display()));
                }
                Ok((translation.module, translation.refused.into_iter().map(failure).collect()))
            }
            Form::Wgsl(text) => {
                let failure = |error: wgsl::Error| match error.span() {
                    Some(span) => Failure::in_source(self.path, text, span, error.message()),
                    None => Failure::in_file(self.path, error),
                };
                let options = front_end.for_wgsl().source_lines(self.keeps_lines);
                let translation = wgsl::translate_each(text, &options).map_err(failure)?;
                Ok((translation.module, translation.refused.into_iter().map(failure).collect()))
            }
            Form::Ir(text) => {
                let module = text.parse().map_err(|error: ParseError| {
                    let failure = || Failure::in_source(self.path, text, error.span(), error.message());
                    language::advice(self.path, text).unwrap_or_else(failure)
                })?;
                if !front_end.specialize.is_empty() {
                    return Err(Failure::in_file(self.path, "IR text has no constants to specialise"));
                }
                if front_end.build.0 != BuildOptions::new() {
                    return Err(Failure::usage("IR text takes none of OpenCL's options"));
                }
                Ok((module, Vec::new()))
            }
        }
    }
}
