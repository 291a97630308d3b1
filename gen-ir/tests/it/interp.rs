//! The reference interpreter.

use gen_ir::Module;
use gen_ir::interp::{Argument, Fault, FaultKind, Interpreter, Launch, Report};

/// A kernel whose body has `here`, the address of the work-item's word of `out`. Semicolons part its lines.
fn module(items: &str, body: &str) -> Module {
    let text = format!(
        "version 1; {items}; kernel k(out: global) {{; slot own size 4 align 4; entry:
        wide: i64 = zext local_id.x; offset: i64 = mul wide, 4; here: ptr = ptr_add out, offset; {body}; }}"
    );
    text.replace(';', "\n").parse().unwrap_or_else(|error| panic!("{error}"))
}

/// Runs one group of `N` in sub-groups of 4.
fn run<const N: usize>(module: &Module) -> Result<([u32; N], Report), Fault> {
    let mut words = [[0; 4]; N];
    let interpreter = Interpreter::new(module).unwrap().subgroup_width(4).step_limit(10_000).flush_denormals(true);
    let size = [N as u32, 1, 1];
    let report = interpreter.run("k", &Launch::new(size, size), &mut [Argument::Buffer(words.as_flattened_mut())])?;
    Ok((words.map(u32::from_le_bytes), report))
}

fn results<const N: usize>(items: &str, body: &str) -> [u32; N] {
    run(&module(items, &format!("{body}; store.global here, y; return"))).unwrap().0
}

#[test]
fn a_barrier_orders_local_memory() {
    let body = "mine: ptr = ptr_add tile, offset; store.local mine, local_id.x; barrier.local
        back: i64 = sub 20, offset; theirs: ptr = ptr_add tile, back; y: i32 = load.local theirs";
    assert_eq!(results("variable tile: local size 24 align 4", body), [5, 4, 3, 2, 1, 0]);
}

#[test]
fn work_items_that_part_meet_again() {
    // In round k, the lanes from k up that differ from k in parity are counted. All meet for the last ballot.
    let body = "jump head
        head:; k: i32 = phi entry 0, skip next, count next; seen: i32 = phi entry 0, skip seen, count more
        next: i32 = add k, 1; done: bool = icmp.gt_u k, lane; branch done, end, choose
        choose:; sum: i32 = add k, lane; bit: i32 = and sum, 1; even: bool = icmp.eq bit, 0:i32
        branch even, skip, count
        skip:; jump head
        count:; peers: i32 = reduce.add 1; more: i32 = add seen, peers; jump head
        end:; all: i32 = ballot true; high: i32 = shl all, 4; y: i32 = or high, seen";
    assert_eq!(results("", body), [0xf0, 0xf2, 0xf1, 0xf3, 0x30, 0x31]);
}

#[test]
fn one_sub_group_may_wait_for_another() {
    let body = "last: bool = icmp.eq local_id.x, 4:i32; branch last, signal, wait
        signal:; store.global out, 7:i32; jump wait
        wait:; y: i32 = atomic.or.global out, 0; unset: bool = icmp.eq y, 0:i32; branch unset, wait, end; end:";
    assert_eq!(results("", body), [7; 5]);
}

#[test]
fn calls_have_their_own_slots_and_several_results() {
    let callee = "function split(n: i32) -> i32, i32 {; slot kept size 4 align 4; entry:; store.private kept, n
        again: i32 = load.private kept; q: i32 = div_u again, 2; r: i32 = rem_u again, 2; return q, r; }";
    let body = "a = call split(local_id.x); b = call split(9:i32); q: i32 = result.0 a; r: i32 = result.1 b
        y: i32 = add q, r";
    assert_eq!(results(callee, body), [1, 1, 2, 2]);
}

#[test]
fn denormals_can_be_flushed() {
    assert_eq!(results("", "y: f32 = fmul 1e-30, -1e-10"), [1 << 31]);
}

#[test]
fn unspecified_bits_are_followed_to_the_buffers() {
    let body =
        "junk: i32 = load.private own; low: i32 = and junk, 0xff; y: i32 = shl low, 8; store.global here, y; return";
    assert_eq!(run::<1>(&module("", body)).unwrap().1.unspecified_bits(0), [0, 0xff, 0, 0]);
}

#[test]
fn faults_name_the_work_item_and_the_cause() {
    let fork = "second: bool = icmp.eq local_id.x, 1:i32; branch second, a, b; b:; return; a:";
    let cases = [
        (
            "past: ptr = ptr_add here, 4:i64; x: i32 = load.global past; return",
            FaultKind::Memory,
            "bytes 8..12 are outside",
        ),
        ("x: i32 = load.local here; return", FaultKind::Memory, "the object is in Global memory"),
        ("x: i32 = load.global here align 8; return", FaultKind::Memory, "offset 4 is not a multiple of 8"),
        ("x: i32 = load.global 0:ptr; return", FaultKind::Memory, "in no object"),
        ("q: i32 = div_u 1, 0; c: bool = icmp.eq q, 0:i32; branch c, a, b", FaultKind::Unspecified, "condition"),
        ("barrier.none; return", FaultKind::Barrier, "work-item [0, 0, 0] does not reach"),
        ("unreachable", FaultKind::Unreachable, "the end of b2"),
        ("jump a", FaultKind::Limit, "no end after 10000 steps"),
        ("call again(); return", FaultKind::Limit, "deep"),
    ];
    for (body, kind, words) in cases {
        let fault =
            run::<2>(&module("function again() {; entry:; call again(); return; }", &format!("{fork}; {body}")))
                .unwrap_err();
        assert_eq!((fault.kind(), fault.work_item()), (kind, Some([1, 0, 0])), "{fault}");
        assert!(fault.to_string().starts_with("kernel `k`") && fault.to_string().contains(words), "{fault}");
    }
}

#[test]
fn a_launch_must_fit_its_kernel() {
    let module = module("", "return");
    let complaint = |name, local, arguments: &mut [Argument<'_>]| {
        let fault =
            Interpreter::new(&module).unwrap().run(name, &Launch::new([6, 1, 1], local), arguments).unwrap_err();
        assert_eq!(fault.kind(), FaultKind::Launch);
        fault.to_string()
    };
    assert!(complaint("j", [1; 3], &mut []).contains("no such kernel"));
    assert!(complaint("k", [4, 1, 1], &mut []).contains("do not divide"));
    assert!(complaint("k", [0, 1, 1], &mut []).contains("a group must have"));
    assert!(complaint("k", [1; 3], &mut []).contains("takes 1 arguments, not 0"));
    assert!(complaint("k", [1; 3], &mut [Argument::Local(4)]).contains("does not fit `out`"));
}
