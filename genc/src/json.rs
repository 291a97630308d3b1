//! A compiled program as JSON, for drivers that are not written in Rust. `docs/driver.md` describes the format.

use std::fmt::Write;

use gen_isa::Target;
use gen_zebin::{
    Access, AccessQualifier, Argument, ArgumentKind, Binding, Content, Field, Kernel, Program, RelocationKind, Sampler,
    Segment, SegmentId,
};
use serde_json::{Value, json};

/// Grows when a key changes its meaning, and not when one is added.
const VERSION: u32 = 1;

/// The text of `--emit json`.
pub fn program(program: &Program) -> String {
    let value = json!({
        "version": VERSION,
        "target": program.target.name(),
        "parts": program.target.full_name(),
        "threads_per_group": program.target.max_threads_per_group(),
        "kernels": Value::from_iter(program.kernels.iter().map(|it| kernel(program.target, it))),
        "constants": segment(&program.constants),
        "globals": segment(&program.globals),
        "strings": segment(&program.strings),
    });
    format!("{value:#}\n")
}

fn kernel(target: Target, kernel: &Kernel) -> Value {
    json!({
        "name": kernel.name,
        "simd": kernel.simd,
        "code": segment(&kernel.code),
        "arguments": Value::from_iter(kernel.arguments.iter().map(argument)),
        "fields": Value::from_iter(kernel.fields.iter().map(field)),
        "per_thread_registers": kernel.payload_layout(target).per_thread_registers(),
        "cross_thread_registers": kernel.cross_thread_registers(target),
        "uses_local_ids": kernel.uses_local_ids,
        "local_id_axes": kernel.local_id_axes,
        "entry_with_local_ids": kernel.entry_with_local_ids,
        "takes_inline_data": kernel.takes_inline_data && target.loads_own_payload(),
        "registers": kernel.registers,
        "uses_barrier": kernel.uses_barrier,
        "uses_matrix_unit": kernel.uses_matrix_unit,
        "uses_global_atomics": kernel.uses_global_atomics,
        "local_bytes": kernel.local_bytes,
        "private_bytes": kernel.private_bytes,
        "scratch_bytes": kernel.scratch_bytes,
        "required_group_size": kernel.required_group_size,
        "requires_simd": kernel.requires_simd,
        "address_space_surface": kernel.address_space_surface,
        "samplers": Value::from_iter(kernel.samplers.iter().map(|&(index, it)| sampler(index, it))),
    })
}

fn sampler(index: u8, sampler: Sampler) -> Value {
    json!({ "index": index, "addressing": sampler.addressing.name(), "filter": sampler.filter.name(),
        "normalized": sampler.normalized, "state": sampler.state(0) })
}

fn segment(segment: &Segment) -> Value {
    let mut bytes = String::with_capacity(2 * segment.bytes.len());
    segment.bytes.iter().for_each(|byte| _ = write!(bytes, "{byte:02x}"));
    let relocations = segment.relocations.iter().map(|relocation| {
        let kind = match relocation.kind {
            RelocationKind::Low32 => "low32",
            RelocationKind::High32 => "high32",
            _ => "address64",
        };
        let target = match relocation.segment {
            SegmentId::Constants => "constants",
            SegmentId::Strings => "strings",
            _ => "globals",
        };
        json!({ "offset": relocation.offset, "kind": kind, "segment": target, "addend": relocation.addend })
    });
    json!({ "bytes": bytes, "relocations": Value::from_iter(relocations) })
}

