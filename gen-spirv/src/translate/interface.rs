//! What the host passes: an OpenCL kernel's parameters, or the resources that a shader uses.

use alloc::vec::Vec;
use alloc::{format, vec};

use gen_ir::{Access, AccessQualifier, Kernel, Param, ParamKind, Space, Type};
use hashbrown::HashSet;
use smallvec::SmallVec;
use spirv::{Decoration, FunctionParameterAttribute, Op, StorageClass};

use super::Translator;
use super::calls::{is_by_value, parameters};
use super::values::{Bound, Origin};
use super::variables::layout;
use crate::binary::{Id, Instruction};
use crate::error::{Result, malformed, unsupported};
use crate::limits;
use crate::module::{Definition, EntryPoint, Kind, Module, Opaque, Pointee, Variable};

/// Which parameter of the IR's kernel each id stands for.
#[derive(Default)]
pub(super) struct Interface {
    /// The type, id and kind of each `OpFunctionParameter`, in order.
    parameters: SmallVec<[(Id, Id, ParamKind); 16]>,
    /// The variables of a shader, sorted by id.
    resources: Vec<Resource>,
}

#[derive(Clone, Copy)]
pub(super) struct Resource {
    variable: Id,
    pub(super) param: usize,
    pub(super) space: Space,
}

impl Interface {
    /// Adds the work that this takes to `steps`.
    pub(super) fn of(module: &Module<'_>, entry: &EntryPoint, steps: &mut usize) -> Result<(Kernel, Self)> {
        let (mut kernel, mut interface) = (module.options.relaxed_kernel(), Self::default());
        (kernel.group_size, kernel.subgroup_width) = (entry.group_size, entry.subgroup_width);
        (kernel.contract, kernel.partial_groups) = (entry.contract, entry.partial_groups);
        kernel.no_signed_zeros &= !entry.keeps_special_values;
        kernel.finite_math &= !entry.keeps_special_values;
        parameters(module, entry.function, |ty, id| {
            let param = parameter(module, ty, id)?;
            interface.parameters.push((ty, id, param.kind));
            kernel.params.push(param);
            Ok(())
        })?;
        let types = module.argument_types(&entry.name, kernel.params.len());
        for (param, [type_name, qualifiers]) in kernel.params.iter_mut().zip(types) {
            param.type_name = type_name.unwrap_or_default().into();
            if let Some(qualifiers) = qualifiers {
                let has = |word| qualifiers.split(' ').any(|each| each == word);
                (param.is_const, param.is_volatile) = (has("const"), has("volatile"));
                param.restrict |= has("restrict") && matches!(param.kind, ParamKind::Pointer(_));
            }
        }
        if entry.is_shader {
            interface.add_resources(module, &used_variables(module, entry.function, steps)?, &mut kernel.params)?;
        }
        Ok((kernel, interface))
    }

    /// One parameter for each binding, by set and then binding, and last the push constants. A combined image and
    /// sampler is two.
    fn add_resources(&mut self, module: &Module<'_>, variables: &[Variable], params: &mut Vec<Param>) -> Result<()> {
        let (mut used, mut combined) = (Vec::new(), Vec::new());
        for &variable in variables {
            used.extend(resource(module, variable)?.map(|param| (param, variable.id)));
            if let Some(Opaque::SampledImage(_)) = module.ty(variable.pointee).ok().and_then(|ty| ty.opaque) {
                combined.push(variable.id);
            }
        }
        used.sort_by_key(|(param, id)| (param.binding.is_none(), param.binding, *id));
        for aliases in used.chunk_by(|a, b| a.0.binding == b.0.binding) {
            let mut param = aliases[0].0.clone();
            if aliases.iter().any(|(alias, _)| alias.kind != param.kind) {
                return Err(malformed!("`{}` shares its binding with a resource of another kind", param.name));
            }
            for (alias, _) in &aliases[1..] {
                param.restrict = false;
                param.is_volatile |= alias.is_volatile;
                param.access =
                    if alias.access == param.access { param.access } else { Some(AccessQualifier::ReadWrite) };
                param.min_size = param.min_size.max(alias.min_size);
                param.has_runtime_array |= alias.has_runtime_array;
            }
            let space = if let ParamKind::Pointer(space) = param.kind { space } else { Space::Private };
            self.resources.extend(aliases.iter().map(|&(_, variable)| Resource {
                variable,
                param: params.len(),
                space,
            }));
            let sampler = aliases.iter().any(|(_, variable)| combined.contains(variable)).then(|| {
                let mut sampler = Param::new(format!("{}.sampler", param.name), ParamKind::Sampler);
                sampler.binding = param.binding;
                sampler
            });
            params.extend([param].into_iter().chain(sampler));
        }
        self.resources.sort_unstable_by_key(|resource| resource.variable);
        Ok(())
    }

