//! The intrinsics on images.

use alloc::vec;
use alloc::vec::Vec;

use super::datum::Datum;
use super::sampling::sample;
use super::state::State;
use super::texel::Texels;
use super::{Fault, FaultKind};
use crate::{AccessQualifier, Addressing, Effects, ImageType, Intrinsic, Sampler, Type};

fn require(holds: bool, otherwise: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::new(FaultKind::Image, otherwise)) }
}

/// The signed values of operands, if all are specified.
fn known(operands: &[Datum]) -> Option<[i64; 3]> {
    let mut values = [0; 3];
    for (value, operand) in values.iter_mut().zip(operands) {
        *value = Type::I32.signed(operand.get()?);
    }
    Some(values)
}

fn place(operands: &[Datum]) -> Result<[i64; 3], Fault> {
    known(operands).ok_or_else(|| Fault::new(FaultKind::Unspecified, "the place in the image is unspecified"))
}

pub(super) fn execute(
    state: &mut State<'_>,
    which: Intrinsic,
    operands: &[Datum],
    lane: u32,
) -> Result<Vec<Datum>, Fault> {
    let image = operands[0].get().and_then(|number| state.images.get_mut(&number));
    let (texels, access) = image.ok_or_else(|| Fault::new(FaultKind::Image, "the operand is no image"))?;
    if which.effects().intersects(Effects::WRITES) {
        require(*access != AccessQualifier::ReadOnly && !texels.is_srgb, "the image cannot be written")?;
    } else if which.effects().intersects(Effects::READS) {
        require(*access != AccessQualifier::WriteOnly, "the image cannot be read")?;
    }
    let numbers = |numbers: &[u32]| numbers.iter().map(|&number| Datum::known(number.into())).collect();
    let (count, unspecified) = (texels.ty.coordinates(), || vec![Datum::unspecified(Type::I32); which.results().len()]);
    Ok(match which {
        Intrinsic::ImageSize => numbers(&texels.image.size),
        Intrinsic::ImageFormat => numbers(&[texels.image.order, texels.image.channel_type]),
        Intrinsic::ImageRead => known(&operands[1..][..count]).map_or_else(unspecified, |at| texels.read(at).into()),
        Intrinsic::ImageWrite => {
            texels.write(place(&operands[1..][..count])?, &operands[4..]);
            Vec::new()
        }
        Intrinsic::ImageSample | Intrinsic::ImageSampleInt => {
            let sampler = operands[1].get().and_then(Sampler::from_bits);
            let sampler = sampler.ok_or_else(|| Fault::new(FaultKind::Image, "the operand is no sampler"))?;
            let (is_int, repeats) = (texels.holds_integers(), sampler.addressing as u8 >= Addressing::Repeat as u8);
            let is_defined = is_int == (which == Intrinsic::ImageSampleInt)
                && !(is_int && sampler.linear)
                && (sampler.normalized || !repeats);
            let at = known(&operands[2..][..count]).filter(|_| is_defined);
            at.map_or_else(unspecified, |at| sample(texels, sampler, at.map(|bits| f32::from_bits(bits as u32))).into())
        }
        _ => {
            let block = Block::new(texels, operands)?;
            let element = |n: usize| (n as u32 * state.width + lane).into();
            if which == Intrinsic::ImageBlockRead {
                return Ok((0..which.results().len()).map(|n| block.read(texels, element(n))).collect());
            }
            operands[6..].iter().enumerate().for_each(|(n, &value)| block.write(texels, element(n), value));
            Vec::new()
        }
    })
}

/// A rectangle of an image's bytes.
struct Block {
    x: i64,
    y: i64,
    element_bytes: i64,
    row_bytes: i64,
    rows: i64,
}

impl Block {
    fn new(texels: &Texels, operands: &[Datum]) -> Result<Self, Fault> {
        let ([x, y, _], [element_bytes, width, rows]) = (place(&operands[1..3])?, place(&operands[3..6])?);
        let row_bytes = element_bytes * width;
        require(texels.ty == ImageType::Image2d, "a block needs a 2D image")?;
        require(matches!(element_bytes, 1 | 2 | 4) && width > 0 && rows > 0, "there is no block of this shape")?;
        require(x % 4 == 0 && row_bytes % 4 == 0, "a block's rows must be whole dwords of the image")?;
        Ok(Self { x, y, element_bytes, row_bytes, rows })
    }

    /// The column and the row of each byte of an element, unless that is padding.
    fn bytes(&self, element: i64) -> Option<impl DoubleEndedIterator<Item = (i64, i64)>> {
        let (pitch, start) = ((self.row_bytes as u64).next_power_of_two() as i64, element * self.element_bytes);
        let (column, row) = (start % pitch, start / pitch);
        let bytes = (column..column + self.element_bytes).map(move |column| (self.x + column, self.y + row));
        (column < self.row_bytes && row < self.rows).then_some(bytes)
    }

    fn read(&self, texels: &Texels, element: i64) -> Datum {
        let (texel, [width, height, _]) = (texels.texel_bytes() as i64, texels.image.size.map(i64::from));
        let Some(bytes) = self.bytes(element) else { return Datum::unspecified(Type::I32) };
        bytes.rev().fold(Datum::default(), |high, (x, y)| {
            let index = y.clamp(0, height - 1) * width + x.div_euclid(texel).clamp(0, width - 1);
            let at = (index * texel + x.rem_euclid(texel)) as usize;
            Datum {
                bits: high.bits << 8 | u64::from(texels.bytes[at]),
                unspecified: high.unspecified << 8 | u64::from(texels.unspecified[at]),
            }
        })
    }

    fn write(&self, texels: &mut Texels, element: i64, value: Datum) {
        let texel = texels.texel_bytes() as i64;
        for (n, (x, y)) in self.bytes(element).into_iter().flatten().enumerate() {
            if let Some(start) = texels.start([x.div_euclid(texel), y, 0]) {
                let at = start + x.rem_euclid(texel) as usize;
                texels.bytes[at] = value.bits.to_le_bytes()[n];
                texels.unspecified[at] = value.unspecified.to_le_bytes()[n];
            }
        }
    }
}
