//! Operands: the special values first, then random ones of several kinds.

use std::f64::consts::{FRAC_PI_2, LN_2, PI};

use fastrand::Rng;
use gen_compiler::ir::Type;

use crate::catalogue::{Function, Kind};
use crate::error::Limits;

/// `count` pairs of operands, each a value of its type. A function of one operand ignores the second.
pub fn generate(function: &Function, ty: Type, count: usize, seed: u64) -> Vec<[f64; 2]> {
    let floats = special_floats(ty);
    let seconds = match function.second_operand {
        Some(Kind::Float) => floats.clone(),
        Some(Kind::Int) => [0, 1, -1, 2, -2, 3, -3, 150, -150, 2100, -2100, i32::MAX, i32::MIN].map(f64::from).into(),
        None => vec![1.0],
    };
    let mut pairs: Vec<_> = floats.iter().flat_map(|&x| seconds.iter().map(move |&y| [x, y])).collect();
    if ty == Type::F16 && function.second_operand.is_none() && count >= 1 << 16 {
        return (0..1 << 16).map(|bits| [ty.decode_float(bits), 1.0]).collect();
    }
    let mut random = Random { rng: Rng::with_seed(seed), ty, range: function.range };
    pairs.extend((0..count).map(|_| {
        let x = random.float();
        [x, function.second_operand.map_or(1.0, |kind| random.second(kind, x))]
    }));
    pairs
}

fn special_floats(ty: Type) -> Vec<f64> {
    let Limits { least_normal, .. } = Limits::of(ty);
    let infinity = ty.encode_float(f64::INFINITY);
    let edges =
        [1, infinity - 1, ty.encode_float(1.0) - 1, ty.encode_float(1.0) + 1, ty.encode_float(least_normal) - 1];
    // The last two are the float and the double that are nearest to a multiple of π/2.
    let numbers = [
        0.0,
        least_normal,
        0.25,
        0.5,
        1.0,
        1.5,
        2.0,
        3.0,
        PI,
        FRAC_PI_2,
        f64::INFINITY,
        7.729179e28,
        5.319372648326541e255,
    ];
    let sizes =
        edges.into_iter().chain(numbers.map(|number| ty.encode_float(number))).map(|bits| ty.decode_float(bits));
    sizes.flat_map(|size| [size, -size]).chain([f64::NAN]).collect()
}

struct Random {
    rng: Rng,
    ty: Type,
    range: [f64; 2],
}

impl Random {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.rng.f64()
    }

    fn rounded(&self, number: f64) -> f64 {
        self.ty.decode_float(self.ty.encode_float(number))
    }

    /// From -1 to 1, with every number of leading zeros that the type's precision can show.
    fn small(&mut self) -> f64 {
        libm::scalbn(self.between(-1.0, 1.0), -self.rng.i32(0..Limits::of(self.ty).precision + 2))
    }

    fn float(&mut self) -> f64 {
        let [low, high] = self.range;
        let inside = self.between(low, high);
        let number = match self.rng.u8(0..10) {
            0..=2 => return self.ty.decode_float(self.rng.u64(..)),
            3 | 4 => inside,
            // Doubles overflow and vanish eight times further out.
            5 => inside * 8.0,
            6 => inside * self.small().abs(),
            7 => self.between(-2.0, 2.0),
            8 => (inside * 2.0).round() / 2.0 + self.small(),
            _ => (inside / FRAC_PI_2).round() * FRAC_PI_2 + self.small(),
        };
        self.rounded(number)
    }

    fn second(&mut self, kind: Kind, x: f64) -> f64 {
        // An exponent that takes `x` somewhere between vanishing and overflow.
        let reach = f64::from(Limits::of(self.ty).overflow_exponent) * LN_2;
        let exponent = self.between(-1.1, 1.1) * reach / libm::log(x.abs());
        let number = match (self.rng.u8(0..6), kind) {
            (0, _) => exponent,
            (1, _) => exponent.round(),
            (2, _) => self.between(-12.0, 12.0).round(),
            (3, Kind::Float) => x * self.between(-3.0, 3.0),
            (_, Kind::Float) => self.float(),
            (_, Kind::Int) => f64::from(self.rng.i32(..) >> self.rng.u8(0..32)),
        };
        if kind == Kind::Int { f64::from(number as i32) } else { self.rounded(number) }
    }
}
