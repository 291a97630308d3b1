//! Writes `.ze_info`.
//!
//! What the format has no key for (the exact target, a shader's bindings) goes under a last top-level key,
//! `gen_compiler`. Intel's runtime stops reading before it.

use alloc::string::String;
use core::fmt::{self, Display, Write};

use gen_isa::Target;
use gen_isa::payload::INLINE_BYTES;

use super::{ACCESS_TYPES, ADDRESS_MODES, IMAGE_TYPES, IMPLICIT_FIELDS, VERSION, needs_escape, word_for};
use crate::{Access, AccessQualifier, Argument, ArgumentKind, Binding, Content, Field, Kernel, Program};

pub(super) fn write(text: &mut String, program: &Program) {
    let mut out = Yaml { text, depth: 0, starts_item: false };
    out.text.push_str("---\n");
    out.pair("version", Quoted(VERSION));
    out.list("kernels", &program.kernels, |out, it| kernel(out, program.target, it));
    out.list("kernels_misc_info", &program.kernels, |out, kernel| {
        out.pair("name", Name(&kernel.name));
        out.list("args_info", kernel.arguments.iter().enumerate(), argument_info);
    });
    out.map("gen_compiler", |out| {
        out.word("target", program.target.name());
        out.pair("parts", Quoted(program.target.full_name()));
        out.number("threads_per_group", program.target.max_threads_per_group());
        out.list("shaders", program.kernels.iter().filter(|kernel| kernel.arguments.iter().any(has_role)), shader);
        let mapped = program.kernels.iter().filter_map(|kernel| Some((&kernel.name, kernel.address_space_surface?)));
        out.list("address_space_surfaces", mapped, |out, (name, index)| {
            out.pair("name", Quoted(name));
            out.number("bti_value", index);
        });
        out.list("spills", program.kernels.iter().filter(|kernel| kernel.spills > 0), |out, kernel| {
            out.pair("name", Quoted(&kernel.name));
            out.number("count", kernel.spills);
        });
    });
    out.text.push_str("...\n");
}

fn kernel(out: &mut Yaml<'_>, target: Target, kernel: &Kernel) {
    out.pair("name", Quoted(&kernel.name));
    if kernel.entry_with_local_ids != 0 {
        // The hardware could number the work-items in another order than the code takes them to have.
        out.map("user_attributes", |out| out.word("intel_reqd_workgroup_walk_order", "[ 0, 1, 2 ]"));
    }
    out.map("execution_env", |out| execution_environment(out, target, kernel));
    let placeholders =
        (0..).zip(&kernel.arguments).filter_map(|(index, argument)| placeholder(kernel, index, argument));
    let fields = kernel.fields.iter().copied().chain(placeholders);
    out.list("payload_arguments", fields, |out, field| payload_argument(out, kernel, field));
    out.list("per_thread_payload_arguments", kernel.uses_local_ids.then_some(()), |out, ()| {
        out.word("arg_type", "local_id");
        out.number("offset", 0);
        out.number("size", kernel.payload_layout(target).per_thread_bytes());
    });
    let bound = (0..).zip(&kernel.arguments).filter(|&(index, _)| !kernel.has_field(Content::Handle(index)));
    let surfaces = bound.filter_map(|(index, argument)| Some((argument.surface()?, index)));
    out.list("binding_table_indices", surfaces, |out, (surface, index)| {
        out.number("bti_value", surface);
        out.number("arg_index", index);
    });
    let memory = [("global", "private_space", kernel.private_bytes), ("scratch", "single_space", kernel.scratch_bytes)];
    out.list("per_thread_memory_buffers", memory.iter().filter(|(.., size)| *size > 0), |out, (kind, usage, size)| {
        out.word("type", kind);
        out.word("usage", usage);
        out.number("size", *size);
    });
    out.list("inline_samplers", &kernel.samplers, |out, (index, sampler)| {
        out.number("sampler_index", *index);
        out.word("addrmode", word_for(&ADDRESS_MODES, sampler.addressing));
        out.word("filtermode", sampler.filter.name());
        out.pair("normalized", sampler.normalized);
    });
}