    pub(super) fn parameter_ids(&self) -> impl Iterator<Item = Id> {
        self.parameters.iter().map(|&(_, id, _)| id)
    }

    pub(super) fn has_resource(&self, variable: Id) -> bool {
        self.resources.binary_search_by_key(&variable, |resource| resource.variable).is_ok()
    }

    pub(super) fn resource(&self, variable: Id) -> Result<Resource> {
        let index = self.resources.binary_search_by_key(&variable, |resource| resource.variable);
        index.map(|index| self.resources[index]).map_err(|_| malformed!("a shader's buffer is needed here"))
    }
}

fn parameter(module: &Module<'_>, ty: Id, id: Id) -> Result<Param> {
    match module.ty(ty)?.opaque {
        Some(Opaque::Image(image)) => return Ok(Param::image(module.name(id), image.ty, image.access)),
        Some(Opaque::Sampler) => return Ok(Param::new(module.name(id), ParamKind::Sampler)),
        Some(Opaque::SampledImage(_)) => return Err(malformed!("a kernel's parameter cannot be a sampled image")),
        None => {}
    }
    let bytes = |ty| layout(module, ty, id).map(|(size, align)| ParamKind::Bytes { size, align });
    let kind = match module.ty(ty)?.kind {
        Kind::Scalar(Type::Bool) => ParamKind::Scalar(Type::I8),
        Kind::Scalar(scalar) => ParamKind::Scalar(scalar),
        Kind::Pointer { class, pointee, .. } => match class {
            StorageClass::CrossWorkgroup => ParamKind::Pointer(Space::Global),
            StorageClass::UniformConstant => ParamKind::Pointer(Space::Constant),
            StorageClass::Workgroup => ParamKind::Pointer(Space::Local),
            StorageClass::Function if is_by_value(module, id) => bytes(pointee)?,
            _ => return Err(malformed!("a kernel's parameter cannot point to {class:?} memory")),
        },
        _ => bytes(ty)?,
    };
    let mut param = Param::new(module.name(id), kind);
    if let ParamKind::Pointer(space) = kind {
        let has = |attribute| module.decorations.has_value(id, Decoration::FuncParamAttr, attribute as u32);
        param.restrict = has(FunctionParameterAttribute::NoAlias) || module.decorations.has(id, Decoration::Restrict);
        param.is_const = has(FunctionParameterAttribute::NoWrite) || space == Space::Constant;
        param.is_volatile = module.decorations.has(id, Decoration::Volatile);
    }
    Ok(param)
}

/// The parameter that a variable becomes, if the host provides it.
fn resource(module: &Module<'_>, variable: Variable) -> Result<Option<Param>> {
    let Variable { id, pointee, class, .. } = variable;
    let decorations = &module.decorations;
    let kind = match class {
        StorageClass::StorageBuffer => ParamKind::Pointer(Space::Global),
        StorageClass::Uniform if decorations.has(pointee, Decoration::BufferBlock) => ParamKind::Pointer(Space::Global),
        StorageClass::Uniform => ParamKind::Pointer(Space::Constant),
        StorageClass::PushConstant => {
            let align = module.ty(pointee)?.align.min(8);
            let size =
                module.ty(pointee)?.extent.try_into().map_err(|_| malformed!("the push constants are too large"))?;
            ParamKind::Bytes { size, align }
        }
        StorageClass::UniformConstant if variable.initializer.is_none() => {
            return image_resource(module, variable).map(Some);
        }
        _ => return Ok(None),
    };
    if let Kind::Array { .. } = module.ty(pointee)?.kind {
        return Err(unsupported!("an array of buffers, `{}`", module.name(id)));
    }
    let name = Some(module.name(id)).filter(|name| !name.is_empty()).unwrap_or_else(|| module.name(pointee));
    let mut param = Param::new(name, kind);
    param.push_constants = class == StorageClass::PushConstant;
    if !param.push_constants {
        let declares = |kind| decorations.has(id, kind) || module.all_members_have(pointee, kind);
        param.access = Some(match kind {
            ParamKind::Pointer(Space::Constant) => AccessQualifier::ReadOnly,
            _ if declares(Decoration::NonWritable) => AccessQualifier::ReadOnly,
            _ if declares(Decoration::NonReadable) => AccessQualifier::WriteOnly,
            _ => AccessQualifier::ReadWrite,
        });
        let last = module.last_member(module.ty(pointee)?).map(|member| module.ty(member.pointee.ty)).transpose()?;
        param.has_runtime_array = last.is_some_and(|last| matches!(last.kind, Kind::Array { .. }) && last.size == 0);
        param.is_volatile = declares(Decoration::Volatile);
        param.min_size = module.ty(pointee)?.extent.try_into().unwrap_or(u32::MAX);
        param.binding = Some(binding(module, id));
        param.restrict = decorations.has(id, Decoration::Restrict);
    }
    Ok(Some(param))
}

