//! Input that is wrong, unsupported or too large gets an error that says so.

use gen_spirv::ErrorKind::{self, BadOption, Malformed, TooLarge, Unsupported};
use gen_spirv::{Error, Options, translate};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::support::{assemble, kernel};
use crate::{control, groups, memory};

fn error(spirv: &[u8]) -> Error {
    translate(spirv, &Options::new()).expect_err("the module is to be refused")
}

#[track_caller]
fn assert_refused(declarations: &str, body: &str, kind: ErrorKind, words: &str) {
    let error = error(&kernel(declarations, body));
    assert_eq!((error.kind(), error.kernel()), (kind, Some("test")), "{error}");
    assert!(error.to_string().starts_with("kernel `test`: ") && error.to_string().contains(words), "{error}");
}

#[test]
fn features_to_come_are_refused_by_name() {
    assert_refused("%t = OpTypeImage %void 1 0 0 0 0 0 0", "%y = OpUndef %t", Unsupported, "images");
    assert_refused(
        "%t = OpTypeSampler; %s = OpConstantSampler %t 0 0 0",
        "%y = OpCopyObject %t %s",
        Unsupported,
        "samplers",
    );
    assert_refused("", "%y = OpReadPipe %i32 %x %x %x %x", Unsupported, "pipes");
    assert_refused("", "%y = OpEnqueueKernel %i32 %x", Unsupported, "device-side enqueue");
    assert_refused("", "%y = OpExtInst %i32 %cl printf %data", Unsupported, "printf");
    let wide = "%p = OpBitcast %t %data; %y = OpAtomicIAdd %i64 %p %n1 %n0 %index";
    assert_refused("%t = OpTypePointer CrossWorkgroup %i64", wide, Unsupported, "64-bit atomics (OpAtomicIAdd at byte");
    assert_refused(
        "OpName %main \"again\"",
        "%y = OpFunctionCall %void %main %data",
        Unsupported,
        "`again` calls itself",
    );
    let import = "OpName %f \"elsewhere\"; %f = OpFunction %void 0 %signature; OpFunctionEnd";
    assert_refused(
        import,
        "%y = OpFunctionCall %void %f",
        Unsupported,
        "`elsewhere`, which the module does not define",
    );
}

#[test]
fn broken_rules_are_reported() {
    assert_refused("", "%y = OpFAdd %i32 %x %x", Malformed, "OpFAdd");
    assert_refused("", "%y = OpIAdd %i32 %x %nothing", Malformed, "not a defined value");
    assert_refused("", "%y = OpExtInst %i32 %cl sin %x", Malformed, "floating-point operand");
    assert_refused("", "OpStore %here %index", Malformed, "pointer's type");
    assert_refused("", "OpBranch %entry; %next = OpLabel", Malformed, "first block");
    let one_sided = "%c = OpIEqual %bool %x %n0; OpBranchConditional %c %a %b
        %a = OpLabel; %y = OpIAdd %i32 %x %x; OpBranch %b; %b = OpLabel; OpStore %here %y";
    assert_refused("", one_sided, Malformed, "not defined on every path");
}

#[test]
fn limits_are_stated() {
    let huge = "%many = OpConstant %i32 100000000; %t = OpTypeArray %i32 %many; %p = OpTypePointer Function %t";
    assert_refused(huge, "%v = OpVariable %p Function", TooLarge, "more than 67108864 bytes in one variable");
    assert_refused(huge, "%v = OpUndef %t", TooLarge, "scalars in one value");
    assert_eq!(error(&control::call_chain(40, 2)).kind(), TooLarge);
}

#[test]
fn a_whole_module_can_be_at_fault() {
    let good = kernel("", "");
    assert!(error(b"#version 450\nvoid main() {}").to_string().contains("magic number"));
    assert!((0..good.len()).all(|length| translate(&good[..length], &Options::new()).is_err()));
    assert!(error(&assemble("OpEntryPoint Fragment %main \"main\"")).to_string().contains("Fragment shaders"));
    assert!(error(&kernel("OpMemoryModel 1 2", "")).to_string().contains("spir64"));
    let misnamed = translate(&good, &Options::new().kernel("tset")).unwrap_err();
    assert_eq!(
        (misnamed.kind(), misnamed.message().as_str()),
        (BadOption, "there is no kernel `tset`; the module has `test`")
    );
}

#[test]
fn an_error_has_its_source_line() {
    let error = error(&kernel("%file = OpString \"k.cl\"", "OpLine %file 12 5; %y = OpExtInst %i32 %cl printf %data"));
    assert!(error.to_string().starts_with("k.cl:12:5: kernel `test`: not supported: printf"), "{error}");
}

#[test]
fn one_kernel_is_spared_what_another_uses() {
    let other = "OpEntryPoint Kernel %other \"other\"; %image = OpTypeImage %void 1 0 0 0 0 0 0
        %other = OpFunction %void 0 %signature; %p = OpFunctionParameter %image; %l = OpLabel; OpReturn; OpFunctionEnd";
    assert_eq!(error(&kernel(other, "")).kernel(), Some("other"));
    assert_eq!(translate(&kernel(other, ""), &Options::new().kernel("test")).unwrap().kernels().count(), 1);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_module_gives_an_error_or_valid_ir(
        sample in 0..5usize,
        damage in prop::collection::vec((any::<Index>(), prop_oneof![0..80u32, 0..400u32, any::<u32>()]), 1..4),
    ) {
        let samples = [
            control::calls,
            control::loop_out_of_order,
            memory::table_of_pointers,
            memory::specialized,
            groups::strided_copy,
        ];
        let mut spirv = samples[sample]();
        let words = spirv.as_chunks_mut::<4>().0;
        for (place, value) in damage {
            // An instruction keeps its length, so that the damage gets past the first check.
            let word = &mut words[place.index(words.len())];
            *word = (u32::from_le_bytes(*word) & 0xffff_0000 | value).to_le_bytes();
        }
        match translate(&spirv, &Options::new()) {
            Ok(module) => prop_assert_eq!(module.verify(), Ok(())),
            Err(error) => prop_assert!(!error.message().is_empty()),
        }
    }
}
