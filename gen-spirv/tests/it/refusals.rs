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
    assert_refused("%t = OpTypeImage %void 3 0 0 0 0 0 0", "%y = OpUndef %t", Unsupported, "cube maps");
    assert_refused("%t = OpTypeImage %void 1 0 0 1 0 0 0", "%y = OpUndef %t", Unsupported, "multisampled images");
    assert_refused("", "%y = OpReadPipe %i32 %x %x %x %x", Unsupported, "pipes");
    assert_refused("", "%y = OpEnqueueKernel %i32 %x", Unsupported, "device-side enqueue");
    let narrow = "%p = OpBitcast %t %data; %y = OpAtomicIIncrement %short %p %n1 %n0";
    let types = "%short = OpTypeInt 16 0; %t = OpTypePointer CrossWorkgroup %short";
    assert_refused(types, narrow, Unsupported, "16-bit atomics (OpAtomicIIncrement at byte");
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
fn what_may_change_results_is_never_ignored() {
    for (mode, words) in [
        ("RoundingModeRTPINTEL 32", "RoundingModeRTPINTEL for 32-bit floats"),
        ("RoundingModeRTZ 16", "RoundingModeRTZ for 16-bit floats"),
        ("FloatingPointModeALTINTEL 32", "FloatingPointModeALTINTEL"),
        ("DenormFlushToZero 64", "DenormFlushToZero"),
        ("Initializer", "the execution mode Initializer"),
        ("9999", "execution mode 9999"),
    ] {
        assert_refused(&format!("OpExecutionMode %main {mode}"), "", Unsupported, words);
    }
    let sum = "%a = OpBitcast %f32 %x; %y = OpFAdd %f32 %a %a";
    assert_refused("OpDecorate %y FPRoundingMode RTP", sum, Unsupported, "FPRoundingMode on other than a conversion");
    assert_refused("OpDecorate %y FPMaxErrorDecorationINTEL 0.5", sum, Unsupported, "FPMaxErrorDecorationINTEL");
    assert_refused("OpDecorate %main FunctionRoundingModeINTEL 32 1", "", Unsupported, "FunctionRoundingModeINTEL");
    for id in ["%x", "%data", "%ids"] {
        assert_refused(&format!("OpDecorate {id} 9999"), "", Unsupported, "decoration 9999");
    }
    assert_refused(
        "OpDecorate %g 9999; %g = OpDecorationGroup; OpGroupDecorate %g %x",
        "",
        Unsupported,
        "decoration 9999",
    );
    assert_refused("OpDecorate %c 9999; %c = OpConstant %i32 5", "OpStore %here %c", Unsupported, "decoration 9999");
    let member = "OpMemberDecorate %s 0 9999; %s = OpTypeStruct %i32";
    assert_refused(member, "%y = OpUndef %s", Unsupported, "decoration 9999");
    assert!(translate(&kernel(member, ""), &Options::new()).is_ok());
    assert_refused("", "%y = OpLoad %i32 %here 4096", Unsupported, "the memory operands 0x1000");
    assert_eq!(error(&kernel("OpCapability 9999", "")).message(), "not supported: capability 9999");
}

#[test]
fn a_decoration_that_matters_needs_its_id() {
    for decoration in ["FPRoundingMode RTE", "SaturatedConversion"] {
        let error = error(&kernel(&format!("OpDecorate %lost {decoration}"), ""));
        assert!(error.kind() == Malformed && error.to_string().contains("is never defined"), "{error}");
    }
    assert!(translate(&kernel("OpDecorate %lost NoSignedWrap", ""), &Options::new()).is_ok());
}

#[test]
fn broken_rules_are_reported() {
    assert_refused("", "%y = OpFAdd %i32 %x %x", Malformed, "OpFAdd");
    assert_refused("", "%y = OpIAdd %i32 %x %nothing", Malformed, "not a defined value");
    assert_refused("", "%y = OpExtInst %i32 %cl sin %x", Malformed, "`Sin` takes (a float), not (i32)");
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
}

