//! WGSL compute shaders, by way of `naga` and SPIR-V.
//!
//! WGSL's guarantees hold: a read outside a buffer gives zero and a write there is dropped, any other index is
//! clamped, work-group memory starts as zero, and every division and shift has a result.
//!
//! ```
//! use gen_compiler::{Compiler, Target, wgsl};
//!
//! let source = "
//!     override factor = 2.0;
//!     @group(0) @binding(0) var<storage, read_write> data: array<f32>;
//!     @compute @workgroup_size(64)
//!     fn scale(@builtin(global_invocation_id) id: vec3u) { data[id.x] *= factor; }";
//! let module = wgsl::translate(source, &wgsl::Options::new().set("factor", 3.0))?;
//! let program = Compiler::new(Target::TGL).compile(&module)?.program;
//! assert_eq!(program.kernels[0].name, "scale");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ops::Range;
use core::{fmt, iter};
use std::thread;

use naga::back::{pipeline_constants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{ShaderStage, Span};

/// Which entry points to translate, and the values of `override` declarations.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Options {
    kernel: Option<String>,
    overrides: Vec<(String, f64)>,
}

impl Options {
    /// Every compute entry point, with the defaults of the overrides.
    pub fn new() -> Self {
        Self::default()
    }

    /// Translates this entry point alone.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.kernel = Some(name.into());
        self
    }

    /// Gives an override a value, as WebGPU does: `key` is its `@id` if it has one, else its name.
    pub fn set(mut self, key: impl Into<String>, value: f64) -> Self {
        self.overrides.push((key.into(), value));
        self
    }
}

/// Why a shader was not translated, and where in its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    message: String,
    /// Bytes of the source, and the line and column at which they start.
    place: Option<(Range<usize>, usize, usize)>,
}

impl Error {
    fn new(message: String, source: &str, span: Option<Range<usize>>) -> Self {
        let place = span.and_then(|span| {
            let before = source.get(..span.start)?;
            let column = 1 + before.chars().rev().take_while(|&c| c != '\n' && c != BYTE_ORDER_MARK).count();
            Some((span, 1 + before.matches('\n').count(), column))
        });
        Self { message, place }
    }

    /// An error with its causes.
    fn chain(error: &dyn core::error::Error, source: &str, span: Option<Span>) -> Self {
        let causes: Vec<String> =
            iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
        Self::new(causes.join(": "), source, span.and_then(Span::to_range))
    }

