//! IGC's sequences for double division and square root must come out correctly rounded.

use proptest::prelude::*;

use super::*;

const DIVISION: &str = "math.invm (4|M0) (eo)f1.0 r9.mme0:df r2.nomme:df r3.nomme:df
        (~f1.0) if (4|M0) DONE DONE
        madm (4|M0) r14.mme1:df r5.nomme:df r2.nomme:df r9.mme0:df
        madm (4|M0) r12.mme2:df r6.nomme:df -r3.nomme:df r9.mme0:df
        madm (4|M0) r13.mme3:df r2.nomme:df -r3.nomme:df r14.mme1:df
        madm (4|M0) r10.mme4:df r9.mme0:df r12.mme2:df r9.mme0:df
        madm (4|M0) r11.mme5:df r6.nomme:df -r3.nomme:df r10.mme4:df
        madm (4|M0) r9.mme6:df r9.mme0:df r12.mme2:df r10.mme4:df
        madm (4|M0) r14.mme7:df r14.mme1:df r13.mme3:df r10.mme4:df
        madm (4|M0) r10.mme0:df r10.mme4:df r9.mme6:df r11.mme5:df
        madm (4|M0) r13.mme1:df r2.nomme:df -r3.nomme:df r14.mme7:df
        madm (4|M0) r9.nomme:df r14.mme7:df r13.mme1:df r10.mme0:df";

const SQUARE_ROOT: &str = "math.rsqtm (4|M0) (eo)f0.0 r9.mme0:df r2.nomme:df
        (~f0.0) if (4|M0) DONE DONE
        madm (4|M0) r10.mme1:df r5.nomme:df r7.nomme:df r9.mme0:df
        madm (4|M0) r14.mme2:df r5.nomme:df r2.nomme:df r9.mme0:df
        madm (4|M0) r11.mme3:df r7.nomme:df -r14.mme2:df r10.mme1:df
        madm (4|M0) r12.mme5:df r6.nomme:df r8.nomme:df r11.mme3:df
        madm (4|M0) r9.mme6:df r5.nomme:df r11.mme3:df r14.mme2:df
        madm (4|M0) r11.mme7:df r5.nomme:df r11.mme3:df r10.mme1:df
        madm (4|M0) r9.mme6:df r14.mme2:df r12.mme5:df r9.mme6:df
        madm (4|M0) r12.mme5:df r10.mme1:df r12.mme5:df r11.mme7:df
        madm (4|M0) r10.mme1:df r2.nomme:df -r9.mme6:df r9.mme6:df
        madm (4|M0) r9.nomme:df r9.mme6:df r10.mme1:df r12.mme5:df";

/// What a sequence leaves in r9, from `a` in r2 and `b` in r3, and the constants 0, 1, 0.5 and 1.5 from r5 up.
fn evaluate(sequence: &str, a: [f64; 4], b: [f64; 4]) -> [f64; 4] {
    let inputs = [a, b, [0.0; 4], [0.0; 4], [1.0; 4], [0.5; 4], [1.5; 4]];
    let bytes: Vec<_> = inputs.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect();
    let text = format!("(W) mov (1|M0) cr0.0<1>:ud 0x4C0:ud {{Switch}}\n{sequence}\nDONE: endif (4|M0) 16");
    let registers = execute(Target::SKL, &text, &to_dwords(&bytes));
    std::array::from_fn(|lane| f64::from_le_bytes(registers.general()[9 * 32..].as_chunks().0[lane]))
}

/// Doubles of every kind, and many with a fraction next to all zeros or all ones.
fn doubles() -> impl Strategy<Value = [f64; 4]> {
    let near_power = (any::<u64>(), -3..3i64).prop_map(|(bits, step)| (bits >> 52 << 52).wrapping_add_signed(step));
    let special = prop::sample::select(&[0.0, 1.0, 5e-324, 1e-310, f64::MAX, f64::INFINITY][..]);
    prop::array::uniform4(prop_oneof![prop::num::f64::ANY, near_power.prop_map(f64::from_bits), special])
}

fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn division(a in doubles(), b in doubles()) {
        for (lane, got) in evaluate(DIVISION, a, b).into_iter().enumerate() {
            prop_assert!(same(got, a[lane] / b[lane]), "{:e} / {:e} is not {got:e}", a[lane], b[lane]);
        }
    }

    #[test]
    fn square_root(a in doubles()) {
        for (got, a) in evaluate(SQUARE_ROOT, a, a).into_iter().zip(a) {
            prop_assert!(same(got, a.sqrt()), "the root of {a:e} is not {got:e}");
        }
    }
}
