//! A program as Rust source, for a driver that embeds its kernels and links no zebin reader.

use alloc::format;
use alloc::string::String;
use core::fmt::{self, Display, Formatter};

use gen_isa::Target;

use crate::{Argument, ArgumentKind, Content, Kernel, Program, Relocation, Sampler, Segment};

impl Program {
    /// Rust source of `pub fn program() -> gen_zebin::Program`, which gives this program back. Write it to a file in a
    /// build script, and `include!` that. It needs `gen-zebin` and `gen-isa`, and not `std`.
    pub fn to_rust(&self) -> String {
        format!("{}", Source(self))
    }
}

struct Source<'a>(&'a Program);

impl Display for Source<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let program = self.0;
        writeln!(f, "/// The compiled kernels, for `{}`. This file is generated.", program.target)?;
        writeln!(f, "#[allow(unused_mut)]\npub fn program() -> gen_zebin::Program {{\n    use gen_zebin::*;")?;
        target(f, program.target)?;
        writeln!(f, "    let mut program = Program::new(target);")?;
        segment(f, "program.constants", &program.constants)?;
        segment(f, "program.globals", &program.globals)?;
        segment(f, "program.strings", &program.strings)?;
        program.kernels.iter().try_for_each(|each| kernel(f, each))?;
        writeln!(f, "    program\n}}")
    }
}

fn target(f: &mut Formatter<'_>, target: Target) -> fmt::Result {
    write!(f, "    let target = ")?;
    let whole = format!("gen_isa::Target::{}", target.name().to_uppercase());
    match target.full_name() {
        name if name == target.name() => f.write_str(&whole)?,
        name => write!(f, "{name:?}.parse().unwrap_or({whole})")?,
    }
    writeln!(f, ".with_max_threads_per_group({});", target.max_threads_per_group())
}

fn kernel(f: &mut Formatter<'_>, kernel: &Kernel) -> fmt::Result {
    // Without `..`, so that a new field cannot be forgotten.
    let Kernel {
        name,
        code,
        simd,
        arguments,
        fields,
        samplers,
        uses_local_ids,
        local_id_axes,
        entry_with_local_ids,
        takes_inline_data,
        registers,
        uses_barrier,
        uses_global_atomics,
        uses_matrix_unit,
        local_bytes,
        private_bytes,
        scratch_bytes,
        spills,
        address_space_surface,
        constants_surface,
        globals_surface,
        required_group_size,
        requires_simd,
        lines: _,
    } = kernel;
    writeln!(f, "\n    let mut kernel = Kernel::new({name:?}, {simd});")?;
    let settings: [(&str, &dyn fmt::Debug); 17] = [
        ("uses_local_ids", uses_local_ids),
        ("local_id_axes", local_id_axes),
        ("entry_with_local_ids", entry_with_local_ids),
        ("takes_inline_data", takes_inline_data),
        ("registers", registers),
        ("uses_barrier", uses_barrier),
        ("uses_global_atomics", uses_global_atomics),
        ("uses_matrix_unit", uses_matrix_unit),
        ("local_bytes", local_bytes),
        ("private_bytes", private_bytes),
        ("scratch_bytes", scratch_bytes),
        ("spills", spills),
        ("address_space_surface", address_space_surface),
        ("constants_surface", constants_surface),
        ("globals_surface", globals_surface),
        ("required_group_size", required_group_size),
        ("requires_simd", requires_simd),
    ];
    settings.iter().try_for_each(|(name, value)| writeln!(f, "    kernel.{name} = {value:?};"))?;
    arguments.iter().try_for_each(|each| argument(f, each))?;
    for field in fields {
        write!(f, "    kernel.fields.push(Field::new(Content::")?;
        match field.content {
            Content::Property { argument, property } => {
                write!(f, "Property {{ argument: {argument}, property: Property::{property:?} }}")
            }
            other => write!(f, "{other:?}"),
        }?;
        writeln!(f, ", {}, {}));", field.offset, field.size)?;
    }
    for (index, Sampler { addressing, filter, normalized }) in samplers {
        let sampler = format!("Sampler::new(Addressing::{addressing:?}, Filter::{filter:?})");
        writeln!(f, "    kernel.samplers.push(({index}, {sampler}.normalized({normalized})));")?;
    }
    segment(f, "kernel.code", code)?;
    writeln!(f, "    program.kernels.push(kernel);")
}

fn argument(f: &mut Formatter<'_>, argument: &Argument) -> fmt::Result {
    let Argument { name, type_name, qualifiers, kind, binding, min_size } = argument;
    write!(f, "    let mut argument = Argument::new({name:?}, ArgumentKind::")?;
    match kind {
        ArgumentKind::Buffer { access, surface } => {
            writeln!(f, "Buffer {{ access: Access::{access:?}, surface: {surface:?} }});")?
        }
        ArgumentKind::Image { ty, access, surface } => writeln!(
            f,
            "Image {{ ty: ImageType::{ty:?}, access: AccessQualifier::{access:?}, surface: {surface:?} }});"
        )?,
        other => writeln!(f, "{other:?});")?,
    }
    if !type_name.is_empty() {
        writeln!(f, "    argument.type_name = {type_name:?}.into();")?;
    }
    qualifiers.keywords().try_for_each(|keyword| writeln!(f, "    argument.qualifiers.is_{keyword} = true;"))?;
    if let Some(access) = qualifiers.access {
        writeln!(f, "    argument.qualifiers.access = Some(AccessQualifier::{access:?});")?;
    }
    if *min_size > 0 {
        writeln!(f, "    argument.min_size = {min_size};")?;
    }
    if let Some(binding) = binding {
        writeln!(f, "    argument.binding = Some(Binding::{binding:?});")?;
    }
    writeln!(f, "    kernel.add_argument(argument);")
}

fn segment(f: &mut Formatter<'_>, place: &str, Segment { bytes, relocations }: &Segment) -> fmt::Result {
    if !bytes.is_empty() {
        writeln!(f, "    {place}.bytes.extend_from_slice(&[")?;
        for row in bytes.chunks(16) {
            f.write_str("       ")?;
            row.iter().try_for_each(|byte| write!(f, " {byte:#04x},"))?;
            writeln!(f)?;
        }
        writeln!(f, "    ]);")?;
    }
    relocations.iter().try_for_each(|Relocation { offset, kind, segment, addend }| {
        writeln!(f, "    {place}.relocations.push(Relocation::new({offset}, RelocationKind::{kind:?}, SegmentId::{segment:?}, {addend}));")
    })
}
