//! What holds of every program.

use gen_regalloc::{Allocator, EditKind, Error, File, allocate, check};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::REGISTER;
use crate::machine::trace;
use crate::programs::{LEAST_REGISTERS, Program, choices};

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn allocated_code_reads_what_virtual_code_does(choices in choices(), registers in LEAST_REGISTERS..40) {
        let (program, file) = (Program::new(&choices), File::new(registers, REGISTER).reserving(1));
        let allocation = allocate(&program.code, &file)?;
        check(&program.code, &file, &allocation)?;
        prop_assert!(trace(&program, Some(&allocation)) == trace(&program, None));
    }

    #[test]
    fn a_tiny_file_gets_a_sound_allocation_or_has_no_room(choices in choices(), registers in 4..LEAST_REGISTERS) {
        let (program, file) = (Program::new(&choices), File::new(registers, REGISTER));
        match allocate(&program.code, &file) {
            Ok(allocation) => check(&program.code, &file, &allocation)?,
            Err(error) => prop_assert!(matches!(error, Error::NoRoom { .. }), "{error}"),
        }
    }

    #[test]
    fn a_file_as_large_as_the_pressure_needs_no_memory_or_says_so(choices in choices(), spare in 0..4u32) {
        let program = Program::new(&choices);
        let pressure = allocate(&program.code, &File::new(1024, REGISTER))?.pressure();
        let file = File::new(4.max(pressure + spare), REGISTER).with_spilling(false);
        match allocate(&program.code, &file) {
            Ok(allocation) => {
                check(&program.code, &file, &allocation)?;
                prop_assert!(!allocation.edits().iter().any(|it| matches!(it.kind, EditKind::Spill { .. })), "it spills");
                prop_assert!(trace(&program, Some(&allocation)) == trace(&program, None));
            }
            Err(error) => prop_assert!(matches!(error, Error::Pressure { .. }), "{error}"),
        }
    }

    #[test]
    fn going_on_from_the_demand_gives_what_starting_anew_does(choices in choices()) {
        let (mut allocator, file, program) = (Allocator::new(), File::new(20, REGISTER), Program::new(&choices));
        allocator.demand(&program.code, &file)?;
        let anew = allocate(&program.code, &file)?;
        prop_assert_eq!(allocator.allocate_demanded(), Some(Ok(&anew)));
        prop_assert!(allocator.allocate_demanded().is_none());
    }

    #[test]
    fn a_used_allocator_gives_what_a_new_one_does(first in choices(), second in choices()) {
        let (mut allocator, file, second) = (Allocator::new(), File::new(20, REGISTER), Program::new(&second));
        allocator.allocate(&Program::new(&first).code, &file)?;
        prop_assert_eq!(allocator.allocate(&second.code, &file)?, &allocate(&second.code, &file)?);
    }
}
