//! What a host and a back end learn of a kernel.

use gen_ir::{AccessQualifier, Kernel};
use gen_spirv::Options;

use crate::support::{kernel, optimised, shader, translate};

fn head(spirv: &[u8]) -> Kernel {
    translate(spirv).kernels().next().unwrap().1.kernel().unwrap().clone()
}

#[test]
fn a_parameter_has_its_qualifiers() {
    let qualifiers = |declarations| {
        let param = head(&kernel(declarations, "")).params.remove(0);
        (param.is_const, param.restrict, param.is_volatile)
    };
    assert_eq!(qualifiers(""), (false, false, false));
    assert_eq!(qualifiers("OpDecorate %data FuncParamAttr NoWrite; OpDecorate %data Volatile"), (true, false, true));
    // LLVM also infers `NoWrite`, so the source's own words come first.
    let spelled = "%s = OpString \"kernel_arg_type_qual.test.restrict,\"; OpDecorate %data FuncParamAttr NoWrite";
    assert_eq!(qualifiers(spelled), (false, true, false));
}

#[test]
fn a_shader_declares_its_resources() {
    let constants =
        "OpMemberDecorate %block 0 NonWritable; OpMemberDecorate %s 1 Offset 16; %s = OpTypeStruct %i32 %i32
        %ps = OpTypePointer PushConstant %s; %pushed = OpVariable %ps PushConstant";
    let [buffer, pushed] = &head(&shader(constants, "%y = OpLoad %s %pushed")).params[..] else { panic!() };
    assert_eq!((buffer.access, buffer.min_size, buffer.has_runtime_array), (Some(AccessQualifier::ReadOnly), 0, true));
    assert_eq!((buffer.push_constants, pushed.push_constants), (false, true));
}

#[test]
fn only_a_shader_that_uses_sub_groups_needs_the_fixed_width() {
    let vote = "%y = OpGroupNonUniformElect %bool %n3";
    let size = "OpDecorate %size BuiltIn SubgroupSize; %p = OpTypePointer Input %i32; %size = OpVariable %p Input";
    let modules = [shader("", vote), shader(size, "%y = OpLoad %i32 %size"), shader(size, ""), kernel("", vote)];
    assert_eq!(modules.map(|module| head(&module).fixed_subgroup_width), [true, true, false, false]);
}

#[test]
fn groups_have_one_size_only_before_opencl_2() {
    let size = "OpDecorate %size BuiltIn WorkgroupSize; %size = OpVariable %pid3 Input";
    for (version, is_partial) in [(102_000, false), (200_000, true)] {
        let module = kernel(&format!("OpSource 3 {version}; {size}"), "%s = OpLoad %id3 %size");
        assert_eq!(head(&module).partial_groups, is_partial);
        assert_eq!(translate(&module).to_string().contains("actual_local_size.x"), is_partial);
    }
}

#[test]
fn a_kernel_knows_its_first_line() {
    let body = "OpLine %file 3 1; %a = OpBitcast %f32 %x; OpLine %file 4 9; %b = OpFConvert %f64 %a
        OpLine %file 5 2; %c = OpFNegate %f64 %b";
    let kernel = head(&kernel("%file = OpString \"k.cl\"", body));
    assert_eq!(kernel.source.unwrap().to_string(), "k.cl:3:1");
}

#[test]
fn the_math_options_reach_the_optimiser() {
    let survives = |operation: &str, options: Options| {
        let body = format!("%a = OpBitcast %f32 %x; %b = {operation}; %y = OpBitcast %i32 %b; OpStore %here %y");
        let module = gen_spirv::translate(&kernel("%zero = OpConstant %f32 0.0", &body), &options).unwrap();
        optimised(&module).to_string().contains(": f32 = f")
    };
    let [none, any_zero, finite, fast] = [
        Options::new(),
        Options::new().no_signed_zeros(true),
        Options::new().finite_math_only(true),
        Options::new().fast_math(true),
    ];
    let each = |operation| [&none, &any_zero, &finite, &fast].map(|options| survives(operation, options.clone()));
    assert_eq!(each("OpFAdd %f32 %a %zero"), [true, false, true, false]);
    assert_eq!(each("OpFSub %f32 %a %a"), [true, true, false, false]);
    assert_eq!(each("OpFMul %f32 %a %zero"), [true, true, true, false]);

    let strict = kernel("OpExecutionMode %main ContractionOff", "");
    let contracts = |options| gen_spirv::translate(&strict, &options).unwrap().to_string().contains(" contract");
    assert_eq!([Options::new(), Options::new().mad_enable(true)].map(contracts), [false, true]);
}
