//! What a chip or a driver asks beyond the instruction set: workarounds, and the limits of a launch.

use gen_compiler::ir::{Builder, Kernel, Module, Param, ParamKind, Space};
use gen_compiler::isa::{Message, Opcode, Surface};
use gen_compiler::zebin::{self, Access, ArgumentKind, Binding, Content, Grid};
use gen_compiler::{Compiler, Options, Program, Target, encode};
use gen_sim::{Argument, Simulator};

use crate::shapes::{self, Shape};

/// Leaves the last thread partly filled at every width.
const ITEMS: u32 = 100;

/// A kernel `k` that starts with its global id in `i`, and four times that in `at`.
fn module(items: &str, params: &str, slots: &str, body: &str) -> Module {
    let start = "first: i32 = mul group_id.x, local_size.x\ni: i32 = add first, local_id.x
        wide: i64 = zext i\nat: i64 = shl wide, 2";
    let text = format!("version 1\n{items}\nkernel k({params}) {{\n{slots}\nentry:\n{start}\n{body}\nreturn\n}}");
    text.parse().unwrap_or_else(|fault| panic!("{fault}"))
}

fn compile(module: &Module, target: Target, options: Options) -> Program {
    Compiler::new(target).options(options.check(true)).compile(module).unwrap().program
}

fn kernel(module: &Module, target: Target) -> zebin::Kernel {
    compile(module, target, Options::new()).kernels.remove(0)
}

fn of_builder(mut b: Builder) -> Module {
    b.ret(&[]);
    let mut module = Module::new();
    module.add_function(b.finish().unwrap());
    module
}

fn buffer(values: impl IntoIterator<Item = u32>) -> Argument {
    Argument::Buffer(values.into_iter().flat_map(u32::to_le_bytes).collect())
}

fn run(program: &Program, arguments: &mut [Argument]) {
    let grid = Grid::new(&[ITEMS]).local(&[ITEMS]);
    Simulator::new(program.target)
        .strict(true)
        .run(program, "k", &grid, arguments)
        .unwrap_or_else(|fault| panic!("{fault}"));
}

fn instructions(program: &Program) -> Vec<gen_compiler::isa::Instruction> {
    let code = encode::without_padding(&program.kernels[0].code.bytes);
    encode::Decoder::new(program.target, code).map(|decoded| decoded.unwrap().1).collect()
}

fn has_loop(program: &Program) -> bool {
    instructions(program).iter().any(|instruction| instruction.opcode == Opcode::While)
}

/// Loads, stores and counts at an address in `a` or `b`; where `is_guarded`, not in every third lane.
fn either(is_guarded: bool) -> Module {
    let guard = if is_guarded { "branch runs, body, end" } else { "jump body" };
    let body = format!(
        "third: i32 = rem_u i, 3\nruns: bool = icmp.ne third, 0:i32\n{guard}
        body:
        bit: i32 = and i, 1\nodd: bool = icmp.ne bit, 0:i32\nin_a: i64 = bitcast a\nin_b: i64 = bitcast b
        address: i64 = select odd, in_a, in_b\nbase: ptr = bitcast address\np: ptr = ptr_add base, at
        x: i32 = load.global p\nstore.global p, i\nold: i32 = atomic.add.global p, x\nsum: i32 = add old, x
        q: ptr = ptr_add out, at\nstore.global q, sum\njump end
        end:"
    );
    module("", "out: global, a: global, b: global", "", &body)
}

