//! A missing workaround is a fault of strict validation alone.

use gen_encode::{Encoder, Erratum, Fault, assemble, validate, validate_strict};
use gen_isa::Target;
use gen_isa::rules::Rule;

use crate::{lines, parse};

const END: &str = "(W) send (8|M0) null r112 0x27 0x02000010 {EOT}";
const GEN12_END: &str = "(W) send.ts (8|M0) null r112 null 0x0 0x02000010 {EOT,@1}; nop";
const GATEWAY_END: &str = "(W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT,A@1}; nop";

fn errata(target: Target, text: &str) -> Vec<Fault> {
    let code = assemble(target, text).unwrap_or_else(|error| panic!("{text}: {error}"));
    assert_eq!(validate(target, &code), [], "{text}");
    validate_strict(target, &code).iter().map(|fault| fault.error).collect()
}

/// The erratum of `text` without its part between `#` marks, which mends it.
fn mended_by_the_marked_part(target: Target, text: &str) -> Erratum {
    let end = match (target.has_counted_barriers(), target.has_software_scoreboard()) {
        (true, _) => GATEWAY_END,
        (_, true) => GEN12_END,
        _ => END,
    };
    let text = text.replace("END", end);
    let [before, workaround, after] = text.split('#').collect::<Vec<_>>()[..] else { panic!("{text}") };
    assert_eq!(errata(target, &[before, workaround, after].concat()), [], "{text}");
    match errata(target, &[before, after].concat())[..] {
        [Fault::Erratum(erratum)] => erratum,
        ref other => panic!("{text}: {other:?}"),
    }
}

#[test]
fn each_sequence_is_caught_without_its_workaround() {
    use Erratum::*;
    let cases = [
        (AfterLongMath, Target::SKL, "math.pow (8) r1:f r2:f r3:f; #nop;# mov (16) r4:f 0.0:f"),
        (StaleNotification, Target::BXT, "#(W) mov (1) n0.0:ud 0:ud {Switch};# (W) send (1) null r2 0x3 0x02000004"),
        (StaleAddresses, Target::ICL, "#(W) mov (16) a0.0:uw 0:uw;# mov (8) r1:d r[a0.0]<1,0>:d"),
        (
            KeptSources,
            Target::TGL,
            "nop; #(W) csel (4) (eq)f0.0 r9:w r9:w r9:w r9:w;# (f0.0) goto (8) l l; l: join (8) m; m:",
        ),
        (AfterIndirect, Target::TGL, "(W) mov (1) r1:d r[a0.0]<0;1,0>:d; mov (8) r2:d 0:d #{@1}#"),
        (StartWithoutLanes, Target::TGL, "#mov (16|M0) r2:d 0:d;# mov (16|M16) r4:d 0:d"),
        (UnreadFlag, Target::BDW, "cmp (8) (eq)f1.0 null:d r1:d 0:d; #(W) mov (1) null:ud f1.0:ud;# END"),
        (
            UnfencedWrite,
            Target::TGL,
            "send.dc1 (8) null r1 r2 0x40 0x02026E00 {$0}; #(W) send.dc0 (8) r9 r0 null 0x0 0x0219E000 {$1};# END",
        ),
        (DirtyAccumulator, Target::TGL, "mov (8) acc0.0:f 1.0:f; #(W) mov (16) acc0.0:f 0.0:f;# END"),
        (EndWithoutWait, Target::TGL, "(W) send.ts (8) null r112 null 0x0 0x02000010 {EOT#,@1#}; nop"),
        (NothingAfterEnd, Target::TGL, "(W) send.ts (8) null r112 null 0x0 0x02000010 {EOT,@1}#; nop#"),
    ];
    for (erratum, target, text) in cases {
        assert_eq!(mended_by_the_marked_part(target, text), erratum);
    }
}

#[test]
fn each_sequence_is_caught_without_its_workaround_from_xe_hpg() {
    use Erratum::*;
    let cases = [
        (
            UnfencedUncachedWrite,
            Target::DG2,
            "send.ugm (8) null r2 null:0 0x0 0x62000508 {$0}; #(W) send.ugm (1) r9 r0 null:0 0x0 0x0210641F {$1};# END",
        ),
        (EndWithoutWait, Target::DG2, "(W) send.gtwy (1) null r127 null:0 0x0 0x02000010 {EOT#,A@1#}; nop"),
        (NothingAfterEnd, Target::DG2, "(W) send.gtwy (1) null r127 null:0 0x0 0x02000010 {EOT,A@1}#; nop#"),
        (StartWithoutLanes, Target::MTL, "#mov (16|M0) r2:d 0:d;# mov (16|M16) r4:d 0:d"),
        (
            OverwrittenHeader,
            Target::MTL,
            "mov (8) r0:d 0:d; (W) send.gtwy (1) null r2 null:0 0x0 0x02000004 {$0}; #(W) sync.bar 0x0;# nop",
        ),
        (AddressWriteWithoutWait, Target::DG2, "(W) mov (1) a0.0:uw 0:uw #{A@1}#"),
        (
            LargeEndWithoutIdle,
            Target::MTL.with_register_count(256),
            "#(W) csel (4) (eq)f0.0 r9:w r9:w r9:w r9:w;# (W) send.gtwy (1) null r255 null:0 0x0 0x02000010 {EOT}",
        ),
        (
            KeptFactor,
            Target::PTL,
            "mul (16) r1:d r2:d r3.1<2;1,0>:w; #mov (16) r9:d 0:d;# mul (16) r4:d r2:d r3.0<2;1,0>:w",
        ),
        (
            KeptMatrix,
            Target::DG2,
            "#dpas.8x8 (8) r100:f null:f r100:hf r100.0:hf {$0};# dpas.8x8 (8) r8:f r8:f r16:hf r24.0:hf {$1}",
        ),
    ];
    for (erratum, target, text) in cases {
        assert_eq!(mended_by_the_marked_part(target, text), erratum);
    }
}