/// The same for an image or a sampler.
fn image_resource(module: &Module<'_>, Variable { id, pointee, .. }: Variable) -> Result<Param> {
    let (name, declares) = (module.name(id), |kind| module.decorations.has(id, kind));
    let mut param = match module.ty(pointee)?.opaque {
        Some(Opaque::Image(image) | Opaque::SampledImage(image)) => match image.access {
            _ if declares(Decoration::NonWritable) => Param::image(name, image.ty, AccessQualifier::ReadOnly),
            _ if declares(Decoration::NonReadable) => Param::image(name, image.ty, AccessQualifier::WriteOnly),
            access => Param::image(name, image.ty, access),
        },
        Some(Opaque::Sampler) => Param::new(name, ParamKind::Sampler),
        None => return Err(unsupported!("an array of images or samplers, `{name}`")),
    };
    param.binding = Some(binding(module, id));
    Ok(param)
}

/// A variable's group and binding.
fn binding(module: &Module<'_>, id: Id) -> (u32, u32) {
    let number = |kind| module.decorations.value(id, kind).unwrap_or(0);
    (number(Decoration::DescriptorSet), number(Decoration::Binding))
}

/// The module-scope variables that `function` and its callees name: what Vulkan calls statically used.
fn used_variables(module: &Module<'_>, function: Id, steps: &mut usize) -> Result<Vec<Variable>> {
    const WORDS_A_STEP: usize = 32;
    let (mut seen, mut functions, mut variables) = (HashSet::<Id>::from_iter([function]), vec![function], Vec::new());
    while let Some(function) = functions.pop() {
        let mut instruction = module.function(function)?;
        limits::check_steps(*steps)?;
        while instruction.op != Op::FunctionEnd {
            for &id in pointer_operands(instruction) {
                match module.definition(id) {
                    Definition::Function { .. } if seen.insert(id) => functions.push(id),
                    Definition::Variable { .. } if seen.insert(id) => variables.extend(module.global_variable(id)?),
                    _ => {}
                }
            }
            instruction = module.binary.instruction(instruction.end())?;
        }
        *steps += (instruction.at - module.function(function)?.at) as usize / WORDS_A_STEP;
    }
    Ok(variables)
}

/// The operands that can name a buffer or a callee. None of them is a literal.
fn pointer_operands(instruction: Instruction<'_>) -> &[Id] {
    let all = instruction.operands.len();
    let range = match instruction.op {
        Op::Store | Op::CopyMemory => 0..2,
        Op::ReturnValue => 0..1,
        Op::Load | Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::ArrayLength => 2..3,
        Op::CopyObject | Op::FunctionCall | Op::Select | Op::Phi => 2..all,
        _ => 0..0,
    };
    instruction.operands.get(range).unwrap_or(&[])
}

impl Translator<'_, '_> {
    /// The values of the kernel's parameters.
    pub(super) fn kernel_arguments(&mut self) -> Result<SmallVec<[Bound; 16]>> {
        let mut arguments = SmallVec::new();
        for index in 0..self.interface.parameters.len() {
            let (ty, _, kind) = self.interface.parameters[index];
            let param = self.e.val(|b| b.param(index));
            let span = match (self.module.ty(ty)?.kind, kind) {
                (Kind::Scalar(Type::Bool), _) => self.push([param.ne(0)]),
                (Kind::Vector { .. } | Kind::Array { .. } | Kind::Struct { .. }, ParamKind::Bytes { align, .. }) => {
                    self.load_value(param, Pointee::plain(ty), Access::new(Space::Private, align))?
                }
                _ => self.push([param]),
            };
            arguments.push(Bound { ty, span, origin: Origin::default() });
        }
        Ok(arguments)
    }
}
