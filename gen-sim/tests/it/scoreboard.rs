//! Gen12's dependencies. Each case runs with its annotation, and faults without it.

use super::*;

fn needs(annotation: &str, body: &str) {
    assert_eq!(run(Target::TGL, &body.replace('#', annotation), 8, &[0; 8]).map(drop), Ok(()));
    let problem = cause(run(Target::TGL, &body.replace(",#", "").replace("{#}", ""), 8, &[0; 8]));
    assert!(matches!(&problem, Cause::Dependency(text) if text.ends_with(annotation)), "{problem}");
}

const LOAD: &str = "mov (8|M0) r10.0<1>:ud 0:ud\nsend.dc1 (8|M0) r11 r10 null 0x0 0x02106E00 {@1,$3}";

#[test]
fn an_in_order_result_needs_a_distance() {
    needs("@2", "mov (8|M0) r10.0<1>:ud 0:ud\nmov (8|M0) r11.0<1>:ud 0:ud\nmov (8|M0) r12.0<1>:ud r10.0<8;8,1>:ud {#}");
}

#[test]
fn a_result_of_another_pipe_needs_a_distance_in_that_pipe() {
    let body = |wait: &str| format!("mov (8) r10:f 1.0:f; mov (8) r11:d 0:d; add (8) r12:d r10:d 1:d {{{wait}}}");
    for wait in ["F@1", "A@1"] {
        assert_eq!(run(Target::DG2, &body(wait), 8, &[0]), Ok(vec![0]));
    }
    for wait in ["I@1", "I@2", "F@2"] {
        let problem = cause(run(Target::DG2, &body(wait), 8, &[0]));
        assert!(matches!(&problem, Cause::Dependency(text) if text.ends_with("F@1")), "{problem}");
    }
}

#[test]
fn a_response_needs_its_token_to_be_read_or_overwritten() {
    needs("$3.dst", &format!("{LOAD}\nmov (8|M0) r12.0<1>:ud r11.0<8;8,1>:ud {{#}}"));
    needs("$3.dst", &format!("{LOAD}\nmov (8|M0) r11.0<1>:ud 0:ud {{#}}"));
}

#[test]
fn a_payload_needs_its_token_to_be_overwritten() {
    needs("$3.src", &format!("{LOAD}\nmov (8|M0) r10.0<1>:ud 0:ud {{#}}"));
}

#[test]
fn math_may_overtake_an_in_order_read() {
    needs("@1", "mov (8|M0) r10.0<1>:f r11.0<8;8,1>:f\nmath.inv (8|M0) r11.0<1>:f r1.0<8;8,1>:f {$0,#}");
}

#[test]
fn other_bytes_of_a_register_and_old_results_need_nothing() {
    let fillers = "mov (8|M0) r20.0<1>:ud 0:ud\n".repeat(10);
    let body = format!(
        "mov (1|M0) r10.0<1>:ud 0:ud\nmov (1|M0) r11.0<1>:ud r10.1<0;1,0>:ud\n{fillers}mov (1|M0) r12.0<1>:ud r11.0<0;1,0>:ud"
    );
    assert_eq!(run(Target::TGL, &body, 8, &[0]), Ok(vec![0]));
}

#[test]
fn the_other_arm_of_a_branch_reads_its_own_lanes_without_waiting() {
    let outcome = |arm: &str| {
        let body = format!(
            "mov (8) r10:f r1.0<8;8,1>:uw; cmp (8) (lt)f0.0 null:uw r1.0<8;8,1>:uw 4:uw
             (W) csel (4) (eq)f0.0 r99:w r99:w r99:w r99:w; (f0.0) if (8) other done
             math.sqt (8) r10:f r10:f {{@1,$1}}; else (8) done done
             other: {arm}; done: endif (8) end; end:"
        );
        run(Target::TGL, &body, 8, &[0])
    };
    assert_eq!(outcome("mul (8) r11:f r10:f 2.0:f {@1}"), Ok(vec![0]));
    for arm in ["mov (8) r11:f r10.0<0;1,0>:f {@1}", "(W) mov (8) r11:f r10:f {@1}", "mov (8) r10:f 0.0:f"] {
        assert!(matches!(cause(outcome(arm)), Cause::Dependency(_)), "{arm}");
    }
}
