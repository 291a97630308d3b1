//! What the work-items of a group do together. A group of 21 has two full sub-groups and a partial one.

use crate::support::{kernel, run, run_group, translate};

fn inputs() -> Vec<u32> {
    (0..21).map(|i| (i * 7 + 3) % 23).collect()
}

/// The result of an instruction on `%x`, for each of [`inputs`]. Scope `%n2` is the group, and `%n3` the sub-group.
fn each(instruction: &str) -> Vec<u32> {
    run(&kernel("", &format!("{instruction}; OpStore %here %y")), &inputs())
}

fn expected(of: impl Fn(&[u32], usize) -> u32) -> Vec<u32> {
    (0..21).map(|i| of(&inputs(), i)).collect()
}

#[test]
fn a_work_group_reduces_and_scans() {
    assert_eq!(each("%y = OpGroupIAdd %i32 %n2 Reduce %x"), expected(|x, _| x.iter().sum()));
    assert_eq!(each("%y = OpGroupIAdd %i32 %n2 ExclusiveScan %x"), expected(|x, i| x[..i].iter().sum()));
    assert_eq!(each("%y = OpGroupUMin %i32 %n2 InclusiveScan %x"), expected(|x, i| *x[..=i].iter().min().unwrap()));
    let largest_before = |x: &[u32], i: usize| x[..i].iter().copied().max().unwrap_or(i32::MIN as u32);
    assert_eq!(each("%y = OpGroupSMax %i32 %n2 ExclusiveScan %x"), expected(largest_before));
}

#[test]
fn a_work_group_votes_and_broadcasts() {
    let vote =
        |op| each(&format!("%is = OpIEqual %bool %i %n1; %v = {op} %bool %n2 %is; %y = OpSelect %i32 %v %n1 %n0"));
    assert_eq!([vote("OpGroupAny"), vote("OpGroupAll")], [[1; 21], [0; 21]]);
    let twice = "%nine = OpIMul %i32 %n3 %n3; %a = OpGroupBroadcast %i32 %n2 %x %nine
        %b = OpGroupBroadcast %i32 %n2 %x %n2; %y = OpIAdd %i32 %a %b";
    assert_eq!(each(twice), expected(|x, _| x[9] + x[2]));
}

#[test]
fn a_sub_group_exchanges_values() {
    assert_eq!(each("%y = OpGroupIAdd %i32 %n3 InclusiveScan %x"), expected(|x, i| x[i & !7..=i].iter().sum()));
    assert_eq!(each("%y = OpGroupBroadcast %i32 %n3 %x %n3"), expected(|x, i| x[i & !7 | 3]));
    let down = each("%y = OpSubgroupShuffleDownINTEL %i32 %x %i %n3");
    assert_eq!(down[..8], expected(|x, i| if i < 5 { x[i + 3] } else { i as u32 - 5 })[..8]);
    assert_eq!(each("%y = OpSubgroupBlockReadINTEL %i32 %data")[..8], inputs()[..8]);
}

pub fn strided_copy() -> Vec<u8> {
    kernel(
        "%event = OpTypeEvent; %none = OpConstantNull %event; %five = OpConstant %i32 5; %row = OpTypeArray %i32 %five
        %prow = OpTypePointer Workgroup %row; %pl = OpTypePointer Workgroup %i32; %tile = OpVariable %prow Workgroup",
        "%local = OpAccessChain %pl %tile %n0
        %first = OpGroupAsyncCopy %event %n2 %local %data %five %n2 %none; OpGroupWaitEvents %n2 %n1 %first
        %second = OpGroupAsyncCopy %event %n2 %data %local %five %n1 %none; OpGroupWaitEvents %n2 %n1 %second",
    )
}

#[test]
fn a_group_copies_with_a_stride_on_the_global_side() {
    let data: Vec<u32> = (0..9).collect();
    assert_eq!(run_group(&translate(&strided_copy()), 2, &data), [0, 2, 4, 6, 8, 5, 6, 7, 8]);
}

#[test]
fn atomics_update_one_word() {
    let outcome = |instruction: &str, first: u32| {
        let declarations = "%pf = OpTypePointer CrossWorkgroup %f32; %ordered = OpConstant %i32 528";
        let module =
            kernel(declarations, &format!("%f = OpConvertUToF %f32 %i; %p = OpBitcast %pf %data; {instruction}"));
        run(&module, &[first; 21])[0]
    };
    for (op, first, last) in [
        ("IAdd", 1, 211),
        ("ISub", 300, 90),
        ("UMax", 7, 20),
        ("SMin", 7, 0),
        ("Or", 64, 95),
        ("Xor", 0, 20),
        ("And", 9, 0),
    ] {
        assert_eq!(outcome(&format!("%old = OpAtomic{op} %i32 %data %n1 %ordered %i"), first), last, "{op}");
    }
    assert_eq!(outcome("%old = OpAtomicIDecrement %i32 %data %n1 %n0", 30), 9);
    assert_eq!(outcome("%old = OpAtomicCompareExchange %i32 %data %n1 %n0 %n0 %n3 %i", 9), 3);
    assert_eq!(outcome("%old = OpAtomicFAddEXT %f32 %p %n1 %n0 %f", 0), 210f32.to_bits());
    assert_eq!(outcome("%old = OpAtomicFMaxEXT %f32 %p %n1 %n0 %f", 0), 20f32.to_bits());
    assert_eq!(outcome("%old = OpAtomicFlagTestAndSet %bool %data %n1 %n0", 0), 1);
    assert_eq!(outcome("OpAtomicStore %data %n1 %ordered %n2", 0), 2);
}