#[test]
fn lanes_whose_addresses_differ_in_the_high_dword_take_turns() {
    for (is_guarded, width) in [false, true].into_iter().flat_map(|guard| [8, 16, 32].map(|width| (guard, width))) {
        let options = Options::new().simd(Some(width));
        let program = compile(&either(is_guarded), "dg1".parse().unwrap(), options);
        let mut arguments = [buffer([0; ITEMS as usize]), buffer(1000..1000 + ITEMS), buffer(2000..2000 + ITEMS)];
        run(&program, &mut arguments);
        let runs = |i: u32| !is_guarded || !i.is_multiple_of(3);
        let sums = (0..ITEMS).map(|i| if runs(i) { 2 * i + 2000 - 1000 * (i % 2) } else { 0 });
        assert_eq!(arguments[0], buffer(sums), "at SIMD{width}");
        assert_eq!(arguments[1], buffer((0..ITEMS).map(|i| 1000 + if runs(i) && i % 2 == 1 { 2 * i } else { i })));
        assert!(has_loop(&program) && !has_loop(&compile(&either(is_guarded), "rpl".parse().unwrap(), options)));
    }
}

#[test]
fn a_table_within_a_page_needs_no_turns() {
    // The second table would cross a page if it followed the first.
    let tables = |size: u32| {
        let bytes: String = (0..ITEMS).flat_map(u32::to_le_bytes).map(|byte| format!("{byte:02x}")).collect();
        let items = format!(
            "variable first_table: constant size 4000 align 4\nvariable table: constant size {size} align 4\ndata \"{bytes}\""
        );
        let body = "p: ptr = ptr_add table, at\nx: i32 = load.constant p\nq: ptr = ptr_add out, at\nstore.global q, x";
        module(&items, "out: global", "", body)
    };
    for (size, takes_turns) in [(400, false), (5000, true)] {
        for &target in Target::ALL {
            let (program, mut arguments) = (compile(&tables(size), target, Options::new()), [buffer([7; 100])]);
            run(&program, &mut arguments);
            assert_eq!(arguments[0], buffer(0..ITEMS), "on {target}");
            assert_eq!(has_loop(&program), takes_turns && target == Target::TGL, "on {target}");
        }
    }
}

#[test]
fn private_bytes_take_no_stateless_messages_before_gen9() {
    let body = "p: ptr = ptr_add bytes, wide\nx: i8 = trunc i\nstore.private p, x\nq: ptr = ptr_add out, at
        index: i32 = load.global q\nfrom: i64 = zext index\nr: ptr = ptr_add bytes, from\ny: i8 = load.private r
        z: i32 = zext y\ntwice: i32 = add z, z\nstore.global q, twice";
    let module = module("", "out: global", "slot bytes size 200 align 1", body);
    for target in [Target::IVB, Target::HSW, Target::BDW, Target::CHV] {
        let (program, mut arguments) = (compile(&module, target, Options::new()), [buffer(0..ITEMS)]);
        run(&program, &mut arguments);
        assert_eq!(arguments[0], buffer((0..ITEMS).map(|i| 2 * i)), "on {target}");
        let messages = instructions(&program).into_iter().filter_map(|send| Message::of(target, &send));
        assert_eq!(messages.filter(|message| matches!(message.surface, Surface::Stateless(_))).count(), 0);
        assert_eq!(program.kernels[0].address_space_surface, (!target.has_a64()).then_some(1));
    }
}

/// Copies to `out` what lies `offset` bytes from `p`.
fn gather(offset: &str) -> Module {
    let body = format!(
        "{offset}\nfrom: ptr = ptr_add p, offset\nx: i32 = load.global from
        to: ptr = ptr_add out, at\nstore.global to, x"
    );
    module("", "out: global, p: global, s: i32", "", &body)
}

#[test]
fn a_pointer_into_an_allocation_reaches_what_lies_before_it() {
    // The second pointer is not on a dword, though what is read through it is.
    let cases =
        [("j: i32 = sub i, s\nsigned: i64 = sext j\noffset: i64 = shl signed, 2", 40), ("offset: i64 = add at, -7", 7)];
    for (&target, (index, offset)) in Target::ALL.iter().flat_map(|target| cases.map(|case| (target, case))) {
        for large_buffers in [false, true] {
            let pointer = Argument::Pointer { bytes: buffer(500..500 + ITEMS).bytes().to_vec(), offset };
            let mut arguments = [buffer([0; 100]), pointer, Argument::Bytes(10u32.to_le_bytes().into())];
            run(&compile(&gather(index), target, Options::new().large_buffers(large_buffers)), &mut arguments);
            assert_eq!(arguments[0], buffer(500..500 + ITEMS), "on {target}: {index}");
        }
    }
}

