//! Instructions that compute.

use gen_sim::MathAccuracy;

use super::*;

#[test]
fn gen7_multiplies_by_the_low_word_only() {
    let product =
        |target| register(&execute(target, "mul (1|M0) r9.0<1>:ud r2.0<0;1,0>:ud r2.1<0;1,0>:ud", &[3, 0x1_0002]), 9);
    assert_eq!([product(Target::HSW), product(Target::SKL)], [[6], [0x3_0006]]);
}

#[test]
fn the_accumulator_holds_a_whole_product() {
    let text = "mul (1|M0) acc0.0<1>:d r2.0<0;1,0>:d r2.2<0;1,0>:uw
                mach (1|M0) r9.0<1>:d r2.0<0;1,0>:d r2.1<0;1,0>:d {AccWrEn}
                mov (1|M0) r9.1<1>:d acc0.0<0;1,0>:d";
    let (a, b) = (-1_234_567_891i32, 987_654_321i32);
    let product = i64::from(a) * i64::from(b);
    for &target in Target::ALL.iter().filter(|target| target.has_accumulator_write_control()) {
        assert_eq!(
            register(&execute(target, text, &[a as u32, b as u32]), 9),
            [(product >> 32) as u32, product as u32]
        );
    }
    // The helpers count registers of 32 bytes, of which two make one here.
    let always_writes = text.replace("{AccWrEn}", "").replace("r2.", "r1.");
    let halves = register(&execute(Target::BMG, &always_writes, &[a as u32, b as u32]), 18);
    assert_eq!(halves, [(product >> 32) as u32, product as u32]);
    let low_only = text.replace("{AccWrEn}", "");
    assert_eq!(register(&execute(Target::TGL, &low_only, &[a as u32, b as u32]), 9), [product as u32]);
}

#[test]
fn a_word_in_the_accumulator_has_33_bits() {
    let text = "mul (1|M0) acc0.0<1>:uw r2.0<0;1,0>:uw r2.0<0;1,0>:uw
                shr (1|M0) r9.0<1>:uw acc0.0<0;1,0>:uw 16:uw
                mac (1|M0) acc0.0<1>:uw r2.0<0;1,0>:uw r2.0<0;1,0>:uw
                asr (1|M0) r9.1<1>:uw acc0.0<0;1,0>:w 31:uw";
    // The square fits; twice the square reaches bit 32, the sign.
    assert_eq!(register(&execute(Target::SKL, text, &[0xffff]), 9), [0xffff_fffe]);
}

#[test]
fn ivy_bridge_has_no_integer_accumulator_for_the_second_quarter() {
    let text = "mach (8|M8) r9.0<1>:d r2.0<8;8,1>:d r3.0<8;8,1>:d {AccWrEn}";
    let outcome = |target| execute_with(Simulator::new(target), target, text, &mut Registers::default());
    assert!(matches!(cause(outcome(Target::IVB)), Cause::Illegal(_)));
    assert_eq!(outcome(Target::HSW), Ok(()));
}

#[test]
fn integers_saturate_from_their_exact_value() {
    let text = "add (1|M0) (sat)r9.0<1>:d r2.0<0;1,0>:d r2.0<0;1,0>:d
                add (1|M0) (sat)r9.1<1>:ud r2.0<0;1,0>:ud -r2.1<0;1,0>:ud
                mov (1|M0) (sat)r9.1<1>:q r2.0<0;1,0>:uq";
    assert_eq!(register(&execute(Target::SKL, text, &[0x7000_0000, !0]), 9), [0x7fff_ffff, 0, !0, 0x7fff_ffff]);
}

#[test]
fn a_negated_logic_source_is_inverted_from_gen8() {
    let instruction = |target| {
        let (state, source) = (gen_isa::ExecState::new(1), gen_isa::Operand::grf(2, gen_isa::Type::D));
        let mut registers = Registers::default();
        registers.set_general(64, &to_bytes(&[5]));
        let or = gen_isa::Instruction::binary(gen_isa::Opcode::Or, state, source, source.negated(), 0.into());
        Simulator::new(target).execute(&[or], &mut registers).unwrap();
        register::<1>(&registers, 2)[0] as i32
    };
    assert_eq!([instruction(Target::HSW), instruction(Target::BDW)], [-5, -6]);
}

