//! What a kernel tells of itself.

use gen_zebin::{Access, AccessQualifier, ArgumentKind};
use opencl_sys::*;

use super::{Kernel, Setting};
use crate::c::HostPointer;
use crate::device;
use crate::error::{Result, ensure};
use crate::handle::Object;
use crate::info::Info;

impl Kernel {
    pub fn info(&self, name: cl_kernel_info) -> Result<Info> {
        let described = self.described();
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => Info::text(&described.name),
            CL_KERNEL_NUM_ARGS => (described.arguments.len() as u32).into(),
            CL_KERNEL_REFERENCE_COUNT => self.reference_count().into(),
            CL_KERNEL_CONTEXT => self.program.context.raw().into(),
            CL_KERNEL_PROGRAM => self.program.raw().into(),
            CL_KERNEL_ATTRIBUTES => {
                let outline = self.executable.outline(&described.name).filter(|_| self.program.is_of_source());
                Info::text(outline.map(|it| it.attributes.join(" ")).unwrap_or_default())
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    pub fn argument_info(&self, index: u32, name: cl_kernel_arg_info) -> Result<Info> {
        let gen_zebin::Argument { name: own_name, type_name, qualifiers, kind, .. } = self.argument(index)?;
        ensure(self.program.describes_arguments(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE)?;
        // The type qualifiers are a `cl_bitfield`, though `opencl-sys` gives them 32 bits.
        let bit = |is_set: bool, bit: u32| if is_set { cl_bitfield::from(bit) } else { 0 };
        Ok(match name {
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::from(match kind {
                ArgumentKind::Buffer { access: Access::Constant, .. } => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ArgumentKind::Buffer { .. } | ArgumentKind::Image { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                ArgumentKind::Local { .. } => CL_KERNEL_ARG_ADDRESS_LOCAL,
                _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::from(match kind {
                ArgumentKind::Image { access: AccessQualifier::ReadOnly, .. } => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                ArgumentKind::Image { access: AccessQualifier::WriteOnly, .. } => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                ArgumentKind::Image { .. } => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                _ => CL_KERNEL_ARG_ACCESS_NONE,
            }),
            CL_KERNEL_ARG_TYPE_QUALIFIER => Info::from(
                bit(qualifiers.is_const, CL_KERNEL_ARG_TYPE_CONST)
                    | bit(qualifiers.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
                    | bit(qualifiers.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
            ),
            CL_KERNEL_ARG_TYPE_NAME | CL_KERNEL_ARG_NAME => {
                let text = if name == CL_KERNEL_ARG_NAME { own_name } else { type_name };
                ensure(!text.is_empty(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE).map(|()| Info::text(text))?
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    /// The most work-items in a group. A kernel with many registers has room for fewer threads.
    pub(super) fn max_group_size(&self) -> usize {
        let described = self.described();
        let most = described.simd * described.target(device::target()).max_threads_per_group();
        device::max_group_size().min(most as usize)
    }

    /// The local memory of a group, with the arguments that are set.
    pub(super) fn local_bytes(&self, arguments: &[Option<Setting>]) -> u64 {
        let described = self.described();
        described.arguments.iter().zip(arguments).fold(described.local_bytes.into(), |end: u64, pair| match pair {
            (gen_zebin::Argument { kind: ArgumentKind::Local { align }, .. }, Some(Setting::Local(size))) => {
                end.checked_next_multiple_of((*align).into()).unwrap_or(u64::MAX).saturating_add(*size as u64)
            }
            _ => end,
        })
    }

    pub fn group_info(&self, name: cl_kernel_work_group_info) -> Result<Info> {
        let described = self.described();
        Ok(match name {
            CL_KERNEL_WORK_GROUP_SIZE => self.max_group_size().into(),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
                Info::list(described.required_group_size.unwrap_or_default().map(|it| it as usize))
            }
            CL_KERNEL_LOCAL_MEM_SIZE => self.local_bytes(&self.arguments.lock()).into(),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => (described.simd as usize).into(),
            CL_KERNEL_PRIVATE_MEM_SIZE => {
                u64::from((described.private_bytes + described.scratch_bytes) / described.simd).into()
            }
            CL_KERNEL_SPILL_MEM_SIZE_INTEL => {
                u64::from(if described.spills > 0 { described.scratch_bytes } else { 0 }).into()
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    /// `input` is a pointer and a size, and `room` the size of the answer that the caller expects.
    pub fn sub_group_info(
        &self,
        name: cl_kernel_sub_group_info,
        input: (HostPointer, usize),
        room: usize,
    ) -> Result<Info> {
        let described = self.described();
        // A thread holds two sub-groups where it cannot be as narrow as the source requires.
        let required = self.executable.outline(&described.name).and_then(|outline| outline.subgroup_size);
        let width = required.filter(|_| described.requires_simd).unwrap_or(described.simd) as usize;
        let axes = |size: usize| {
            Some(size / size_of::<usize>())
                .filter(|axes| (1..=3).contains(axes) && size.is_multiple_of(size_of::<usize>()))
        };
        let product = || {
            let bytes = input.0.bytes(axes(input.1).map(|_| input.1).ok_or(CL_INVALID_VALUE)?)?.to_vec();
            Result::Ok(
                bytes.as_chunks().0.iter().fold(1, |all: usize, &one| all.saturating_mul(usize::from_ne_bytes(one))),
            )
        };
        Ok(match name {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product().map(|_| width)?.into(),
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => product()?.div_ceil(width).into(),
            CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                ensure(input.1 == size_of::<usize>(), CL_INVALID_VALUE)?;
                let items = product()?.saturating_mul(width);
                let size = if (1..=self.max_group_size()).contains(&items) { [items, 1, 1] } else { [0; 3] };
                Info::list(size.into_iter().take(axes(room).unwrap_or(3)))
            }
            CL_KERNEL_MAX_NUM_SUB_GROUPS => self.max_group_size().div_ceil(width).into(),
            CL_KERNEL_COMPILE_NUM_SUB_GROUPS => 0usize.into(),
            CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => (if described.requires_simd { width } else { 0 }).into(),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
