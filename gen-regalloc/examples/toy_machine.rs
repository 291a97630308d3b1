//! Allocates registers for a machine with four of them, then runs the result.

use gen_regalloc::{Block, Direction, File, Listing, Operand, Reg, Shape, allocate, check};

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
        for step in allocation.moves().iter().filter(|step| step.before == number) {
            let [register, slot, count] = [step.address, step.slot, step.bytes].map(|bytes| (bytes / WORD) as usize);
            let (registers, stack) = (&mut registers[register..][..count], &mut stack[slot..][..count]);
            println!("  {:?} r{register}, slot {slot}, {count} words", step.direction);
            match step.direction {
                Direction::Spill => stack.copy_from_slice(registers),
                Direction::Fill => registers.copy_from_slice(stack),
            }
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