#[test]
fn later_parts_need_waits_that_the_registers_do_not_show() {
    let flag = "cmp (16) (lt)f0.0 null:f r2:f r4:f; cmp (16) (lt)f0.0 null:d r6:d r8:d #{F@1}#";
    let address = "(W) mov (1) r1:f r[a0.0]<0;1,0>:f; (W) mov (1) a0.0:uw 0:uw #{F@1}#";
    for (target, text) in [(Target::DG2, flag), (Target::BMG, address)] {
        assert!(matches!(mended_by_the_marked_part(target, text), Erratum::UnorderedState(_)), "{text}");
    }
    let local = "send.slm (8) r4 r2 null:0 0x0 0x02100500 {$0}; #(W) sync.nop null {$0.dst};#
        send.slm (8) null r6 r8:1 0x0 0x02000504 {$1}";
    assert!(matches!(mended_by_the_marked_part(Target::MTL, local), Erratum::OvertakenLocalLoad(_)));
}

#[test]
fn a_wait_that_may_be_dropped_serves_no_instruction_that_can_run_without_it() {
    let load = "(W) send.dc1 (8) r1 r2 null 0x0 0x02106E00 {$0}";
    let cases = [
        format!(
            "nop; goto (8) l l; {load}; mov (8) r3:d r1:d {{$0.dst}}; (W) mov (8) r1:d 0:d #{{$0.dst}}#; l: join (8) m; m:"
        ),
        format!("{load}; (f0.0) mov (8) r3:d r1:d {{$0.dst}}; mov (8) r4:d r1:d #{{$0.dst}}#"),
        format!("{load}; mov (8|M8) r3:d r1:d {{$0.dst}}; mov (8) r4:d r1:d #{{$0.dst}}#"),
        "(W) mov (8) r1:d 0:d; (f0.0) mov (8) r3:d r1:d {@1}; mov (8) r4:d r1:d #{@2}#".into(),
    ];
    for text in cases {
        assert!(matches!(mended_by_the_marked_part(Target::TGL, &text), Erratum::DroppedWait(_)), "{text}");
    }
    assert_eq!(errata(Target::TGL, &format!("{load}; mov (8) r3:d r1:d {{$0.dst}}; (W) mov (8) r1:d 0:d")), []);
}

#[test]
fn two_sources_in_one_register_wait_for_all_of_it() {
    let text = "(W) mov (1) r1.7:d 0:d; (W) add (1) r2.0:d r1.0<0;1,0>:d r1.1<0;1,0>:d #{@1}#";
    assert!(matches!(mended_by_the_marked_part(Target::TGL, text), Erratum::SharedRegister(_)));
    let filled =
        gen_encode::scoreboard::fill(Target::TGL, &assemble(Target::TGL, &text.replace("#{@1}#", "")).unwrap());
    assert_eq!(validate_strict(Target::TGL, &filled.unwrap()), []);
}

#[test]
fn forms_that_have_run_on_chips_are_no_faults() {
    let text = "cmp (1|M0) (eq)f0.0 null<1>:ud r9.0<0;1,0>:ud 0x0:ud; send (8|M0) acc0:uw r10 0xA 0x04036E00";
    assert_eq!(errata(Target::IVB, text), [Fault::Rule(Rule::CompareSwitch)]);
    assert_eq!(errata(Target::ICL, "rol (8) r1:ud r2:ud -r3:d"), [Fault::Rule(Rule::RotateNegation)]);
    let wide = "(W) mad (8|M0) acc0.0<1>:nf r9.3<0;0>:f r10.0<8;1>:f r9.0<0>:f";
    let code = assemble(Target::TGL, wide).unwrap();
    assert_eq!(code, [0x8003_005b, 0x2000_02f0, 0x0a0a_0964, 0x0904_0a05].map(u32::to_le_bytes).concat());
    assert_eq!((lines(Target::TGL, &code), errata(Target::TGL, wide)), (vec![wide.into()], vec![]));
}

#[test]
fn the_encoder_mends_an_erratum_or_refuses_it_unless_it_is_lenient() {
    let emitted = |mut encoder: Encoder, text| {
        let target = encoder.target();
        encoder.emit(parse(target, text));
        encoder.finish().ok().map(|code| lines(target, code).concat())
    };
    let compare = emitted(Encoder::new(Target::IVB), "cmp (16) (lt)f0.0 null:f r2:f r4:f").unwrap();
    assert!(compare.contains("null<1>:d") && compare.contains("Switch"), "{compare}");
    assert!(emitted(Encoder::new(Target::ICL), "send (8) r10 r10 0xC 0x02106E00").unwrap().contains("NoPreempt"));
    let stateless = "send (8) r20 r10 0xC 0x02106EFF";
    assert_eq!(emitted(Encoder::new(Target::BDW), stateless), None);
    assert!(emitted(Encoder::new(Target::BDW).strict(false), stateless).is_some());
}
