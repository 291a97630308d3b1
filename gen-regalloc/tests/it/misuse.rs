//! A description that breaks a rule gets the error for that rule, and nothing makes the allocator panic.

use gen_regalloc::{Block, Error, File, Listing, Operand, Reg, Role, Shape, allocate, check};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::REGISTER;

const DEF: Operand = Operand::def(Reg(0));
const READ: Operand = Operand::read(Reg(0));

/// The error for blocks of one register, each given as its instructions' operands and its successors.
fn error(shape: Shape, blocks: &[(&[Operand], &[u32])]) -> Option<Error> {
    let mut code = Listing::new();
    code.add_reg(shape);
    for &(operands, successors) in blocks {
        operands.iter().for_each(|&operand| _ = code.push([operand]));
        code.end_block(Block::new(successors.iter().copied()));
    }
    allocate(&code, &File::new(4, REGISTER)).err()
}

#[test]
fn each_flaw_gets_its_error() {
    let (shape, reg) = (Shape::new(REGISTER), Reg(0));
    assert_eq!(error(shape, &[(&[DEF, READ], &[])]), None);
    for bad in
        [Shape::new(0), Shape::new(3), shape.parts(0), shape.parts(255), shape.fixed(2), shape.fixed(4 * REGISTER)]
    {
        assert_eq!(error(bad, &[(&[DEF, READ], &[])]), Some(Error::Shape(reg)));
    }
    for bad in [Operand::read(Reg(1)), Operand::read(Reg(u32::MAX)), READ.parts(1, 1), READ.parts(0, 0)] {
        assert_eq!(error(shape, &[(&[DEF, bad], &[])]), Some(Error::Operand(1)));
    }
    assert_eq!(error(shape, &[(&[DEF], &[])]), Some(Error::Block(0)));
    assert_eq!(error(shape, &[(&[DEF, READ], &[1])]), Some(Error::Block(0)));
    assert_eq!(error(shape, &[(&[DEF, DEF, READ], &[])]), Some(Error::Redefined { inst: 1, reg }));
    assert_eq!(error(shape, &[(&[READ], &[])]), Some(Error::Undefined { inst: 0, reg }));
    let into_loop: [(&[Operand], &[u32]); 3] = [(&[DEF, READ], &[1, 2]), (&[READ], &[2]), (&[READ], &[1])];
    assert_eq!(error(shape, &into_loop), Some(Error::Loop(2)));
    assert_eq!(allocate(&Listing::new(), &File::new(0, REGISTER)), Err(Error::File));
}

#[test]
fn a_definition_that_a_path_avoids_is_an_error() {
    let mut code = Listing::new();
    let reg = code.add_reg(Shape::new(REGISTER));
    for (operand, successors) in [(None, &[1, 2][..]), (Some(DEF), &[2]), (Some(READ), &[])] {
        code.push(operand);
        code.push([]);
        code.end_block(Block::new(successors.iter().copied()));
    }
    assert_eq!(allocate(&code, &File::new(4, REGISTER)), Err(Error::Undefined { inst: 4, reg }));
}

#[test]
fn a_forgotten_end_block_is_an_error() {
    let mut code = Listing::new();
    code.add_reg(Shape::new(REGISTER));
    code.push([DEF]);
    code.push([READ]);
    assert_eq!(allocate(&code, &File::new(4, REGISTER)), Err(Error::UnendedBlock(0)));
    code.end_block(Block::new([]));
    code.push([READ]);
    assert_eq!(allocate(&code, &File::new(4, REGISTER)), Err(Error::UnendedBlock(2)));
}

#[test]
fn operands_that_cannot_fit_are_named_with_their_demand() {
    let mut code = Listing::new();
    let regs = [(); 3].map(|()| code.add_reg(Shape::new(2 * REGISTER)));
    regs.iter().for_each(|&reg| _ = code.push([Operand::def(reg)]));
    code.push(regs.map(Operand::read));
    code.end_block(Block::new([]));
    let error = allocate(&code, &File::new(4, REGISTER)).unwrap_err();
    assert_eq!(error.to_string(), "at instruction 3, %1 finds no place: the operands take 6 of 4 registers");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 20_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// All registers are defined first, so that a fair share of these are valid.
    #[test]
    fn any_description_gets_an_error_or_a_sound_allocation(
        blocks in vec((
            vec(vec((0..4u32, select(&[Role::Read, Role::Read, Role::LateRead, Role::Update][..])), 0..3), 0..4),
            vec(0..5u32, 0..3),
            prop::option::weighted(0.2, 0..5u32),
        ), 1..6),
        registers in 2..7u32,
    ) {
        let (mut code, file) = (Listing::new(), File::new(registers, REGISTER));
        for bytes in [4, REGISTER, REGISTER, 2 * REGISTER] {
            let reg = code.add_reg(Shape::new(bytes));
            code.push([Operand::def(reg)]);
        }
        code.push([]);
        code.end_block(Block::new([1]));
        for (index, (insts, successors, since)) in (1..).zip(&blocks) {
            insts.iter().for_each(|it| _ = code.push(it.iter().map(|&(reg, role)| Operand::new(Reg(reg), role))));
            code.push([]);
            let block = Block::new(successors.iter().map(|to| 1 + to % blocks.len() as u32));
            code.end_block(since.map_or(block, |since| block.awaited_since(1 + since % index)));
        }
        match allocate(&code, &file) {
            Ok(allocation) => check(&code, &file, &allocation)?,
            Err(error) => prop_assert!(matches!(error, Error::Loop(_) | Error::Block(_) | Error::NoRoom { .. }), "{error}"),
        }
    }
}
