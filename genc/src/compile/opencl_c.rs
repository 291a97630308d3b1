//! From OpenCL C to SPIR-V, through whichever outside front end is installed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::failure::{Failure, Outcome};

/// The versions of LLVM that are looked for by name, as in `clang-15`.
const LLVM_VERSIONS: std::ops::RangeInclusive<u32> = 11..=30;

const MISSING: &str = "compiling OpenCL C needs clang and llvm-spirv of one version, or Intel's ocloc, and neither is on \
                       the PATH\nOn Debian or Ubuntu: apt install clang-15 llvm-spirv-15, or apt install intel-opencl-icd";

/// The options of the OpenCL C front end.
#[derive(clap::Args)]
pub struct OpenClC {
    /// OpenCL C: define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// OpenCL C: search this folder for included files
    #[arg(short = 'I', value_name = "FOLDER")]
    includes: Vec<PathBuf>,
    /// OpenCL C: the version of the language
    #[arg(long, value_parser = ["CL1.1", "CL1.2", "CL2.0", "CL3.0"])]
    cl_std: Option<String>,
}

enum Tools {
    Llvm { clang: PathBuf, translator: PathBuf },
    Ocloc(PathBuf),
}

fn find(program: &str) -> Option<PathBuf> {
    let name = format!("{program}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

impl Tools {
    /// The translator reads only its own version's bitcode, so a numbered pair comes before the plain names.
    fn find() -> Option<Self> {
        let pair = |suffix: String| {
            Some(Self::Llvm {
                translator: find(&format!("llvm-spirv{suffix}"))?,
                clang: find(&format!("clang{suffix}"))?,
            })
        };
        let mut suffixes = LLVM_VERSIONS.rev().map(|version| format!("-{version}")).chain([String::new()]);
        suffixes.find_map(pair).or_else(|| find("ocloc").map(Self::Ocloc))
    }
}

/// Runs a tool. What it says is the failure's text, or is passed on as a warning.
fn run(command: &mut Command, source: &Path) -> Outcome {
    let tool = command.get_program().to_string_lossy().into_owned();
    let output =
        command.stdin(Stdio::null()).output().map_err(|error| Failure::new(format_args!("{tool}: {error}")))?;
    // `ocloc` has no way to drop this line that keeps its diagnostics.
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).replace("Build succeeded.\n", "");
    if !output.status.success() {
        return Err(Failure::in_file(source, format_args!("{tool} failed:\n{}", said.trim_end())));
    }
    _ = std::io::Write::write_all(&mut std::io::stderr(), said.as_bytes());
    Ok(())
}

impl OpenClC {
    /// Whether the file's name says that it is OpenCL C.
    pub fn is_source(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cl"))
    }

    /// Whether any of these options is given.
    pub fn is_given(&self) -> bool {
        !self.defines.is_empty() || !self.includes.is_empty() || self.cl_std.is_some()
    }

    /// The options as both front ends take them.
    fn options(&self) -> impl Iterator<Item = OsString> {
        let standard = format!("-cl-std={}", self.cl_std.as_deref().unwrap_or("CL1.2"));
        let defines = self.defines.iter().map(|define| format!("-D{define}").into());
        let includes = self.includes.iter().map(|folder| ["-I".as_ref(), folder.as_os_str()].into_iter().collect());
        [standard.into()].into_iter().chain(defines).chain(includes)
    }

    /// The SPIR-V of a source file.
    pub fn compile(&self, path: &Path) -> Outcome<Vec<u8>> {
        let tools = Tools::find().ok_or_else(|| Failure::in_file(path, MISSING))?;
        let folder = tempfile::tempdir().map_err(|error| Failure::new(format_args!("no temporary folder: {error}")))?;
        let (bitcode, module) = (folder.path().join("module.bc"), folder.path().join("module.spv"));
        // So that a name which starts with a dash is no option.
        let source = if path.to_string_lossy().starts_with('-') { Path::new(".").join(path) } else { path.into() };
        match tools {
            Tools::Llvm { clang, translator } => {
                // The optimiser is ours. Clang's makes types and intrinsics that the translator refuses.
                let fixed =
                    ["-c", "-x", "cl", "-target", "spir64", "-emit-llvm", "-O2", "-Xclang", "-disable-llvm-passes"];
                run(
                    Command::new(clang)
                        .args(fixed)
                        .arg("-fno-discard-value-names")
                        .args(self.options())
                        .arg(source)
                        .arg("-o")
                        .arg(&bitcode),
                    path,
                )?;
                let fixed =
                    ["--spirv-ext=+SPV_INTEL_subgroups", "--preserve-ocl-kernel-arg-type-metadata-through-string"];
                run(Command::new(translator).args(fixed).arg(bitcode).arg("-o").arg(&module), path)?;
            }
            Tools::Ocloc(ocloc) => {
                let beside = source.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
                let options = self.options().chain([format!("-I{}", beside.display()).into()]);
                let quoted: Vec<_> = options.map(|option| quote_for_ocloc(&option.to_string_lossy())).collect();
                let fixed = ["compile", "-spv_only", "-device", "skl", "-output", "module", "-output_no_suffix"];
                let mut command = Command::new(ocloc);
                command.args(fixed).arg("-out_dir").arg(folder.path()).arg("-file").arg(&source);
                run(command.arg("-options").arg(quoted.join(" ")), path)?;
            }
        }
        fs::read(module).map_err(|error| Failure::in_file(path, format_args!("the front end made no SPIR-V: {error}")))
    }
}

/// `ocloc` takes all options as one string, and splits it at spaces outside quotes.
fn quote_for_ocloc(option: &str) -> String {
    match option.split_at_checked(2) {
        Some((switch, value)) if value.contains(' ') => format!("{switch} \"{value}\""),
        _ => option.into(),
    }
}
