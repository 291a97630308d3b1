//! Operations on constants, and variables' first values.

use crate::support::{kernel, run};

/// The 32 bits of the constant `%c`.
fn value(declarations: &str) -> u32 {
    run(&kernel(declarations, "%y = OpBitcast %i32 %c; OpStore %here %y"), &[0])[0]
}

const TABLE: &str =
    "%t = OpTypeArray %i32 %n3; %pt = OpTypePointer CrossWorkgroup %t; %ppi32 = OpTypePointer CrossWorkgroup %pi32
    %items = OpConstantComposite %t %n3 %n1 %n2; %table = OpVariable %pt CrossWorkgroup %items
    %four = OpConstant %i64 4L; %twelve = OpConstant %i64 12L; %start = OpSpecConstantOp %i64 OpConvertPtrToU %table
    %end = OpSpecConstantOp %i64 OpIAdd %twelve %start; %last = OpSpecConstantOp %i64 OpISub %end %four";

#[test]
fn constant_data_may_hold_arithmetic_on_an_address() {
    let declarations = format!(
        "{TABLE}; %same = OpSpecConstantOp %bool OpIEqual %start %last
        %chosen = OpSpecConstantOp %i64 OpSelect %same %start %last
        %p = OpSpecConstantOp %pi32 OpConvertUToPtr %chosen; %cursor = OpVariable %ppi32 CrossWorkgroup %p"
    );
    assert_eq!(
        run(&kernel(&declarations, "%q = OpLoad %pi32 %cursor; %y = OpLoad %i32 %q; OpStore %here %y"), &[0]),
        [2]
    );
    assert_eq!(
        value(&format!(
            "{TABLE}; %d = OpSpecConstantOp %i64 OpISub %last %start; %c = OpSpecConstantOp %i32 OpUConvert %d"
        )),
        8
    );
}

#[test]
fn the_kernel_computes_what_a_loader_cannot() {
    let masked = format!(
        "{TABLE}; %mask = OpConstant %i64 -4L; %one = OpConstant %i64 1L
        %odd = OpSpecConstantOp %i64 OpBitwiseOr %last %one
        %even = OpSpecConstantOp %i64 OpBitwiseAnd %odd %mask; %p = OpSpecConstantOp %pi32 OpConvertUToPtr %even"
    );
    assert_eq!(run(&kernel(&masked, "%y = OpLoad %i32 %p; OpStore %here %y"), &[0]), [2]);
    let stored =
        kernel(&format!("{masked}; %cursor = OpVariable %ppi32 CrossWorkgroup %p"), "%q = OpLoad %pi32 %cursor");
    let error = gen_spirv::translate(&stored, &gen_spirv::Options::new()).unwrap_err();
    assert!(error.to_string().contains("not supported: a constant that cannot be computed before"), "{error}");
}

#[test]
fn operations_on_floats_fold() {
    let float = |operation: &str, x: f32| {
        f32::from_bits(value(&format!(
            "%a = OpSpecConstant %f32 {x:?}; %b = OpConstant %f32 2.0; %c = OpSpecConstantOp %f32 {operation}"
        )))
    };
    assert_eq!([2.5001, 1e9, 1e-6].map(|x| float("OpQuantizeToF16 %a", x)), [2.5, f32::INFINITY, 0.0]);
    assert_eq!([float("OpFRem %a %b", -5.5), float("OpFMod %a %b", -5.5)], [-1.5, 0.5]);
}

#[test]
fn composites_are_cast_chosen_and_replicated() {
    let pair = "%v = OpTypeVector %i16 2; %a = OpConstant %i16 1; %b = OpConstant %i16 2";
    assert_eq!(
        value(&format!("{pair}; %w = OpConstantComposite %v %a %b; %c = OpSpecConstantOp %i32 OpBitcast %w")),
        0x2_0001
    );
    assert_eq!(value(&format!("{pair}; %c = OpConstantCompositeReplicateEXT %v %b")), 0x2_0002);
    let chosen = "%s = OpTypeStruct %i32 %i32; %a = OpConstantComposite %s %n0 %n1; %b = OpConstantComposite %s %n2 %n3
        %no = OpSpecConstantFalse %bool; %w = OpSpecConstantOp %s OpSelect %no %a %b
        %c = OpSpecConstantOp %i32 OpCompositeExtract %w 1";
    assert_eq!(value(chosen), 3);
}

