//! Operands that are read together keep to different banks.

use gen_regalloc::{Block, File, Listing, Operand, Shape, allocate, check};

use crate::REGISTER;

/// A chain of values, each of which is read together with one long-lived factor. Gives the bank of each pair.
fn banks(file: File, bank_bit: u32) -> Vec<[u32; 2]> {
    let mut code = Listing::new();
    let [factor, first] = [(); 2].map(|()| code.add_reg(Shape::new(REGISTER)));
    code.push([Operand::def(factor)]);
    code.push([Operand::def(first)]);
    let last = (0..20).fold(first, |value, _| {
        let next = code.add_reg(Shape::new(REGISTER));
        code.push_with_rivals([Operand::def(next), Operand::read(factor), Operand::read(value)], [1, 2]);
        next
    });
    code.push([Operand::read(last)]);
    code.end_block(Block::new([]));
    let allocation = allocate(&code, &file).unwrap();
    check(&code, &file, &allocation).unwrap();
    (2..22).map(|inst| [1, 2].map(|n| (allocation.addresses(inst)[n] / REGISTER) & bank_bit)).collect()
}

#[test]
fn rivals_part_by_parity_and_by_halves() {
    for bank_bit in [1, 8] {
        let file = File::new(16, REGISTER);
        assert!(banks(file, bank_bit).iter().any(|[a, b]| a == b));
        assert!(banks(file.with_banks(bank_bit), bank_bit).iter().all(|[a, b]| a != b));
    }
}

#[test]
fn a_full_file_has_conflicts_but_no_spills() {
    assert_eq!(banks(File::new(2, REGISTER).with_banks(8).with_spilling(false), 8), [[0, 0]; 20]);
}
