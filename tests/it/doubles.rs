//! Doubles on the targets that have none, against the host's.

use gen_compiler::ir::{Builder, FloatCond, Kernel, Module, Op, Param, Space, Type};
use gen_compiler::zebin::Grid;
use gen_compiler::{Compiler, Target};
use gen_sim::{Argument, MathAccuracy, Simulator};

/// Replaces the first of each three words with `op` of as many as it takes.
fn module(op: Op, from: Type, to: Type, operands: i64) -> Module {
    let mut b = Builder::kernel("k", Kernel::new([Param::pointer("rows", Space::Global)]));
    let id = b.global_id(0);
    let row = b.element(b.param(0), id, 24);
    let addresses: Vec<_> = (0..operands).map(|n| b.offset(row, 8 * n)).collect();
    let args: Vec<_> = addresses.into_iter().map(|address| b.load(from, Space::Global, address)).collect();
    let result = b.inst(op, to, &args);
    let bits = if to.is_float() { b.convert(Op::Bitcast, to.to_int(), result) } else { result };
    let word = b.convert(Op::ZExt, Type::I64, bits);
    b.store(Space::Global, row, word);
    b.ret(&[]);
    let mut module = Module::new();
    module.add_function(b.finish().unwrap());
    module
}

fn mix(n: u64) -> u64 {
    let bits = (n + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (bits ^ bits >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(27)
}

/// A double near where formats end or integers do, with a fraction that is random or makes ties and carries.
fn double(seed: u64) -> u64 {
    const EXPONENTS: [u64; 20] =
        [0, 0, 1, 2, 52, 511, 873, 897, 970, 1022, 1023, 1023, 1024, 1054, 1075, 1086, 1150, 1535, 2046, 2047];
    let [a, b, c, d] = [0, 1, 2, 3].map(|n| mix(4 * seed + n));
    let exponent = (EXPONENTS[(a % 20) as usize] + (a >> 8) % 8 / 5 * ((a >> 16) % 30)).min(2047);
    let fraction = [0, !0, 1 << (c % 52), !0 << (c % 52), c >> (d % 64), c << (d % 52), c, c][(b % 8) as usize];
    a & 1 << 63 | exponent << 52 | fraction & ((1 << 52) - 1)
}

/// Some second operands nearly cancel the first, and some third ones the product.
fn rows() -> Vec<[u64; 3]> {
    let row = |n: u64| {
        let [x, y, z] = [0, 1, 2].map(|part| double(3 * n + part));
        let product = (-f64::from_bits(x) * f64::from_bits(y)).to_bits();
        [
            x,
            if n.is_multiple_of(8) { x ^ y & 1 << 63 ^ mix(n) >> (12 + n / 8 % 52) } else { y },
            if n % 4 == 1 { product ^ n >> 2 & 3 } else { z },
        ]
    };
    (0..1 << 15).map(row).collect()
}

fn check(op: Op, from: Type, to: Type, operands: i64, right: impl Fn([u64; 3]) -> u64) {
    let (module, rows) = (module(op, from, to, operands), rows());
    let is_nan = |bits| to.is_float() && to.decode_float(bits).is_nan();
    for (target, accuracy) in
        [(Target::IVB, MathAccuracy::WorstCase), (Target::ICL, MathAccuracy::High), (Target::TGL, MathAccuracy::Low)]
    {
        let program = Compiler::new(target).compile(&module).unwrap().program;
        let mut arguments = [Argument::Buffer(rows.iter().flatten().flat_map(|word| word.to_le_bytes()).collect())];
        let (simulator, grid) = (Simulator::new(target).strict(true).timing(false), Grid::new(&[rows.len() as u32]));
        simulator.math(accuracy).run(&program, "k", &grid, &mut arguments).unwrap();
        for (&row, &got) in rows.iter().zip(arguments[0].bytes().as_chunks().0.iter().step_by(3)) {
            let (got, wanted) = (u64::from_le_bytes(got), right(row));
            assert!(
                got == wanted || is_nan(got) && is_nan(wanted),
                "{op:?} of {row:x?} on {target}: {got:#x}, not {wanted:#x}"
            );
        }
    }
}

fn check_arithmetic(op: Op, operands: i64, right: fn([f64; 3]) -> f64) {
    check(op, Type::F64, Type::F64, operands, |row| right(row.map(f64::from_bits)).to_bits());
}

#[test]
fn sums_and_products_are_correctly_rounded() {
    check_arithmetic(Op::FAdd, 2, |[x, y, _]| x + y);
    check_arithmetic(Op::FSub, 2, |[x, y, _]| x - y);
    check_arithmetic(Op::FMul, 2, |[x, y, _]| x * y);
    check_arithmetic(Op::Fma, 3, |[x, y, z]| x.mul_add(y, z));
}

#[test]
fn quotients_and_roots_are_correctly_rounded() {
    check_arithmetic(Op::FDiv, 2, |[x, y, _]| x / y);
    check_arithmetic(Op::Sqrt, 1, |[x, ..]| x.sqrt());
}

#[test]
fn whole_numbers_and_comparisons_are_exact() {
    check_arithmetic(Op::Floor, 1, |[x, ..]| x.floor());
    check_arithmetic(Op::Ceil, 1, |[x, ..]| x.ceil());
    check_arithmetic(Op::RoundZero, 1, |[x, ..]| x.trunc());
    check_arithmetic(Op::RoundEven, 1, |[x, ..]| x.round_ties_even());
    for (cond, holds) in
        [(FloatCond::Lt, f64::lt as fn(&f64, &f64) -> bool), (FloatCond::Ge, f64::ge), (FloatCond::Ne, f64::ne)]
    {
        check(Op::FCmp(cond), Type::F64, Type::Bool, 2, |[x, y, _]| {
            holds(&f64::from_bits(x), &f64::from_bits(y)).into()
        });
    }
}

#[test]
fn conversions_are_correctly_rounded() {
    use Type::*;
    check(Op::FConvert, F64, F32, 1, |[x, ..]| (f64::from_bits(x) as f32).to_bits().into());
    check(Op::FConvert, F64, F16, 1, |[x, ..]| F16.encode_float(f64::from_bits(x)));
    check(Op::FConvert, F32, F64, 1, |[x, ..]| f64::from(f32::from_bits(x as u32)).to_bits());
    check(Op::FToS, F64, I64, 1, |[x, ..]| f64::from_bits(x) as i64 as u64);
    check(Op::FToU, F64, I32, 1, |[x, ..]| (f64::from_bits(x) as u32).into());
    check(Op::SToF, I64, F64, 1, |[x, ..]| (x as i64 as f64).to_bits());
    check(Op::UToF, I64, F64, 1, |[x, ..]| (x as f64).to_bits());
}
