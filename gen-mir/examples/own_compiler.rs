//! A compiler with an IR of its own, a stack machine, that builds machine IR. `gen-mir` schedules, allocates and
//! encodes it for every target, with one context that keeps its memory, and the simulator runs the result.

use std::error::Error;

use gen_isa::{self as isa, ExecState, Opcode, Target, Type};
use gen_mir::{Block, Context, Data, Function, Inst, Kind, Message, Operand, Operation, Register, Space};
use gen_sim::{Argument, Simulator};
use gen_zebin::{Access, ArgumentKind, Grid, Kernel, Program};

const WIDTH: u8 = 16;
const ALL_LANES: ExecState = ExecState::new(WIDTH);

#[derive(Clone, Copy)]
enum Op {
    Id,
    Constant(i16),
    Add,
    Multiply,
}

/// `3 * id + 7`.
const SOURCE: [Op; 5] = [Op::Id, Op::Constant(3), Op::Multiply, Op::Constant(7), Op::Add];

/// Writes `out[id] = source`.
fn translate(source: &[Op], function: &mut Function) -> Result<(), Box<dyn Error>> {
    function.frame.uses_local_ids = true;
    let first = function.payload().local_id_register(0);
    let id = Operand::general(function.add_register(Register::lanes(0..WIDTH, 2).fixed_at(first)), Type::UW);
    let dwords = Register::lanes(0..WIDTH, 4);
    let mut stack = Vec::new();
    for &op in source {
        let opcode = match op {
            Op::Id | Op::Constant(_) => {
                stack.push(if let Op::Constant(number) = op { isa::Operand::from(number).into() } else { id });
                continue;
            }
            Op::Add => Opcode::Add,
            Op::Multiply => Opcode::Mul,
        };
        let (sources, result) =
            (stack.split_off(stack.len() - 2), Operand::general(function.add_register(dwords), Type::D));
        function.push(Block::ENTRY, Inst::new(opcode, ALL_LANES, result, &sources));
        stack.push(result);
    }

    // The message says where its addresses and its data go. The copy takes no code.
    let (target, store) = (function.target(), Message::Access(Operation::Store(Data::Dwords(1)), Space::Surface(0)));
    let layout = store.layout(target, WIDTH);
    let offsets = Operand::general(function.add_register(dwords.with_parts(2)), Type::D);
    let data = offsets.map(|form| form.offset(layout.address * target.register_bytes()));
    function.push(Block::ENTRY, Inst::new(Opcode::Shl, ALL_LANES, offsets, &[id, isa::Operand::from(2u16).into()]));
    function.push(Block::ENTRY, Inst::new(Opcode::Mov, ALL_LANES, data, &stack).with_kind(Kind::Copy));
    let payload = &[offsets, data][..if layout.is_split { 2 } else { 1 }];
    function.push(Block::ENTRY, Inst::message(target, store, ALL_LANES, isa::Operand::null(Type::UD).into(), payload)?);
    function.push(Block::ENTRY, Inst::pseudo(Kind::End));
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut context, mut function) = (Context::default(), Function::new(Target::SKL, WIDTH));
    for &target in Target::ALL {
        function.reset(target, WIDTH);
        translate(&SOURCE, &mut function)?;
        println!("{function}");
        let code = context.compile(&mut function)?;
        println!("{}", gen_encode::disassemble(target, gen_encode::without_padding(&code.bytes))?);

        let mut kernel = Kernel::new("own", WIDTH.into());
        kernel.add_argument(gen_zebin::Argument::new(
            "out",
            ArgumentKind::Buffer { access: Access::ReadWrite, surface: Some(0) },
        ));
        kernel.code = code.bytes.into();
        let mut program = Program::new(target);
        program.kernels.push(kernel);
        let mut out = [Argument::Buffer(vec![0; 64])];
        Simulator::new(target).strict(true).run(&program, "own", &Grid::new(&[16]).local(&[16]), &mut out)?;
        assert!(out[0].bytes().iter().step_by(4).copied().eq((0..16).map(|id| 3 * id + 7)));
    }
    Ok(())
}

#[test]
fn it_runs() -> Result<(), Box<dyn Error>> {
    main()
}
