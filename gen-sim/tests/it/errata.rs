//! An erratum is a fault of a strict simulator, and otherwise a warning.

use super::*;

/// The erratum of a kernel, if it has one, on which both grades must agree.
fn erratum(target: Target, body: &str, items: u32) -> Option<String> {
    let (program, grid) = (program(target, body), Grid::new(&[items]).local(&[items]));
    let run = |is_strict| run_with(Simulator::new(target).strict(is_strict), &program, grid, &[0; 128]);
    let warning = run(false).unwrap().1.warnings.first().cloned();
    assert_eq!(run(true).err(), warning.clone().map(|warning| Box::new(warning).into()));
    warning.map(|warning| warning.cause.to_string())
}

#[test]
fn an_erratum_counts_where_a_thread_meets_it() {
    let compare = "cmp (8) (eq)f0.0 null:d r1.0<8;8,1>:uw 0:w";
    assert!(erratum(Target::HSW, compare, 8).unwrap().contains("CompareSwitch"));
    assert_eq!(erratum(Target::HSW, &format!("(W) jmpi past; {compare}; past:"), 8), None);
    let division = "mov (8) r10:f 1.0:f; math.fdiv (8) r11:f r10:f r10:f; (W) mov (16) r12:f 0.0:f";
    assert!(erratum(Target::SKL, division, 8).unwrap().contains("nop"));
}

#[test]
fn an_instruction_with_no_lanes_is_dropped_with_its_waits() {
    let load = "(W) mov (8) r10:ud 0:ud; (W) send.dc1 (8) r11 r10 null 0x0 0x02106E00 {@1,$3}";
    let cases = [
        ("$3.dst", format!("{load}; mov (4|M4) r12:d r11:d {{$3.dst}}; (W) mov (8) r13:d r11:d #")),
        ("$3.src", format!("{load}; mov (4|M4) r10:d 0:d {{$3.src}}; mov (4) r10:d 0:d #")),
        ("@2", "(W) mov (8) r10:d 0:d; mov (4|M4) r12:d r10:d {@1}; mov (8) r13:d r10:d #".into()),
    ];
    for (wait, body) in cases {
        let unmended = body.replace('#', "");
        assert_eq!(erratum(Target::TGL, &unmended, 8), None);
        assert!(erratum(Target::TGL, &unmended, 4).unwrap().ends_with(wait), "{body}");
        assert_eq!(erratum(Target::TGL, &body.replace('#', &format!("{{{wait}}}")), 4), None);
    }
}

#[test]
fn the_lanes_of_an_a64_message_share_their_high_address_bits() {
    // The buffer crosses a multiple of 4 GiB after 256 bytes.
    let load = |step: u32| {
        format!(
            "mul (8) r10:ud r1.0<8;8,1>:uw {step}:uw
             addc (8) r11:ud r10:ud r4.0<0;1,0>:ud {{@1,AccWrEn}}
             add (8) r12:ud acc0:ud r4.1<0;1,0>:ud
             mov (8) r14.0<2>:ud r11:ud {{@2}}
             mov (8) r14.1<2>:ud r12:ud {{@2}}
             send.dc1 (8) r16 r14 null 0x0 0x04146EFF {{@1,$0}}
             (W) mov (16) acc0.0:f 0.0:f"
        )
    };
    assert_eq!(erratum(Target::TGL, &load(4), 8), None);
    assert!(erratum(Target::TGL, &load(64), 8).unwrap().contains("47:32"));
    assert_eq!(erratum("rpl".parse().unwrap(), &load(64), 8), None);
}

#[test]
fn on_meteor_lake_a_response_spoils_the_lanes_that_are_off() {
    // The lanes from 4 keep an address in the register that the others load.
    let body = "(W) mov (8) r10:ud 0:ud; (W) mov (8) r11:ud 0:ud; (W) mov (1) f0.0:uw 0xf:uw
                (f0.0) send.ugm (8) r11 r10 null:0 0x0 0x62100500 {A@1,$0}; (W) sync.nop null {$0.dst}
                send.ugm (8) r12 r11 null:0 0x0 0x62100500 {$1}";
    assert_eq!(run(Target::DG2, body, 8, &[0]), Ok(vec![0]));
    assert!(matches!(cause(run(Target::MTL, body, 8, &[0])), Cause::Undefined(_)));
}
