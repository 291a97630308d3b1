//! The five behaviours that come from Beignet, written with the builder. Each is compiled at SIMD16, shown, and run in
//! the simulator by 12 work-items, so that four lanes are off.

use std::error::Error;

use gen_isa::{CondMod, Opcode, Target, Type};
use gen_mir::{Context, Function, Space};
use gen_select::{Builder, State, Value};
use gen_sim::{Argument, Simulator};
use gen_zebin::{Access, ArgumentKind, Grid, Kernel, Program};

const ITEMS: u32 = 12;

struct Behaviour {
    name: &'static str,
    target: Target,
    /// Gives a dword for each lane, from its local id.
    build: fn(&mut Builder, Value) -> Value,
    result: fn(u32) -> u32,
    /// Instructions that the code must have.
    shows: &'static [&'static str],
}

/// A scalar takes one pair of instructions, once for the thread. A vector takes one for each quarter on Gen7.
fn indirect_move(b: &mut Builder, id: Value) -> Value {
    let (table, offsets, each) = (b.raw(32, Type::UW), b.vector(Type::UW), b.vector(Type::UD));
    b.with(|state| state.width(8).unmasked(), |b| b.mov(table, Value::imm(0x0123_4567, Type::V)));
    b.op(Opcode::And, offsets, [id, 6u16.into()]);
    b.indirect_move(each, table, offsets);
    let (once, sum) = (b.scalar(Type::UD), b.vector(Type::UD));
    b.indirect_move(once, table, offsets.lane(2));
    b.op(Opcode::Add, sum, [each, once]);
    sum
}

/// No move makes a double of a half. The steps between them are as uniform as the source, so only the last is wide.
fn uniform_conversion(b: &mut Builder, _: Value) -> Value {
    let (half, lanes) = (b.scalar(Type::HF), b.vector(Type::DF));
    b.mov(half, Value::imm(0x4100, Type::HF));
    let double = b.convert(Type::DF, half);
    b.mov(lanes, double);
    lanes.view(Type::UD, 4)
}

/// Bytes with the destination's stride need no split.
fn byte_select(b: &mut Builder, id: Value) -> Value {
    let (is_large, byte, result) = (b.compare(CondMod::Ge, id, 5u16.into()), b.vector(Type::B), b.vector(Type::D));
    b.with(|state| state.when(is_large.negated()), |b| b.op(Opcode::Sel, byte, [id.view(Type::B, 0), 0i16.into()]));
    b.mov(result, byte);
    result
}

/// The lanes that are off have no vote, whatever their registers hold.
fn votes(b: &mut Builder, id: Value) -> Value {
    let (numbers, result) = (b.vector(Type::UW), b.scalar(Type::UD));
    b.with(State::unmasked, |b| b.mov(numbers, 99u16.into()));
    b.mov(numbers, id);
    b.mov(result, 0u32.into());
    let (all, any) = (b.all(CondMod::Lt, numbers, 50u16.into()), b.any(CondMod::Gt, numbers, 50u16.into()));
    b.with(|state| state.when(all), |b| b.mov(result, 1u32.into()));
    b.with(|state| state.when(any), |b| b.mov(result, 2u32.into()));
    result
}

/// A word is extended to the dword that `lzd` takes, and 16 is subtracted.
fn leading_zeros(b: &mut Builder, id: Value) -> Value {
    let [dword, zeros, result] = [(); 3].map(|()| b.like(id, Type::UD));
    b.mov(dword, id);
    b.op(Opcode::Lzd, zeros, [dword]);
    b.op(Opcode::Add, result, [zeros, (-16).into()]);
    result
}

const BEHAVIOURS: [Behaviour; 5] = [
    Behaviour {
        name: "indirect move",
        target: Target::IVB,
        build: indirect_move,
        result: |id| 7 - (id & 6) / 2 + 6,
        shows: &["add (8|M0) a0.0<1>:uw", "add (8|M8) a0.0<1>:uw", "(W) add (1|M0) a0.0<1>:uw"],
    },
    Behaviour {
        name: "uniform conversion",
        target: Target::SKL,
        build: uniform_conversion,
        result: |_| (2.5f64.to_bits() >> 32) as u32,
        shows: &["<1>:f r2.0<0;1,0>:hf (W) mov (1|M0)"],
    },
    Behaviour {
        name: "no needless split",
        target: Target::HSW,
        build: byte_select,
        result: |id| if id < 5 { id } else { 0 },
        shows: &["(~f0.0) sel (16|M0)"],
    },
    Behaviour {
        name: "any and all",
        target: Target::SKL,
        build: votes,
        result: |_| 1,
        shows: &[".all16h)", ".any16h)"],
    },
    Behaviour {
        name: "leading zeros",
        target: Target::TGL,
        build: leading_zeros,
        result: |id| (id as u16).leading_zeros(),
        shows: &["lzd (16|M0)"],
    },
];

fn compile(behaviour: &Behaviour) -> Result<Vec<u8>, Box<dyn Error>> {
    let mut function = Function::new(behaviour.target, 16);
    function.frame.uses_local_ids = true;
    let mut b = Builder::new(&mut function);
    let (id, offset) = (b.local_ids(0), b.vector(Type::UD));
    let result = (behaviour.build)(&mut b, id);
    b.op(Opcode::Shl, offset, [id, 2u16.into()]);
    b.store(Space::Surface(0), offset, result);
    b.end();
    b.finish()?;
    Ok(Context::default().compile(&mut function)?.bytes)
}

fn run(target: Target, code: Vec<u8>) -> Result<Vec<u32>, Box<dyn Error>> {
    let mut kernel = Kernel::new("founding", 16);
    kernel.add_argument(gen_zebin::Argument::new(
        "out",
        ArgumentKind::Buffer { access: Access::ReadWrite, surface: Some(0) },
    ));
    kernel.code = code.into();
    let mut program = Program::new(target);
    program.kernels.push(kernel);
    let (grid, mut out) = (Grid::new(&[ITEMS]).local(&[ITEMS]), [Argument::Buffer(vec![0; 4 * ITEMS as usize])]);
    Simulator::new(target).strict(true).run(&program, "founding", &grid, &mut out)?;
    Ok(out[0].bytes().as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    for behaviour in &BEHAVIOURS {
        let code = compile(behaviour)?;
        let listing = gen_encode::disassemble(behaviour.target, gen_encode::without_padding(&code))?;
        let results = run(behaviour.target, code)?;
        println!("// {} on {}: {results:x?}\n{listing}", behaviour.name, behaviour.target);
        let words = listing.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(behaviour.shows.iter().all(|wanted| words.contains(wanted)));
        assert!(results.into_iter().eq((0..ITEMS).map(behaviour.result)));
    }
    Ok(())
}

#[test]
fn it_runs() -> Result<(), Box<dyn Error>> {
    main()
}
