//! Tests of `gen-zebin` through its public API.

mod container;
mod dispatch;
mod images;
mod printf;
mod source;

use gen_isa::Target;
use gen_zebin::*;

/// A program that uses every part of the description.
fn sample(target: Target) -> Program {
    let mut kernel = Kernel::new("sample", 16);
    kernel.code = vec![0x7e; 64].into();
    kernel.code.bytes[12..16].fill(0);
    kernel.code.relocations.push(Relocation::new(12, RelocationKind::Low32, SegmentId::Globals, 4));
    let kinds = [
        ArgumentKind::Buffer { access: Access::ReadWrite, surface: Some(0) },
        ArgumentKind::Buffer { access: Access::Constant, surface: None },
        ArgumentKind::Value { size: 12 },
        ArgumentKind::Local { align: 1 },
        ArgumentKind::Local { align: 16 },
        ArgumentKind::Value { size: 2 },
        ArgumentKind::BufferLength { buffer: 0 },
    ];
    for (index, kind) in kinds.into_iter().enumerate() {
        kernel.add_argument(Argument::new(format!("a{index}"), kind));
    }
    kernel.arguments[0].binding = Some(Binding::Resource { group: 1, binding: 2 });
    kernel.arguments[2].binding = Some(Binding::PushConstants);
    kernel.arguments[2].type_name = "struct S".into();
    kernel.arguments[0].qualifiers.access = Some(AccessQualifier::WriteOnly);
    (kernel.arguments[0].min_size, kernel.arguments[1].min_size) = (16, 4);
    (kernel.arguments[1].qualifiers.is_const, kernel.arguments[1].qualifiers.is_restrict) = (true, true);
    kernel.arguments[3].qualifiers.is_volatile = true;
    kernel.address_space_surface = (!target.has_a64()).then_some(1);
    for (content, size) in [
        (Content::Address(1), 8),
        (Content::Value { argument: 2, start: 8 }, 4),
        (Content::LocalOffset(3), 4),
        (Content::LocalOffset(4), 4),
        (Content::Value { argument: 6, start: 0 }, 4),
        (Content::PrivateBase, 8),
        (Content::GroupCount, 12),
        (Content::Dimensions, 4),
        (Content::GlobalOffset, 8),
    ] {
        kernel.add_field(content, size);
    }
    (kernel.local_bytes, kernel.private_bytes, kernel.scratch_bytes, kernel.uses_barrier) = (64, 256, 2100, true);
    kernel.spills = 3;

    let mut bare = Kernel::new("no arguments: 'odd' é", 32);
    (bare.code, bare.uses_local_ids, bare.required_group_size) = (vec![0x7e; 16].into(), false, Some([8, 4, 1]));

    let mut program = Program::new(target);
    program.kernels = vec![kernel, bare];
    program.constants = vec![0, 0, 0, 0, 0, 0, 0, 0, 9].into();
    program.constants.relocations.push(Relocation::new(0, RelocationKind::Address64, SegmentId::Constants, 8));
    program.globals = vec![1; 8].into();
    program
}
