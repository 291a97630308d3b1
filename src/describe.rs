//! Telling a driver, in `gen-zebin`'s terms, what the code expects.

use alloc::format;
use alloc::vec;

use gen_ir::{Function, Line, Module, Param, ParamKind, Space};
use gen_isa::Target;
use gen_mir::Code;
use gen_select::{Data, LOCAL_ALIGN, Selected};
use gen_zebin::{
    Access, AccessQualifier, Addressing, Argument, ArgumentKind, Binding, Filter, ImageType, Kernel, Program,
    Qualifiers, Relocation, RelocationKind, Sampler, Segment, SegmentId, SourceLine,
};

fn segment(segment: gen_mir::Segment) -> SegmentId {
    match segment {
        gen_mir::Segment::Constants => SegmentId::Constants,
        gen_mir::Segment::Globals => SegmentId::Globals,
        gen_mir::Segment::Strings => SegmentId::Strings,
    }
}

/// A program with the module's variables, and no kernels yet.
pub(crate) fn program(target: Target, module: &Module, data: &Data) -> Program {
    let contents = |which| {
        let mut contents = Segment::from(vec![0; data.size(which) as usize]);
        for (id, global) in module.globals() {
            let Some((_, start)) = data.place(id).filter(|&(home, _)| home == which) else { continue };
            contents.bytes[start as usize..][..global.data.len()].copy_from_slice(&global.data);
            for &(offset, pointee) in &global.pointers {
                let (Some((home, place)), at) = (data.place(pointee), start + offset) else { continue };
                let addend = contents.bytes[at as usize..].first_chunk().map_or(0, |&bytes| i64::from_le_bytes(bytes));
                contents.relocations.push(Relocation::new(
                    at,
                    RelocationKind::Address64,
                    segment(home),
                    addend.wrapping_add(place.into()),
                ));
            }
        }
        contents
    };
    let mut program = Program::new(target);
    (program.constants, program.globals) = (contents(gen_mir::Segment::Constants), contents(gen_mir::Segment::Globals));
    program
}

/// Gives a program the strings that `kernel` may name: see [`gen_mir::Segment::Strings`].
pub(crate) fn add_strings(program: &mut Program, kernel: &Kernel) {
    if kernel.prints() && program.strings.bytes.is_empty() {
        program.strings.bytes = [&program.constants.bytes[..], &[0]].concat();
    }
}

fn image_type(ty: gen_ir::ImageType) -> ImageType {
    use gen_ir::ImageType::*;
    match ty {
        Image1d => ImageType::Image1d,
        Image1dArray => ImageType::Image1dArray,
        Image1dBuffer => ImageType::Image1dBuffer,
        Image2dArray => ImageType::Image2dArray,
        Image2dDepth => ImageType::Image2dDepth,
        Image2dArrayDepth => ImageType::Image2dArrayDepth,
        Image3d => ImageType::Image3d,
        _ => ImageType::Image2d,
    }
}

fn sampler(gen_ir::Sampler { addressing, linear, normalized }: gen_ir::Sampler) -> Sampler {
    let addressing = match addressing {
        gen_ir::Addressing::None => Addressing::None,
        gen_ir::Addressing::ClampToEdge => Addressing::ClampToEdge,
        gen_ir::Addressing::Clamp => Addressing::Clamp,
        gen_ir::Addressing::Repeat => Addressing::Repeat,
        gen_ir::Addressing::MirroredRepeat => Addressing::MirroredRepeat,
    };
    Sampler::new(addressing, if linear { Filter::Linear } else { Filter::Nearest }).normalized(normalized)
}

fn qualifiers(param: &Param) -> Qualifiers {
    let mut qualifiers = Qualifiers::default();
    // OpenCL reports a pointer to constant memory as `const`, whether or not the source says so.
    qualifiers.is_const = param.is_const || param.kind == ParamKind::Pointer(Space::Constant);
    (qualifiers.is_restrict, qualifiers.is_volatile) = (param.restrict, param.is_volatile);
    qualifiers.access = param.access.map(|access| match access {
        gen_ir::AccessQualifier::ReadOnly => AccessQualifier::ReadOnly,
        gen_ir::AccessQualifier::WriteOnly => AccessQualifier::WriteOnly,
        gen_ir::AccessQualifier::ReadWrite => AccessQualifier::ReadWrite,
    });
    qualifiers
}

