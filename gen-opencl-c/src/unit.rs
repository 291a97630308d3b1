//! The translation unit that a front end is given: the device, our built-in functions, the options' macros, the source.
//!
//! All of it goes into temporary files, so no text of the user's but the include folders meets a command line, where a
//! path that starts with `@` is a file of options and ocloc would strip quotes. The options' macros come after the
//! headers, so `-D width=8` cannot rename a parameter in them.

use std::fmt::Write;
use std::fs;
use std::path::{self, Component, Path, PathBuf};

use crate::options::Macro;
use crate::{BuildOptions, Device, Error, OPENCL_VERSION};

/// The built-in functions that we define in OpenCL C. Each file says why.
const BUILTINS: &str = concat!(
    include_str!("../include/common.h"),
    include_str!("../include/as_type.h"),
    include_str!("../include/atomics.h"),
    include_str!("../include/dot_product.h"),
    include_str!("../include/fences.h"),
    include_str!("../include/matrices.h"),
    include_str!("../include/media_blocks.h"),
    include_str!("../include/sub_groups.h"),
);

/// OpenCL C to compile.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    text: &'a [u8],
    path: &'a Path,
    headers: &'a [(String, Vec<u8>)],
    pub(crate) prelude: Option<&'a [u8]>,
}

impl<'a> Source<'a> {
    /// Source that comes from no file. Its `#include`s are looked for in the working folder.
    pub fn new(text: &'a str) -> Self {
        Self::from_bytes(text.as_bytes())
    }

    /// The same for text in any encoding that extends ASCII. Its string literals keep their bytes.
    pub fn from_bytes(text: &'a [u8]) -> Self {
        Self { text, path: Path::new("<source>"), headers: &[], prelude: None }
    }

    /// Says which file the text is from, for diagnostics and for includes that lie beside it. The file is not read.
    #[must_use]
    pub fn path(self, path: &'a Path) -> Self {
        Self { path, ..self }
    }

    /// Gives headers that are no files, each as its name and its text. They are found before those of `-I`.
    #[must_use]
    pub fn headers(self, headers: &'a [(String, Vec<u8>)]) -> Self {
        Self { headers, ..self }
    }

    /// Saves most of a small compile's time with what [`FrontEnd::prelude`](crate::FrontEnd::prelude) has made.
    #[must_use]
    pub fn prelude(self, prelude: &'a [u8]) -> Self {
        Self { prelude: Some(prelude), ..self }
    }

    pub(crate) fn without_prelude(self) -> Self {
        Self { prelude: None, ..self }
    }

    pub(crate) fn folder(self) -> &'a Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }

    /// Whether one of `words` may occur in the unit, which it may if anything is included. This errs towards yes: it
    /// sees through spliced lines, and takes pasted tokens to spell anything.
    pub(crate) fn may_mention(self, options: &BuildOptions, words: &[&str]) -> bool {
        let text = format!("{}{:?}", String::from_utf8_lossy(self.text), options.macros);
        let kept: String = text.chars().filter(|it| !it.is_whitespace() && *it != '\\').collect();
        let mut all = words.iter().chain(&["include", "import", "##", "%:", "??"]);
        !options.includes.is_empty() || all.any(|word| kept.contains(word))
    }
}

/// Writes a file of the unit, and returns its path.
pub(crate) fn write_file(folder: &Path, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<PathBuf, Error> {
    let path = folder.join(name);
    fs::write(&path, content).map_err(Error::io(&path)).map(|()| path)
}

// The unit's folder is searched first for the source's own includes, so its files have names that no program has.

/// Writes what precedes any source, and returns a file that includes it. `declarations` is what makes the front end
/// declare OpenCL's own functions, and `epilogue` follows ours.
pub(crate) fn write_prelude(
    folder: &Path,
    device: Device,
    (declarations, epilogue): (&str, &str),
) -> Result<PathBuf, Error> {
    write_file(folder, "__gen_device.h", device_header(device, declarations) + epilogue)?;
    write_file(folder, "__gen_prelude.h", "#include \"__gen_device.h\"\n")
}

/// Writes the unit's main file, which includes the prelude unless that is precompiled.
pub(crate) fn write_main(folder: &Path, source: Source<'_>, options: &BuildOptions) -> Result<PathBuf, Error> {
    write_file(folder, "__gen_options.h", options_header(options)?)?;
    let name = string_literal(&source.path.to_string_lossy());
    let prelude = if source.prelude.is_some() { "" } else { "#include \"__gen_device.h\"\n" };
    let head = format!("{prelude}#include \"__gen_options.h\"\n#line 1 {name}\n");
    write_file(folder, "__gen_source.cl", [head.as_bytes(), source.text, b"\n"].concat())
}

/// Writes the source's headers, and returns the folder in which to look for them. Of two with one name, the first
/// counts.
pub(crate) fn write_headers(folder: &Path, source: Source<'_>) -> Result<PathBuf, Error> {
    // It lies deep enough that no name leads out of the unit's folder.
    let climbs = |name: &str| Path::new(name).components().filter(|&part| part == Component::ParentDir).count();
    let depth = source.headers.iter().map(|(name, _)| climbs(name)).max().unwrap_or(0);
    let root = (0..=depth).fold(folder.to_owned(), |folder, _| folder.join("__gen_headers"));
    for (name, text) in source.headers.iter().rev() {
        let path = root.join(name);
        let parent = path.parent().filter(|_| path.starts_with(&root) && Path::new(name).is_relative());
        let parent = parent.ok_or_else(|| Error::Header(name.clone()))?;
        fs::create_dir_all(parent).map_err(Error::io(parent))?;
        write_file(&root, name, text)?;
    }
    Ok(root)
}

fn device_header(device: Device, declarations: &str) -> String {
    let mut text = String::from("#pragma clang system_header\n#line 1 \"<built-in>\"\n");
    let undefine = |text: &mut String, name: &str| _ = writeln!(text, "#undef {name}");
    _ = writeln!(text, "#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ {OPENCL_VERSION}");
    for name in device.declared() {
        _ = writeln!(text, "#ifndef {name}\n#define {name} 1\n#endif");
    }
    text += declarations;
    device.absent().for_each(|name| undefine(&mut text, name));
    // Lets source enable an extension that clang has never heard of, without a warning.
    for name in device.extensions() {
        _ = writeln!(text, "#pragma OPENCL EXTENSION {name} : begin\n#pragma OPENCL EXTENSION {name} : end");
    }
    text + BUILTINS
}

fn options_header(options: &BuildOptions) -> Result<String, Error> {
    let mut text = String::new();
    // The empty line ends a directive whose last character is a backslash.
    let mut directive = |line: String| _ = writeln!(text, "#line 1 \"<command line>\"\n#{line}\n");
    for option in &options.macros {
        directive(match option {
            Macro::Define { name, value } => format!("define {name} {value}"),
            Macro::Undefine(name) => format!("undef {name}"),
        });
    }
    for name in &options.includes {
        // As for a C compiler, the working folder comes before the include folders.
        let found = path::absolute(name).ok().filter(|path| path.exists());
        let path = found.as_deref().and_then(Path::to_str).unwrap_or(name);
        if path.contains(['"', '\n', '\r']) {
            return Err(Error::option(
                format!("-include {name}"),
                "`#include` cannot name a path with a quote or a line break",
            ));
        }
        directive(format!("include \"{path}\""));
    }
    Ok(text)
}

/// `text` as a string of C. Octal escapes also keep `??/` from being a trigraph.
fn string_literal(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '"' | '\\' | '?' | '\0'..='\x1f' => format!("\\{:03o}", u32::from(character)),
        _ => character.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
