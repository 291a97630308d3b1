//! The texels that a sample is made of (OpenCL C 3.0, "Image Addressing and Filtering").

use gen_zebin::{Addressing, Filter, Image, Sampler};
use smallvec::{SmallVec, smallvec};

/// Between this and 0, a chip may take the first texel for the border (Beignet's `ocl_image.cl`).
const JUST_OUTSIDE: f32 = -1.0 / (1 << 20) as f32;

/// A texel's place, which may be outside the image, and its weight.
pub(crate) type Tap = ([i64; 3], f64);

/// The texels with a share in the sample at `coordinates`. `None` where a chip's answer cannot be relied on.
pub(crate) fn taps(image: &Image, sampler: Sampler, coordinates: [f32; 3]) -> Option<SmallVec<[Tap; 8]>> {
    let (mut taps, sizes): (SmallVec<[Tap; 8]>, _) = (smallvec![([0; 3], 1.0)], image.size());
    for (axis, (&size, s)) in sizes.iter().zip(coordinates).enumerate() {
        let (size, is_layer) = (i64::from(size), image.ty().is_array() && axis + 1 == sizes.len());
        let is_bordered = !is_layer && (sampler.addressing, sampler.filter) == (Addressing::Clamp, Filter::Nearest);
        if !s.is_finite() || is_bordered && JUST_OUTSIDE < s && s < 0.0 {
            return None;
        }
        let (first, second, fraction) = match is_layer {
            true => ((s.round_ties_even() as i64).clamp(0, size - 1), 0, 0.0),
            false => along(sampler, s, size),
        };
        for index in 0..taps.len() {
            let (mut place, weight) = taps[index];
            place[axis] = first;
            taps[index] = (place, weight * (1.0 - fraction));
            if fraction > 0.0 {
                place[axis] = second;
                taps.push((place, weight * fraction));
            }
        }
    }
    Some(taps)
}

/// The specification's `i0`, `i1` and `a` for the coordinate `s`, on an axis of `size` texels.
fn along(sampler: Sampler, s: f32, size: i64) -> (i64, i64, f64) {
    let u = match sampler.addressing {
        _ if !sampler.normalized => s,
        Addressing::Repeat => (s - s.floor()) * size as f32,
        Addressing::MirroredRepeat => (s - 2.0 * (s / 2.0).round_ties_even()).abs() * size as f32,
        _ => s * size as f32,
    };
    let (i0, a) = match sampler.filter {
        Filter::Linear => ((u - 0.5).floor(), (u - 0.5) - (u - 0.5).floor()),
        _ => (u.floor(), 0.0),
    };
    let [i0, i1] = [i0 as i64, (i0 as i64).saturating_add(1)].map(|i| match sampler.addressing {
        Addressing::Repeat if i < 0 => i + size,
        Addressing::Repeat if i >= size => i - size,
        Addressing::ClampToEdge | Addressing::MirroredRepeat => i.clamp(0, size - 1),
        _ => i,
    });
    (i0, i1, a.into())
}