#[test]
fn the_control_register_sets_rounding_and_denormals() {
    let sum = |target, control: u32, a: f32, b: f32| {
        let text = format!(
            "(W) mov (1|M0) cr0.0<1>:ud {control:#x}:ud {{Switch}}\nadd (1|M0) r9.0<1>:f r2.0<0;1,0>:f r2.1<0;1,0>:f"
        );
        f32::from_bits(register::<1>(&execute(target, &text, &[a.to_bits(), b.to_bits()]), 9)[0])
    };
    assert_eq!([0, 0x10, 0x20, 0x30].map(|mode| sum(Target::SKL, mode, 1.0, 1e-30)), [1.0, 1f32.next_up(), 1.0, 1.0]);
    assert_eq!(sum(Target::SKL, 0x30, 1.0, -1e-30), 1f32.next_down());
    assert_eq!(
        [sum(Target::SKL, 0, 1e-40, 0.0), sum(Target::SKL, 0x80, 1e-40, 0.0), sum(Target::HSW, 0x80, 1e-40, 0.0)],
        [0.0, 1e-40, 0.0]
    );
}

#[test]
fn floats_convert_to_integers_by_truncating_and_clamping() {
    let inputs = [-2.9f32, 3e9, f32::NAN, f32::NEG_INFINITY].map(f32::to_bits);
    let registers = execute(Target::SKL, "mov (4|M0) r9.0<1>:d r2.0<4;4,1>:f", &inputs);
    assert_eq!(register::<4>(&registers, 9).map(u32::cast_signed), [-2, i32::MAX, 0, i32::MIN]);
}

#[test]
fn a_vector_immediate_lines_up_with_the_words_of_the_destination() {
    assert_eq!(register(&execute(Target::SKL, "mov (2|M0) r9.0<1>:ud 0x400:uv", &[]), 9), [0, 4]);
}

#[test]
fn worst_case_math_reaches_the_documented_error_and_no_further() {
    let error = |function: &str, accuracy, x: f32, exact: f64| {
        let mut registers = Registers::default();
        registers.set_general(64, &x.to_le_bytes());
        let text = format!("math.{function} (1|M0) r9.0<1>:f r2.0<0;1,0>:f");
        execute_with(Simulator::new(Target::SKL).math(accuracy), Target::SKL, &text, &mut registers).unwrap();
        f64::from(f32::from_bits(register::<1>(&registers, 9)[0])) - exact
    };
    let ulp = f64::from(f32::EPSILON);
    for (function, x, exact, bound) in
        [("exp", 0.5, 2f64.sqrt(), 3.0 * ulp), ("sin", 1.0, 1f64.sin(), 0.0008), ("inv", 0.75, 4.0 / 3.0, ulp)]
    {
        assert!(error(function, MathAccuracy::Exact, x, exact).abs() <= ulp / 2.0);
        assert!((bound - ulp..=bound).contains(&error(function, MathAccuracy::High, x, exact)));
        assert!((bound - ulp..=bound).contains(&-error(function, MathAccuracy::Low, x, exact)));
        assert!((bound - ulp..=bound).contains(&error(function, MathAccuracy::WorstCase, x, exact).abs()));
    }
    assert_eq!(error("exp", MathAccuracy::High, 0.0, 1.0), 0.0);
}

#[test]
fn undefined_bits_are_followed_through_logic_shifts_and_sums() {
    let text = "and (1|M0) r9.0<1>:ud r50.0<0;1,0>:ud 0xff00:ud
                shr (1|M0) r9.1<1>:ud r9.0<0;1,0>:ud 8:ud
                add (1|M0) r9.2<1>:ud r9.0<0;1,0>:ud 1:ud
                or (1|M0) r9.3<1>:ud r9.0<0;1,0>:ud 0xf000:ud
                xor (1|M0) r9.4<1>:ud r50.0<0;1,0>:ud r50.0<0;1,0>:ud
                mov (1|M0) r9.5<1>:f r9.0<0;1,0>:ud";
    let registers = execute(Target::SKL, text, &[]);
    assert_eq!(to_dwords(&registers.undefined()[9 * 32..][..24]), [0xff00, 0xff, 0xffff_ff00, 0x0f00, 0, !0]);
}

#[test]
fn ivy_bridge_counts_a_double_as_two_lanes() {
    let text =
        "(W) mov (16) r10:ud 0:ud; (W) mov (16) r12:ud 0:ud; add (16|M0) r10.0<1>:df r2.0<8;8,1>:df r2.0<0;2,1>:df";
    let registers = execute(Target::IVB, text, &[0, 0x3ff0_0000].repeat(16));
    assert_eq!(register::<32>(&registers, 10)[..], [[0, 0x4000_0000].repeat(8), vec![0; 16]].concat());
}