#[test]
fn a_function_is_translated_once_however_often_it_is_called() {
    let module = translate(&control::call_chain(40, 2), &Options::new()).unwrap();
    let (kernel, _) = module.kernels().next().unwrap();
    assert_eq!(module.functions().len(), 42);
    let refusal = gen_ir::pass::optimise(&module, kernel, gen_ir::pass::Level::Full, &mut |_, _| {}).unwrap_err();
    assert_eq!(refusal.kind(), gen_ir::ErrorKind::Limit);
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
    let error = error(&kernel("%file = OpString \"k.cl\"", "OpLine %file 12 5; %y = OpEnqueueKernel %i32 %x"));
    assert!(error.to_string().starts_with("k.cl:12:5: kernel `test`: not supported: device-side enqueue"), "{error}");
}

#[test]
fn a_line_may_come_from_debug_information_or_from_the_call() {
    let position = |declarations: &str, body: &str| {
        let error =
            error(&kernel(&format!("%file = OpString \"k.cl\"; %name = OpString \"test\"; {declarations}"), body));
        error.source_position().map(|(_, line, column)| (line, column))
    };
    let refused = "%y = OpEnqueueKernel %i32 %x";
    let source = |set| format!("%debug = OpExtInstImport \"{set}\"; %source = OpExtInst %void %debug 35 %file");
    let line = format!("%l = OpExtInst %void %debug 103 %source %n3 %n3 %n2 %n2; {refused}");
    assert_eq!(position(&source("NonSemantic.Shader.DebugInfo.100"), &line), Some((3, 2)));
    let function =
        format!("{}; %f = OpExtInst %void %debug 20 %name %void %source 7 0", source("OpenCL.DebugInfo.100"));
    assert_eq!(position(&format!("{function}; OpExecutionMode %main Finalizer"), ""), Some((7, 0)));
    let callee = "%f = OpFunction %void 0 %signature; %start = OpLabel; OpLine %file 2 2; OpReturn; OpFunctionEnd";
    assert_eq!(position(callee, &format!("OpLine %file 9 1; %r = OpFunctionCall %void %f; {refused}")), Some((9, 1)));
}

#[test]
fn translation_can_go_on_past_a_refused_kernel() {
    let others = "OpEntryPoint Kernel %bad \"bad\"; OpEntryPoint Kernel %good \"good\"
        %shared = OpVariable %pi32 CrossWorkgroup %n3; %unshared = OpVariable %pi32 CrossWorkgroup %n2
        %bad = OpFunction %void 0 %signature; %b = OpLabel; %b1 = OpLoad %i32 %unshared; %b2 = OpLoad %i32 %shared
        %b3 = OpEnqueueKernel %i32 %b2; OpReturn; OpFunctionEnd
        %good = OpFunction %void 0 %signature; %g = OpLabel; OpStore %shared %n1; OpReturn; OpFunctionEnd";
    let undominated = "%c = OpIEqual %bool %x %n0; OpBranchConditional %c %l %r
        %l = OpLabel; %y = OpIAdd %i32 %x %x; OpBranch %r; %r = OpLabel; OpStore %here %y";
    let translation = gen_spirv::translate_each(&kernel(others, undominated), &Options::new()).unwrap();
    let refused: Vec<_> = translation.refused.iter().map(|error| (error.kernel().unwrap(), error.kind())).collect();
    assert_eq!(refused, [("test", Malformed), ("bad", Unsupported)]);
    assert_eq!(translation.module.kernels().map(|(_, kernel)| kernel.name()).collect::<Vec<_>>(), ["good"]);
    assert_eq!(translation.module.globals().map(|(_, global)| &global.data).collect::<Vec<_>>(), [&[3, 0, 0, 0]]);
}

#[test]
fn one_kernel_is_spared_what_another_uses() {
    let other = "OpEntryPoint Kernel %other \"other\"; %image = OpTypeImage %void 3 0 0 0 0 0 0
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
