//! What is spilled, moved, rematerialised and coalesced, and where.

use gen_regalloc::{Block, Listing, Operand, Reg, Role, Shape};

use crate::{REGISTER, checked, edits};

fn regs<const N: usize>(code: &mut Listing) -> [Reg; N] {
    [(); N].map(|()| code.add_reg(Shape::new(REGISTER)))
}

fn each(code: &mut Listing, operands: impl IntoIterator<Item = Operand>) {
    operands.into_iter().for_each(|operand| _ = code.push([operand]));
}

#[test]
fn what_is_needed_latest_is_spilled_at_its_definition() {
    let mut code = Listing::new();
    let [a, b, c] = regs(&mut code);
    each(&mut code, [a, b, c].map(Operand::def).into_iter().chain([a, c, b].map(Operand::read)));
    code.end_block(Block::new([]));
    assert_eq!(edits(&checked(&code, 2)), [("spill", 2), ("fill", 5)]);
}

#[test]
fn a_constant_is_made_again_and_needs_no_memory() {
    let mut code = Listing::new();
    let [constant, a, b] = regs(&mut code);
    code.push_constant(Operand::def(constant));
    each(&mut code, [a, b].map(Operand::def).into_iter().chain([b, constant, a].map(Operand::read)));
    code.end_block(Block::new([]));
    let allocation = checked(&code, 2);
    assert_eq!(edits(&allocation), [("rematerialise", 4)]);
    assert!(allocation.is_dropped(0) && allocation.spill_bytes() == 0);
}

#[test]
fn spills_and_fills_stay_out_of_a_loop_that_fits() {
    let mut code = Listing::new();
    let [sum, a, b, c, d] = regs(&mut code);
    let crowd = |code: &mut Listing, pair: [Reg; 2]| {
        each(code, pair.map(Operand::def));
        code.push(pair.map(Operand::read));
    };
    each(&mut code, [Operand::def(sum)]);
    crowd(&mut code, [a, b]);
    let preheader_end = code.push([]) as usize;
    code.end_block(Block::new([1]));
    each(&mut code, [Operand::new(sum, Role::Update), Operand::read(sum)]);
    code.end_block(Block::new([1, 2]));
    let exit = code.push([]) as usize;
    crowd(&mut code, [c, d]);
    let last = code.push([Operand::read(sum)]) as usize;
    code.end_block(Block::new([]));
    assert_eq!(edits(&checked(&code, 2)), [("spill", 1), ("fill", preheader_end), ("spill", exit), ("fill", last)]);
}

#[test]
fn scattered_room_is_gathered_by_a_move() {
    let mut code = Listing::new();
    let [a, b, c, d] = regs(&mut code);
    let wide = code.add_reg(Shape::new(2 * REGISTER));
    each(&mut code, [a, b, c, d].map(Operand::def).into_iter().chain([a, c].map(Operand::read)));
    code.push([Operand::def(wide)]);
    code.push([wide, b, d].map(Operand::read));
    code.end_block(Block::new([]));
    assert_eq!(edits(&checked(&code, 4)), [("move", 6)]);
}

#[test]
fn a_value_is_computed_in_its_part_of_a_payload() {
    let mut code = Listing::new();
    let values: [Reg; 2] = regs(&mut code);
    let payload = code.add_reg(Shape::new(REGISTER).parts(2));
    each(&mut code, values.map(Operand::def));
    let copies =
        [0, 1].map(|n| code.push_copy(Operand::def(payload).parts(1 - n, 1), Operand::read(values[n as usize])));
    code.push([Operand::read(payload).parts(0, 2)]);
    code.end_block(Block::new([]));
    let allocation = checked(&code, 2);
    assert!(copies.into_iter().all(|copy| allocation.is_dropped(copy as usize)));
}

#[test]
fn a_loop_s_parameters_need_copies_only_where_they_change_places() {
    let copies = |swaps: bool| {
        let mut code = Listing::new();
        let [a, b, x, y] = regs(&mut code);
        code.push([a, b].map(Operand::def));
        code.push([]);
        code.set_arguments([[a, b]]);
        code.end_block(Block::new([1]));
        code.set_params([x, y]);
        code.push([x, y].map(Operand::read));
        code.push([]);
        code.set_arguments([if swaps { [y, x] } else { [x, y] }]);
        code.end_block(Block::new([1]));
        checked(&code, 4).edits().len()
    };
    assert_eq!([false, true].map(copies), [0, 3]);
}
