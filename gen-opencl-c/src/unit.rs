//! The translation unit that a front end is given: the device, our built-in functions, the options' macros, the source.
//!
//! All of it goes into temporary files, so no text of the user's but the include folders meets a command line, where a
//! path that starts with `@` is a file of options and ocloc would strip quotes. The options' macros come after the
//! headers, so `-D width=8` cannot rename a parameter in them.

use std::fmt::Write;
use std::fs;
use std::path::{self, Path, PathBuf};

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
    text: &'a str,
    path: &'a Path,
}

impl<'a> Source<'a> {
    /// Source that comes from no file. Its `#include`s are looked for in the working folder.
    pub fn new(text: &'a str) -> Self {
        Self { text, path: Path::new("<source>") }
    }

    /// Says which file the text is from, for diagnostics and for includes that lie beside it. The file is not read.
    #[must_use]
    pub fn path(self, path: &'a Path) -> Self {
        Self { path, ..self }
    }

    pub(crate) fn folder(self) -> &'a Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }
}

/// Writes the unit into `folder`, and returns its main file. `declarations` is what makes the front end declare
/// OpenCL's own functions, and `epilogue` follows ours.
pub(crate) fn write(
    folder: &Path,
    source: Source<'_>,
    device: Device,
    options: &BuildOptions,
    (declarations, epilogue): (&str, &str),
) -> Result<PathBuf, Error> {
    let write = |name: &str, text: &str| {
        let path = folder.join(name);
        fs::write(&path, text).map_err(Error::io(&path)).map(|()| path)
    };
    // The folder is searched first for the source's own includes, so these names are ones that no program has.
    write("__gen_device.h", &(device_header(device, declarations) + epilogue))?;
    write("__gen_options.h", &options_header(options)?)?;
    let name = string_literal(&source.path.to_string_lossy());
    let includes = "#include \"__gen_device.h\"\n#include \"__gen_options.h\"";
    write("__gen_source.cl", &format!("{includes}\n#line 1 {name}\n{}\n", source.text))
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