#[test]
fn only_an_index_that_may_be_negative_pays_for_the_surface_offset() {
    let offsets = [
        ("offset: i64 = add at, 8", false),
        ("signed: i64 = sext i\noffset: i64 = shl signed, 2", false),
        ("j: i32 = add i, s\nunsigned: i64 = zext j\noffset: i64 = shl unsigned, 2", false),
        ("four: i32 = shl i, 2\nj: i32 = add four, 1\nsigned: i64 = sext j\noffset: i64 = shl signed, 2", false),
        ("j: i32 = mul i, 1103515245\nsigned: i64 = sext j\noffset: i64 = shl signed, 2", true),
        ("offset: i64 = add at, -4", true),
        ("j: i32 = add i, -1\nsigned: i64 = sext j\noffset: i64 = shl signed, 2", true),
        ("j: i32 = mul i, s\nsigned: i64 = sext j\noffset: i64 = shl signed, 2", true),
        // The dword is aligned, so the argument is not.
        ("offset: i64 = add at, 3", true),
    ];
    for (offset, pays) in offsets {
        let fields = kernel(&gather(offset), Target::SKL).fields;
        let takes = |argument| fields.iter().any(|field| field.content == Content::SurfaceOffset(argument));
        assert_eq!([takes(0), takes(1)], [false, pays], "{offset}");
    }
}

#[test]
fn a_buffer_that_no_write_can_reach_is_read_only() {
    let is_written = |body: &str| {
        let start = "odd: bool = icmp.lt_u i, 7:i32\np: ptr = select odd, a, b\nq: ptr = select odd, c, d\nx: i32 = load.global p";
        let module = module("", "a: global, b: global, c: global, d: global", "", &format!("{start}\n{body}"));
        let kinds = kernel(&module, Target::SKL).arguments.into_iter().map(|argument| argument.kind);
        kinds.map(|kind| matches!(kind, ArgumentKind::Buffer { access: Access::ReadWrite, .. })).collect::<Vec<_>>()
    };
    assert_eq!(is_written("r: ptr = ptr_add q, at\nstore.global r, x"), [false, false, true, true]);
    // Once `a` and `b` are in memory, a pointer from memory may be either.
    let chase = "store.global c, p\nfound: ptr = load.global d\nstore.global found, x";
    assert_eq!(is_written(chase), [true, true, true, false]);
}

#[test]
fn much_private_memory_gets_a_width_at_which_all_threads_can_have_theirs() {
    let body = "p: ptr = ptr_add big, at\nstore.private p, i\nj: i64 = load.global out\nq: ptr = ptr_add big, j
        x: i32 = load.private q\nstore.global out, x";
    let private = |size: u32| module("", "out: global", &format!("slot big size {size} align 4"), body);
    for &target in Target::ALL {
        let (narrowest, ids) = (u32::from(target.native_width()), target.thread_id_mask() + 1);
        let kernel = kernel(&private(200_000.min(u32::MAX / narrowest / ids - 1000)), target);
        assert_eq!((kernel.simd, kernel.check_for_intel_runtime(target)), (narrowest, Ok(())), "on {target}");
    }
    assert_eq!(kernel(&private(4000), Target::SKL).simd, 32);
    let forced = Compiler::new(Target::TGL).options(Options::new().simd(Some(32))).compile(&private(200_000));
    assert!(forced.unwrap_err().to_string().contains("bytes of private memory for all threads"));
}

