//! The faults that Beignet once had behind the first two founding behaviours, each beside its mended form.

use super::*;

/// Reads `table[index]` into the scalar r20.0 with `read`, then stores it at an address kept in its neighbour r20.1.
fn indirect_read(read: &str) -> String {
    format!(
        "(W) mov (8|M0) r30.0<1>:ud 0x1000:ud
         (W) mov (1|M0) r30.2<1>:ud 42:ud
         (W) mov (1|M0) r20.1<1>:ud 4:ud
         (W) mov (1|M0) r21.0<1>:uw 8:uw
         {read}
         (W) mov (8|M0) r10.0<1>:ud r20.1<0;1,0>:ud
         (W) mov (8|M0) r11.0<1>:ud r20.0<0;1,0>:ud
         (W) send (8|M0) null r10 0xC 0x04026E00"
    )
}

const SCALAR_READ: &str = "(W) add (1|M0) a0.0<1>:uw r21.0<0;1,0>:uw 960:uw
                           (W) mov (1|M0) r20.0<1>:ud r[a0.0]<0;1,0>:ud";

#[test]
fn an_indirect_read_at_full_width_overruns_a_scalar() {
    assert_eq!(run(Target::HSW, &indirect_read(SCALAR_READ), 8, &[0, 0]), Ok(vec![0, 42]));
    let wide = "add (8|M0) a0.0<1>:uw r21.0<0;1,0>:uw 960:uw\nmov (8|M0) r20.0<1>:ud r[a0.0]<1,0>:ud";
    assert!(matches!(cause(run(Target::HSW, &indirect_read(wide), 8, &[0, 0])), Cause::Access(_)));
}

#[test]
fn a_masked_address_is_stale_when_lane_0_is_off() {
    let in_branch = |read: &str| {
        let test = "cmp (8|M0) (ne)f0.0 r9.0<1>:uw r1.0<8;8,1>:uw 0:uw";
        run(
            Target::HSW,
            &indirect_read(&format!("{test}\n(f0.0) if (8|M0) END END\n{read}\nEND: endif (8|M0) 16")),
            8,
            &[0, 0],
        )
    };
    assert_eq!(in_branch(SCALAR_READ), Ok(vec![0, 42]));
    let masked = SCALAR_READ.replacen("(W) add", "add", 1);
    assert!(matches!(cause(in_branch(&masked)), Cause::Undefined(text) if text.contains("a0.0")));
}

/// Converts the uniform double 3.0 to a varying dword by way of a float in r20, and uses it as an index. The offset
/// in r21.0, the next register, must survive.
fn conversion(first_step: &str, temporary: &str) -> Result<Vec<u32>, Error> {
    let body = format!(
        "(W) mov (1|M0) r30.0<1>:df 3.0:df
         (W) mov (1|M0) r21.0<1>:ud 4:ud
         {first_step}
         mov (8|M0) r11.0<1>:ud {temporary}:f
         shl (8|M0) r10.0<1>:ud r11.0<8;8,1>:ud 2:ud
         add (8|M0) r10.0<1>:ud r10.0<8;8,1>:ud r21.0<0;1,0>:ud
         send (8|M0) null r10 0xC 0x04026E00"
    );
    run(Target::BDW, &body, 8, &[0; 5])
}

#[test]
fn a_uniform_conversion_at_full_width_overruns_its_scalar_temporary() {
    assert_eq!(conversion("(W) mov (1|M0) r20.0<2>:f r30.0<0;1,0>:df", "r20.0<0;1,0>"), Ok(vec![0, 0, 0, 0, 3]));
    // The float 3.0 lands on the offset, and the store misses the buffer.
    assert_eq!(conversion("mov (8|M0) r20.0<2>:f r30.0<0;1,0>:df", "r20.0<0;1,0>"), Ok(vec![0; 5]));
}

#[test]
fn a_scalar_step_into_a_vector_temporary_sets_only_lane_0() {
    let outcome = conversion("(W) mov (1|M0) r20.0<2>:f r30.0<0;1,0>:df", "r20.0<8;8,1>");
    assert!(matches!(cause(outcome), Cause::Undefined(text) if text.contains("lane 1")));
}
