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

mod error;
mod layout;
mod limits;
mod lines;
mod overrides;
mod repair;
mod rewrite;
mod tables;
mod tokens;
mod uniformity;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use std::thread;

use naga::ShaderStage;
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

pub use self::error::Error;
use self::error::Fault;
use self::lines::Lines;
use self::rewrite::{Edits, Rewritten};
use self::tokens::Tokens;

/// The name of the thread that `naga` runs on. A panic there becomes an [`Error`], so a panic hook may stay silent.
pub const THREAD_NAME: &str = "wgsl";

/// Which entry points to translate, and the values of `override` declarations.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Options {
    kernel: Option<String>,
    overrides: Vec<(String, f64)>,
    exact_math: bool,
    source_lines: bool,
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

    /// Gives an override a value, as WebGPU does: `key` is its `@id` if it has one, else its name. An integer must be
    /// given a whole number.
    pub fn set(mut self, key: impl Into<String>, value: f64) -> Self {
        self.overrides.push((key.into(), value));
        self
    }

    /// Chooses the forms of the math functions that have OpenCL's precision, over the short ones that WGSL allows.
    pub fn exact_math(mut self, exact: bool) -> Self {
        self.exact_math = exact;
        self
    }

    /// Whether instructions keep their source lines, so that the simulator can name them. The code is the same.
    pub fn source_lines(mut self, source_lines: bool) -> Self {
        self.source_lines = source_lines;
        self
    }
}

/// What [`translate_each`] makes of a module.
#[derive(Debug)]
#[non_exhaustive]
pub struct Translation {
    /// The entry points that could be translated.
    pub module: gen_ir::Module,
    /// An error for each of the others.
    pub refused: Vec<Error>,
}

/// Translates the compute entry points of a WGSL module into verified IR.
///
/// # Errors
/// The source is not valid WGSL, an entry point uses something unsupported, such as a cube map, or `options` name what
/// the module does not have.
pub fn translate(source: &str, options: &Options) -> Result<gen_ir::Module, Error> {
    let Translation { module, refused } = translate_each(source, options)?;
    refused.into_iter().next().map_or(Ok(module), Err)
}

/// As [`translate`], but an entry point that cannot be translated does not stop the others.
///
/// # Errors
/// The module as a whole is at fault.
pub fn translate_each(source: &str, options: &Options) -> Result<Translation, Error> {
    let lines = Lines::new(source);
    let (module, refused) = on_own_thread(source, &lines, options).map_err(|fault| fault.locate(&lines))?;
    Ok(Translation { module, refused: refused.into_iter().map(|fault| fault.locate(&lines)).collect() })
}

/// The thread gives `naga` the stack that it needs, and contains its panics.
fn on_own_thread(source: &str, lines: &Lines<'_>, options: &Options) -> Result<(gen_ir::Module, Vec<Fault>), Fault> {
    limits::check_size(source)?;
    let tokens = Tokens::new(source);
    let builder = thread::Builder::new().name(THREAD_NAME.into()).stack_size(limits::stack_bytes(&tokens)?);
    thread::scope(|scope| {
        let thread = builder.spawn_scoped(scope, || translate_tokens(&tokens, lines, options));
        let thread = thread.map_err(|error| Fault::new(format!("cannot start a thread: {error}"), None))?;
        thread.join().unwrap_or_else(|panic| Err(Fault::of_panic(&*panic)))
    })
}

fn translate_tokens(
    tokens: &Tokens<'_>,
    lines: &Lines<'_>,
    options: &Options,
) -> Result<(gen_ir::Module, Vec<Fault>), Fault> {
    let mut edits = Edits::new(tokens);
    rewrite::avoid_faults(&mut edits);
    layout::record_attributes(&mut edits);
    tables::split(&mut edits);
    let text = edits.apply();

    let in_source = |fault: Fault| fault.map_span(|span| text.original(span));
    let (spirv, refused) = to_spirv(&text, lines, options).map_err(in_source)?;
    let mut refused: Vec<Fault> = refused.into_iter().map(in_source).collect();
    let Some(spirv) = spirv else { return Ok((gen_ir::Module::new(), refused)) };

    let Options { exact_math, source_lines, .. } = *options;
    let options = gen_spirv::Options::new().robust_buffers(true).exact_math(exact_math).source_lines(source_lines);
    let translation = gen_spirv::translate_each(&spirv, &options).map_err(|error| Fault::of_spirv(&error, lines))?;
    refused.extend(translation.refused.iter().map(|error| Fault::of_spirv(error, lines)));
    Ok((translation.module, refused))
}

