//! Code that follows no discipline is refused, or gets an allocation that passes the checker.

use gen_regalloc::{Block, File, Listing, Operand, Reg, Role, Shape, allocate, check};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

/// One of `usual`, or now and then of `odd`.
fn mostly(usual: &'static [u32], odd: &'static [u32]) -> impl Strategy<Value = u32> {
    prop_oneof![150 => select(usual), 1 => select(odd)]
}

fn shape() -> impl Strategy<Value = Shape> {
    let bytes = mostly(&[1, 2, 4, 4, 4, 8], &[0, 3, 12, 64, u32::MAX]);
    (bytes, mostly(&[1, 1, 2], &[0, 255]), 0..3u8, 0..24u32).prop_map(|(bytes, parts, layout, place)| {
        let shape = Shape::new(bytes).parts(if bytes < 4 { 1 } else { parts as u8 }).lanes(layout);
        match place {
            0 | 8 => shape.fixed(place),
            1 => shape.pinned(),
            2 => shape.aligned(2 * bytes.min(8)),
            _ => shape,
        }
    })
}

fn operand() -> impl Strategy<Value = Operand> {
    let role = select(&[Role::Read, Role::LateRead, Role::Def, Role::Update][..]);
    (mostly(&[0, 1, 2, 3, 4, 5], &[6, u32::MAX]), role, mostly(&[0], &[1, 255]), mostly(&[1], &[0, 2]))
        .prop_map(|(reg, role, first, count)| Operand::new(Reg(reg), role).parts(first as u8, count as u8))
}

fn listing() -> impl Strategy<Value = Listing> {
    let block = (vec(vec(operand(), 0..3), 0..4), vec(0..40u32, 0..3), prop::option::weighted(0.2, 0..3u32));
    (vec(shape(), 6), vec(block, 0..5)).prop_map(|(shapes, blocks)| {
        let (mut listing, count) = (Listing::new(), blocks.len() as u32);
        shapes.into_iter().for_each(|shape| _ = listing.add_reg(shape));
        for (insts, successors, since) in blocks {
            insts.into_iter().for_each(|operands| _ = listing.push(operands));
            listing.push([]);
            let block = Block::new(successors.into_iter().map(|to| if to == 39 { to } else { to % count }));
            listing.end_block(since.map_or(block, |since| block.awaited_since(since)));
        }
        listing
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_code_is_refused_or_allocated(listing in listing(), registers in mostly(&[4, 6, 8, 16], &[0, 1, u32::MAX])) {
        let file = File::new(registers, 4);
        if let Ok(allocation) = allocate(&listing, &file) {
            prop_assert_eq!(check(&listing, &file, &allocation), Ok(()));
            _ = check(&listing, &file, &Default::default());
        }
    }
}

#[test]
fn a_spilled_part_keeps_its_place_in_an_aligned_register() {
    let mut listing = Listing::new();
    let regs = [(); 4].map(|()| listing.add_reg(Shape::new(4).parts(2).aligned(8)));
    regs.iter().for_each(|&reg| _ = listing.push([Operand::def(reg).parts(0, 2)]));
    for part in [1, 0] {
        regs.iter().for_each(|&reg| _ = listing.push([Operand::read(reg).parts(part, 1)]));
    }
    listing.end_block(Block::new([]));
    let file = File::new(4, 4);
    let allocation = allocate(&listing, &file).unwrap();
    assert!(allocation.spill_bytes() > 0);
    assert_eq!(check(&listing, &file, &allocation), Ok(()));
}
