//! The images and the sampler of a kernel that has any, in random formats and sizes.

use fastrand::Rng;
use gen_ir::{self as ir, AccessQualifier, Param, ParamKind, interp};
use gen_sim::Argument;
use gen_zebin::{Addressing, ChannelType, Filter, Image, ImageType, Order, Sampler};

use crate::signature::{self, COMMON_PARAMS};

/// The texels in each work-item's row of a painted image.
pub const ROW: u32 = 4;
/// The place of the sampler among the parameters.
pub const SAMPLER: usize = COMMON_PARAMS + 6;

/// Each type in the IR, and for a driver.
pub const TYPES: [(ir::ImageType, ImageType); 5] = [
    (ir::ImageType::Image1d, ImageType::Image1d),
    (ir::ImageType::Image1dArray, ImageType::Image1dArray),
    (ir::ImageType::Image2d, ImageType::Image2d),
    (ir::ImageType::Image2dArray, ImageType::Image2dArray),
    (ir::ImageType::Image3d, ImageType::Image3d),
];

const ADDRESSING: [(ir::Addressing, Addressing); 4] = [
    (ir::Addressing::Clamp, Addressing::Clamp),
    (ir::Addressing::ClampToEdge, Addressing::ClampToEdge),
    (ir::Addressing::Repeat, Addressing::Repeat),
    (ir::Addressing::MirroredRepeat, Addressing::MirroredRepeat),
];

/// The place of the first of the three images of floats, or of integers. Two are sampled, and the last is painted.
pub fn first(has_floats: bool) -> usize {
    COMMON_PARAMS + if has_floats { 0 } else { 3 }
}

pub fn params(ty: ir::ImageType) -> impl Iterator<Item = Param> {
    let three = move |kind: &str| {
        let sampled = |n: u32| Param::image(format!("{kind}{n}"), ty, AccessQualifier::ReadOnly);
        [sampled(0), sampled(1), Param::image(format!("{kind}2"), ir::ImageType::Image2d, AccessQualifier::ReadWrite)]
    };
    ["floats", "integers"].into_iter().flat_map(three).chain([Param::new("sampler", ParamKind::Sampler)])
}

/// A value for one of those parameters. The sampler suits both kinds of image.
pub fn argument(random: &mut Rng, param: &Param, items: u32) -> Argument {
    use ChannelType::*;
    let Some(&(_, ty)) = TYPES.iter().find(|&&(ty, _)| param.kind == ParamKind::Image(ty)) else {
        let mode = random.usize(..6) % ADDRESSING.len();
        return Argument::Sampler(
            Sampler::new(ADDRESSING[mode].1, Filter::Nearest).normalized(mode > 1 || random.bool()),
        );
    };
    let channels = match param.name.starts_with("floats") {
        true => [Unorm8, Unorm16, Snorm8, Snorm16, Half, Float],
        false => [Uint8, Uint16, Uint32, Sint8, Sint16, Sint32],
    };
    let (channel, is_painted) = (channels[random.usize(..6)], param.access == Some(AccessQualifier::ReadWrite));
    let orders = [Order::R, Order::Rg, Order::Rgba, Order::Bgra, Order::Srgba, Order::Sbgra];
    let order = orders[random.usize(
        ..if channel != Unorm8 {
            3
        } else if is_painted {
            4
        } else {
            6
        },
    )];
    let size = if is_painted { vec![ROW, items] } else { ty.max_size().iter().map(|_| random.u32(1..8)).collect() };
    let image = Image::new(ty, order, channel, &size).expect("each order goes with each channel type");
    Argument::Image(image, signature::data(random, image.bytes() as u32))
}

pub fn image_for_interpreter(image: &Image) -> interp::Image {
    let size = image.extent();
    interp::Image { size, order: image.order() as u32, channel_type: image.channel_type() as u32 }
}

pub fn sampler_for_interpreter(sampler: Sampler) -> ir::Sampler {
    let addressing =
        ADDRESSING.iter().find(|row| row.1 == sampler.addressing).map_or(ir::Addressing::None, |row| row.0);
    ir::Sampler { addressing, linear: sampler.filter == Filter::Linear, normalized: sampler.normalized }
}