/// The entry points that are sound, if there are any, and the faults of the others.
fn to_spirv(text: &Rewritten, lines: &Lines<'_>, options: &Options) -> Result<(Option<Vec<u8>>, Vec<Fault>), Fault> {
    let mut module = naga::front::wgsl::parse_str(text.as_str()).map_err(|error| Fault::of_parser(&error))?;
    layout::correct(&mut module)?;
    tables::join(&mut module);
    repair::functions(&mut module);
    keep_entry_points(&mut module, options)?;

    let info = validate(&module)?;
    let barriers = uniformity::Analysis::new(&module, &info);
    let check = |(index, entry)| barriers.check(entry, info.get_entry_point(index));
    let checks: Vec<Result<(), Fault>> = module.entry_points.iter().enumerate().map(check).collect();
    let mut is_sound = checks.iter().map(Result::is_ok);
    module.entry_points.retain(|_| is_sound.next() == Some(true));
    let refused = checks.into_iter().filter_map(Result::err).collect();
    if module.entry_points.is_empty() {
        return Ok((None, refused));
    }

    let (mut module, info) = overrides::apply(module, &options.overrides)?;
    let statements = lines::Statements::number(&mut module);
    let mut words = write_spirv(&module, &info, statements.debug_info())?;
    statements.correct(&mut words, |span| lines.position(text.original(span).start));
    Ok((Some(words.into_iter().flat_map(u32::to_le_bytes).collect()), refused))
}

fn keep_entry_points(module: &mut naga::Module, options: &Options) -> Result<(), Fault> {
    module.entry_points.retain(|entry| entry.stage == ShaderStage::Compute);
    let names: Vec<String> = module.entry_points.iter().map(|entry| entry.name.clone()).collect();
    module.entry_points.retain(|entry| options.kernel.as_ref().is_none_or(|name| *name == entry.name));
    let message = match &options.kernel {
        _ if names.is_empty() => "the shader has no `@compute` entry point".into(),
        Some(name) if module.entry_points.is_empty() => {
            format!("there is no compute entry point `{name}`; the shader has `{}`", names.join("`, `"))
        }
        _ => return Ok(()),
    };
    Err(Fault::new(message, None))
}

/// Allows all that `naga` knows, so that a refusal comes from the stage that can say what is missing.
fn validate(module: &naga::Module) -> Result<ModuleInfo, Fault> {
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).map_err(|error| {
        Fault::of_chain(error.as_inner(), error.spans().filter_map(|(span, _)| span.to_range()).last())
    })
}

fn write_spirv(module: &naga::Module, info: &ModuleInfo, debug_info: spv::DebugInfo<'_>) -> Result<Vec<u32>, Fault> {
    let writing = spv::Options {
        lang_version: (1, 3),
        flags: spv::WriterFlags::DEBUG,
        debug_info: Some(debug_info),
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            // `gen-spirv` checks these, as `naga` can only clamp the index of an atomic.
            buffer: BoundsCheckPolicy::Unchecked,
            // A texel outside an image reads as the border, and is not written.
            image_load: BoundsCheckPolicy::Unchecked,
            ..BoundsCheckPolicies::default()
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        // No pass here assumes that a loop ends.
        force_loop_bounding: false,
        emit_int_div_checks: true,
        ..spv::Options::default()
    };
    spv::write_vec(module, info, &writing, None).map_err(|error| Fault::of_chain(&error, None))
}
