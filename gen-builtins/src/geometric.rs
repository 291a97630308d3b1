//! Functions of whole vectors, which are never empty.

use alloc::vec::Vec;

use gen_ir::Type;

use crate::expr::Val;
use crate::float::Format;
use crate::math::{self, native};

/// It starts at the last component. In homogeneous coordinates that is 1, and the first product then folds away.
pub(crate) fn dot<'e>(x: &[Val<'e>], y: &[Val<'e>]) -> Val<'e> {
    let last = x.len() - 1;
    x[..last].iter().zip(y).rev().fold(x[last] * y[last], |sum, (&x, &y)| x.fma(y, sum))
}

pub(crate) fn difference<'e>(x: &[Val<'e>], y: &[Val<'e>]) -> Vec<Val<'e>> {
    x.iter().zip(y).map(|(&x, &y)| x - y).collect()
}

fn scaled<'e>(x: &[Val<'e>], factor: Val<'e>) -> Vec<Val<'e>> {
    x.iter().map(|&x| x * factor).collect()
}

/// A fourth component is 0.
pub(crate) fn cross<'e>(x: &[Val<'e>], y: &[Val<'e>]) -> Vec<Val<'e>> {
    let component = |lane: usize| {
        let (next, last) = ((lane + 1) % 3, (lane + 2) % 3);
        if lane == 3 { x[0].like(0.0) } else { x[next].fma(y[last], -(x[last] * y[next])) }
    };
    (0..x.len()).map(component).collect()
}

/// Halves become floats, in which their squares neither overflow nor vanish.
fn widened<'e>(x: &[Val<'e>]) -> Vec<Val<'e>> {
    x.iter().map(|&x| if x.ty() == Type::F16 { x.to(Type::F32) } else { x }).collect()
}

pub(crate) fn fast_length<'e>(x: &[Val<'e>]) -> Val<'e> {
    let wide = widened(x);
    if let [only] = x { only.abs() } else { dot(&wide, &wide).sqrt().to(x[0].ty()) }
}

/// A zero vector stays as it is.
pub(crate) fn fast_normalize<'e>(x: &[Val<'e>]) -> Vec<Val<'e>> {
    let wide = widened(x);
    let square = dot(&wide, &wide);
    let inverse = if square.is_double() { math::rsqrt(square) } else { native::rsqrt(square) };
    let factor = inverse.min(Format::of(square.ty()).largest_power());
    wide.iter().map(|&each| (each * factor).to(x[0].ty())).collect()
}

/// Whether a sum of squares has neither overflowed nor lost terms that matter to underflow.
fn is_in_range(square: Val<'_>) -> Val<'_> {
    let format = Format::of(square.ty());
    square.ge(format.least_normal() / format.epsilon()) & square.lt(f64::INFINITY)
}

/// The power of two that brings back into range a vector whose `square` is not, and its reciprocal.
fn rescaling(square: Val<'_>) -> [Val<'_>; 2] {
    let up = Format::power(Format::of(square.ty()).bias() * 3 / 4);
    let is_small = square.lt(1.0);
    [is_small.select(square.like(up), 1.0 / up), is_small.select(square.like(1.0 / up), up)]
}

pub(crate) fn length<'e>(x: &[Val<'e>]) -> Val<'e> {
    if x.len() == 1 || x[0].ty() == Type::F16 {
        return fast_length(x);
    }
    let square = dot(x, x);
    let rescaled = || {
        let [there, back] = rescaling(square);
        fast_length(&scaled(x, there)) * back
    };
    is_in_range(square).choose(|| square.sqrt(), rescaled)
}

/// As OpenCL defines it: a zero vector stays, and infinite components count as 1 beside the others' 0.
pub(crate) fn normalize<'e>(x: &[Val<'e>]) -> Vec<Val<'e>> {
    const MOST: usize = 4;
    if let &[only] = x {
        return alloc::vec![only.abs().gt(0.0).select(only.like(1.0).copysign(only), only)];
    }
    let wide = widened(x);
    let square = dot(&wide, &wide);
    let padded = |vector: Vec<Val<'e>>| core::array::from_fn::<_, MOST, _>(|lane| vector[lane.min(vector.len() - 1)]);
    let unusual = || {
        let there = rescaling(square)[0];
        let near = scaled(&wide, there);
        let has_infinity = dot(&near, &near).eq(f64::INFINITY);
        let unit = |x: Val<'e>| x.abs().eq(f64::INFINITY).select(x.clamp(-1.0, 1.0), x * 0.0);
        let finite: Vec<_> = wide.iter().map(|&x| x.except(has_infinity, unit(x))).collect();
        let there = there.except(has_infinity, 1.0);
        let near = scaled(&finite, there);
        let square = dot(&near, &near);
        let factor = math::rsqrt(square).except(square.eq(0.0), 1.0);
        // Scaling up comes first and scaling down last, so that a small component is never denormal on the way.
        padded(finite.into_iter().map(|x| x * there.max(1.0) * factor * there.min(1.0)).collect())
    };
    let result = is_in_range(square).branch(|| padded(scaled(&wide, math::rsqrt(square))), unusual);
    result.into_iter().zip(x).map(|(result, x)| result.to(x.ty())).collect()
}

pub(crate) fn face_forward<'e>([normal, incident, reference]: [&[Val<'e>]; 3]) -> Vec<Val<'e>> {
    let faces = dot(reference, incident).lt(0.0);
    normal.iter().map(|&n| faces.select(n, -n)).collect()
}

pub(crate) fn reflect<'e>([incident, normal]: [&[Val<'e>]; 2]) -> Vec<Val<'e>> {
    let factor = dot(normal, incident) * -2.0;
    incident.iter().zip(normal).map(|(&i, &n)| n.fma(factor, i)).collect()
}

pub(crate) fn refract<'e>([incident, normal]: [&[Val<'e>]; 2], ratio: Val<'e>) -> Vec<Val<'e>> {
    let cosine = dot(normal, incident);
    let ratio = ratio.to(cosine.ty());
    let k = (ratio * ratio).fma(cosine.fma(cosine, -1.0), 1.0);
    let (along_normal, is_reflected) = (-ratio.fma(cosine, k.sqrt()), k.lt(0.0));
    incident.iter().zip(normal).map(|(&i, &n)| n.fma(along_normal, ratio * i).except(is_reflected, 0.0)).collect()
}
