//! Operations on images. An image has one level, so any level of detail means that one.

use alloc::vec::Vec;

use gen_builtins::frontend::Val;
use gen_ir::{ImageType, Intrinsic, Type};
use spirv::{ImageOperands, Op};

use super::{Translator, exactly};
use crate::binary::{self, Id, Instruction};
use crate::error::{Result, malformed, unsupported};
use crate::module::Opaque;

/// OpenCL's numbers for the first channel order and the first channel type. SPIR-V counts each from 0.
const FIRST_ORDER: u32 = 0x10b0;
const FIRST_CHANNEL_TYPE: u32 = 0x10d0;

/// An operand that is an image, perhaps with a sampler.
#[derive(Clone, Copy)]
struct Image<'e> {
    ty: ImageType,
    handle: Val<'e>,
    sampler: Option<Val<'e>>,
}

impl<'e> Image<'e> {
    fn size(self) -> [Val<'e>; 3] {
        self.handle.emitter.intrinsic(Intrinsic::ImageSize, &[self.handle])
    }

    fn sample(self, [x, y, z]: [Val<'e>; 3], channel: Type) -> Result<[Val<'e>; 4]> {
        let sampler = self.sampler.ok_or_else(|| malformed!("a sampled image is needed"))?;
        let which = if channel.is_float() { Intrinsic::ImageSample } else { Intrinsic::ImageSampleInt };
        Ok(sampler.emitter.intrinsic(which, &[self.handle, sampler, x, y, z]))
    }
}

/// The type in which an intrinsic has a channel.
fn carrier(channel: Type) -> Result<Type> {
    match channel {
        Type::F16 | Type::F32 => Ok(Type::F32),
        Type::I32 => Ok(channel),
        _ => Err(unsupported!("an image's channels as {channel}")),
    }
}

impl<'e> Translator<'_, 'e> {
    fn image(&mut self, id: Id) -> Result<Image<'e>> {
        let bound = self.value(id)?;
        match (self.module.ty(bound.ty)?.opaque, &self.scalars[bound.span.range()]) {
            (Some(Opaque::Image(image)), &[handle]) => Ok(Image { ty: image.ty, handle, sampler: None }),
            (Some(Opaque::SampledImage(image)), &[handle, sampler]) => {
                Ok(Image { ty: image.ty, handle, sampler: Some(sampler) })
            }
            _ => Err(malformed!("%{id} is not an image")),
        }
    }

    /// The first `count` components of a vector as `ty`, and then zeros.
    pub(super) fn coordinates(&mut self, id: Id, count: usize, ty: Type) -> Result<[Val<'e>; 3]> {
        let given = self.span(id)?.part(0, count)?;
        let component = |axis: usize| self.scalars[given.range()].get(axis).map(|each| each.to(ty));
        Ok([0, 1, 2].map(|axis| component(axis).unwrap_or_else(|| self.e.constant(ty, 0))))
    }

    /// The offset in texels that an instruction's image operands give, if any.
    fn texel_offset(&mut self, image: Image<'e>, words: &[u32]) -> Result<Option<[Val<'e>; 3]>> {
        const REFUSED: ImageOperands =
            ImageOperands::CONST_OFFSETS.union(ImageOperands::OFFSETS).union(ImageOperands::SAMPLE);
        let ([bits], operands) = binary::split(words).unwrap_or(([0], &[]));
        let mask = ImageOperands::from_bits(bits).filter(|mask| !mask.intersects(REFUSED));
        let mask = mask.ok_or_else(|| unsupported!("the image operands {bits:#x}"))?;
        if !mask.intersects(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET) {
            return Ok(None);
        }
        let before = (mask & (ImageOperands::BIAS | ImageOperands::LOD)).iter().count()
            + 2 * usize::from(mask.contains(ImageOperands::GRAD));
        let ([offset], _) = binary::split(operands.get(before..).unwrap_or(&[]))?;
        self.coordinates(offset, image.ty.dimensions(), Type::I32).map(Some)
    }

    /// The coordinates of a texel, or as `f32` those of a sample. Only a shader moves those, and its are normalised.
    fn place(&mut self, image: Image<'e>, coordinates: Id, ty: Type, operands: &[u32]) -> Result<[Val<'e>; 3]> {
        let at = self.coordinates(coordinates, image.ty.coordinates(), ty)?;
        let Some(offset) = self.texel_offset(image, operands)? else { return Ok(at) };
        let step =
            |axis: usize| if ty.is_int() { offset[axis] } else { offset[axis].to(ty) / image.size()[axis].to(ty) };
        Ok([0, 1, 2].map(|axis| if axis < image.ty.dimensions() { at[axis] + step(axis) } else { at[axis] }))
    }

    pub(super) fn image_query(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ([ty, id, image], rest) = instruction.split()?;
        let (image, component) = (self.image(image)?, self.component(ty)?);
        let format = || self.e.intrinsic::<2>(Intrinsic::ImageFormat, &[image.handle]);
        let numbers = match instruction.op {
            Op::SampledImage => Vec::from([image.handle, self.scalar(exactly::<1>(rest)?[0])?]),
            Op::Image => Vec::from([image.handle]),
            Op::ImageQueryLevels => Vec::from([self.word(1)]),
            Op::ImageQueryOrder => Vec::from([format()[0] - FIRST_ORDER]),
            Op::ImageQueryFormat => Vec::from([format()[1] - FIRST_CHANNEL_TYPE]),
            _ => image.size().into_iter().take(self.module.ty(ty)?.scalars as usize).collect(),
        };
        let span = self.push(numbers.into_iter().map(|number| number.unsigned_to(component)));
        self.define(id, ty, span)
    }

    pub(super) fn image_read(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ([ty, id, image, coordinates], operands) = instruction.split()?;
        let (image, channel) = (self.image(image)?, self.component(ty)?);
        let colour = match instruction.op {
            Op::ImageSampleExplicitLod => {
                image.sample(self.place(image, coordinates, Type::F32, operands)?, channel)?
            }
            Op::ImageGather => self.gather(image, coordinates, channel, operands)?,
            _ => {
                let [x, y, z] = self.place(image, coordinates, Type::I32, operands)?;
                self.e.intrinsic(Intrinsic::ImageRead, &[image.handle, x, y, z])
            }
        };
        let (carrier, count) = (carrier(channel)?, self.module.ty(ty)?.scalars as usize);
        let converted =
            |each: Val<'e>| if channel == carrier { each.cast(carrier) } else { each.cast(carrier).to(channel) };
        let span = self.push(colour.into_iter().take(count).map(converted));
        self.define(id, ty, span)
    }

    /// One channel of the four texels that a linear filter would blend. At their centres, either filter gives just them.
    fn gather(&mut self, image: Image<'e>, coordinates: Id, channel: Type, operands: &[u32]) -> Result<[Val<'e>; 4]> {
        let ([component], operands) = binary::split(operands)?;
        let component = self.module.integer_constant(component)?.min(3) as usize;
        let (at, size) =
            (self.place(image, coordinates, Type::F32, operands)?, image.size().map(|it| it.to(Type::F32)));
        let centre = |axis: usize, step: f64| ((at[axis] * size[axis] - 0.5).floor() + step) / size[axis];
        let mut texels = [image.handle; 4];
        for (texel, (x, y)) in texels.iter_mut().zip([(0.5, 1.5), (1.5, 1.5), (1.5, 0.5), (0.5, 0.5)]) {
            *texel = image.sample([centre(0, x), centre(1, y), at[2]], channel)?[component];
        }
        Ok(texels)
    }

    pub(super) fn image_write(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ([image, coordinates, colour], operands) = instruction.split()?;
        let (image, colour) = (self.image(image)?, self.span(colour)?);
        let [x, y, z] = self.place(image, coordinates, Type::I32, operands)?;
        let mut args = Vec::from([image.handle, x, y, z]);
        for &channel in self.scalars[colour.range()].iter().take(4) {
            args.push(if carrier(channel.ty())?.is_float() { channel.to(Type::F32).bits() } else { channel });
        }
        args.resize(Intrinsic::ImageWrite.params().len(), self.word(0));
        self.e.intrinsic::<0>(Intrinsic::ImageWrite, &args);
        Ok(())
    }

    /// A media block has the shape that its operands give. Any other has a row for each of a work-item's elements.
    pub(super) fn image_block(&mut self, instruction: Instruction<'_>) -> Result<()> {
        self.body.traits.uses_subgroups = true;
        let writes = matches!(instruction.op, Op::SubgroupImageBlockWriteINTEL | Op::SubgroupImageMediaBlockWriteINTEL);
        let ([ty, id], operands) = if writes { ([0, 0], instruction.operands) } else { instruction.split()? };
        let ([image, origin], mut shape) = binary::split(operands)?;
        let data = shape.split_off_last().filter(|_| writes).map(|&data| self.value(data)).transpose()?;
        let (ty, shape) = data.map_or((ty, &operands[2..]), |data| (data.ty, shape));
        let (element, count) = (self.component(ty)?, self.module.ty(ty)?.scalars);
        if !(1..=4).contains(&element.bytes()) {
            return Err(unsupported!("a block of {element} in an image"));
        }
        let [width, height] = match *shape {
            [width, height] => [self.scalar(width)?, self.scalar(height)?].map(|size| size.unsigned_to(Type::I32)),
            _ => [self.width(), self.word(count)],
        };
        let [x, y, _] = self.coordinates(origin, 2, Type::I32)?;
        let mut args = Vec::from([self.image(image)?.handle, x, y, self.word(element.bytes()), width, height]);
        if let Some(data) = data {
            args.extend(self.scalars[data.span.range()].iter().map(|each| each.bits().unsigned_to(Type::I32)));
            self.e.intrinsic::<0>(Intrinsic::ImageBlockWrite, &args);
            return Ok(());
        }
        let elements = self.e.intrinsic::<16>(Intrinsic::ImageBlockRead, &args).into_iter().take(count as usize);
        let span = self.push(elements.map(|each| each.unsigned_to(element.to_int()).cast(element)));
        self.define(id, ty, span)
    }
}