#[test]
fn a_shader_with_subgroups_has_one_width_whatever_its_pressure() {
    let text = shapes::module(Shape::Pressure, 60).to_string();
    let fixed: Module = text.replacen(") {", ") fixed_subgroup_width {", 1).parse().unwrap();
    assert!(kernel(&text.parse().unwrap(), Target::SKL).simd < 32);
    for (target, width) in [(Target::HSW, 16), (Target::SKL, 32), (Target::TGL, 32)] {
        let kernel = kernel(&fixed, target);
        assert_eq!((kernel.simd, kernel.requires_simd), (width, true));
    }
}

#[test]
fn any_number_of_booleans_may_be_live() {
    let set = |n| {
        format!(
            "x{n}: i32 = load.global p volatile\nlow{n}: bool = icmp.lt_u x{n}, {n}:i32
        high{n}: bool = icmp.lt_u x{n}, 5:i32\nc{n}: bool = xor low{n}, high{n}\n"
        )
    };
    let read = |n| {
        format!(
            "y{n}: i32 = load.global p volatile\nz{n}: i32 = select c{n}, y{n}, {n}\nstore.global p, z{n} volatile\n"
        )
    };
    let (sets, reads): (String, String) = (100..1300).map(|n| (set(n), read(n))).unzip();
    let body = format!(
        "p: ptr = ptr_add out, at\n{sets}jump again\nagain:\n{reads}
        last: i32 = load.global p volatile\nmore: bool = icmp.eq last, 12345:i32\nbranch more, again, end\nend:"
    );
    let module = module("", "out: global", "", &body);
    let widest = Compiler::new(Target::SKL).options(Options::new().simd(Some(32))).compile(&module).unwrap();
    // 1,200 flags of 4 bytes are more than the registers hold.
    assert!(widest.program.kernels[0].scratch_bytes > 0);
}

#[test]
fn arguments_keep_what_their_source_declares() {
    let mut table = Param::pointer("table", Space::Global);
    (table.type_name, table.is_const, table.restrict, table.min_size) = ("float4*".into(), true, true, 16);
    let mut constants = Param::new("constants", ParamKind::Bytes { size: 12, align: 4 });
    constants.push_constants = true;
    let module = of_builder(Builder::kernel("k", Kernel::new([table, constants])));
    let [table, constants] = &kernel(&module, Target::SKL).arguments[..] else { panic!() };
    assert_eq!((&*table.name, &*table.type_name, table.min_size), ("table", "float4*", 16));
    assert_eq!(table.qualifiers.keywords().collect::<Vec<_>>(), ["const", "restrict"]);
    assert_eq!((table.binding, constants.binding), (None, Some(Binding::PushConstants)));
}

#[test]
fn a_partial_group_has_its_own_size() {
    let fields = kernel(
        &module("", "out: global", "", "q: ptr = ptr_add out, at\nstore.global q, actual_local_size.x"),
        Target::SKL,
    )
    .fields;
    let has = |content| fields.iter().any(|field| field.content == content);
    assert!(has(Content::LocalSize) && has(Content::EnqueuedLocalSize));
}

#[cfg(feature = "wgsl")]
#[test]
fn writes_beyond_a_buffer_that_is_smaller_than_its_type_are_dropped() {
    let source = "struct S { a: array<u32, 64>, z: u32 }
        @group(0) @binding(0) var<storage, read_write> s: S;
        @group(0) @binding(1) var<storage, read_write> o: array<u32>;
        @compute @workgroup_size(100) fn k() { s.z = 7; s.a[o[0]] = 9; s.a[o[1]] = 5; }";
    let module = gen_compiler::wgsl::translate(source, &Default::default()).unwrap();
    for (&target, large_buffers) in Target::ALL.iter().flat_map(|target| [(target, false), (target, true)]) {
        let mut arguments = [buffer([0; 4]), buffer([10, 1])];
        run(&compile(&module, target, Options::new().large_buffers(large_buffers)), &mut arguments);
        assert_eq!(arguments, [buffer([0, 5, 0, 0]), buffer([10, 1])], "on {target}");
    }
}
