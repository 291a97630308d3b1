//! A tiled matrix multiply, written with the `Encoder` alone for four generations, and checked in the simulator.
//!
//! `C = A B`, for row-major floats at binding-table indices 0 (A), 1 (B) and 2 (C). A work group makes a tile of 16 by 16
//! results, and each of its 16 threads one row. The sizes are constants of the code, as in a library that generates its
//! kernels at run time.

use std::error::Error;

use gen_encode::Encoder;
use gen_isa::payload::{GROUP_ID_DWORDS, Layout, THREAD_COUNT_BYTE};
use gen_isa::{CondMod, ExecState, Opcode, Operand, Predicate, Surface, Target, Type};
use gen_sim::{Check, RawBuffer, RawLaunch, Simulator};

const TILE: u16 = 16;
const FLOAT: u16 = 4;
const A: Surface = Surface::Bound(0);
const B: Surface = Surface::Bound(1);
const C: Surface = Surface::Bound(2);

/// A has `rows` by `depth` elements, and B `depth` by `columns`. The tile divides the depth.
#[derive(Clone, Copy)]
struct Sizes {
    rows: u16,
    columns: u16,
    depth: u16,
}

/// The thread's payload has r0 and the local ids for x and y.
fn layout(target: Target) -> Layout {
    Layout::new(target, TILE.into(), true).with_axes(2)
}

/// Allocates the byte offsets of `[row][column]` in a matrix that is `width` floats wide.
fn offsets(e: &mut Encoder, row: Operand, width: u16, column: Operand) -> Operand {
    let offsets = e.vector(Type::UD);
    e.binary(Opcode::Mul, offsets, row, width);
    e.binary(Opcode::Add, offsets, offsets, column);
    e.binary(Opcode::Shl, offsets, offsets, FLOAT.ilog2());
    offsets
}

/// Allocates the global ids along an axis, and gives the local ones too.
fn ids(e: &mut Encoder, axis: u32) -> (Operand, Operand) {
    let local = Operand::grf(layout(e.target()).local_id_register(axis) as u16, Type::UW);
    let (global, group) = (e.vector(Type::UD), Operand::grf(0, Type::UD).at(GROUP_ID_DWORDS[axis as usize]).scalar());
    e.binary(Opcode::Mul, global, group, TILE);
    e.binary(Opcode::Add, global, global, local);
    (local, global)
}

fn multiply(target: Target, Sizes { rows, columns, depth }: Sizes) -> Result<Vec<u8>, gen_encode::Error> {
    let e = &mut Encoder::new(target);
    e.allocate_from(layout(target).first_cross_thread_register()..target.register_count());
    e.use_local_memory();
    e.push(ExecState::new(TILE as u8));
    let ((x, column), (y, row)) = (ids(e, 0), ids(e, 1));
    let (in_a, in_b) = (offsets(e, row, depth, x), offsets(e, y, columns, column));
    let in_tile = offsets(e, y, TILE, x);
    let [sum, a, b] = [(); 3].map(|()| e.vector(Type::F));
    let (in_column, left, flag) = (e.vector(Type::UD), e.scalar(Type::D), e.flag());
    e.mov(sum, 0f32);
    e.with(ExecState::SCALAR, |e| e.mov(left, i32::from(depth / TILE)));

    // A loop by its label. `do_while` writes the same.
    let next_tile = e.label();
    e.bind(next_tile);
    // Each thread needs its own row of A's tile, which stays in a register, and all of B's, which the group shares.
    e.load(A, in_a, a, 1);
    e.load(B, in_b, b, 1);
    e.store(Surface::Local, in_tile, b, 1);
    e.barrier(&[Surface::Local]);
    e.binary(Opcode::Mul, in_column, x, FLOAT);
    for k in 0..TILE.into() {
        e.load(Surface::Local, in_column, b, 1);
        e.ternary(Opcode::Mad, sum, sum, b, a.at(k).scalar());
        e.binary(Opcode::Add, in_column, in_column, TILE * FLOAT);
    }
    e.barrier(&[]);
    e.binary(Opcode::Add, in_a, in_a, TILE * FLOAT);
    e.binary(Opcode::Add, in_b, in_b, u32::from(TILE * FLOAT) * u32::from(columns));
    e.with(ExecState::SCALAR, |e| {
        e.binary(Opcode::Add, left, left, -1);
        e.compare(CondMod::Gt, flag, left, 0);
        e.with(e.state().predicated(Predicate::Normal, flag), |e| e.jump(next_tile));
    });

    // Tiles may hang over the edges. Loads there are harmless, and stores are left out: by a branch, and by a predicate.
    let has_row = e.compare(CondMod::Lt, flag, row, u32::from(rows));
    e.if_then(has_row, |e| {
        let in_c = offsets(e, row, columns, column);
        e.compare(CondMod::Lt, flag, column, u32::from(columns));
        e.with(e.state().predicated(Predicate::Normal, flag), |e| e.store(C, in_c, sum, 1));
    });
    e.pop();
    e.end_thread();
    e.finish().map(<[u8]>::to_vec)
}

