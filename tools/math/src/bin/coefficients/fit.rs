//! Near-minimax polynomials with coefficients that a float or a double can hold.

use gen_math_tools::Real;

const POINTS: usize = 160;
const ROUNDS: usize = 24;

/// The precision that a polynomial is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Precision {
    Float,
    Double,
}

impl Precision {
    pub fn round(self, number: Real) -> f64 {
        if self == Self::Float { f64::from(number.to_f64() as f32) } else { number.to_f64() }
    }

    /// Significant bits.
    pub fn bits(self) -> u32 {
        if self == Self::Float { 24 } else { 53 }
    }
}

/// What a polynomial `P` is to do at one point: `factor × P(x)` is to be `wanted`, in a result the size of `result`.
pub struct Goal {
    pub wanted: Real,
    pub factor: Real,
    pub result: Real,
}

/// A goal at `x`, scaled so that errors are relative to the result.
#[derive(Clone, Copy)]
struct Sample {
    x: Real,
    wanted: Real,
    factor: Real,
}

pub struct Fit {
    /// The constant term first.
    pub coefficients: Vec<f64>,
    /// The largest relative error of the result at the sample points, before any rounding in the evaluation.
    pub error: f64,
}

/// The shortest polynomial on `low..high` whose relative error, with exact coefficients, is below `tolerance`.
pub fn fit([low, high]: [f64; 2], goal: fn(Real) -> Goal, tolerance: f64, precision: Precision) -> Fit {
    let chebyshev_node = |k: usize| 0.5 - 0.5 * libm::cos(std::f64::consts::PI * (k as f64 + 0.5) / POINTS as f64);
    let sample = |k| {
        let x = Real::from(low + (high - low) * chebyshev_node(k));
        let Goal { wanted, factor, result } = goal(x);
        Sample { x, wanted: wanted / result, factor: factor / result }
    };
    let samples: Vec<Sample> = (0..POINTS).map(sample).collect();
    let attempt = |terms| minimax_weights(&samples, terms, tolerance).map(|weights| (terms, weights));
    let (terms, weights) = (1..40).find_map(attempt).expect("a polynomial of fewer than 40 terms is good enough");

    // Each coefficient is rounded in turn, and the later ones make up for it.
    let (mut rest, mut coefficients) = (samples.clone(), Vec::new());
    for left in (1..=terms).rev() {
        let rounded = precision.round(least_squares(&rest, &weights, left)[0]);
        coefficients.push(rounded);
        for sample in &mut rest {
            (sample.wanted, sample.factor) = (sample.wanted - sample.factor * rounded, sample.factor * sample.x);
        }
    }
    Fit { coefficients, error: rest.iter().map(|sample| sample.wanted.abs().to_f64()).fold(0.0, f64::max) }
}

/// Lawson's algorithm: the weights under which least squares comes near the minimax fit, if that is good enough.
fn minimax_weights(samples: &[Sample], terms: usize, tolerance: f64) -> Option<Vec<f64>> {
    let (mut weights, mut worst) = (vec![1.0; samples.len()], f64::INFINITY);
    for _ in 0..ROUNDS {
        let polynomial = least_squares(samples, &weights, terms);
        let at = |x: Real| polynomial.iter().rev().fold(Real::ZERO, |sum, &coefficient| sum * x + coefficient);
        let errors: Vec<f64> = samples.iter().map(|s| (s.wanted - s.factor * at(s.x)).abs().to_f64()).collect();
        worst = errors.iter().copied().fold(0.0, f64::max);
        if worst > 8.0 * tolerance {
            return None;
        }
        weights.iter_mut().zip(errors).for_each(|(weight, error)| *weight *= (error / worst).sqrt());
    }
    (worst < tolerance).then_some(weights)
}

/// Weighted least squares, by modified Gram-Schmidt on the powers of `x`.
fn least_squares(samples: &[Sample], weights: &[f64], terms: usize) -> Vec<Real> {
    let dot = |a: &[Real], b: &[Real]| a.iter().zip(b).map(|(&a, &b)| a * b).sum::<Real>();
    let mut columns = vec![samples.iter().zip(weights).map(|(s, &weight)| s.factor * weight).collect::<Vec<_>>()];
    for k in 1..terms {
        columns.push(columns[k - 1].iter().zip(samples).map(|(&lower, s)| lower * s.x).collect());
    }
    columns.push(samples.iter().zip(weights).map(|(s, &weight)| s.wanted * weight).collect());

    let mut triangle = vec![vec![Real::ZERO; terms + 1]; terms];
    for (k, row) in triangle.iter_mut().enumerate() {
        let (done, later) = columns.split_at_mut(k + 1);
        let scale = dot(&done[k], &done[k]).recip();
        for (column, entry) in later.iter_mut().zip(&mut row[k + 1..]) {
            *entry = dot(&done[k], column) * scale;
            column.iter_mut().zip(&done[k]).for_each(|(value, &along)| *value = *value - along * *entry);
        }
    }
    let mut solution = vec![Real::ZERO; terms];
    for k in (0..terms).rev() {
        solution[k] = triangle[k][terms] - dot(&triangle[k][k + 1..terms], &solution[k + 1..]);
    }
    solution
}
