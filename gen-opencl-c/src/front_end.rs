//! Finding the outside programs, and what can be asked of them.

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use gen_isa::Target;

use crate::job::{Job, Llvm};
use crate::{BuildOptions, Error, Source, llvm_ir};

/// The versions of LLVM that are looked for by name, as in `clang-15`.
const LLVM_VERSIONS: RangeInclusive<u32> = 13..=30;

/// An installed compiler of OpenCL C.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrontEnd(Tools);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Tools {
    Llvm(Llvm),
    Ocloc(PathBuf),
}

/// What a front end makes of valid source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The module, with line numbers and with the names, types and qualifiers of the kernels' arguments.
    pub spirv: Vec<u8>,
    /// The warnings.
    pub log: String,
}

/// A compiled unit that may refer to what others define.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Object {
    /// LLVM's bitcode, or else SPIR-V.
    pub code: Vec<u8>,
    /// The warnings.
    pub log: String,
}

impl FrontEnd {
    /// The newest `clang` on the `PATH` that has its `llvm-spirv`, or else `ocloc`.
    ///
    /// # Errors
    /// There is neither.
    pub fn find() -> Result<Self, Error> {
        // The translator reads only its own version's bitcode, so a numbered pair comes before the plain names.
        let numbered = LLVM_VERSIONS.rev().map(|version| format!("clang-{version}"));
        let mut names = numbered.chain(["clang".into(), "ocloc".into()]);
        names.find_map(|name| Self::named(name).ok()).ok_or(Error::NoFrontEnd)
    }

    /// The one that the variable `GEN_FRONT_END` [names](FrontEnd::named), or else the one that is
    /// [found](FrontEnd::find).
    ///
    /// # Errors
    /// It is not installed.
    pub fn from_environment() -> Result<Self, Error> {
        std::env::var_os("GEN_FRONT_END").filter(|name| !name.is_empty()).map_or_else(Self::find, Self::named)
    }

    /// A `clang` or an `ocloc`, by its path or its name on the `PATH`. The translator for `clang-15` is
    /// `llvm-spirv-15`, beside it or on the `PATH`.
    ///
    /// # Errors
    /// The name is neither's, or a program is not installed.
    pub fn named(program: impl AsRef<Path>) -> Result<Self, Error> {
        let program = program.as_ref();
        let find = |program: &Path| which::which(program).map_err(|_| Error::NotFound(program.into()));
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with("ocloc") {
            return Ok(Self(Tools::Ocloc(find(program)?)));
        }
        let suffix = name.strip_prefix("clang").ok_or_else(|| Error::UnknownFrontEnd(program.into()))?;
        let (clang, translator) = (find(program)?, PathBuf::from(format!("llvm-spirv{suffix}")));
        let translator = find(&clang.with_file_name(&translator)).or_else(|_| find(&translator))?;
        Ok(Self(Tools::Llvm(Llvm { clang, translator })))
    }

    /// Compiles source as a device that is `target` would.
    ///
    /// # Errors
    /// The source has errors, or a tool fails.
    pub fn compile(&self, source: Source<'_>, target: Target, options: &BuildOptions) -> Result<Output, Error> {
        let job = Job::new(target, options)?;
        let log = match &self.0 {
            Tools::Llvm(llvm) if source.may_mention(options, &llvm_ir::CAUSES) => {
                let log = job.parse(llvm, source, &["-S"], "module.ll")?;
                job.edit(llvm).and_then(|()| job.translate(llvm)).map(|()| log)?
            }
            Tools::Llvm(llvm) => {
                let log = job.parse(llvm, source, &["-c"], "module.bc")?;
                job.translate(llvm).map(|()| log)?
            }
            Tools::Ocloc(ocloc) => job.through_ocloc(ocloc, source)?,
        };
        Ok(Output { spirv: job.read("module.spv")?, log })
    }

    /// Compiles source that is to be [linked](FrontEnd::link).
    ///
    /// # Errors
    /// The source has errors, or a tool fails.
    pub fn compile_object(&self, source: Source<'_>, target: Target, options: &BuildOptions) -> Result<Object, Error> {
        let Tools::Llvm(llvm) = &self.0 else {
            return self.compile(source, target, options).map(|Output { spirv, log }| Object { code: spirv, log });
        };
        let job = Job::new(target, options)?;
        let log = job.parse(llvm, source, &["-c"], "module.bc")?;
        Ok(Object { code: job.read("module.bc")?, log })
    }

    /// Links the [code of objects](Object::code), or modules of SPIR-V, into one.
    ///
    /// # Errors
    /// Something is defined twice, a tool fails, or the front end is ocloc.
    pub fn link(&self, objects: &[&[u8]], target: Target) -> Result<Output, Error> {
        let Tools::Llvm(llvm) = &self.0 else { return Err(Error::NoLinker) };
        let options = BuildOptions::new();
        let job = Job::new(target, &options)?;
        let log = job.link(llvm, objects)?;
        job.edit(llvm).and_then(|()| job.translate(llvm))?;
        Ok(Output { spirv: job.read("module.spv")?, log })
    }

    /// The built-in functions' declarations, precompiled for [`Source::prelude`]. They serve every compile with the
    /// same [key](FrontEnd::prelude_key). ocloc has none.
    ///
    /// # Errors
    /// A tool fails.
    pub fn prelude(&self, target: Target, options: &BuildOptions) -> Result<Option<Vec<u8>>, Error> {
        let Tools::Llvm(llvm) = &self.0 else { return Ok(None) };
        Job::new(target, options)?.precompile(llvm).map(Some)
    }

    /// All that decides a [prelude](FrontEnd::prelude), beside this crate's own code.
    pub fn prelude_key(&self, target: Target, options: &BuildOptions) -> String {
        let programs = match &self.0 {
            Tools::Llvm(Llvm { clang, translator }) => vec![clang, translator],
            Tools::Ocloc(ocloc) => vec![ocloc],
        };
        let stamp = |path| fs::metadata(path).and_then(|file| Ok((path, file.len(), file.modified()?))).ok();
        let stamps: Vec<_> = programs.into_iter().map(stamp).collect();
        let options: Vec<_> = options.flags().map(|flag| flag.name()).chain([options.version().name()]).collect();
        format!("{stamps:?} {} {options:?}", target.full_name())
    }

    /// The same for the result of a compile, with the content of every file that the source includes. `None` if that
    /// cannot be told: the preprocessor fails, or it is ocloc's.
    pub fn key(&self, source: Source<'_>, target: Target, options: &BuildOptions) -> Option<Vec<u8>> {
        let source = source.without_prelude();
        let mut key = format!("{} {options:?} {source:?}", self.prelude_key(target, options)).into_bytes();
        if source.may_mention(options, &["__DATE__", "__TIME"]) {
            let Tools::Llvm(llvm) = &self.0 else { return None };
            key.extend(Job::new(target, options).and_then(|job| job.preprocess(llvm, source)).ok()?.bytes());
        }
        Some(key)
    }
}
