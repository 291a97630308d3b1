//! From a file to IR.

use std::path::Path;

use gen_compiler::ir::{Module, ParseError};
use gen_compiler::spirv;

use super::opencl_c::OpenClC;
use crate::failure::{Failure, Outcome};
use crate::files::{self, Kind};

/// What decides the IR.
#[derive(clap::Args, Default)]
pub struct FrontEnd {
    /// Compile only this kernel
    #[arg(long)]
    pub kernel: Option<String>,
    /// Allow the short, less exact forms of the math functions
    #[arg(long)]
    fast_math: bool,
    #[command(flatten)]
    opencl_c: OpenClC,
}

/// An input, with any outside front end already run.
pub struct Source<'a> {
    path: &'a Path,
    language: Language,
}

enum Language {
    Spirv(Vec<u8>),
    Ir(String),
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, bytes: Vec<u8>, front_end: &FrontEnd) -> Outcome<Self> {
        let language = match Kind::of(&bytes) {
            Kind::Spirv => Language::Spirv(bytes),
            _ if OpenClC::is_source(path) => Language::Spirv(front_end.opencl_c.compile(path)?),
            _ => Language::Ir(files::text(path, bytes, "SPIR-V or IR text")?),
        };
        Ok(Self { path, language })
    }

    pub fn translate(&self, front_end: &FrontEnd) -> Outcome<Module> {
        match &self.language {
            Language::Spirv(bytes) => {
                let options = spirv::Options::new().fast_math(front_end.fast_math);
                let options = front_end.kernel.iter().fold(options, spirv::Options::kernel);
                spirv::translate(bytes, &options).map_err(|error| Failure::in_file(self.path, error))
            }
            Language::Ir(text) => text
                .parse()
                .map_err(|error: ParseError| Failure::in_source(self.path, text, error.span(), error.message())),
        }
    }
}