/// What a driver has the hardware put in each thread's registers.
fn payload(target: Target, groups: [u32; 2]) -> Vec<u8> {
    let (size, mut payload) = (target.register_bytes() as usize, Vec::new());
    for (group, y) in (0..groups[0] * groups[1]).flat_map(|group| (0..TILE).map(move |y| (group, y))) {
        let mut registers = vec![0; 3 * size];
        let mut set = |at: usize, bytes: &[u8]| registers[at..][..bytes.len()].copy_from_slice(bytes);
        set(4 * GROUP_ID_DWORDS[0] as usize, &(group % groups[0]).to_le_bytes());
        set(4 * GROUP_ID_DWORDS[1] as usize, &(group / groups[0]).to_le_bytes());
        set(THREAD_COUNT_BYTE as usize, &[if target.has_counted_barriers() { TILE as u8 } else { 0 }]);
        set(size, &Vec::from_iter((0..TILE).flat_map(u16::to_le_bytes)));
        set(2 * size, &y.to_le_bytes().repeat(TILE.into()));
        payload.extend(registers);
    }
    payload
}

fn main() -> Result<(), Box<dyn Error>> {
    let sizes = Sizes { rows: 20, columns: 40, depth: 48 };
    let [m, n, k] = [sizes.rows, sizes.columns, sizes.depth].map(usize::from);
    let (a, b) =
        (Vec::from_iter((0..m * k).map(|i| (i % 7) as f32)), Vec::from_iter((0..k * n).map(|i| (i % 5) as f32)));
    let product =
        Vec::from_iter((0..m * n).map(|at| (0..k).map(|i| a[at / n * k + i] * b[i * n + at % n]).sum::<f32>()));
    let bytes = |floats: &[f32]| Vec::from_iter(floats.iter().flat_map(|float| float.to_le_bytes()));

    for target in [Target::IVB, Target::SKL, Target::TGL, Target::BMG] {
        let code = multiply(target, sizes)?;
        assert_eq!(gen_encode::validate_strict(target, &code), []);
        let groups = [sizes.columns, sizes.rows].map(|size| size.div_ceil(TILE).into());
        let (payload, masks) = (payload(target, groups), [0xffff; TILE as usize]);
        let launch =
            RawLaunch::new((groups[0] * groups[1]).into(), &masks, &payload, 3 * target.register_bytes() as usize);
        let matrices = [(0, bytes(&a)), (1, bytes(&b)), (2, vec![0; 4 * m * n])];
        let mut buffers = matrices.map(|(index, bytes)| RawBuffer::new(bytes, u64::from(index + 1) << 20, &[index]));
        let simulator = Simulator::new(target).strict(true).check(Check::Races, true);
        let report = simulator.run_raw(&code, &launch.local_bytes((TILE * TILE * FLOAT).into()), &mut buffers)?;
        assert!(buffers[2].bytes == bytes(&product), "the product is wrong on {target}");
        println!(
            "{target}: {} bytes of code, {} instructions issued, and the product is right",
            code.len(),
            report.instructions
        );
    }
    Ok(())
}

#[test]
fn the_product_is_right() {
    main().unwrap();
}
