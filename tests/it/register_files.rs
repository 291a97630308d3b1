//! From Xe-HPG a kernel chooses its number of registers, and may have two entries.

use super::*;

/// A kernel in which `count` values go round a loop, and are summed.
fn kernel(count: u32, attributes: &str) -> String {
    let each = |line: &dyn Fn(u32) -> String| (0..count).map(line).collect::<Vec<_>>().join("\n");
    let phis = each(&|n| format!("a{n}: i32 = phi entry local_id.x, again b{n}"));
    let steps = each(&|n| format!("x{n}: i32 = add a{n}, {n}\nb{n}: i32 = mul x{n}, 3"));
    let sums = each(&|n| format!("s{}: i32 = add s{n}, b{n}", n + 1));
    format!(
        "kernel k(out: global, rounds: i32) {attributes} {{
        entry:
            jump again
        again:
            round: i32 = phi entry 0, again next
            {phis}
            {steps}
            next: i32 = add round, 1
            more: bool = icmp.lt_u next, rounds
            branch more, again, done
        done:
            s0: i32 = add next, 0
            {sums}
            id: i64 = zext local_id.x
            offset: i64 = mul id, 4
            to: ptr = ptr_add out, offset
            store.global to, s{count}
            return
        }}"
    )
}

#[test]
fn the_file_holds_the_kernel_and_leaves_room_for_the_most_threads() {
    let cases = [(Target::DG2, 4, 128), (Target::DG2, 180, 256), (Target::BMG, 180, 256), (Target::PTL, 4, 96)];
    for (target, count, registers) in cases.into_iter().chain([(Target::PTL, 130, 160)]) {
        let text = kernel(count, "group_size 64 1 1");
        let kernel = &Compiler::new(target).compile(&module(&text)).unwrap().program.kernels[0];
        assert_eq!((kernel.registers, kernel.scratch_bytes), (registers, 0), "{count} values on {target}");
        for generates_ids in [false, true] {
            let mut arguments = [Argument::Buffer(vec![0; 256]), Argument::Bytes(1u32.to_le_bytes().into())];
            run(Simulator::new(target).generate_local_ids(generates_ids), target, &text, 64, &mut arguments);
            let expected: Vec<_> = (0..64).map(|id| 1 + (0..count).map(|n| 3 * (id + n)).sum::<u32>()).collect();
            assert_eq!(dwords(arguments[0].bytes()), expected);
        }
    }
}

#[test]
fn a_large_group_keeps_the_file_that_leaves_it_enough_threads() {
    let compiled = Compiler::new(Target::BMG).compile(&module(&kernel(180, "group_size 1024 1 1"))).unwrap();
    let kernel = &compiled.program.kernels[0];
    let threads = Target::BMG.with_register_count(kernel.registers).max_threads_per_group();
    assert!(threads * kernel.simd >= 1024);
}
