//! Reads `.ze_info`.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;

use gen_isa::payload::INLINE_BYTES;
use gen_isa::{Part, Product, Target};

use super::yaml::Node;
use super::{ACCESS_TYPES, ADDRESS_MODES, IMAGE_TYPES, IMPLICIT_FIELDS};
use crate::{
    Access, AccessQualifier, Argument, ArgumentKind, Binding, Content, Error, Field, Filter, Kernel, Property,
    Qualifiers, Sampler,
};

/// IGC hangs program-scope symbols on a kernel of this name, which is not one to run.
const SYMBOL_TABLE_KERNEL: &str = "Intel_Symbol_Table_Void_Program";

/// The kernels, as yet without code, and their target. Our own files name that here; for others it is `noted`.
pub(super) fn read(text: &str, noted: Result<Target, Error>) -> Result<(Vec<Kernel>, Target), Error> {
    let root = Node::parse(text)?;
    if let Some(version) = root.get("version").filter(|version| !version.text.starts_with("1.")) {
        return Err(version.error(format!("version {} is not supported", version.text)));
    }
    let ours = root.get("gen_compiler");
    let target = ours.map_or(noted, target)?;
    let details = by_name(root.items("kernels_misc_info"));
    let shaders = by_name(ours.map_or(&[], |ours| ours.items("shaders")));
    let mapped = by_name(ours.map_or(&[], |ours| ours.items("address_space_surfaces")));
    let spills = by_name(ours.map_or(&[], |ours| ours.items("spills")));
    let mut kernels = Vec::new();
    for node in root.items("kernels").iter().filter(|node| node.word("name") != SYMBOL_TABLE_KERNEL) {
        let name = node.word("name");
        let mut kernel = kernel(target, node, details.get(name).map_or(&[], |details| details.items("args_info")))?;
        for role in shaders.get(name).map_or(&[][..], |shader| shader.items("arguments")) {
            shader_role(&mut kernel, role)?;
        }
        kernel.address_space_surface = mapped.get(name).map(|entry| entry.require("bti_value")?.value()).transpose()?;
        kernel.spills = spills.get(name).map_or(Ok(0), |entry| entry.require("count")?.value())?;
        kernels.push(kernel);
    }
    Ok((kernels, target))
}

/// A file that does not say which parts it is for was compiled for the largest.
fn target(ours: &Node<'_>) -> Result<Target, Error> {
    let target: Target = ours.get("parts").map_or_else(|| ours.require("target"), Ok)?.value()?;
    let largest = || target.products().flat_map(Product::parts).map(Part::max_threads_per_group).max();
    let threads = ours.optional("threads_per_group")?.or_else(largest);
    Ok(threads.map_or(target, |threads| target.with_max_threads_per_group(threads)))
}

fn by_name<'a, 'b>(nodes: &'a [Node<'b>]) -> BTreeMap<&'a str, &'a Node<'b>> {
    nodes.iter().map(|node| (node.word("name"), node)).collect()
}

fn kernel(target: Target, node: &Node<'_>, details: &[Node<'_>]) -> Result<Kernel, Error> {
    let environment = node.require("execution_env")?;
    let mut kernel = Kernel::new(node.require("name")?.text.clone(), environment.require("simd_size")?.value()?);
    execution_environment(target, &mut kernel, environment)?;
    local_ids(target, &mut kernel, node.items("per_thread_payload_arguments"))?;

    // Each argument appears in one of the two lists, so a higher index is an error, and reserves nothing.
    let payload = node.items("payload_arguments");
    let mut count = details.len();
    for entry in payload {
        let index = entry.optional::<usize>("arg_index")?.filter(|&index| index < payload.len());
        count = count.max(index.map_or(0, |index| index + 1));
    }
    kernel.arguments.resize(count, Argument::new("", ArgumentKind::Value { size: 0 }));
    details.iter().try_for_each(|entry| argument_info(&mut kernel, entry))?;
    payload.iter().try_for_each(|entry| payload_argument(&mut kernel, entry, !details.is_empty()))?;
    node.items("binding_table_indices").iter().try_for_each(|entry| surface(&mut kernel, entry))?;
    node.items("per_thread_memory_buffers").iter().try_for_each(|entry| memory(&mut kernel, entry))?;
    number_bindless(&mut kernel, node)?;
    kernel.samplers = node.items("inline_samplers").iter().map(inline_sampler).collect::<Result<_, _>>()?;
    Ok(kernel)
}

fn execution_environment(target: Target, kernel: &mut Kernel, node: &Node<'_>) -> Result<(), Error> {
    kernel.uses_barrier = node.or_default::<u32>("barrier_count")? > 0;
    kernel.uses_matrix_unit = node.or_default("has_dpas")?;
    kernel.uses_global_atomics = node.or_default("has_global_atomics")?;
    kernel.local_bytes = node.or_default("slm_size")?;
    kernel.registers = node.optional("grf_count")?.unwrap_or(kernel.registers);
    kernel.entry_with_local_ids = node.or_default("offset_to_skip_per_thread_data_load")?;
    kernel.takes_inline_data = match node.or_default("inline_data_payload_size")? {
        0 => !target.loads_own_payload(),
        INLINE_BYTES => true,
        size => return Err(node.error(format!("{size} bytes of inline data are not supported"))),
    };
    kernel.requires_simd = node.or_default::<u32>("required_sub_group_size")? > 0;
    kernel.required_group_size = match node.items("required_work_group_size") {
        [] => None,
        [x, y, z] => Some([x.value()?, y.value()?, z.value()?]).filter(|&size| size != [0; 3]),
        _ => return Err(node.error("`required_work_group_size` takes three numbers")),
    };
    Ok(())
}

