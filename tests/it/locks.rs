//! 64-bit atomics on local memory, which take a lock.

use gen_sim::Check;

use super::*;

#[test]
fn no_update_is_lost_and_none_races() {
    let text = "variable sum: local size 8 align 8
        kernel k(out: global) {
        entry:
            first: bool = icmp.eq local_id.x, 0:i32
            branch first, clear, count
        clear:
            store.local sum, 0xfffffff0:i64
            jump count
        count:
            barrier.local
            old: i64 = atomic.add.local sum, 0x100000001:i64
            id: i64 = zext local_id.x
            offset: i64 = mul id, 8
            place: ptr = ptr_add out, offset
            store.global place, old
            return
        }";
    // A fused thread with no lanes reads the sum too, and drops it, which the check would take for a race.
    for (&target, is_fused) in Target::ALL.iter().map(|target| (target, false)).chain([(&Target::TGL, true)]) {
        let mut arguments = [Argument::Buffer(vec![0; 8 * 75])];
        run(
            Simulator::new(target).check(Check::Races, !is_fused).fuse_threads(is_fused),
            target,
            text,
            75,
            &mut arguments,
        );
        let mut seen: Vec<_> = arguments[0].bytes().as_chunks().0.iter().map(|&old| u64::from_le_bytes(old)).collect();
        seen.sort_unstable();
        assert_eq!(seen, Vec::from_iter((0..75).map(|n| 0xffff_fff0 + n * 0x1_0000_0001)), "on {target}");
    }
}
