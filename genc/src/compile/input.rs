//! From a file to IR.

use std::path::Path;

use gen_compiler::ir::{Module, ParseError};
use gen_compiler::{spirv, wgsl};

use super::opencl_c::OpenClC;
use super::specialize::Specialization;
use crate::failure::{Failure, Outcome};
use crate::files::{self, Kind};

/// What decides the IR.
#[derive(clap::Args)]
pub struct FrontEnd {
    /// Only this kernel
    #[arg(long)]
    pub kernel: Option<String>,
    /// Allow the short, less exact forms of the math functions
    #[arg(long)]
    fast_math: bool,
    /// Give a value to a specialisation constant, or to a WGSL override by its id or name
    #[arg(long, value_name = "ID=VALUE")]
    specialize: Vec<Specialization>,
    /// Check each index into a buffer of a Vulkan shader; WGSL's are always checked
    #[arg(long)]
    robust_buffers: bool,
    #[command(flatten)]
    opencl_c: OpenClC,
}

impl FrontEnd {
    /// Whether any option is given that only source can follow.
    pub fn needs_source(&self) -> bool {
        self.fast_math || self.robust_buffers || !self.specialize.is_empty() || self.opencl_c.is_given()
    }
}

/// An input, with any outside front end already run.
pub struct Source<'a> {
    path: &'a Path,
    language: Language,
}

enum Language {
    Spirv(Vec<u8>),
    Wgsl(String),
    Ir(String),
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, bytes: Vec<u8>, front_end: &FrontEnd) -> Outcome<Self> {
        let language = match Kind::of(&bytes) {
            Kind::Spirv => Language::Spirv(bytes),
            _ if OpenClC::is_source(path) => Language::Spirv(front_end.opencl_c.compile(path)?),
            _ if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wgsl")) => {
                Language::Wgsl(files::text(path, bytes, "WGSL")?)
            }
            _ => Language::Ir(files::text(path, bytes, "SPIR-V or IR text")?),
        };
        Ok(Self { path, language })
    }

    pub fn translate(&self, front_end: &FrontEnd) -> Outcome<Module> {
        match &self.language {
            Language::Spirv(bytes) => {
                let options =
                    spirv::Options::new().fast_math(front_end.fast_math).robust_buffers(front_end.robust_buffers);
                let options = front_end.kernel.iter().fold(options, spirv::Options::kernel);
                let options = front_end.specialize.iter().try_fold(options, |options, each| each.for_spirv(options))?;
                spirv::translate(bytes, &options).map_err(|error| Failure::in_file(self.path, error))
            }
            Language::Wgsl(text) => {
                let options = front_end.kernel.iter().fold(wgsl::Options::new(), wgsl::Options::kernel);
                let options = front_end.specialize.iter().fold(options, |options, each| each.for_wgsl(options));
                wgsl::translate(text, &options).map_err(|error| match error.span() {
                    Some(span) => Failure::in_source(self.path, text, span, error.message()),
                    None => Failure::in_file(self.path, error),
                })
            }
            Language::Ir(_) if !front_end.specialize.is_empty() => {
                Err(Failure::in_file(self.path, "IR text has no constants to specialise"))
            }
            Language::Ir(text) => text
                .parse()
                .map_err(|error: ParseError| Failure::in_source(self.path, text, error.span(), error.message())),
        }
    }
}