#[test]
fn local_memory_may_start_as_undefined_or_zero_parts() {
    let local = |first: &str| {
        format!(
            "%s = OpTypeStruct %i8 %i32; %ps = OpTypePointer Workgroup %s; %pw = OpTypePointer Workgroup %i32
            %byte = OpUndef %i8
            %word = OpUndef %i32; %first = OpConstantComposite %s %byte {first}; %v = OpVariable %ps Workgroup %first"
        )
    };
    let body = |store| format!("%p = OpAccessChain %pw %v %n1; {store}; %y = OpLoad %i32 %p; OpStore %here %y");
    assert_eq!(run(&kernel(&local("%word"), &body("OpStore %p %n3")), &[9]), [3]);
    assert_eq!(run(&kernel(&local("%n0"), &body("")), &[9]), [0]);
}

#[test]
fn a_module_scope_variable_may_have_the_class_function() {
    let table =
        "%t = OpTypeArray %i32 %n3; %pt = OpTypePointer Function %t; %items = OpConstantComposite %t %n3 %n1 %n2
        %table = OpVariable %pt Function %items";
    assert_eq!(
        run(&kernel(table, "%p = OpAccessChain %own %table %i; %y = OpLoad %i32 %p; OpStore %here %y"), &[0; 3]),
        [3, 1, 2]
    );
}

#[test]
fn a_chain_of_variables_needs_no_stack() {
    let link = |k: u32| {
        format!("%p{} = OpTypePointer Private %p{k}; %v{} = OpVariable %p{} Private %v{k};", k + 1, k + 1, k + 1)
    };
    let chain: String = (0..20_000).map(link).collect();
    let declarations = format!("%p0 = OpTypePointer Private %i32; %v0 = OpVariable %p0 Private %n3; {chain}");
    assert_eq!(
        run(&kernel(&declarations, "%far = OpLoad %p19999 %v20000; %y = OpLoad %i32 %v0; OpStore %here %y"), &[0]),
        [3]
    );
}

#[test]
fn a_constant_may_come_before_its_operands() {
    let declarations = format!(
        "%c = OpSpecConstantOp %i32 OpUConvert %d; %d = OpSpecConstantOp %i64 OpISub %number %start
        %number = OpSpecConstantOp %i64 OpConvertPtrToU %p; %pi = OpTypePointer CrossWorkgroup %i32
        %p = OpSpecConstantOp %pi OpPtrAccessChain %table %n0 %n2; {TABLE}"
    );
    assert_eq!(value(&declarations), 8);
    let cycle = kernel("%a = OpSpecConstantOp %i32 OpNot %b; %b = OpSpecConstantOp %i32 OpNot %a", "");
    let error = gen_spirv::translate(&cycle, &gen_spirv::Options::new()).unwrap_err();
    assert!(error.to_string().contains("is not a constant"), "{error}");
}

#[test]
fn an_outline_tells_the_constants_whose_defaults_can_be_changed() {
    let declarations = "OpDecorate %wide SpecId 7; OpDecorate %flag SpecId 9; OpExecutionMode %main LocalSizeHint 4 2 1
        %wide = OpSpecConstant %i64 5L; %flag = OpSpecConstantFalse %bool; %shift = OpConstant %i64 32L";
    let body = "%high = OpShiftRightLogical %i64 %wide %shift; %top = OpUConvert %i32 %high
        %y = OpSelect %i32 %flag %top %n3; OpStore %here %y";
    let module = kernel(declarations, body);
    let outline = gen_spirv::Outline::of(&module).unwrap();
    assert_eq!(outline.constants, [(7, 8), (9, 1)].into());
    assert_eq!(
        (&*outline.kernels[0].name, &*outline.kernels[0].attributes[0]),
        ("test", "work_group_size_hint(4,2,1)")
    );
    let changed = gen_spirv::with_defaults(&module, &[(7, 11 << 32), (9, 1)].into()).unwrap();
    assert_eq!([run(&module, &[0]), run(&changed, &[0])], [[3], [11]]);
}
