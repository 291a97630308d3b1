//! Finding and running the outside programs.

use std::ffi::OsString;
use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gen_isa::Target;

use crate::{BuildOptions, Device, Error, Flag, Source, llvm_ir, unit};

/// The versions of LLVM that are looked for by name, as in `clang-15`.
const LLVM_VERSIONS: RangeInclusive<u32> = 13..=30;

/// The optimiser is ours: clang's makes types and intrinsics that the translator refuses. `-O2` keeps the bodies of
/// `inline` functions.
const CLANG_OPTIONS: [&str; 8] = [
    "-target",
    "spir64",
    "-emit-llvm",
    "-O2",
    "-Xclang",
    "-disable-llvm-passes",
    "-fno-discard-value-names",
    "-fno-crash-diagnostics",
];

/// Clang's whole header. Its faster table of built-in functions lacks Intel's, and one overload in the source hides all
/// that the table has of that name.
const CLANG_DECLARATIONS: &str = "#include <opencl-c.h>\n";

const TRANSLATOR_OPTIONS: [&str; 2] = [
    "--spirv-ext=+SPV_INTEL_subgroups,+SPV_INTEL_media_block_io,+SPV_KHR_bit_instructions,+SPV_EXT_shader_atomic_float_add,\
     +SPV_EXT_shader_atomic_float_min_max,+SPV_INTEL_bfloat16_conversion",
    "--preserve-ocl-kernel-arg-type-metadata-through-string",
];

/// ocloc has the fault that [`llvm_ir`] works round, and no step between its two halves. The name of a function with
/// internal linkage is mangled in a way that its translator leaves alone.
const OCLOC_EPILOGUE: &str = "#define overloadable overloadable, internal_linkage\n#define __overloadable__ __overloadable__, internal_linkage\n";

/// An installed compiler of OpenCL C.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrontEnd(Tools);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Tools {
    Llvm { clang: PathBuf, translator: PathBuf },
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

    /// A `clang` or an `ocloc`, by its path or its name on the `PATH`. The translator for `clang-15` is `llvm-spirv-15`,
    /// beside it or on the `PATH`.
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
        Ok(Self(Tools::Llvm { clang, translator }))
    }

    /// Compiles source as a device that is `target` would.
    ///
    /// # Errors
    /// The source has errors, or a tool fails.
    pub fn compile(&self, source: Source<'_>, target: Target, options: &BuildOptions) -> Result<Output, Error> {
        let temporary = tempfile::tempdir().map_err(Error::io(std::env::temp_dir()))?;
        let device = Device::new(target, options.version());
        let device = if options.has(Flag::EmulatedDoubles) { device.with_doubles() } else { device };
        let job = Job { folder: temporary.path(), source, device, options };
        let log = match &self.0 {
            Tools::Llvm { clang, translator } => job.through_llvm(clang, translator)?,
            Tools::Ocloc(ocloc) => job.through_ocloc(ocloc)?,
        };
        let module = job.folder.join("module.spv");
        Ok(Output { spirv: fs::read(&module).map_err(Error::io(module))?, log })
    }
}

/// One compile. Each way leaves `module.spv` in `folder`, and returns the warnings.
struct Job<'a> {
    folder: &'a Path,
    source: Source<'a>,
    device: Device,
    options: &'a BuildOptions,
}

impl Job<'_> {
    fn through_llvm(&self, clang: &Path, translator: &Path) -> Result<String, Error> {
        let unit = unit::write(self.folder, self.source, self.device, self.options, (CLANG_DECLARATIONS, ""))?;
        let [text, bitcode, module] = ["module.ll", "module.bc", "module.spv"].map(|name| self.folder.join(name));
        let mut compile = Command::new(clang);
        compile.args(CLANG_OPTIONS).args(["-S", "-cl-no-stdinc", "-gline-tables-only", "-fdebug-compilation-dir=."]);
        compile.args(["-Xclang", &self.extensions()]).args(self.options.for_front_end());
        compile.arg(folder_option("-iquote", self.source.folder()));
        compile.args(self.options.folders.iter().map(|folder| folder_option("-I", folder)));
        let log = run(compile.arg(unit).arg("-o").arg(&text), Input::Source)?;

        let renamed = llvm_ir::rename_definitions(&fs::read_to_string(&text).map_err(Error::io(&text))?);
        fs::write(&text, renamed).map_err(Error::io(&text))?;
        run(Command::new(clang).args(CLANG_OPTIONS).arg("-c").arg(text).arg("-o").arg(&bitcode), Input::Checked)?;
        run(Command::new(translator).args(TRANSLATOR_OPTIONS).arg(bitcode).arg("-o").arg(module), Input::Checked)?;
        Ok(log)
    }

    fn through_ocloc(&self, ocloc: &Path) -> Result<String, Error> {
        let unit = unit::write(self.folder, self.source, self.device, self.options, ("", OCLOC_EPILOGUE))?;
        let mut options: Vec<String> = self.options.for_front_end().collect();
        options.extend(["-gline-tables-only".into(), "-cl-kernel-arg-info".into()]);
        // It compiles a copy of the unit, so it must be told where the unit's own headers are.
        for folder in
            [self.folder, self.source.folder()].into_iter().chain(self.options.folders.iter().map(AsRef::as_ref))
        {
            let refusal = || Error::option(format!("-I {}", folder.display()), "ocloc cannot be given this path");
            options.push(format!("-I \"{}\"", folder.to_str().filter(|path| !path.contains('"')).ok_or_else(refusal)?));
        }
        let mut compile = Command::new(ocloc);
        // The device decides only the extensions, which are replaced.
        compile.args(["compile", "-spv_only", "-device", "tgllp", "-output", "module", "-output_no_suffix"]);
        compile.args(["-options", &options.join(" "), "-internal_options", &self.extensions()]);
        let log = run(compile.arg("-out_dir").arg(self.folder).arg("-file").arg(unit), Input::Source)?;
        // It has no way to drop this line that keeps its diagnostics.
        Ok(log.replace("Build succeeded.\n", ""))
    }

    /// The option that tells clang's parser what the device has.
    fn extensions(&self) -> String {
        self.device.declared().fold("-cl-ext=-all".into(), |option, name| option + ",+" + name)
    }
}

/// An option and its folder as one word. The dot keeps a name such as `-` or `=x` from meaning something else.
fn folder_option(option: &str, folder: &Path) -> OsString {
    [option.as_ref(), Path::new(".").join(folder).as_os_str()].into_iter().collect()
}

/// What a tool reads, and so whose fault it is if the tool refuses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Input {
    Source,
    Checked,
}

/// Runs a tool, and returns what it says.
fn run(command: &mut Command, input: Input) -> Result<String, Error> {
    let tool = PathBuf::from(command.get_program());
    let output = command.stdin(Stdio::null()).output().map_err(Error::io(&tool))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() {
        return Ok(said);
    }
    if input == Input::Source && output.status.code().is_some() {
        return Err(Error::Source { tool, log: said.trim_end().into() });
    }
    // What LLVM prints after this is a dump of its own stack.
    let cause = said.split("PLEASE submit a bug report").next().unwrap_or_default().trim_end();
    Err(Error::Translation { tool, cause: if cause.is_empty() { output.status.to_string() } else { cause.into() } })
}
