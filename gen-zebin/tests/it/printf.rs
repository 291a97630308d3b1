//! The formatter. The expectations are C's.

use proptest::prelude::*;

use super::*;

const STRINGS: u32 = 0x1000;

/// The text of one call, whose `arguments` are tags and values.
fn text(format: &str, arguments: &[u32]) -> String {
    let (mut program, mut addresses) = (Program::new(Target::SKL), Addresses::default());
    (program.strings.bytes, addresses.strings) = (format!("%d\0{format}\0").into(), STRINGS.into());
    let dwords = [&[12 + 4 * arguments.len() as u32, STRINGS + 3, 0], arguments, &[0]].concat();
    let buffer: Vec<_> = dwords.into_iter().flat_map(u32::to_le_bytes).collect();
    String::from_utf8_lossy(&gen_zebin::printf::format(&program, &addresses, &buffer).text).into()
}

#[test]
fn integers_follow_their_flags() {
    for (format, value, wanted) in [
        ("%5d|", -42, "  -42|"),
        ("%-5d|", 42, "42   |"),
        ("%+05i", 42, "+0042"),
        ("% .4d", 42, " 0042"),
        ("%.0d|", 0, "|"),
        ("%#x", 255, "0xff"),
        ("%#o", 8, "010"),
        ("%hhu", -1, "255"),
        ("%u", -1, "4294967295"),
        ("%3c", 65, "  A"),
    ] {
        assert_eq!(text(format, &[3, value as u32]), wanted, "{format}");
    }
}

#[test]
fn floats_follow_their_flags() {
    for (format, value, wanted) in [
        ("%f", 1.5, "1.500000"),
        ("%08.2f", -2.5, "-0002.50"),
        ("%.0f", 2.5, "2"),
        ("%e", 1234.5, "1.234500e+03"),
        ("%g", 100000.0, "100000"),
        ("%G", 1e-5, "1E-05"),
        ("%#g", 0.5, "0.500000"),
        ("%a", 0.75, "0x1.8p-1"),
        ("%05F", f32::INFINITY, "  INF"),
    ] {
        assert_eq!(text(format, &[4, value.to_bits()]), wanted, "{format}");
    }
}

#[test]
fn vectors_and_strings_print() {
    assert_eq!(text("%2v3hhd", &[9, 3, 0x00ff_0201, 0, 0]), " 1, 2,-1");
    assert_eq!(text("[%4s] 100%%", &[5, STRINGS, 0]), "[  %d] 100%");
}

#[test]
fn a_conversion_that_is_wrong_stays_as_it_is() {
    assert_eq!(text("%n %99999d %d %d", &[3, 7]), "%n %99999d 7 %d");
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_record_gives_some_text(format in "(%[-+ #0]?[0-9]?\\.?[0-9]?(v[24])?h?l?[a-gisuxp]){0,4}", arguments in prop::collection::vec(prop_oneof![0..16u32, any::<u32>()], 0..12)) {
        let printed = text(&format!("<{format}"), &arguments);
        prop_assert!(printed.starts_with('<'));
    }
}