fn local_ids(target: Target, kernel: &mut Kernel, entries: &[Node<'_>]) -> Result<(), Error> {
    kernel.uses_local_ids = !entries.is_empty();
    for entry in entries {
        let size: u32 = entry.or_default("size")?;
        let axis = kernel.payload_layout(target).registers_per_axis() * target.register_bytes();
        if entry.word("arg_type") != "local_id" || ![1, 2, 3].map(|axes| axis.saturating_mul(axes)).contains(&size) {
            return Err(entry.error("the only per-thread data supported is `local_id`, for one to three axes"));
        }
        kernel.local_id_axes = size / axis.max(1);
    }
    Ok(())
}

/// The argument whose index is under `key`.
fn argument<'a>(kernel: &'a mut Kernel, entry: &Node<'_>, key: &str) -> Result<(u32, &'a mut Argument), Error> {
    let index: u32 = entry.require(key)?.value()?;
    let argument = kernel.arguments.get_mut(index as usize);
    Ok((index, argument.ok_or_else(|| entry.error(format!("there is no argument {index}")))?))
}

/// Takes an argument's name, and its kind in case the kernel does not use it and so has no field for it.
fn argument_info(kernel: &mut Kernel, entry: &Node<'_>) -> Result<(), Error> {
    let (_, argument) = argument(kernel, entry, "index")?;
    let (type_name, size) = entry.word("type_name").rsplit_once(';').unwrap_or_default();
    argument.name = entry.word("name").to_string();
    argument.type_name = type_name.to_string();
    argument.qualifiers = qualifiers(entry);
    let image = type_name.strip_prefix("image").and_then(|name| crate::ImageType::named(name.strip_suffix("_t")?));
    argument.kind = match entry.word("address_qualifier") {
        _ if let Some((ty, access)) = image.zip(argument.qualifiers.access) => {
            ArgumentKind::Image { ty, access, surface: None }
        }
        _ if type_name == "sampler_t" => ArgumentKind::Sampler { index: None },
        "__global" => ArgumentKind::Buffer { access: Access::ReadWrite, surface: None },
        "__constant" => ArgumentKind::Buffer { access: Access::Constant, surface: None },
        "__local" => ArgumentKind::Local { align: 1 },
        _ => ArgumentKind::Value { size: size.parse().unwrap_or(0) },
    };
    Ok(())
}

fn qualifiers(entry: &Node<'_>) -> Qualifiers {
    let has = |keyword| entry.word("type_qualifiers").split_whitespace().any(|word| word == keyword);
    let access = [AccessQualifier::ReadOnly, AccessQualifier::WriteOnly, AccessQualifier::ReadWrite]
        .into_iter()
        .find(|access| access.keyword() == entry.word("access_qualifier").trim_start_matches('_'));
    Qualifiers { is_const: has("const"), is_restrict: has("restrict"), is_volatile: has("volatile"), access }
}

fn payload_argument(kernel: &mut Kernel, entry: &Node<'_>, sizes_known: bool) -> Result<(), Error> {
    let (offset, mut size): (u32, u32) = (entry.or_default("offset")?, entry.or_default("size")?);
    let content = match entry.word("arg_type") {
        "arg_bypointer" => pointer(kernel, entry)?,
        "inline_sampler" => Content::SamplerHandle(entry.require("sampler_index")?.value()?),
        "buffer_address" => Content::Address(argument(kernel, entry, "arg_index")?.0),
        "buffer_offset" => Content::SurfaceOffset(argument(kernel, entry, "arg_index")?.0),
        "arg_byvalue" => {
            let start: u32 = entry.or_default("source_offset")?;
            let (index, argument) = argument(kernel, entry, "arg_index")?;
            match &mut argument.kind {
                // IGC gives a byte or a word a whole dword.
                ArgumentKind::Value { size: whole } if sizes_known => size = size.min(whole.saturating_sub(start)),
                ArgumentKind::Value { size: whole } => *whole = start.saturating_add(size).max(*whole),
                _ => {}
            }
            Content::Value { argument: index, start }
        }
        other if let Some(property) = Property::named(other) => {
            Content::Property { argument: argument(kernel, entry, "arg_index")?.0, property }
        }
        other => match IMPLICIT_FIELDS.iter().find(|(_, name)| *name == other) {
            Some(&(content, _)) => content,
            None => return Err(entry.error(format!("arguments of type `{other}` are not supported"))),
        },
    };
    match content {
        Content::ConstantsBase => kernel.constants_surface = entry.optional("bti_value")?,
        Content::GlobalsBase => kernel.globals_surface = entry.optional("bti_value")?,
        _ => {}
    }
    if size > 0 {
        kernel.fields.push(Field::new(content, offset, size));
    }
    Ok(())
}

