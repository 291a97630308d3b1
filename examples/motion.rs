//! A raw send: asks the motion estimator for a reply, out of which each work-item picks a lane by a run-time index.
//!
//! The simulator has no such unit, so this supplies a small one. The descriptor is that of Ivy Bridge's inter search.
//! A chip's payload and reply have many more fields than the stand-in's.

use gen_compiler::ir::{Builder, Builtin, Intrinsic, Kernel, Module, Op, Param, Space, Type};
use gen_compiler::zebin::Grid;
use gen_compiler::{Compiler, Target};
use gen_sim::{Argument, Request, Simulator};

const MOTION_ESTIMATOR: u8 = 8;
/// Five registers go, the first of them a header, and six come back.
const INTER_SEARCH: u32 = 5 << 25 | 6 << 20 | 1 << 19 | 1 << 13;
/// In sub-groups of 8, each operand and each result of the send is one register.
const LANES: usize = 8;

/// Replaces each index in `picks` with the motion vector of that block.
fn kernel() -> Result<Module, Box<dyn std::error::Error>> {
    let mut described = Kernel::new([Param::pointer("picks", Space::Global)]);
    described.subgroup_width = Some(LANES as u32);
    let mut b = Builder::kernel("motion", described);
    let [unit, descriptor, zero, four] =
        [MOTION_ESTIMATOR.into(), INTER_SEARCH.into(), 0, 4].map(|number| b.constant(Type::I32, number));
    let lane = b.builtin(Builtin::Lane);
    let block_start = b.binary(Op::Mul, lane, four);
    let reply = b.intrinsic(Intrinsic::SendRead, &[unit, descriptor, block_start, zero, zero, zero, zero]);

    let id = b.global_id(0);
    let place = b.element(b.param(0), id, 4);
    let index = b.load(Type::I32, Space::Global, place);
    let vector = b.binary(Op::Shuffle, reply[1], index);
    b.store(Space::Global, place, vector);
    b.ret(&[]);
    let mut module = Module::new();
    module.add_function(b.finish()?);
    Ok(module)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A row of a picture, and the next frame's, in which block `n` of four pixels has come from `n % 3` to the right.
    let before: Vec<u8> = (0..40u32).map(|x| (x * x % 251) as u8).collect();
    let after: Vec<u8> = (0..4 * LANES).map(|x| before[x + x / 4 % 3]).collect();
    let estimator = |request: &Request<'_>, reply: &mut [u8]| {
        let vectors = reply.as_chunks_mut::<4>().0[LANES..].iter_mut();
        for (&start, vector) in request.payload.as_chunks().0[..LANES].iter().zip(vectors) {
            let start = u32::from_le_bytes(start) as usize;
            let difference = |shift: usize, x: usize| u32::from(after[x].abs_diff(before[x + shift]));
            let best = (0..4).min_by_key(|&shift| (start..start + 4).map(|x| difference(shift, x)).sum::<u32>());
            *vector = (best.unwrap_or(0) as u32).to_le_bytes();
        }
        (request.sfid.number(), request.descriptor) == (MOTION_ESTIMATOR, INTER_SEARCH)
    };

    let program = Compiler::new(Target::IVB).compile(&kernel()?)?.program;
    for decoded in gen_encode::Decoder::new(Target::IVB, &program.kernels[0].code.bytes) {
        let line = gen_encode::text::display(Target::IVB, &decoded?.1).to_string();
        if line.contains("send") || line.contains("a0") {
            println!("{line}");
        }
    }

    let picks: [u32; LANES] = [7, 2, 2, 0, 5, 1, 4, 3];
    let mut arguments = [Argument::Buffer(picks.map(u32::to_le_bytes).concat())];
    let simulator = Simulator::new(Target::IVB).strict(true).shared_function(&estimator);
    simulator.run(&program, "motion", &Grid::new(&[LANES as u32]), &mut arguments)?;
    assert_eq!(arguments[0].bytes(), picks.map(|block| (block % 3).to_le_bytes()).concat());
    println!("each work-item has the vector of the block that it picked");
    Ok(())
}
