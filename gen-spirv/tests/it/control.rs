//! Blocks, phis, switches and calls.

use gen_ir::Unroll;

use crate::support::{kernel, run, translate};

pub fn loop_out_of_order() -> Vec<u8> {
    kernel(
        "",
        "OpBranch %head
        %body = OpLabel; %more = OpIAdd %i32 %sum %left; %less = OpISub %i32 %left %n1; OpBranch %head
        %head = OpLabel; %sum = OpPhi %i32 %n0 %entry %more %body; %left = OpPhi %i32 %x %entry %less %body
        %again = OpINotEqual %bool %left %n0; OpBranchConditional %again %body %end
        %end = OpLabel; OpStore %here %sum",
    )
}

#[test]
fn a_block_may_come_before_its_dominator() {
    assert_eq!(run(&loop_out_of_order(), &[0, 1, 4, 10]), [0, 1, 10, 55]);
}

#[test]
fn loop_controls_become_hints() {
    for (instruction, wanted) in [
        ("OpLoopMerge %end %head 0", None),
        ("OpLoopMerge %end %head 1", Some(Unroll::Full)),
        ("OpLoopMerge %end %head 2", Some(Unroll::Never)),
        ("OpLoopMerge %end %head 256 4", Some(Unroll::By(4))),
        // Unroll, DependencyLength 9, PeelCount 7 and PartialCount 3.
        ("OpLoopMerge %end %head 393 9 7 3", Some(Unroll::By(3))),
        ("OpLoopMerge %head %end 1", Some(Unroll::Full)),
        ("OpLoopControlINTEL 256 2", Some(Unroll::By(2))),
    ] {
        let body = format!(
            "OpBranch %head
            %head = OpLabel; %n = OpPhi %i32 %x %entry %next %head; %next = OpIAdd %i32 %n %n1
            %again = OpULessThan %bool %next %n3; {instruction}; OpBranchConditional %again %head %end
            %end = OpLabel; OpStore %here %next"
        );
        let spirv = kernel("", &body);
        let module = translate(&spirv);
        let (_, function) = module.kernels().next().unwrap();
        assert_eq!(function.blocks().find_map(|block| function.unroll_hint(block)), wanted, "{instruction}");
        assert_eq!(run(&spirv, &[0, 5]), [3, 6]);
    }
}

#[test]
fn a_switch_may_name_a_block_many_times() {
    let module = kernel(
        "",
        "%wide = OpSConvert %i64 %x
        OpSwitch %wide %end 9L %a -1L %b 2L %a 3L %end 4294967301L %a 7L %b 6L %b 1L %a
        %a = OpLabel; OpBranch %end; %b = OpLabel; OpBranch %end
        %end = OpLabel; %y = OpPhi %i32 %n0 %entry %n1 %a %n2 %b; OpStore %here %y",
    );
    assert_eq!(run(&module, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, u32::MAX]), [0, 1, 1, 0, 0, 0, 2, 2, 0, 1, 2]);
}

pub fn calls() -> Vec<u8> {
    kernel(
        "OpDecorate %copy FuncParamAttr ByVal
        %pair = OpTypeStruct %i32 %bool
        %halve = OpFunction %pair 0 %signature; %copy = OpFunctionParameter %own; %start = OpLabel
        %n = OpLoad %i32 %copy; OpStore %copy %n0; %bit = OpBitwiseAnd %i32 %n %n1; %even = OpIEqual %bool %bit %n0
        OpBranchConditional %even %yes %no
        %yes = OpLabel; %half = OpUDiv %i32 %n %n2; %good = OpCompositeConstruct %pair %half %even; OpReturnValue %good
        %no = OpLabel; %bad = OpCompositeConstruct %pair %n3 %even; OpReturnValue %bad; OpFunctionEnd",
        "%v = OpVariable %own Function; OpStore %v %x
        %first = OpFunctionCall %pair %halve %v; %second = OpFunctionCall %pair %halve %v
        %a = OpCompositeExtract %i32 %first 0; %b = OpCompositeExtract %i32 %second 0
        %y = OpIAdd %i32 %a %b; OpStore %here %y",
    )
}

#[test]
fn a_call_copies_by_value_arguments_and_joins_its_returns() {
    assert_eq!(run(&calls(), &[10, 7, 0]), [10, 6, 0]);
}

#[test]
fn nothing_follows_a_call_that_never_returns() {
    let module = kernel(
        "%stop = OpFunction %i32 0 %signature; %start = OpLabel; OpUnreachable; OpFunctionEnd",
        "%bad = OpIEqual %bool %x %n0; OpBranchConditional %bad %dead %end
        %dead = OpLabel; %never = OpFunctionCall %i32 %stop; OpBranch %end
        %end = OpLabel; %y = OpPhi %i32 %n3 %entry %never %dead; OpStore %here %y",
    );
    assert_eq!(run(&module, &[1, 2]), [3, 3]);
}

/// Function `n` calls function `n - 1` as many times as `calls` says.
pub fn call_chain(depth: usize, calls: usize) -> Vec<u8> {
    let function = |n: usize| {
        let calls: String = (0..calls).map(|k| format!("%r{n}_{k} = OpFunctionCall %void %f{};", n - 1)).collect();
        format!("%f{n} = OpFunction %void 0 %signature; %l{n} = OpLabel; {calls} OpReturn; OpFunctionEnd;")
    };
    let functions: String = (101..=100 + depth).map(function).collect();
    kernel(
        &format!("%f100 = OpFunction %void 0 %signature; %leaf = OpLabel; OpReturn; OpFunctionEnd; {functions}"),
        &format!("%r = OpFunctionCall %void %f{}; OpStore %here %n2", 100 + depth),
    )
}

#[test]
fn deep_calls_and_types_need_no_stack() {
    const DEPTH: usize = 20_000;
    let types: String = (0..DEPTH).map(|n| format!("%t{} = OpTypeStruct %t{n};", n + 1)).collect();
    let nested = kernel(
        &format!(
            "%t0 = OpTypeStruct %i32; {types} %deep = OpTypePointer CrossWorkgroup %t{DEPTH}
        %zero = OpConstantNull %t{DEPTH}"
        ),
        "%p = OpBitcast %deep %here; OpStore %p %zero",
    );
    let small_stack = std::thread::Builder::new().stack_size(128 << 10);
    let results = small_stack.spawn(move || [run(&call_chain(20_000, 1), &[5]), run(&nested, &[5])]);
    assert_eq!(results.unwrap().join().unwrap(), [[2], [0]]);
}

#[test]
fn bytes_at_any_alignment_give_the_same_module() {
    for padding in 1..=4 {
        let padded = [vec![0; padding], calls()].concat();
        assert_eq!(translate(&padded[padding..]).to_string(), translate(&calls()).to_string());
    }
}

#[test]
fn either_byte_order_gives_the_same_module() {
    let swapped: Vec<u8> = calls().chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(translate(&swapped).to_string(), translate(&calls()).to_string());
}

#[test]
fn debug_information_may_stand_among_phis() {
    let module = kernel(
        "%debug = OpExtInstImport \"OpenCL.DebugInfo.100\"",
        "OpBranch %next; %next = OpLabel; %scope = OpExtInst %void %debug 24; %y = OpPhi %i32 %n3 %entry
        OpStore %here %y",
    );
    assert_eq!(run(&module, &[0]), [3]);
}
