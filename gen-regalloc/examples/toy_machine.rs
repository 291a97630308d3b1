//! Allocates registers for a machine with four of them, then runs the result.

use gen_regalloc::{Block, EditKind, File, Listing, Operand, Reg, Shape, allocate, check};

const WORD: u32 = 8;

#[derive(Clone, Copy, Debug)]
enum Inst {
    Constant(Reg, u64),
    Add(Reg, Reg, Reg),
    Print(Reg),
}

fn main() -> Result<(), gen_regalloc::Error> {
    // Six numbers are live at once, so some must spill.
    let mut code = Listing::new();
    let mut numbers: Vec<Reg> = (0..6).map(|_| code.add_reg(Shape::new(WORD))).collect();
    let mut program: Vec<Inst> = numbers.iter().zip(1..).map(|(&reg, value)| Inst::Constant(reg, value)).collect();
    while let [.., a, b] = numbers[..] {
        let sum = code.add_reg(Shape::new(WORD));
        program.push(Inst::Add(sum, a, b));
        numbers.splice(numbers.len() - 2.., [sum]);
    }
    program.push(Inst::Print(numbers[0]));
    for inst in &program {
        match *inst {
            // Half of the constants may be made again where they are needed, rather than spilled.
            Inst::Constant(to, value) if value % 2 == 0 => code.push_constant(Operand::def(to)),
            Inst::Constant(to, _) => code.push([Operand::def(to)]),
            Inst::Add(to, a, b) => code.push([Operand::def(to), Operand::read(a), Operand::read(b)]),
            Inst::Print(from) => code.push([Operand::read(from)]),
        };
    }
    code.end_block(Block::new([]));

    let file = File::new(4, WORD);
    let allocation = allocate(&code, &file)?;
    check(&code, &file, &allocation)?;

    let (mut registers, mut stack) = ([0; 4], vec![0; (allocation.spill_bytes() / WORD) as usize]);
    for (number, inst) in program.iter().enumerate() {
        for edit in allocation.edits().iter().filter(|edit| edit.before == number) {
            println!("  {:?}", edit.kind);
            let word = |bytes: u32| (bytes / WORD) as usize;
            match edit.kind {
                EditKind::Spill { address, slot, .. } => stack[word(slot)] = registers[word(address)],
                EditKind::Fill { address, slot, .. } => registers[word(address)] = stack[word(slot)],
                EditKind::Move { from, to, .. } | EditKind::Copy { from, to, .. } => {
                    registers[word(to)] = registers[word(from)];
                }
                EditKind::Rematerialise { inst, address } => {
                    let Inst::Constant(_, value) = program[inst] else { unreachable!("only constants are offered") };
                    registers[word(address)] = value;
                }
            }
        }
        if allocation.is_dropped(number) {
            continue;
        }
        let at: Vec<usize> = allocation.addresses(number).iter().map(|address| (address / WORD) as usize).collect();
        println!("{inst:?} in registers {at:?}");
        match *inst {
            Inst::Constant(_, value) => registers[at[0]] = value,
            Inst::Add(..) => registers[at[0]] = registers[at[1]] + registers[at[2]],
            Inst::Print(_) => assert_eq!(registers[at[0]], 21),
        }
    }
    Ok(())
}
