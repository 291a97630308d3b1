//! What cannot be compiled is an error that names the kernel and the cause.

use gen_compiler::ir::{Builder, Kernel, Module, Param, SourcePosition, Space, Type};
use gen_compiler::{Compiler, Error, Options, Target};

use crate::shapes::{self, Shape};

fn refusal(module: &Module, target: Target, options: Options) -> String {
    Compiler::new(target).options(options).compile(module).unwrap_err().to_string()
}

/// The refusal of a kernel `k` with these slots, this body, and these other items in its module.
fn of_text(slots: &str, body: &str, rest: &str, target: Target) -> String {
    let text = format!("version 1\n{rest}\nkernel k(out: global, n: i64) {{\n{slots}\nentry:\n{body}\nreturn\n}}");
    refusal(&text.parse().unwrap(), target, Options::new())
}

#[test]
fn wide_atomics_on_global_memory_need_wide_addresses() {
    for target in [Target::IVB, Target::HSW] {
        let message = of_text("", "x: i64 = atomic.add.global out, 1", "", target);
        assert_eq!(message, format!("kernel `k` for {target}: a 64-bit atomic on global memory is not supported"));
    }
}

#[test]
fn recursion_is_refused_by_name() {
    let message = of_text("", "call again()", "function again() {\nentry:\ncall again()\nreturn\n}", Target::SKL);
    assert_eq!(message, "kernel `k` for skl: recursion is not supported, and `again` is recursive");
}

#[test]
fn inlining_stops_before_it_explodes() {
    let level = |n: u32| format!("function f{n}() {{\nentry:\ncall f{0}()\ncall f{0}()\nreturn\n}}\n", n + 1);
    let functions = (0..60).map(level).collect::<String>() + "function f60() {\nentry:\nreturn\n}";
    let message = of_text("", "call f0()", &functions, Target::SKL);
    assert!(message.ends_with("inlining makes more than the limit of 4000000 instructions"), "{message}");
}

#[test]
fn private_memory_has_a_limit() {
    let message =
        of_text("slot big size 1000000 align 4", "at: ptr = ptr_add big, n\nstore.private at, n", "", Target::SKL);
    assert_eq!(
        message,
        "kernel `k` for skl: it needs 1000000 bytes of private memory a work-item, and the limit is 262144"
    );
}

#[test]
fn loops_nest_to_a_limit() {
    fn nest(b: &mut Builder, depth: u32) {
        let [zero, end] = [b.constant(Type::I32, 0), b.global_id(0)];
        b.for_range(zero, end, |b, _| (0..depth.min(1)).for_each(|_| nest(b, depth - 1)));
    }
    let mut b = Builder::kernel("k", Kernel::default());
    nest(&mut b, 300);
    b.ret(&[]);
    let mut module = Module::new();
    module.add_function(b.finish().unwrap());
    assert!(refusal(&module, Target::SKL, Options::new()).ends_with("loops nest deeper than the limit of 256"));
}

#[test]
fn without_scratch_a_spill_is_an_error() {
    let message = refusal(&shapes::module(Shape::Pressure, 200), Target::SKL, Options::new().scratch(false));
    assert!(message.contains("kernel `shape`") && message.contains("finds no place without spilling"), "{message}");
    let program = Compiler::new(Target::SKL)
        .options(Options::new().scratch(false))
        .compile(&shapes::module(Shape::Straight, 200));
    assert_eq!(program.unwrap().program.kernels[0].scratch_bytes, 0);
}

#[test]
fn a_width_must_exist() {
    let module = shapes::module(Shape::Straight, 1);
    assert_eq!(
        refusal(&module, Target::HSW, Options::new().simd(Some(32))),
        "kernel `shape` for hsw: SIMD32 is not supported"
    );
    assert_eq!(
        refusal(&module, Target::SKL, Options::new().simd(Some(4))),
        "kernel `shape` for skl: SIMD4 is not supported"
    );
}

#[test]
fn a_kernel_must_exist() {
    assert_eq!(refusal(&Module::new(), Target::SKL, Options::new()), "the module has no kernel");
    let fault = Compiler::new(Target::SKL).kernel("other").compile(&shapes::module(Shape::Straight, 1)).unwrap_err();
    assert_eq!(fault.to_string(), "the module has no kernel `other`");
}

#[test]
fn the_same_input_gives_the_same_bytes_on_any_number_of_threads() {
    let texts = [Shape::Straight, Shape::Branches, Shape::Pressure, Shape::Loop].map(|shape| {
        let text = shapes::module(shape, 300).to_string().replace("fn0 \"shape\"", &format!("{shape:?}"));
        text.replace("version 1", "")
    });
    let module: Module = format!("version 1\n{}", texts.concat()).parse().unwrap();
    let zebin =
        |threads| Compiler::new(Target::TGL).threads(threads).compile(&module).unwrap().program.to_zebin().unwrap();
    assert!([0, 1, 3, usize::MAX].into_iter().all(|threads| zebin(threads) == zebin(1)));
}

#[test]
fn keeping_going_compiles_the_other_kernels() {
    let kernel = |name, ty| {
        format!("kernel {name}(out: global, n: {ty}) {{\nentry:\nx: {ty} = atomic.add.global out, n\nreturn\n}}\n")
    };
    let kernels = [kernel("a", "i64"), kernel("b", "i32"), kernel("c", "i64")];
    let module: Module = format!("version 1\n{}", kernels.concat()).parse().unwrap();
    assert_eq!(Compiler::new(Target::HSW).compile(&module).unwrap_err().kernel(), Some("a"));
    let compiled = Compiler::new(Target::HSW).keep_going(true).compile(&module).unwrap();
    assert_eq!(compiled.refused.iter().map(Error::kernel).collect::<Vec<_>>(), [Some("a"), Some("c")]);
    assert_eq!(compiled.program.kernels.iter().map(|kernel| &*kernel.name).collect::<Vec<_>>(), ["b"]);
    assert_eq!(compiled.summaries.len(), 1);
}

#[test]
fn a_refusal_names_the_line() {
    let mut kernel = Kernel::new([Param::pointer("out", Space::Global)]);
    kernel.source = Some(SourcePosition::new("k.cl", 3, 0));
    let mut b = Builder::kernel("k", kernel);
    b.ret(&[]);
    let mut module = Module::new();
    module.add_function(b.finish().unwrap());
    let width = refusal(&module, Target::SKL, Options::new().simd(Some(4)));
    assert_eq!(width, "k.cl:3: kernel `k` for skl: SIMD4 is not supported");
}
