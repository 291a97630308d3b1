//! The launch of each shader in `tests/shaders`, with its result computed in Rust.

use std::array::from_fn;

/// Buffers are words. The first is the one that the shader writes.
pub struct Case {
    pub global: [u32; 3],
    pub buffers: Vec<Vec<u32>>,
    pub push_constants: Option<Vec<u32>>,
    /// A specialisation constant or override, and its value.
    pub constant: Option<(u32, i32)>,
    pub expected: Expected,
}

pub enum Expected {
    Words(Vec<u32>),
    Floats(Vec<f64>),
}

impl Case {
    fn new<const N: usize>(items: u32, buffers: [Vec<u32>; N], expected: Expected) -> Self {
        Self { global: [items, 1, 1], buffers: buffers.into(), push_constants: None, constant: None, expected }
    }

    /// A shader that fills its first buffer from its second.
    fn mapping(items: u32, input: Vec<u32>, expected: Expected) -> Self {
        let count = match &expected {
            Expected::Words(words) => words.len(),
            Expected::Floats(floats) => floats.len(),
        };
        Self::new(items, [vec![0; count], input], expected)
    }

    fn grid(self, width: u32, height: u32) -> Self {
        Self { global: [width, height, 1], ..self }
    }
}

fn words(results: impl IntoIterator<Item = u32>) -> Expected {
    Expected::Words(results.into_iter().collect())
}

fn floats(results: impl IntoIterator<Item = f64>) -> Expected {
    Expected::Floats(results.into_iter().collect())
}

fn random_words(count: usize) -> Vec<u32> {
    let next = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    std::iter::successors(Some(count as u64), next).skip(2).take(count).map(|state| (state >> 32) as u32).collect()
}

/// Between -1 and 1, and exact as floats.
fn random(count: usize) -> Vec<f64> {
    random_words(count).into_iter().map(|word| f64::from(word as i32 >> 12 | 1) / f64::from(1 << 19)).collect()
}

fn bits(numbers: &[f64]) -> Vec<u32> {
    numbers.iter().map(|&number| (number as f32).to_bits()).collect()
}

type Vector = [f64; 3];

fn dot(a: Vector, b: Vector) -> f64 {
    (0..3).map(|k| a[k] * b[k]).sum()
}

fn cross(a: Vector, b: Vector) -> Vector {
    from_fn(|k| a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3])
}

pub fn saxpy() -> Case {
    let (y, x) = (random(100), random(101));
    Case::new(128, [bits(&y), bits(&x), bits(&[2.5])], floats(y.iter().zip(&x).map(|(y, x)| y + 2.5 * x)))
}

pub fn reduce() -> Case {
    let input: Vec<u32> = random_words(192).iter().map(|word| word >> 8).collect();
    Case::mapping(192, input.clone(), words(input.chunks(64).map(|group| group.iter().sum())))
}

pub fn scan() -> Case {
    let data: Vec<u32> = random_words(128).iter().map(|word| word >> 8).collect();
    Case::new(128, [data.clone()], words((1..=128).map(|end| data[..end].iter().sum())))
}

pub fn histogram() -> Case {
    let input = random_words(160);
    let counts = (0..16).map(|bin| input.iter().filter(|&word| word >> 28 == bin).count() as u32);
    Case::mapping(160, input.clone(), words(input.iter().copied().max().into_iter().chain(counts)))
}

pub fn matmul() -> Case {
    let (a, b) = (random(256), &random(257)[..256]);
    let product = (0..256).map(|at| (0..16).map(|k| a[at / 16 * 16 + k] * b[k * 16 + at % 16]).sum());
    Case::new(0, [vec![0; 256], bits(&a), bits(b)], floats(product)).grid(16, 16)
}