    /// The cause, without its place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The bytes of the source that are at fault, if the fault has a place.
    pub fn span(&self) -> Option<Range<usize>> {
        self.place.as_ref().map(|(span, ..)| span.clone())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((_, line, column)) = self.place {
            write!(f, "{line}:{column}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl core::error::Error for Error {}

const BYTE_ORDER_MARK: char = '\u{feff}';

/// Translates the compute entry points of a WGSL module into verified IR.
///
/// # Errors
/// The source is not valid WGSL, an entry point uses something unsupported, such as a texture, or `options` name what
/// the module does not have.
pub fn translate(source: &str, options: &Options) -> Result<gen_ir::Module, Error> {
    let builder = thread::Builder::new().stack_size(stack_bytes(source)?);
    thread::scope(|scope| match builder.spawn_scoped(scope, || translate_here(source, options)) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        Err(_) => translate_here(source, options),
    })
}

/// The stack that `naga` may need: it recurses once for each operator of a chain, and for each `else if`.
fn stack_bytes(source: &str) -> Result<usize, Error> {
    const LONGEST_CHAIN: usize = 4096;
    const BYTES_A_LINK: usize = 64 << 10;
    const OTHER_BYTES: usize = 16 << 20;
    let code = || source.lines().filter_map(|line| line.split("//").next());
    // The links of the expression so far, for each open bracket and the statement itself.
    let (mut links, mut longest) = (alloc::vec![0], 0);
    for c in code().flat_map(str::chars) {
        let (depth, outer) = (links.len() - 1, links.iter().rev().nth(1).copied().unwrap_or(0));
        match c {
            '+' | '-' | '*' | '/' | '%' | '&' | '|' | '^' | '.' => links[depth] += 1,
            '(' | '[' => {
                links[depth] += 1;
                links.push(links[depth]);
            }
            ')' | ']' if depth > 0 => links.truncate(depth),
            ',' | ';' | '{' | '}' => links[depth] = outer,
            _ => {}
        }
        longest = longest.max(links[links.len() - 1]);
    }
    let longest = longest.max(code().map(|line| line.matches("else").count()).sum());
    if longest > LONGEST_CHAIN {
        let message = format!("more than {LONGEST_CHAIN} operators in one expression, or `else` clauses in a module");
        return Err(Error::new(message, source, None));
    }
    Ok(OTHER_BYTES + 2 * longest * BYTES_A_LINK)
}

fn translate_here(source: &str, options: &Options) -> Result<gen_ir::Module, Error> {
    // Blanks of the same length keep every offset right.
    let text = source.strip_prefix(BYTE_ORDER_MARK).map_or_else(|| source.into(), |rest| format!("   {rest}"));
    let mut module = naga::front::wgsl::parse_str(&text).map_err(|error| {
        let label = error.labels().next();
        let notes = label.map(|(_, label)| label).filter(|label| !error.message().contains(label)).into_iter();
        let parts: Vec<&str> = iter::once(error.message()).chain(notes).chain(error.notes()).collect();
        Error::new(parts.join("; "), source, label.and_then(|(span, _)| span.to_range()))
    })?;
    keep_entry_points(&mut module, options).map_err(|message| Error::new(message, source, None))?;
    let info = validate(&module, source)?;
    refuse_textures(&module, &info, source)?;
    let words = spirv(&module, &info, &text, options).map_err(|error| Error::chain(&*error, source, None))?;
    let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    gen_spirv::translate(&bytes, &gen_spirv::Options::new().robust_buffers(true)).map_err(|error| {
        let message = error.kernel().map_or_else(|| error.message(), |name| format!("`{name}`: {}", error.message()));
        Error::new(message, source, error.source_position().and_then(|(_, line, column)| word_at(source, line, column)))
    })
}

fn keep_entry_points(module: &mut naga::Module, options: &Options) -> Result<(), String> {
    module.entry_points.retain(|entry| entry.stage == ShaderStage::Compute);
    let names: Vec<String> = module.entry_points.iter().map(|entry| entry.name.clone()).collect();
    module.entry_points.retain(|entry| options.kernel.as_ref().is_none_or(|name| *name == entry.name));
    match &options.kernel {
        _ if names.is_empty() => Err("the shader has no `@compute` entry point".into()),
        Some(name) if module.entry_points.is_empty() => {
            Err(format!("there is no compute entry point `{name}`; the shader has `{}`", names.join("`, `")))
        }
        _ => Ok(()),
    }
}

/// Allows all that `naga` knows, so that a refusal comes from the stage that can say what is missing.
fn validate(module: &naga::Module, source: &str) -> Result<ModuleInfo, Error> {
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).map_err(|error| {
        let narrowest = error.spans().map(|&(span, _)| span).filter(Span::is_defined).last();
        Error::chain(error.as_inner(), source, narrowest)
    })
}

/// `naga` loads a texture before its function's first line, so later stages could not say where it is.
fn refuse_textures(module: &naga::Module, info: &ModuleInfo, source: &str) -> Result<(), Error> {
    for (index, entry) in module.entry_points.iter().enumerate() {
        let mut used =
            module.global_variables.iter().filter(|&(handle, _)| !info.get_entry_point(index)[handle].is_empty());
        if let Some((handle, _)) = used.find(|(_, variable)| variable.space == naga::AddressSpace::Handle) {
            let message = format!("`{}`: not supported: images and samplers", entry.name);
            return Err(Error::new(message, source, module.global_variables.get_span(handle).to_range()));
        }
    }
    Ok(())
}

fn spirv(
    module: &naga::Module,
    info: &ModuleInfo,
    source: &str,
    options: &Options,
) -> Result<Vec<u32>, alloc::boxed::Box<dyn core::error::Error>> {
    let entry = options.kernel.as_deref().map(|name| (ShaderStage::Compute, name));
    let values = options.overrides.iter().cloned().collect();
    let (module, info) = pipeline_constants::process_overrides(module, info, entry, &values)?;
    let writing = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG,
        debug_info: Some(spv::DebugInfo { source_code: source, file_name: "", language: spv::SourceLanguage::WGSL }),
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            // `gen-spirv` checks these, as `naga` can only clamp the index of an atomic.
            buffer: BoundsCheckPolicy::Unchecked,
            ..BoundsCheckPolicies::default()
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        // No pass here assumes that a loop ends.
        force_loop_bounding: false,
        emit_int_div_checks: true,
        ..spv::Options::default()
    };
    Ok(spv::write_vec(&module, &info, &writing, None)?)
}

/// The bytes of the word that starts at a line and a column of bytes, both counted from 1.
fn word_at(source: &str, line: u32, column: u32) -> Option<Range<usize>> {
    let line_start: usize = source.split_inclusive('\n').take(line.checked_sub(1)? as usize).map(str::len).sum();
    let start = line_start + column.checked_sub(1)? as usize;
    Some(start..start + source.get(start..)?.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(0))
}