fn relocation(gen_mir::Relocation { at, segment: of, offset, high, .. }: gen_mir::Relocation) -> Relocation {
    Relocation::new(at, if high { RelocationKind::High32 } else { RelocationKind::Low32 }, segment(of), offset.into())
}

pub(crate) fn kernel(module: &Module, function: &Function, selected: &Selected, code: Code) -> Kernel {
    let (mut kernel, frame) =
        (Kernel::new(function.name(), selected.function.width().into()), &selected.function.frame);
    let Some(source) = function.kernel() else { return kernel };
    let is_shader = source.params.iter().any(|param| param.binding.is_some());
    for (param, used) in source.params.iter().zip(&selected.params) {
        let buffer = |access| ArgumentKind::Buffer { access, surface: used.surface };
        let kind = match param.kind {
            ParamKind::Pointer(Space::Local) => ArgumentKind::Local { align: LOCAL_ALIGN },
            ParamKind::Pointer(Space::Constant) => buffer(Access::Constant),
            ParamKind::Pointer(_) => buffer(if used.written { Access::ReadWrite } else { Access::ReadOnly }),
            ParamKind::Image(ty) => {
                let access = qualifiers(param).access.unwrap_or(AccessQualifier::ReadOnly);
                ArgumentKind::Image { ty: image_type(ty), access, surface: used.surface }
            }
            ParamKind::Sampler => ArgumentKind::Sampler { index: used.sampler },
            ParamKind::Bytes { size, .. } => ArgumentKind::Value { size },
            _ => ArgumentKind::Value { size: param.ty().bytes() },
        };
        let mut argument = Argument::new(&param.name, kind);
        argument.type_name.clone_from(&param.type_name);
        (argument.qualifiers, argument.min_size) = (qualifiers(param), param.min_size);
        argument.binding = match (param.binding, kind) {
            (Some((group, binding)), _) => Some(Binding::Resource { group, binding }),
            // IR text need not mark them: a value beside bound buffers can be nothing else.
            (None, ArgumentKind::Value { .. }) if is_shader || param.push_constants => Some(Binding::PushConstants),
            _ => None,
        };
        kernel.add_argument(argument);
    }
    for &buffer in &selected.buffer_sizes {
        let name = format!("{}.length", kernel.arguments[buffer as usize].name);
        kernel.add_argument(Argument::new(name, ArgumentKind::BufferLength { buffer }));
    }
    let positions = code
        .lines
        .iter()
        .filter_map(|&(offset, line)| Some((offset, module.position(Line::from_number(line.get())?)?)));
    kernel.lines = positions.map(|(offset, at)| SourceLine::new(offset, &at.file, at.line, at.column)).collect();
    kernel.code = Segment::from(code.bytes);
    kernel.code.relocations = code.relocations.into_iter().map(relocation).collect();
    kernel.fields.clone_from(&frame.fields);
    kernel.samplers = selected.samplers.iter().map(|&(index, constant)| (index, sampler(constant))).collect();
    kernel.uses_local_ids = frame.uses_local_ids;
    kernel.entry_with_local_ids = code.entry_with_local_ids;
    kernel.registers = selected.function.target().register_count();
    kernel.uses_barrier = selected.uses_barrier;
    kernel.uses_global_atomics = selected.uses_global_atomics;
    kernel.uses_matrix_unit = selected.uses_matrix_unit;
    kernel.local_bytes = selected.local_bytes;
    kernel.private_bytes = frame.private_bytes;
    kernel.scratch_bytes = frame.scratch_bytes;
    kernel.spills = selected.function.statistics().spills;
    kernel.address_space_surface = selected.address_space_surface;
    kernel.required_group_size = source.group_size;
    kernel.requires_simd = source.subgroup_width.is_some() || source.fixed_subgroup_width;
    kernel
}
