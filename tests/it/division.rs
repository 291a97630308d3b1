//! 64-bit division, and from Xe-HPG all division, estimates with floats. So it is run with the math unit at its
//! worst, on quotients that are hard to hit.

use gen_compiler::ir::{Builder, Kernel, Module, Op, Param, Space, Type};
use gen_compiler::zebin::Grid;
use gen_compiler::{Compiler, Target};
use gen_sim::{Argument, MathAccuracy, Simulator};

const OPS: [Op; 4] = [Op::DivU, Op::RemU, Op::DivS, Op::RemS];

/// Replaces the first four words of each row with the results of [`OPS`] on the last two, of which the divisor has
/// only the bits of `divisor`, extended by `extend`.
fn module(divisor: Type, extend: Op) -> Module {
    let mut b = Builder::kernel("divide", Kernel::new([Param::pointer("rows", Space::Global)]));
    let id = b.global_id(0);
    let row = b.element(b.param(0), id, 48);
    let words = [0, 8, 16, 24, 32, 40].map(|bytes| b.offset(row, bytes));
    let (x, y) = (b.load(Type::I64, Space::Global, words[4]), b.load(divisor, Space::Global, words[5]));
    let y = b.convert(extend, Type::I64, y);
    for (op, address) in OPS.into_iter().zip(words) {
        let result = b.binary(op, x, y);
        b.store(Space::Global, address, result);
    }
    b.ret(&[]);
    let mut module = Module::new();
    module.add_function(b.finish().unwrap());
    module
}

/// Numbers of every length: powers of two and their neighbours, and some with mixed bits.
fn numbers() -> impl Iterator<Item = u64> + Clone {
    (0..64).flat_map(|shift| {
        let mixed = 0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(shift + 1) | 1 << 63;
        [1 << 63, 1 << 63 | 1 << shift, u64::MAX, mixed].map(|top: u64| (top >> shift).max(1))
    })
}

/// Each pair of numbers, and the dividends on both sides of the multiple of the divisor below.
fn operands() -> Vec<[u64; 2]> {
    let pairs = numbers().flat_map(|x| numbers().filter(move |&y| y / 4 <= x).map(move |y| (x, y)));
    let near = |(x, y): (u64, u64)| [[x, y], [x - x % y, y], [(x - x % y).wrapping_sub(1), y], [x.wrapping_neg(), y]];
    pairs.flat_map(near).collect()
}

fn check(module: &Module, mut operands: Vec<[u64; 2]>) {
    operands.retain(|&pair| pair != [1 << 63, u64::MAX]);
    operands.resize(operands.len().next_multiple_of(64), [0, 1]);
    let cases = [
        (Target::IVB, MathAccuracy::WorstCase),
        (Target::SKL, MathAccuracy::WorstCase),
        (Target::TGL, MathAccuracy::High),
        (Target::TGL, MathAccuracy::Low),
        (Target::DG2, MathAccuracy::High),
        (Target::BMG, MathAccuracy::Low),
    ];
    for (target, accuracy) in cases {
        let program = Compiler::new(target).compile(module).unwrap().program;
        let rows: Vec<u8> = operands.iter().flat_map(|&[x, y]| [0, 0, 0, 0, x, y]).flat_map(u64::to_le_bytes).collect();
        let mut arguments = [Argument::Buffer(rows)];
        let grid = Grid::new(&[operands.len() as u32]).local(&[64]);
        Simulator::new(target).strict(true).math(accuracy).run(&program, "divide", &grid, &mut arguments).unwrap();
        for (&[x, y], row) in operands.iter().zip(arguments[0].bytes().as_chunks::<8>().0.chunks(6)) {
            let got = [0, 1, 2, 3].map(|n| u64::from_le_bytes(row[n]));
            let signed = [x as i64 / y as i64, x as i64 % y as i64];
            assert_eq!(got, [x / y, x % y, signed[0] as u64, signed[1] as u64], "{x:#x} by {y:#x} on {target:?}");
        }
    }
}

#[test]
fn by_a_qword() {
    check(&module(Type::I64, Op::SExt), operands());
}

#[test]
fn by_an_unsigned_dword() {
    check(&module(Type::I32, Op::ZExt), operands().into_iter().filter(|&[_, y]| y >> 32 == 0).collect());
}

#[test]
fn by_a_signed_dword() {
    let both_signs = operands().into_iter().flat_map(|[x, y]| [[x, y], [x, y.wrapping_neg()]]);
    check(&module(Type::I32, Op::SExt), both_signs.filter(|&[_, y]| i32::try_from(y as i64).is_ok()).collect());
}

#[test]
fn of_dwords_without_the_math_units_division() {
    let text = "kernel k(rows: global) {
        entry:
            id: i64 = zext local_id.x
            offset: i64 = mul id, 8
            at_x: ptr = ptr_add rows, offset
            at_y: ptr = ptr_add at_x, 4:i64
            x: i32 = load.global at_x
            y: i32 = load.global at_y
            quotient: i32 = div_u x, y
            remainder: i32 = rem_s x, y
            store.global at_x, quotient
            store.global at_y, remainder
            return
        }";
    let fitting = operands().into_iter().filter_map(|[x, y]| Some([x as u32, u32::try_from(y).ok()?]));
    let pairs: Vec<_> = fitting.filter(|&pair| pair != [1 << 31, u32::MAX]).step_by(7).collect();
    for (target, accuracy) in [(Target::DG2, MathAccuracy::High), (Target::BMG, MathAccuracy::Low)] {
        let program = Compiler::new(target).compile(&crate::module(text)).unwrap().program;
        for pairs in pairs.chunks(512) {
            let mut arguments =
                [Argument::Buffer(pairs.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect())];
            let grid = Grid::new(&[pairs.len() as u32]).local(&[pairs.len() as u32]);
            Simulator::new(target).strict(true).math(accuracy).run(&program, "k", &grid, &mut arguments).unwrap();
            let expected: Vec<_> = pairs.iter().flat_map(|&[x, y]| [x / y, (x as i32 % y as i32) as u32]).collect();
            assert_eq!(crate::dwords(arguments[0].bytes()), expected, "on {target}");
        }
    }
}
