//! The checker finds faults: it is shown one program's allocation with another program.

use gen_regalloc::{Allocation, Block, Error, File, Listing, Operand, Reg, Shape, allocate, check};

use crate::{REGISTER, checked};

#[test]
fn a_shared_register() {
    let program = |together: bool| {
        let mut code = Listing::new();
        let [a, b] = [(); 2].map(|()| code.add_reg(Shape::new(REGISTER)));
        let middle = if together { [Operand::def(b), Operand::read(a)] } else { [Operand::read(a), Operand::def(b)] };
        [Operand::def(a), middle[0], middle[1], Operand::read(b)].into_iter().for_each(|it| _ = code.push([it]));
        code.end_block(Block::new([]));
        code
    };
    let (file, shared) = (File::new(1, REGISTER), checked(&program(false), 1));
    assert_eq!(check(&program(true), &file, &shared), Err(Error::Lost { inst: 1, reg: Reg(0) }));
    assert_eq!(check(&program(true), &file, &Allocation::default()), Err(Error::Misplaced(0)));
}

#[test]
fn a_write_over_waiting_lanes() {
    // `kept` is needed only in the last block, and the middle one writes `other` on its way elsewhere.
    let program = |waits: bool| {
        let mut code = Listing::new();
        let [kept, other] = [(); 2].map(|()| code.add_reg(Shape::new(REGISTER)));
        code.push([Operand::def(kept)]);
        code.push([]);
        code.end_block(Block::new([1, 2]));
        code.push([Operand::def(other)]);
        code.push([Operand::read(other)]);
        code.end_block(Block::new([]));
        code.push([Operand::read(kept)]);
        code.end_block(if waits { Block::new([]).awaited_since(1) } else { Block::new([]) });
        code
    };
    let file = File::new(1, REGISTER).with_spilling(false);
    let shared = allocate(&program(false), &file).unwrap();
    assert_eq!(check(&program(true), &file, &shared), Err(Error::Lost { inst: 2, reg: Reg(0) }));
    assert_eq!(allocate(&program(true), &file), Err(Error::Pressure { inst: 2, reg: Reg(1), demand: 2, registers: 1 }));
}

#[test]
fn an_argument_in_the_wrong_place() {
    let program = |passed: usize| {
        let mut code = Listing::new();
        let [a, b, param] = [(); 3].map(|()| code.add_reg(Shape::new(REGISTER)));
        code.push([Operand::def(a), Operand::def(b)]);
        code.push([Operand::read(a), Operand::read(b)]);
        code.push([]);
        code.set_arguments([[[a, b][passed]]]);
        code.end_block(Block::new([1]));
        code.set_params([param]);
        code.push([Operand::read(param)]);
        code.end_block(Block::new([]));
        code
    };
    let outcome = check(&program(1), &File::new(2, REGISTER), &checked(&program(0), 2));
    assert_eq!(outcome, Err(Error::Lost { inst: 0, reg: Reg(1) }));
}

#[test]
fn a_fill_that_a_path_avoids() {
    // `kept` is spilled in the first block, and filled in the second for both later ones.
    let program = |successors: &[u32]| {
        let mut code = Listing::new();
        let [kept, other] = [(); 2].map(|()| code.add_reg(Shape::new(REGISTER)));
        [Operand::def(kept), Operand::def(other), Operand::read(other)].into_iter().for_each(|it| _ = code.push([it]));
        for next in [successors, &[2], &[]] {
            code.push((next.first() != Some(&1)).then_some(Operand::read(kept)));
            code.end_block(Block::new(next.iter().copied()));
        }
        code
    };
    let outcome = check(&program(&[1, 2]), &File::new(1, REGISTER), &checked(&program(&[1]), 1));
    assert_eq!(outcome, Err(Error::Lost { inst: 1, reg: Reg(0) }));
}
