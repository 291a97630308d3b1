//! The types of images and samplers. A value of each is an `i32`, as in the IR; a sampled image is the two together.

use gen_ir::{AccessQualifier, Addressing, ImageType, Sampler};
use spirv::Dim;

use crate::binary;
use crate::error::{Result, malformed};

#[derive(Clone, Copy)]
pub(crate) enum Opaque {
    Image(Image),
    Sampler,
    SampledImage(Image),
}

#[derive(Clone, Copy)]
pub(crate) struct Image {
    pub(crate) ty: ImageType,
    /// What the type allows. A shader's variable may be declared to need less.
    pub(crate) access: AccessQualifier,
}

impl Image {
    /// From the operands of an `OpTypeImage`; or else the name of what is not supported.
    pub(super) fn read(operands: &[u32]) -> Result<core::result::Result<Self, &'static str>> {
        const IS_STORAGE: u32 = 2;
        let ([_, _, dim, depth, arrayed, multisampled, sampled, _], access) = binary::split(operands)?;
        let ty = match (Dim::from_u32(dim), arrayed != 0, depth == 1) {
            _ if multisampled != 0 => return Ok(Err("multisampled images")),
            (Some(Dim::Dim1D), false, _) => ImageType::Image1d,
            (Some(Dim::Dim1D), true, _) => ImageType::Image1dArray,
            (Some(Dim::DimBuffer), false, _) => ImageType::Image1dBuffer,
            (Some(Dim::Dim2D | Dim::DimRect), false, false) => ImageType::Image2d,
            (Some(Dim::Dim2D | Dim::DimRect), false, true) => ImageType::Image2dDepth,
            (Some(Dim::Dim2D), true, false) => ImageType::Image2dArray,
            (Some(Dim::Dim2D), true, true) => ImageType::Image2dArrayDepth,
            (Some(Dim::Dim3D), false, _) => ImageType::Image3d,
            (Some(Dim::DimCube), ..) => return Ok(Err("cube maps")),
            _ => return Ok(Err("images of this dimensionality")),
        };
        let access = match access.first().and_then(|&access| spirv::AccessQualifier::from_u32(access)) {
            Some(spirv::AccessQualifier::WriteOnly) => AccessQualifier::WriteOnly,
            Some(spirv::AccessQualifier::ReadWrite) => AccessQualifier::ReadWrite,
            None if sampled == IS_STORAGE => AccessQualifier::ReadWrite,
            _ => AccessQualifier::ReadOnly,
        };
        Ok(Ok(Self { ty, access }))
    }
}

/// The IR's constant for the operands of an `OpConstantSampler`.
pub(super) fn sampler_bits(operands: &[u32]) -> Result<u64> {
    let ([addressing, normalized, filter], _) = binary::split(operands)?;
    let addressing =
        Addressing::ALL.get(addressing as usize).ok_or_else(|| malformed!("{addressing} is no addressing mode"))?;
    Ok(Sampler { addressing: *addressing, linear: filter != 0, normalized: normalized != 0 }.bits())
}