pub fn blur() -> Case {
    const WEIGHTS: [f64; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
    let picture = random(16 * 8);
    let near = |at: usize, tap: usize, size: usize| (at + tap).saturating_sub(2).min(size - 1);
    let tap = |at: usize, k: usize| {
        WEIGHTS[k % 5] * WEIGHTS[k / 5] * picture[near(at / 16, k / 5, 8) * 16 + near(at % 16, k % 5, 16)]
    };
    Case::mapping(0, bits(&picture), floats((0..128).map(|at| (0..25).map(|k| tap(at, k)).sum()))).grid(16, 8)
}

pub fn particles() -> Case {
    let (mut particles, field, dt) = (random(32 * 8), [0.5, -0.25, 1.0], 0.125);
    particles.chunks_mut(8).for_each(|particle| particle[3] += 2.0);
    let step = |p: &[f64]| {
        let (position, velocity): (Vector, Vector) = (from_fn(|k| p[k]), from_fn(|k| p[4 + k]));
        let distance = dot(position, position).sqrt();
        let v: Vector = from_fn(|k| {
            velocity[k] + (cross(velocity, field)[k] - position[k] / distance / (1.0 + distance)) * dt / p[3]
        });
        [p[0] + v[0] * dt, p[1] + v[1] * dt, p[2] + v[2] * dt, p[3], v[0], v[1], v[2], p[7]]
    };
    Case::new(
        32,
        [bits(&particles), bits(&[field[0], field[1], field[2], dt])],
        floats(particles.chunks(8).flat_map(step)),
    )
}

pub fn skinning() -> Case {
    let (vertices, pose) = (random(32 * 4), random(64));
    let moved = |(index, v): (usize, &[f64])| {
        let blend = |at: usize| pose[index % 3 * 16 + at] * v[3] + pose[(index + 1) % 3 * 16 + at] * (1.0 - v[3]);
        let posed: [f64; 4] =
            from_fn(|row| (0..3).map(|column| blend(column * 4 + row) * v[column]).sum::<f64>() + blend(12 + row));
        from_fn::<_, 4, _>(|row| {
            (0..4).map(|k| pose[48 + row * 4 + k] * posed[k]).sum::<f64>() + pose[48 + index % 4 * 4 + 1]
        })
    };
    Case::new(32, [bits(&vertices), bits(&pose)], floats(vertices.chunks(4).enumerate().flat_map(moved)))
}

pub fn collatz() -> Case {
    let sequence =
        |start| std::iter::successors(Some(start), |n: &u32| Some(if n % 2 == 1 { 3 * n + 1 } else { n / 2 }));
    let steps = |start| sequence(start).take(21).position(|n| n == 1).map_or(u32::MAX, |count| count as u32);
    Case { constant: Some((7, 20)), ..Case::new(48, [(1..=48).collect()], words((1..=48).map(steps))) }
}

pub fn life() -> Case {
    let cells: Vec<u32> = random_words(96).iter().map(|word| word >> 31).collect();
    let block = |at: usize| (0..9).map(|k| cells[(at / 12 + 7 + k / 3) % 8 * 12 + (at + 11 + k % 3) % 12]).sum::<u32>();
    let next = (0..96).map(|at| u32::from(block(at) == 3 || block(at) == 4 && cells[at] == 1));
    Case::mapping(0, cells.clone(), words(next)).grid(12, 8)
}

pub fn sort() -> Case {
    let mut sorted = random_words(64);
    sorted.sort_by_key(|&key| key as i32);
    Case::new(64, [random_words(64)], words(sorted))
}

pub fn tonemap() -> Case {
    let grade = |pixel: u32| {
        let channels = pixel.to_le_bytes().map(|byte| f64::from(byte) / 255.0);
        let exposed: Vector = from_fn(|k| 1.0 - (-2.0 * channels[k].powf(2.2)).exp());
        let [r, g, b] = exposed.map(|channel| 0.75 * channel + 0.25 * dot(exposed, [0.25, 0.5, 0.25]));
        let t = (2.0 * channels[3] - 0.5).clamp(0.0, 1.0);
        [r, g, b, t * t * (3.0 - 2.0 * t)]
    };
    let pixels = [vec![0, u32::MAX], random_words(62)].concat();
    Case::mapping(64, pixels.clone(), floats(pixels.into_iter().flat_map(grade)))
}

pub fn gaussian() -> Case {
    let pair = |index: u32| {
        let mut state = 12345 + index;
        let [first, second] = [(); 2].map(|()| {
            state = state.wrapping_mul(747796405).wrapping_add(2891336453);
            (f64::from((state >> ((state >> 28) + 4) ^ state).wrapping_mul(277803737) >> 9) + 0.5) / 16777216.0
        });
        let (sin, cos) = (720.0 * second).to_radians().sin_cos();
        [cos, sin].map(|each| each * (-2.0 * first.ln()).sqrt())
    };
    Case::new(64, [vec![0; 128]], floats((0..64).flat_map(pair)))
}

pub fn bitmap() -> Case {
    let input = [vec![7, 0, u32::MAX], random_words(30)].concat();
    let facts = |(count, word): (u32, u32)| {
        let (offset, mask) = ((32 - count) / 2, ((1u64 << count) - 1) as u32);
        let field = word >> offset & mask;
        let highest = |word: u32| word.checked_ilog2().unwrap_or(u32::MAX);
        [
            word.count_ones(),
            word.reverse_bits(),
            if word == 0 { u32::MAX } else { word.trailing_zeros() },
            highest(word),
            highest(word.min(!word)),
            field,
            if field > mask / 2 { field | !mask } else { field },
            word & !(mask << offset) | (0x5555_5555 & mask) << offset,
        ]
    };
    Case::mapping(33, input.clone(), words((0..).zip(input).flat_map(facts)))
}

pub fn compact() -> Case {
    let kept: Vec<u32> = random_words(64).into_iter().filter(|word| word % 2 == 1).collect();
    Case::mapping(64, random_words(64), words([kept.len() as u32].into_iter().chain(kept)))
}

pub fn softmax() -> Case {
    let data = random(16 * 5);
    let row = |row: &[f64]| {
        from_fn::<_, 5, _>(|k| 1.0 / row.iter().map(|other| ((other - row[k]) / 0.25).exp()).sum::<f64>())
    };
    Case {
        push_constants: Some(vec![5, 0.25f32.to_bits()]),
        ..Case::new(16, [bits(&data)], floats(data.chunks(5).flat_map(row)))
    }
}

pub fn machine() -> Case {
    let run = |(index, program): (u32, u32)| {
        let mut registers = [index, 2, 3, 5];
        for step in 0..8 {
            let (at, other) = (step % 4, registers[(step + 1) % 4]);
            match program >> (4 * step) & 15 {
                0 | 1 => registers[at] = registers[at].wrapping_add(other),
                2 => registers[at] = registers[at].wrapping_mul(other),
                3..=5 => registers[at] ^= other << 3,
                6 => registers.rotate_right(1),
                9 => continue,
                amount => registers[at] = registers[at].wrapping_sub(amount),
            }
            registers[0] = registers[0].wrapping_add(1);
        }
        registers
    };
    Case::mapping(64, random_words(64), words((0..).zip(random_words(64)).flat_map(run)))
}

pub fn quantize() -> Case {
    let attributes: Vec<f64> = random(64).iter().map(|x| x * 1.25).collect();
    let on_grid = |x: f64, least: f64, steps: f64| (x.clamp(least, 1.0) * steps).round_ties_even() / steps;
    let half = |x: f64| on_grid(x / 2.0, -1.0, (11.0 - x.abs().log2().floor().max(-14.0)).exp2()) * 2.0;
    let formats = |v: &[f64]| {
        let normalized = [(0.0, 255.0), (-1.0, 127.0), (0.0, 65535.0), (-1.0, 32767.0)];
        let pairs = normalized.into_iter().flat_map(|(least, steps)| [0, 1].map(|k| on_grid(v[k], least, steps)));
        pairs.chain([half(v[0]), half(v[1])]).collect::<Vec<_>>()
    };
    Case::mapping(32, bits(&attributes), floats(attributes.chunks(2).flat_map(formats)))
}

pub fn optics() -> Case {
    let rays = random(32 * 4);
    let meet = |raw: &[f64]| {
        let raw: Vector = from_fn(|k| raw[k]);
        let (ray, up) = (raw.map(|each| each / dot(raw, raw).sqrt()), [0.0, 0.6, 0.8]);
        let normal = up.map(|each| -each * dot(ray, up).signum());
        let cosine = -dot(ray, normal);
        let mirrored: Vector = from_fn(|k| ray[k] + 2.0 * cosine * normal[k]);
        let sine_out = 1.25 * cosine.acos().sin();
        let bend = |k: usize| 1.25 * (ray[k] + cosine * normal[k]) - sine_out.asin().cos() * normal[k];
        let bent: Vector = if sine_out > 1.0 { [0.0; 3] } else { from_fn(bend) };
        let volume = dot(cross(ray, mirrored), [0.6, 0.8, 0.0]);
        [&normal[..], &[cosine.acos()], &mirrored, &[2.0 * cosine], &bent, &[volume]].concat()
    };
    Case::mapping(32, bits(&rays), floats(rays.chunks(4).flat_map(meet)))
}

pub fn plot() -> Case {
    let row = |x: f64| {
        let exponent = x.abs().log2().floor() + 1.0;
        let curves = [x.tan(), x.asin(), x.atan(), x.atan2(-0.5), x.sinh(), x.cosh(), x.tanh(), x.asinh()];
        let more = [(x + 2.0).acosh(), x.atanh(), x.exp2(), (x + 4.0).log2(), (x + 2.0).powf(-0.5), x.to_degrees()];
        let steps = [x.signum(), x - x.floor(), (5.0 * x).round_ties_even(), f64::from(x >= 0.25)];
        let parts = [(5.0 * x).fract(), (5.0 * x).trunc(), x / exponent.exp2(), exponent, 8.0 * x, 5.0 * x % 1.5];
        [&curves[..], &more, &steps, &parts].concat()
    };
    Case::mapping(32, bits(&random(32)), floats(random(32).into_iter().flat_map(row)))
}

pub fn crc() -> Case {
    let checksum = |word: u32| !(0..32).fold(!word, |crc, _| crc >> 1 ^ ((crc & 1) * 0xedb8_8320));
    Case::mapping(32, random_words(32), words(random_words(32).into_iter().map(checksum)))
}

pub fn guarantees() -> Case {
    let odd = [0, -1, i32::MIN, 35, 1 << 30].map(i32::cast_unsigned);
    Case::new(
        1,
        [vec![77; 11], odd.into(), vec![1, 2, 4, 8]],
        words([9, 0, i32::MIN, 0, 8, 0, 7, 0, -1, 4, 77].map(i32::cast_unsigned)),
    )
}

pub fn solve() -> Case {
    Case::new(8, [bits(&random(32)), bits(&random(128))], floats(random(32).iter().map(|x| 2.0 * x)))
}

pub fn quads() -> Case {
    let values = random_words(32);
    let row = |i: usize| {
        let (quad, x, across) = (&values[i & !3..][..4], values[i], values[i ^ 3]);
        let sum = quad.iter().fold(0u32, |sum, &each| sum.wrapping_add(each));
        let some = if i % 4 == 1 { 0 } else { quad[0].max(quad[2]).max(quad[3]) };
        let high = ((u64::from(x) * u64::from(across)) >> 32) as u32;
        [
            across,
            quad[2],
            values[i ^ 1],
            values[i ^ 1],
            sum,
            some,
            1,
            0,
            0,
            (x > !across).into(),
            (x < across).into(),
            high,
        ]
    };
    Case::mapping(32, values.clone(), words((0..32).flat_map(row)))
}