fn execution_environment(out: &mut Yaml<'_>, target: Target, kernel: &Kernel) {
    if kernel.uses_barrier {
        out.number("barrier_count", 1);
    }
    // A thread that may be preempted must leave r0 intact, which a `Kernel` does not promise.
    out.word("disable_mid_thread_preemption", "true");
    if target.register_counts().nth(1).is_some() {
        out.number("eu_thread_count", kernel.target(target).threads_per_eu());
    }
    out.number("grf_count", kernel.registers);
    let takes_addresses = kernel.fields.iter().any(|field| matches!(field.content, Content::Address(_)));
    if takes_addresses && kernel.arguments.iter().all(|argument| argument.surface().is_none()) {
        out.word("has_4gb_buffers", "true");
    }
    let is_updated = |it: &Argument| matches!(it.kind, ArgumentKind::Image { access: AccessQualifier::ReadWrite, .. });
    if kernel.arguments.iter().any(is_updated) {
        out.word("has_fence_for_image_access", "true");
    }
    if kernel.uses_matrix_unit {
        out.word("has_dpas", "true");
        if target.has_fused_eus() {
            out.word("require_disable_eufusion", "true");
        }
    }
    if kernel.uses_global_atomics {
        out.word("has_global_atomics", "true");
    }
    if kernel.takes_inline_data && target.loads_own_payload() {
        out.number("inline_data_payload_size", INLINE_BYTES);
    }
    if kernel.entry_with_local_ids != 0 {
        out.number("offset_to_skip_per_thread_data_load", kernel.entry_with_local_ids);
    }
    if kernel.requires_simd {
        out.number("required_sub_group_size", kernel.simd);
    }
    if let Some([x, y, z]) = kernel.required_group_size {
        out.pair("required_work_group_size", format_args!("[ {x}, {y}, {z} ]"));
    }
    out.number("simd_size", kernel.simd);
    if kernel.local_bytes > 0 {
        out.number("slm_size", kernel.local_bytes);
    }
    out.word("subgroup_independent_forward_progress", "true");
}

/// An empty field for an argument that has no other: the runtime learns an argument's kind from its fields.
fn placeholder(kernel: &Kernel, index: u32, argument: &Argument) -> Option<Field> {
    let content = match argument.kind {
        ArgumentKind::Buffer { .. } | ArgumentKind::Image { .. } | ArgumentKind::Sampler { .. } => {
            Content::Address(index)
        }
        _ => Content::Value { argument: index, start: 0 },
    };
    let declares = |&Field { content, .. }: &Field| {
        content.argument() == Some(index) && !matches!(content, Content::SurfaceOffset(_) | Content::Property { .. })
    };
    (!kernel.fields.iter().any(declares)).then_some(Field::new(content, 0, 0))
}

fn payload_argument(out: &mut Yaml<'_>, kernel: &Kernel, Field { content, offset, size, .. }: Field) {
    let kind = match content {
        Content::Address(_) | Content::Handle(_) | Content::LocalOffset(_) => "arg_bypointer",
        Content::SamplerHandle(_) => "inline_sampler",
        Content::SurfaceOffset(_) => "buffer_offset",
        Content::Value { .. } => "arg_byvalue",
        Content::Property { property, .. } => property.name(),
        _ => word_for(&IMPLICIT_FIELDS, content),
    };
    out.word("arg_type", kind);
    out.number("offset", offset);
    out.number("size", size);
    match (content, kernel.constants_surface, kernel.globals_surface) {
        (Content::ConstantsBase, Some(index), _) | (Content::GlobalsBase, _, Some(index)) => {
            out.number("bti_value", index)
        }
        _ => {}
    }
    if let Content::SamplerHandle(index) = content {
        out.word("addrmode", "bindless");
        out.word("addrspace", "sampler");
        out.number("sampler_index", index);
    }
    let Some(index) = content.argument() else { return };
    let mode = match content {
        Content::Handle(_) => "bindless",
        _ if size == 0 => "stateful",
        _ => "stateless",
    };
    out.number("arg_index", index);
    match (content, kernel.arguments[index as usize].kind) {
        (Content::Address(_) | Content::Handle(_), ArgumentKind::Buffer { access, .. }) => {
            out.word("addrmode", mode);
            out.word("addrspace", if access == Access::Constant { "constant" } else { "global" });
            out.word("access_type", if access == Access::ReadWrite { "readwrite" } else { "readonly" });
        }
        (Content::Address(_) | Content::Handle(_), ArgumentKind::Image { ty, access, .. }) => {
            out.word("addrmode", mode);
            out.word("addrspace", "image");
            out.word("access_type", word_for(&ACCESS_TYPES, access));
            out.word("image_type", word_for(&IMAGE_TYPES, ty));
        }
        (Content::Address(_) | Content::Handle(_), ArgumentKind::Sampler { index }) => {
            out.word("addrmode", mode);
            out.word("addrspace", "sampler");
            out.word("access_type", "readwrite");
            index.into_iter().for_each(|index| out.number("sampler_index", index));
            out.word("sampler_type", "texture");
        }
        (_, ArgumentKind::Local { align }) => {
            out.word("addrmode", "slm");
            out.word("addrspace", "local");
            out.word("access_type", "readwrite");
            out.number("slm_alignment", align);
        }
        (Content::Value { start, .. }, _) => out.number("source_offset", start),
        _ => {}
    }
}

