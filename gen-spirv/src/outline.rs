//! What a host API does with a module without compiling it.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use spirv::{Capability, Decoration, ExecutionMode, Op};

use crate::binary::{self, Binary, Id, Instruction};
use crate::error::Error;

/// The types that `VecTypeHint` numbers.
const HINTED_TYPES: [&str; 7] = ["char", "short", "int", "long", "half", "float", "double"];

const INTEL_SUBGROUPS: [Capability; 3] =
    [Capability::SubgroupShuffleINTEL, Capability::SubgroupBufferBlockIOINTEL, Capability::SubgroupImageBlockIOINTEL];

/// A module's entry points and specialisation constants.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outline {
    /// The entry points, in the module's order.
    pub kernels: Vec<KernelOutline>,
    /// The size in bytes of each specialisation constant, by its `SpecId`. A boolean has one.
    pub constants: BTreeMap<u32, u32>,
}

/// An entry point's name and OpenCL's attributes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelOutline {
    /// Its name.
    pub name: String,
    /// Its attributes as OpenCL C spells them, such as `vec_type_hint(float4)`.
    pub attributes: Vec<String>,
    /// The size that it requires of its sub-groups, or that it is taken to rely on. Code for `cl_intel_subgroups` that
    /// is older than the attribute, such as OpenCV's GEMM, requires groups that are 8 wide and takes each row for a
    /// sub-group.
    pub subgroup_size: Option<u32>,
}

impl Outline {
    /// Reads the declarations of a module, which need not have a kernel.
    ///
    /// # Errors
    /// The bytes are not a header and a row of instructions.
    pub fn of(bytes: &[u8]) -> Result<Self, Error> {
        let binary = Binary::new(bytes)?;
        let mut outline = Self::default();
        let (mut kernels, mut numbers, mut sizes) =
            <(BTreeMap<Id, usize>, BTreeMap<Id, u32>, BTreeMap<Id, u32>)>::default();
        let mut is_for_intel = false;
        for instruction in binary.declarations() {
            let instruction = instruction?;
            match (instruction.op, instruction.operands) {
                (Op::Capability, &[number]) => is_for_intel |= INTEL_SUBGROUPS.iter().any(|&it| it as u32 == number),
                (Op::EntryPoint, &[_, function, ref name @ ..]) => {
                    kernels.insert(function, outline.kernels.len());
                    outline
                        .kernels
                        .push(KernelOutline { name: binary::string(name).into(), ..KernelOutline::default() });
                }
                (Op::ExecutionMode, &[function, mode, ref operands @ ..])
                    if let Some(&index) = kernels.get(&function) =>
                {
                    outline.kernels[index].add_mode(mode, operands);
                    if is_for_intel && mode == ExecutionMode::LocalSize as u32 && operands.first() == Some(&8) {
                        outline.kernels[index].subgroup_size.get_or_insert(8);
                    }
                }
                (Op::Decorate, &[id, kind, number]) if kind == Decoration::SpecId as u32 => {
                    _ = numbers.insert(id, number)
                }
                (Op::SourceExtension, text) => outline.add_sign(&binary::string(text)),
                (Op::TypeBool, &[id]) => _ = sizes.insert(id, 1),
                (Op::TypeInt | Op::TypeFloat, &[id, bits, ..]) => _ = sizes.insert(id, bits / 8),
                (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, [ty, id, ..]) => {
                    outline.constants.extend(numbers.get(id).copied().zip(sizes.get(ty).copied()));
                }
                _ => {}
            }
        }
        Ok(outline)
    }

    /// SPIR-V's integers have no sign, so `gen-opencl-c` notes which kernels' hints are unsigned.
    fn add_sign(&mut self, note: &str) {
        let name = note.strip_prefix("unsigned_vec_type_hint.");
        for attribute in self.kernels.iter_mut().filter(|it| Some(&*it.name) == name).flat_map(|it| &mut it.attributes)
        {
            if HINTED_TYPES[..4].iter().any(|ty| attribute.starts_with(&format!("vec_type_hint({ty}"))) {
                *attribute = attribute.replace('(', "(u");
            }
        }
    }
}

impl KernelOutline {
    fn add_mode(&mut self, mode: u32, operands: &[u32]) {
        self.attributes.push(match (ExecutionMode::from_u32(mode), operands) {
            (Some(ExecutionMode::LocalSize), [x, y, z]) => format!("reqd_work_group_size({x},{y},{z})"),
            (Some(ExecutionMode::LocalSizeHint), [x, y, z]) => format!("work_group_size_hint({x},{y},{z})"),
            (Some(ExecutionMode::SubgroupSize), &[size]) => {
                self.subgroup_size = Some(size);
                format!("intel_reqd_sub_group_size({size})")
            }
            (Some(ExecutionMode::VecTypeHint), &[hint]) if let Some(ty) = HINTED_TYPES.get(hint as usize & 0xffff) => {
                match hint >> 16 {
                    0 | 1 => format!("vec_type_hint({ty})"),
                    count => format!("vec_type_hint({ty}{count})"),
                }
            }
            _ => return,
        });
    }
}

/// The module with other defaults for its specialisation constants: their bits, by `SpecId`.
///
/// # Errors
/// The bytes are not a header and a row of instructions.
pub fn with_defaults(bytes: &[u8], values: &BTreeMap<u32, u64>) -> Result<Vec<u8>, Error> {
    let binary = Binary::new(bytes)?;
    let (mut words, mut given) = (binary.words().to_vec(), BTreeMap::new());
    for instruction in binary.declarations() {
        let Instruction { op, at, operands } = instruction?;
        let own = &mut words[at as usize..][..=operands.len()];
        match (op, operands) {
            (Op::Decorate, &[id, kind, number]) if kind == Decoration::SpecId as u32 => {
                given.extend(values.get(&number).map(|&bits| (id, bits)));
            }
            (Op::SpecConstantTrue | Op::SpecConstantFalse, [_, id]) if let Some(&bits) = given.get(id) => {
                own[0] =
                    own[0] & !0xffff | (if bits == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue }) as u32;
            }
            (Op::SpecConstant, [_, id, ..]) if let Some(&bits) = given.get(id) => {
                own[3..].iter_mut().zip([bits, bits >> 32]).for_each(|(word, half)| *word = half as u32);
            }
            _ => {}
        }
    }
    Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
}
