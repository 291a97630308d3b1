//! What a sampler gives: "Image Addressing and Filtering" in the OpenCL C 3.0 specification.

use super::datum::Datum;
use super::texel::{Colour, Texels};
use crate::{Addressing, Sampler, Type};

/// The two texels around a coordinate, each with its weight.
type Neighbours = [(i64, f64); 2];

pub(super) fn sample(texels: &Texels, sampler: Sampler, at: [f32; 3]) -> Colour {
    let unspecified = [Datum::unspecified(Type::I32); 4];
    let mut axes = [[(0, 1.0), (0, 0.0)]; 3];
    for (axis, &coordinate) in at.iter().enumerate().take(texels.ty.coordinates()) {
        let size = i64::from(texels.image.size[axis]);
        if !coordinate.is_finite() {
            return unspecified;
        } else if axis < texels.ty.dimensions() {
            axes[axis] = neighbours(sampler, coordinate, size);
        } else {
            axes[axis][0].0 = (libm::roundevenf(coordinate) as i64).clamp(0, size - 1);
        }
    }
    let mut sums = [Some(0.0); 4];
    for corner in 0..8 {
        let picked = [0, 1, 2].map(|axis| axes[axis][corner >> axis & 1]);
        let (place, weight) = (picked.map(|it| it.0), picked.iter().map(|it| it.1).product::<f64>());
        if weight == 0.0 {
            continue;
        } else if sampler.addressing == Addressing::None && texels.start(place).is_none() {
            return unspecified;
        } else if !sampler.linear {
            return texels.read(place);
        }
        for (sum, channel) in sums.iter_mut().zip(texels.read(place)) {
            *sum = sum.zip(channel.get()).map(|(sum, bits)| sum + weight * Type::F32.decode_float(bits));
        }
    }
    sums.map(|sum| sum.map_or(unspecified[0], |sum| Datum::known(Type::F32.encode_float(sum))))
}

fn neighbours(sampler: Sampler, coordinate: f32, size: i64) -> Neighbours {
    let folded = match sampler.addressing {
        Addressing::Repeat => coordinate - libm::floorf(coordinate),
        Addressing::MirroredRepeat => (coordinate - 2.0 * libm::roundevenf(0.5 * coordinate)).abs(),
        _ => coordinate,
    };
    let scaled = if sampler.normalized { folded * size as f32 } else { folded };
    let from_centre = if sampler.linear { scaled - 0.5 } else { scaled };
    let first = libm::floorf(from_centre);
    let share = if sampler.linear { f64::from(from_centre - first) } else { 0.0 };
    let address = |index: i64| match sampler.addressing {
        Addressing::Repeat => index.rem_euclid(size),
        Addressing::ClampToEdge | Addressing::MirroredRepeat => index.clamp(0, size - 1),
        Addressing::Clamp | Addressing::None => index,
    };
    [(address(first as i64), 1.0 - share), (address((first as i64).saturating_add(1)), share)]
}
