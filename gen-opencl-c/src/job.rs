//! Running the outside programs, on files in a temporary folder.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gen_isa::Target;
use tempfile::TempDir;

use crate::{BuildOptions, Device, Error, Flag, Source, llvm_ir, unit};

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

/// How LLVM's bitcode starts.
const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

/// A clang, and the `llvm-spirv` of its version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Llvm {
    pub clang: PathBuf,
    pub translator: PathBuf,
}

impl Llvm {
    fn clang(&self) -> Command {
        let mut clang = Command::new(&self.clang);
        clang.args(CLANG_OPTIONS);
        clang
    }
}

/// One compile or link. Its steps leave files in its folder, and return the warnings.
pub(crate) struct Job<'a> {
    folder: TempDir,
    device: Device,
    options: &'a BuildOptions,
}

impl<'a> Job<'a> {
    pub fn new(target: Target, options: &'a BuildOptions) -> Result<Self, Error> {
        let folder = tempfile::tempdir().map_err(Error::io(std::env::temp_dir()))?;
        let device = Device::new(target, options.version());
        let device = if options.has(Flag::EmulatedDoubles) { device.with_doubles() } else { device };
        Ok(Self { folder, device, options })
    }

    fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        let path = self.folder().join(name);
        fs::read(&path).map_err(Error::io(path))
    }

    /// clang, told of the device and the options.
    fn parser(&self, llvm: &Llvm) -> Command {
        let mut clang = llvm.clang();
        clang.args(["-cl-no-stdinc", "-gline-tables-only", "-fdebug-compilation-dir=."]);
        clang.args(["-Xclang", &self.extensions()]).args(self.options.for_front_end());
        clang
    }

    /// Makes the file `output` of the source, with the options that `action` gives.
    pub fn parse(&self, llvm: &Llvm, source: Source<'_>, action: &[&str], output: &str) -> Result<String, Error> {
        let (folder, mut clang) = (self.folder(), self.parser(llvm));
        match source.prelude {
            Some(prelude) => _ = clang.arg("-include-pch").arg(unit::write_file(folder, "__gen_prelude.pch", prelude)?),
            None => _ = unit::write_prelude(folder, self.device, (CLANG_DECLARATIONS, ""))?,
        }
        let headers = unit::write_headers(folder, source)?;
        clang
            .args([("-iquote", &*headers), ("-iquote", source.folder())].map(|(option, it)| folder_option(option, it)));
        clang.args([&headers].into_iter().chain(&self.options.folders).map(|folder| folder_option("-I", folder)));
        clang.args(action).arg(unit::write_main(folder, source, self.options)?);
        run(clang.arg("-o").arg(folder.join(output)), Input::Source)
    }

    /// The unit with its includes and macros expanded, escaped, and without the folder's name.
    pub fn preprocess(&self, llvm: &Llvm, source: Source<'_>) -> Result<String, Error> {
        self.parse(llvm, source, &["-E", "-w", "-Qunused-arguments"], "module.i")?;
        // The random part of the name is ASCII.
        let name = self.folder().file_name().unwrap_or_default().to_string_lossy();
        Ok(self.read("module.i")?.escape_ascii().to_string().replace(&*name, ""))
    }

    /// The prelude as a precompiled header that holds its own files.
    pub fn precompile(&self, llvm: &Llvm) -> Result<Vec<u8>, Error> {
        let prelude = unit::write_prelude(self.folder(), self.device, (CLANG_DECLARATIONS, ""))?;
        let mut clang = self.parser(llvm);
        clang.args(["-x", "cl-header", "-c", "-Xclang", "-emit-pch", "-Xclang", "-fmodules-embed-all-files"]);
        run(clang.arg(prelude).arg("-o").arg(self.folder().join("prelude.pch")), Input::Checked)?;
        self.read("prelude.pch")
    }

    /// Makes `module.ll` of objects, by linking them into an empty unit.
    pub fn link(&self, llvm: &Llvm, objects: &[&[u8]]) -> Result<String, Error> {
        let (folder, mut clang) = (self.folder(), llvm.clang());
        for (index, object) in objects.iter().enumerate() {
            let mut bitcode = unit::write_file(folder, format!("object{index}"), object)?;
            if !object.starts_with(BITCODE_MAGIC) {
                let spirv = bitcode.clone();
                bitcode.set_extension("bc");
                let mut back = Command::new(&llvm.translator);
                run(back.args(TRANSLATOR_OPTIONS).arg("-r").arg(spirv).arg("-o").arg(&bitcode), Input::Checked)?;
            }
            clang.args(["-Xclang", "-mlink-bitcode-file", "-Xclang"]).arg(bitcode);
        }
        clang.args(["-S", "-cl-no-stdinc", "-w"]).arg(unit::write_file(folder, "empty.cl", "")?);
        run(clang.arg("-o").arg(folder.join("module.ll")), Input::Source)
    }

    /// Makes `module.bc` of `module.ll`, as the translator can take it.
    pub fn edit(&self, llvm: &Llvm) -> Result<(), Error> {
        let text = llvm_ir::for_translator(&String::from_utf8_lossy(&self.read("module.ll")?));
        let text = unit::write_file(self.folder(), "module.ll", text)?;
        run(llvm.clang().arg("-c").arg(text).arg("-o").arg(self.folder().join("module.bc")), Input::Checked).map(drop)
    }

    /// Makes `module.spv` of `module.bc`.
    pub fn translate(&self, llvm: &Llvm) -> Result<(), Error> {
        let [bitcode, module] = ["module.bc", "module.spv"].map(|name| self.folder().join(name));
        run(Command::new(&llvm.translator).args(TRANSLATOR_OPTIONS).arg(bitcode).arg("-o").arg(module), Input::Checked)
            .map(drop)
    }

    /// Leaves `module.spv`.
    pub fn through_ocloc(&self, ocloc: &Path, source: Source<'_>) -> Result<String, Error> {
        unit::write_prelude(self.folder(), self.device, ("", OCLOC_EPILOGUE))?;
        let unit = unit::write_main(self.folder(), source.without_prelude(), self.options)?;
        let headers = unit::write_headers(self.folder(), source)?;
        let mut options: Vec<String> = self.options.for_front_end().collect();
        options.extend(["-gline-tables-only".into(), "-cl-kernel-arg-info".into()]);
        // It compiles a copy of the unit, so it must be told where the unit's own headers are.
        for folder in
            [self.folder(), &headers, source.folder()].into_iter().chain(self.options.folders.iter().map(AsRef::as_ref))
        {
            let refusal = || Error::option(format!("-I {}", folder.display()), "ocloc cannot be given this path");
            options.push(format!("-I \"{}\"", folder.to_str().filter(|path| !path.contains('"')).ok_or_else(refusal)?));
        }
        let mut compile = Command::new(ocloc);
        // The device decides only the extensions, which are replaced.
        compile.args(["compile", "-spv_only", "-device", "tgllp", "-output", "module", "-output_no_suffix"]);
        compile.args(["-options", &options.join(" "), "-internal_options", &self.extensions()]);
        let log = run(compile.arg("-out_dir").arg(self.folder()).arg("-file").arg(unit), Input::Source)?;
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