fn pointer(kernel: &mut Kernel, entry: &Node<'_>) -> Result<Content, Error> {
    let (index, argument) = argument(kernel, entry, "arg_index")?;
    let content = if entry.word("addrmode") == "bindless" { Content::Handle(index) } else { Content::Address(index) };
    let access = match (entry.word("addrmode"), entry.word("addrspace"), entry.word("access_type")) {
        ("slm", ..) => {
            argument.kind = ArgumentKind::Local { align: entry.optional("slm_alignment")?.unwrap_or(16) };
            return Ok(Content::LocalOffset(index));
        }
        ("stateful" | "bindless", "image", _) => {
            let (ty, access) =
                (meaning(&IMAGE_TYPES, entry, "image_type")?, meaning(&ACCESS_TYPES, entry, "access_type")?);
            argument.kind = ArgumentKind::Image { ty, access, surface: None };
            return Ok(content);
        }
        ("stateful" | "bindless", "sampler", _) => {
            argument.kind = ArgumentKind::Sampler { index: entry.optional("sampler_index")? };
            return Ok(content);
        }
        ("stateful" | "stateless" | "bindless", "constant", _) => Access::Constant,
        ("stateful" | "stateless" | "bindless", "global", "readonly") => Access::ReadOnly,
        ("stateful" | "stateless" | "bindless", "global", _) => Access::ReadWrite,
        (mode, space, _) => return Err(entry.error(format!("`{mode}` arguments in `{space}` are not supported"))),
    };
    argument.kind = ArgumentKind::Buffer { access, surface: None };
    Ok(content)
}

/// Gives each argument that the code reaches by a handle the next index, so that a dispatch lists its state.
fn number_bindless(kernel: &mut Kernel, node: &Node<'_>) -> Result<(), Error> {
    let mut next = kernel.arguments.iter().filter_map(Argument::surface).max().map_or(0, |last| usize::from(last) + 1);
    for field in &kernel.fields {
        if let Content::Handle(argument) = field.content
            && let ArgumentKind::Buffer { surface, .. } | ArgumentKind::Image { surface, .. } =
                &mut kernel.arguments[argument as usize].kind
        {
            *surface = Some(u8::try_from(next).map_err(|_| node.error("it has too many bindless surfaces"))?);
            next += 1;
        }
    }
    Ok(())
}

fn surface(kernel: &mut Kernel, entry: &Node<'_>) -> Result<(), Error> {
    match &mut argument(kernel, entry, "arg_index")?.1.kind {
        ArgumentKind::Buffer { surface, .. } | ArgumentKind::Image { surface, .. } => {
            *surface = Some(entry.require("bti_value")?.value()?);
        }
        _ => return Err(entry.error("only a buffer or an image can have a binding-table index")),
    }
    Ok(())
}

/// What the word under `key` stands for in `table`.
fn meaning<T: Copy>(table: &[(T, &str)], entry: &Node<'_>, key: &str) -> Result<T, Error> {
    let row = table.iter().find(|row| row.1 == entry.word(key));
    row.map(|row| row.0).ok_or_else(|| entry.error(format!("`{key}: {}` is not supported", entry.word(key))))
}

fn inline_sampler(entry: &Node<'_>) -> Result<(u8, Sampler), Error> {
    let filter = Filter::named(entry.word("filtermode")).ok_or_else(|| entry.error("the filter is not known"))?;
    let sampler = Sampler::new(meaning(&ADDRESS_MODES, entry, "addrmode")?, filter);
    Ok((entry.require("sampler_index")?.value()?, sampler.normalized(entry.or_default("normalized")?)))
}

fn memory(kernel: &mut Kernel, entry: &Node<'_>) -> Result<(), Error> {
    let lanes = if entry.or_default("is_simt_thread")? { kernel.simd } else { 1 };
    let size = entry.require("size")?.value::<u32>()?.saturating_mul(lanes);
    match (entry.word("type"), entry.or_default::<u32>("slot")?) {
        ("global", _) => kernel.private_bytes = size,
        ("scratch", 0) => kernel.scratch_bytes = size,
        (kind, slot) => return Err(entry.error(format!("memory of type `{kind}` in slot {slot} is not supported"))),
    }
    Ok(())
}

fn shader_role(kernel: &mut Kernel, entry: &Node<'_>) -> Result<(), Error> {
    let (_, argument) = argument(kernel, entry, "index")?;
    if let Some(binding) = entry.optional("binding")? {
        argument.binding = Some(Binding::Resource { group: entry.or_default("group")?, binding });
    }
    if entry.or_default("push_constants")? {
        argument.binding = Some(Binding::PushConstants);
    }
    argument.min_size = entry.or_default("min_size")?;
    if let Some(buffer) = entry.optional("length_of")? {
        argument.kind = ArgumentKind::BufferLength { buffer };
    }
    Ok(())
}