fn argument(argument: &Argument) -> Value {
    let mut value = match argument.kind {
        ArgumentKind::Buffer { access, surface } => {
            json!({ "kind": "buffer", "writable": access == Access::ReadWrite, "surface": surface,
                "min_size": argument.min_size })
        }
        ArgumentKind::Local { align } => json!({ "kind": "local", "align": align }),
        ArgumentKind::Value { size } => json!({ "kind": "value", "size": size }),
        ArgumentKind::BufferLength { buffer } => json!({ "kind": "buffer_length", "buffer": buffer }),
        ArgumentKind::Image { ty, surface, .. } => json!({ "kind": "image", "type": ty.name(), "surface": surface }),
        ArgumentKind::Sampler { index } => json!({ "kind": "sampler", "index": index }),
        _ => json!({ "kind": "unknown" }),
    };
    value["name"] = argument.name.as_str().into();
    value["type_name"] = argument.type_name.as_str().into();
    value["type_qualifiers"] = Value::from_iter(argument.qualifiers.keywords());
    value["access_qualifier"] = argument.qualifiers.access.map(AccessQualifier::keyword).into();
    value["address_qualifier"] = match argument.kind {
        ArgumentKind::Buffer { access: Access::Constant, .. } => "constant",
        ArgumentKind::Buffer { .. } | ArgumentKind::Image { .. } => "global",
        ArgumentKind::Local { .. } => "local",
        _ => "private",
    }
    .into();
    match argument.binding {
        Some(Binding::Resource { group, binding }) => {
            (value["group"], value["binding"]) = (group.into(), binding.into())
        }
        Some(Binding::PushConstants) => value["push_constants"] = true.into(),
        _ => {}
    }
    value
}

fn field(field: &Field) -> Value {
    let content = match field.content {
        Content::Address(_) => "address",
        Content::SurfaceOffset(_) => "surface_offset",
        Content::LocalOffset(_) => "local_offset",
        Content::Value { .. } => "value",
        Content::GlobalOffset => "global_offset",
        Content::GlobalSize => "global_size",
        Content::LocalSize => "local_size",
        Content::EnqueuedLocalSize => "enqueued_local_size",
        Content::GroupCount => "group_count",
        Content::Dimensions => "dimensions",
        Content::PrivateBase => "private_base",
        Content::PrintfBuffer => "printf_buffer",
        Content::ConstantsBase => "constants_base",
        Content::GlobalsBase => "globals_base",
        Content::Property { property, .. } => property.name(),
        _ => "unknown",
    };
    let mut value = json!({ "content": content, "offset": field.offset, "size": field.size });
    if let Some(argument) = field.content.argument() {
        value["argument"] = argument.into();
    }
    if let Content::Value { start, .. } = field.content {
        value["start"] = start.into();
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kernel_has_its_code_arguments_and_fields() {
        let mut kernel = Kernel::new("k", 16);
        kernel.code = vec![0x7e, 0x01].into();
        let argument = kernel.add_argument(Argument::new("n", ArgumentKind::Value { size: 8 }));
        kernel.add_field(Content::Value { argument, start: 4 }, 4);
        let mut pointer = Argument::new("p", ArgumentKind::Buffer { access: Access::ReadOnly, surface: None });
        (pointer.type_name, pointer.qualifiers.is_const) = ("int*".into(), true);
        pointer.qualifiers.access = Some(AccessQualifier::ReadOnly);
        kernel.add_argument(pointer);
        let mut described = Program::new(Target::IVB);
        described.kernels.push(kernel);
        let value: Value = serde_json::from_str(&program(&described)).unwrap();
        let kernel = &value["kernels"][0];
        assert_eq!((&value["target"], &kernel["code"]["bytes"]), (&json!("ivb"), &json!("7e01")));
        let arguments = json!([
            { "name": "n", "kind": "value", "size": 8, "type_name": "", "type_qualifiers": [],
              "access_qualifier": null, "address_qualifier": "private" },
            { "name": "p", "kind": "buffer", "writable": false, "surface": null, "min_size": 0, "type_name": "int*",
              "type_qualifiers": ["const"], "access_qualifier": "read_only", "address_qualifier": "global" },
        ]);
        assert_eq!(kernel["arguments"], arguments);
        assert_eq!(
            kernel["fields"],
            json!([{ "content": "value", "argument": 0, "start": 4, "offset": 0, "size": 4 }])
        );
    }
}
