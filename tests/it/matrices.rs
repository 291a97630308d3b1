//! The matrix unit and the rectangles, from the IR's builder. The interpreter must agree with the simulator.

use gen_compiler::ir::interp::{self, Interpreter, Launch};
use gen_compiler::ir::matrix::{Arrangement, Factor};
use gen_compiler::ir::{Builder, Intrinsic, Kernel, Module, Param, Space, Type, Value};
use gen_compiler::zebin::Grid;
use gen_compiler::{Compiler, Target};
use gen_sim::{Argument, Simulator};

use crate::dwords;

/// The bytes of each work-item's row, in both buffers.
const ROW: u32 = 128;

/// A kernel `k(out, in)`. `body` gets a way to load the dwords of a work-item's row of `in`, and gives those of `out`.
fn module(lanes: u8, body: impl FnOnce(&mut Builder, &dyn Fn(&mut Builder, u32) -> Value) -> Vec<Value>) -> Module {
    let mut kernel = Kernel::new(["out", "in"].map(|name| Param::pointer(name, Space::Global)));
    kernel.subgroup_width = Some(lanes.into());
    let mut b = Builder::kernel("k", kernel);
    let id = b.global_id(0);
    let place = |b: &mut Builder, buffer, dword: u32| {
        let row = b.element(b.param(buffer), id, ROW);
        b.offset(row, (4 * dword).into())
    };
    let results = body(&mut b, &|b, dword| {
        let address = place(b, 1, dword);
        b.load(Type::I32, Space::Global, address)
    });
    for (result, dword) in results.into_iter().zip(0..) {
        let address = place(&mut b, 0, dword);
        b.store(Space::Global, address, result);
    }
    b.ret(&[]);
    let mut module = Module::new();
    module.add_function(b.finish().unwrap());
    module
}

/// The rows of `out`.
fn run(target: Target, module: &Module, input: &[u8]) -> Vec<Vec<u32>> {
    let size = [target.native_width().into(), 1, 1];
    let (mut expected, mut unchanged) = (vec![0; (size[0] * ROW) as usize], input.to_vec());
    let mut arguments = [expected.clone(), input.to_vec()].map(Argument::Buffer);
    let interpreter = Interpreter::new(module).unwrap().subgroup_width(size[0]);
    let mut buffers = [&mut expected, &mut unchanged].map(|bytes| interp::Argument::Buffer(bytes));
    interpreter.run("k", &Launch::new(size, size), &mut buffers).unwrap();

    let program = Compiler::new(target).compile(module).unwrap().program;
    Simulator::new(target).strict(true).run(&program, "k", &Grid::new(&size).local(&size), &mut arguments).unwrap();
    assert_eq!(arguments[0].bytes(), expected, "on {target}");
    expected.chunks(ROW as usize).map(dwords).collect()
}

/// Takes the column from a row's first 8 dwords, and then a part and a sum for each of `rows`.
fn product(lanes: u8, factors: [Factor; 2], rows: u32) -> Module {
    module(lanes, |b, load| {
        let mut operands = factors.map(|factor| b.constant(Type::I32, factor as u64)).to_vec();
        operands.extend((0..8 + 2 * rows).map(|dword| load(b, dword)));
        b.intrinsic(Intrinsic::MatrixMad, &operands)[..rows as usize].to_vec()
    })
}

#[test]
fn integer_products_take_each_factor_with_its_sign() {
    use Factor::{I4, I8, U4, U8};
    let mixed: Vec<u8> = (0..16 * ROW).map(|n| (n.wrapping_mul(0x9e37_79b9) >> 20) as u8).collect();
    for target in [Target::DG2, Target::LNL, Target::PTL] {
        for (factors, of_ones) in [([I8, I8], 32), ([U8, I8], -255 * 32), ([U4, U4], 225 * 64), ([I4, U4], -15 * 64)] {
            for rows in [1, 3, 8] {
                let module = product(target.native_width(), factors, rows);
                assert_eq!(run(target, &module, &[0xff; 16 * ROW as usize])[5][0] as i32, of_ones - 1);
                run(target, &module, &mixed);
            }
        }
    }
}

#[test]
fn rectangles_are_read_in_rows_columns_or_pairs_and_are_zero_outside() {
    let read = |shape: [u64; 3], arrangement: Arrangement| {
        let module = module(16, |b, _| {
            let mut operands = vec![b.param(1)];
            // From column 2 and row 13 of 16.
            let numbers = [[128, 16, 128, 2, 13].as_slice(), &shape, &[1, arrangement as u64]].concat();
            operands.extend(numbers.into_iter().map(|number| b.constant(Type::I32, number)));
            b.intrinsic(Intrinsic::RectangleRead, &operands)[..2].to_vec()
        });
        let words: Vec<u8> = (0..16 * 64u16).flat_map(|n| (n / 64 * 256 + n % 64).to_le_bytes()).collect();
        run(Target::BMG, &module, &words)[1][..2].to_vec()
    };
    assert_eq!(read([4, 16, 2], Arrangement::Rows), [0x0d07_0d06, 0x0e07_0e06]);
    assert_eq!(read([4, 2, 16], Arrangement::Columns), [0x0e05_0e04, 0x0e07_0e06]);
    assert_eq!(read([2, 16, 4], Arrangement::Packed), [0x0e03_0d03, 0x0000_0f03]);
}

#[test]
fn a_product_is_refused_without_the_unit_or_at_another_width() {
    for (target, lanes) in [(Target::TGL, 8), (Target::MTL, 8), (Target::DG2, 16), (Target::BMG, 8)] {
        let error = Compiler::new(target).compile(&product(lanes, [Factor::F16; 2], 8)).unwrap_err();
        assert!(error.to_string().contains("matri"), "{target}: {error}");
    }
}