fn argument_info(out: &mut Yaml<'_>, (index, argument): (usize, &Argument)) {
    let (space, size) = match argument.kind {
        ArgumentKind::Buffer { access: Access::Constant, .. } => ("__constant", 8),
        ArgumentKind::Buffer { .. } | ArgumentKind::Image { .. } => ("__global", 8),
        ArgumentKind::Sampler { .. } => ("__private", 8),
        ArgumentKind::Local { .. } => ("__local", 8),
        ArgumentKind::Value { size } => ("__private", size),
        ArgumentKind::BufferLength { .. } => ("__private", 4),
    };
    out.number("index", index);
    if !argument.name.is_empty() {
        out.pair("name", Name(&argument.name));
    }
    out.word("address_qualifier", space);
    match argument.qualifiers.access {
        Some(access) => out.pair("access_qualifier", format_args!("__{}", access.keyword())),
        None => out.word("access_qualifier", "NONE"),
    }
    out.pair("type_name", format_args!("\"{};{size}\"", Escaped(&argument.type_name)));
    let is_bare = argument.qualifiers.keywords().next().is_none();
    out.words("type_qualifiers", argument.qualifiers.keywords().chain(is_bare.then_some("NONE")));
}

fn has_role(argument: &Argument) -> bool {
    argument.binding.is_some() || argument.is_hidden() || argument.min_size > 0
}

fn shader(out: &mut Yaml<'_>, kernel: &Kernel) {
    out.pair("name", Quoted(&kernel.name));
    let arguments = kernel.arguments.iter().enumerate().filter(|(_, argument)| has_role(argument));
    out.list("arguments", arguments, |out, (index, argument)| {
        out.number("index", index);
        match argument.binding {
            Some(Binding::Resource { group, binding }) => {
                out.number("group", group);
                out.number("binding", binding);
            }
            Some(Binding::PushConstants) => out.word("push_constants", "true"),
            None => {}
        }
        if argument.min_size > 0 {
            out.number("min_size", argument.min_size);
        }
        if let ArgumentKind::BufferLength { buffer } = argument.kind {
            out.number("length_of", buffer);
        }
    });
}

/// Block-style YAML, as much of it as the runtime's own parser reads.
struct Yaml<'a> {
    text: &'a mut String,
    depth: usize,
    starts_item: bool,
}

impl Yaml<'_> {
    /// Inlined, the copy of a key has a constant length.
    #[inline(always)]
    fn key(&mut self, key: &str) {
        self.indent();
        self.text.push_str(key);
        self.text.push(':');
    }

    fn indent(&mut self) {
        let starts_item = core::mem::take(&mut self.starts_item);
        // A copy of a constant length is quicker than one of the right length.
        let end = self.text.len() + 2 * (self.depth - usize::from(starts_item));
        while self.text.len() < end {
            self.text.push_str("                ");
        }
        self.text.truncate(end);
        if starts_item {
            self.text.push_str("- ");
        }
    }

    #[inline(always)]
    fn word(&mut self, key: &str, word: &str) {
        self.words(key, [word]);
    }

    #[inline(always)]
    fn words<'w>(&mut self, key: &str, words: impl IntoIterator<Item = &'w str>) {
        self.key(key);
        for word in words {
            self.text.push(' ');
            self.text.push_str(word);
        }
        self.text.push('\n');
    }

    /// As [`Yaml::pair`], but quicker.
    #[inline(always)]
    fn number(&mut self, key: &str, value: impl itoa::Integer) {
        self.word(key, itoa::Buffer::new().format(value));
    }

    fn pair(&mut self, key: &str, value: impl Display) {
        self.key(key);
        // Writing to a string cannot fail.
        let _ = writeln!(self.text, " {value}");
    }

    fn map(&mut self, key: &str, body: impl FnOnce(&mut Self)) {
        self.key(key);
        self.text.push('\n');
        self.depth += 1;
        body(self);
        self.depth -= 1;
    }

    /// Writes a list of maps, or nothing at all if it is empty.
    fn list<T>(&mut self, key: &str, items: impl IntoIterator<Item = T>, body: impl Fn(&mut Self, T)) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            self.map(key, |out| {
                out.depth += 1;
                for item in items {
                    out.starts_item = true;
                    body(out, item);
                }
                out.depth -= 1;
            });
        }
    }
}

/// A name in `kernels_misc_info`, where the runtime would take quotes for a part of it. So an identifier has none.
struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_identifier = self.0.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && self.0.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '.'));
        if is_identifier { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}

/// A string in double quotes.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", Escaped(self.0))
    }
}

/// The inside of a quoted string. The runtime resolves no escapes, so only what YAML cannot hold gets one.
struct Escaped<'a>(&'a str);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.contains(needs_escape) {
            return f.write_str(self.0);
        }
        self.0
            .chars()
            .try_for_each(|c| if needs_escape(c) { write!(f, "\\u{:04x}", c as u32) } else { f.write_char(c) })
    }
}
