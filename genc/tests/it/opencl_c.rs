//! OpenCL C as input, through each outside front end.

use std::process::Output;

use crate::folder::Folder;

#[test]
fn without_a_front_end_the_message_says_what_to_install() {
    let folder = Folder::with(&[("k.cl", b"kernel void k() {}")]);
    let output = folder.command("compile k.cl -t skl -o out").env("PATH", "").output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("apt install"));
    assert!(folder.fails(1, "compile k.cl -t skl -o out --front-end gcc").contains("starts with `clang` or `ocloc`"));
    let output = folder.command("compile k.cl -t skl -o out").env("GEN_FRONT_END", "clang-1").output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("`clang-1` was not found"), "{output:?}");
}

#[test]
fn options_that_cannot_be_followed_are_refused() {
    let folder = Folder::with(&[("k.cl", b""), ("k.wgsl", b""), ("k.gir", b"version 1")]);
    for (line, expected) in [
        ("k.cl -cl-fast-math", "`-cl-fast-math`: there is no such option"),
        ("k.cl --cl-std CL4.0", "the versions are"),
        ("k.cl --options=-D\"A", "a quote is not closed"),
        ("k.cl -D ", "`-D`: it needs a value"),
        ("k.wgsl -DN=1", "--specialize"),
        ("k.gir -DN=1", "IR text takes none"),
    ] {
        let errors = folder.fails(2, &format!("compile -t skl -o out {line}"));
        assert!(errors.contains(expected), "{line}: {errors}");
    }
}

/// Tests with one front end.
struct Bench {
    folder: Folder,
    front_end: &'static str,
}

impl Bench {
    fn output(&self, line: &str, more: &[&str]) -> Output {
        self.folder.command(line).args(more).env("GEN_FRONT_END", self.front_end).output().unwrap()
    }

    /// The values of the first buffer that a kernel changes.
    fn values(&self, source: &str, words: &str, more: &[&str]) -> String {
        self.folder.write("k.cl", source);
        let output = self.output(&format!("run k.cl {words}"), more);
        assert!(output.status.success(), "{words}: {}", String::from_utf8_lossy(&output.stderr));
        let results = String::from_utf8(output.stdout).unwrap();
        results.lines().next().unwrap().split_once(" = ").map_or(results.clone(), |(_, values)| values.into())
    }

    /// The value of an integer expression.
    fn value(&self, expression: &str, words: &str, more: &[&str]) -> String {
        let source = format!("kernel void k(global int *o) {{ *o =\n{expression}\n; }}");
        self.values(&source, &format!("--global 1 i32:-1 {words}"), more)
    }

    fn errors(&self, source: &str, words: &str) -> String {
        self.folder.write("k.cl", source);
        let output = self.output(&format!("compile k.cl {words}"), &[]);
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
    }
}

fn options_reach_the_preprocessor(bench: &Bench) {
    bench.folder.write("beside.h", "#define BESIDE 100");
    std::fs::create_dir(bench.folder.0.path().join("my headers")).unwrap();
    bench.folder.write("my headers/far.h", "#define FAR 20");
    let sum = "#include \"beside.h\"\n#include <far.h>\nBESIDE + FAR + N";
    assert_eq!(bench.value(sum, "-t skl -DN=3", &["-I", "my headers"]), "[123]");
    assert_eq!(
        bench.value(sum, "-t skl", &["--options", "-D N=9 -I \"my headers\" -U N -DN=\"1 + 3\" -g -w"]),
        "[124]"
    );
    assert_eq!(bench.value("BESIDE + N", "-t skl -include beside.h -DN=5 -UN -D N=6 -cl-mad-enable", &[]), "[106]");
    assert_eq!(bench.value("A * 10 + B", "-t skl", &["-D", "A=sizeof(\"o\")", "-D", "B=1\t+2"]), "[23]");
    // These are also the names of parameters in the headers.
    assert_eq!(bench.value("flags + x + coord", "-t skl -Dflags=1 -Dx=2 -Dcoord=4", &[]), "[7]");
    assert_eq!(
        bench.value(
            "__FAST_RELAXED_MATH__ + sizeof 1.0",
            "-t skl -cl-fast-relaxed-math -cl-single-precision-constant",
            &[]
        ),
        "[5]"
    );
    let errors = bench.errors("\n#warning careful\nkernel void k() {}", "-t skl -o out -Werror");
    assert!(errors.contains("k.cl:2:2") && errors.contains("careful"), "{errors}");
}

fn every_version_and_flag_is_taken_without_a_warning(bench: &Bench) {
    for (version, number) in [("1.1", 110), ("1.2", 120), ("2.0", 200), ("3.0", 300)] {
        let words = format!("-t skl -Werror -cl-std=CL{version}");
        assert_eq!(bench.value("(barrier(0), __OPENCL_C_VERSION__)", &words, &[]), format!("[{number}]"));
    }
    let flags = "-Werror -g -cl-single-precision-constant -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt \
        -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only -cl-fast-relaxed-math \
        -cl-opt-disable -cl-kernel-arg-info -cl-intel-greater-than-4GB-buffer-required -cl-intel-reqd-eu-thread-count 8";
    assert_eq!(bench.value("*o + 3", &format!("-t skl {flags}"), &[]), "[2]");
}

fn the_macros_follow_the_target(bench: &Bench) {
    let macros = [
        "cl_khr_fp64",
        "cl_khr_fp16",
        "cl_intel_required_subgroup_size",
        "cl_khr_int64_base_atomics",
        "__IMAGE_SUPPORT__",
        "__opencl_c_images",
        "__opencl_c_pipes",
    ];
    let tests: String =
        macros.iter().enumerate().map(|(bit, name)| format!("#ifdef {name}\n+ (1 << {bit})\n#endif\n")).collect();
    let expression = format!("__OPENCL_VERSION__ * 10000 + __OPENCL_C_VERSION__ * 10 + sizeof 1.0 * 10\n{tests}");
    assert_eq!(bench.value(&expression, "-t skl --cl-std CL2.0", &[]), "[3002143]");
    assert_eq!(bench.value(&expression, "-t tgl -cl-std=CL3.0", &[]), "[3003102]");
    assert_eq!(bench.value(&expression, "-t tgl -cl-std=CL3.0 --fp64", &[]), "[3003143]");
    assert_eq!(bench.value(&expression, "-t ivb", &[]), "[3001294]");
    let pragma =
        "#pragma OPENCL EXTENSION cl_intel_required_subgroup_size : enable\nkernel void k(global int *o) { *o = 1; }";
    assert_eq!(bench.values(pragma, "-t skl -Werror --global 1 0", &[]), "[1]");
}

fn own_overloads_are_not_taken_for_built_in_functions(bench: &Bench) {
    let source = "typedef struct { int a, b; } Pair;
        __attribute__((overloadable)) int convert_to_level(int x) { return x / 4 + 100; }
        __attribute__((overloadable)) int convert_to_level(float x) { return (int)(x * 8.0f) + 200; }
        __attribute__((overloadable)) int work_group_twice(int x) { return 2 * x; }
        __attribute__((overloadable)) int max(Pair p) { return max(p.a, p.b); }
        kernel void k(global int *o) {
            Pair p = {o[0], 7};
            o[1] = convert_to_level(o[0]) + convert_to_level((float)o[0]); o[2] = work_group_twice(o[0]); o[3] = max(p);
        }";
    assert_eq!(bench.values(source, "-t skl --global 1 i32x4:5", &[]), "[5, 341, 10, 7]");
}

fn a_fence_takes_its_flags_from_anywhere(bench: &Bench) {
    let source = "void meet(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
            mem_fence(flags); atomic_work_item_fence(flags, order, scope); sub_group_barrier(flags);
            work_group_barrier(flags, scope); barrier(flags);
        }
        kernel void k(global int *o, uint flags) {
            local int tile[16];
            tile[get_local_id(0)] = get_local_id(0);
            meet(flags, memory_order_acq_rel, memory_scope_work_group);
            o[get_local_id(0) % 2] = tile[15 - get_local_id(0) % 2];
        }";
    assert_eq!(bench.values(source, "-t tgl --simd 8 --cl-std CL2.0 --global 16 --local 16 i32x2 1", &[]), "[15, 14]");
}

fn the_functions_that_we_define_give_the_right_values(bench: &Bench) {
    let source =
        "kernel void k(global uchar4 *o) { *o += as_uchar4(0x01020304u) + (uchar4)(as_uchar2((ushort)0x0100), 0, 0); }";
    assert_eq!(bench.values(source, "-t skl --global 1 u8x4", &[]), "[4, 4, 2, 1]");
    let source = "kernel void k(global int *o) {
            uint a = o[0], b = o[1];
            o[0] = dot_4x8packed_ss_int(a, b); o[1] = dot_4x8packed_uu_uint(a, b); o[2] = dot_4x8packed_su_int(b, a);
            o[3] = dot_acc_sat(as_uchar4(a), as_char4(b), INT_MAX - 5);
        }";
    let packed = "-t ivb --global 1 i32:0x01ff0203,0x04050607,0,0";
    assert_eq!(bench.values(source, packed, &[]), "[32, 1312, 1312, 2147483647]");
    let source = "kernel void k(global atomic_float *o) {
            float seen = atomic_load(o);
            while (!atomic_compare_exchange_strong(o, &seen, seen * 2)) {}
        }";
    assert_eq!(bench.values(source, "-t skl --cl-std CL3.0 --global 8 f32:1", &[]), "[256.0]");
}

fn arguments_keep_their_names_and_types(bench: &Bench) {
    let source = "kernel void k(global uint *sums, float by) { sums[get_global_id(0)] *= by; }";
    assert_eq!(bench.values(source, "-t skl --global 2 4,6 1.5", &[]), "[6, 9]");
    let errors = String::from_utf8(bench.output("run k.cl -t skl --global 2", &[]).stderr).unwrap();
    assert!(errors.contains("`sums` (uint*), `by` (float)"), "{errors}");
}

fn a_path_stays_a_path(bench: &Bench) {
    bench.folder.write("k.cl", "--version");
    for name in ["@k.cl", "./-k.cl", "a\"b??/.cl"] {
        std::fs::create_dir_all(bench.folder.0.path().join("a\"b??")).unwrap();
        bench.folder.write(name, "\u{feff}kernel void k(global int *o) { *o = 7; }");
        let output = bench.output("run -t skl --global 1 -x cl", &[name, "0"]);
        let is_refused = bench.front_end == "ocloc" && name.contains('"');
        let said = String::from_utf8_lossy(if is_refused { &output.stderr } else { &output.stdout });
        assert!(said.contains(if is_refused { "cannot be given this path" } else { "[7]" }), "{name}: {output:?}");
    }
}

macro_rules! with_each_front_end {
    ($($name:ident)*) => {
        with_each_front_end!(clang "clang-15" "needs clang-15 and llvm-spirv-15": $($name)*);
        with_each_front_end!(ocloc "ocloc" "needs intel-opencl-icd": $($name)*);
    };
    ($module:ident $front_end:literal $reason:literal: $($name:ident)*) => {
        mod $module {$(
            #[test]
            #[ignore = $reason]
            fn $name() {
                super::$name(&super::Bench { folder: super::Folder::with(&[]), front_end: $front_end });
            }
        )*}
    };
}

with_each_front_end! {
    options_reach_the_preprocessor the_macros_follow_the_target own_overloads_are_not_taken_for_built_in_functions
    a_fence_takes_its_flags_from_anywhere the_functions_that_we_define_give_the_right_values
    arguments_keep_their_names_and_types a_path_stays_a_path every_version_and_flag_is_taken_without_a_warning
}

fn clang() -> Bench {
    Bench { folder: Folder::with(&[]), front_end: "clang-15" }
}

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn the_functions_of_extensions_give_the_right_values() {
    let source = "__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global uint *o) {
            o[get_global_id(0)] = intel_sub_group_shuffle_xor(intel_sub_group_block_read(o), 1u) * 100
                + sub_group_rotate((uint)get_global_id(0), 3) * 10 + sub_group_clustered_rotate((uint)get_global_id(0), 1, 4);
        }";
    assert_eq!(clang().values(source, "-t ivb --global 8 u32x8:0..", &[]), "[131, 42, 353, 260, 575, 406, 717, 624]");
    let source = "kernel void k(global atomic_float *o) {
            float x = get_global_id(0);
            atomic_fetch_add(o, x); atomic_fetch_sub(o + 1, x); atomic_fetch_max(o + 2, -x); atomic_fetch_min(o + 3, -x);
        }";
    assert_eq!(clang().values(source, "-t tgl --cl-std CL2.0 --global 8 f32x4:-2", &[]), "[26.0, -30.0, -0.0, -7.0]");
    let fields = "bitfield_insert(*o, 0, 4, 8) + bitfield_extract_signed(*o << 2, 0, 4) + bit_reverse((uchar)(*o & 3))";
    assert_eq!(clang().value(fields, "-t skl", &[]), "[-3893]");
}

#[test]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn keeping_going_writes_the_kernels_that_compile_and_names_the_others() {
    let source = "kernel void counts(global long *p) {\n atom_inc(p);\n}\nkernel void fine(global int *p) { *p = 1; }
        int elsewhere(int); kernel void calls(global int *p) {\n *p = elsewhere(*p);\n}
        kernel void huge(global int *p) { local int a[20000]; a[*p] = 1; barrier(CLK_LOCAL_MEM_FENCE); *p = a[p[1]]; }";
    let bench = clang();
    bench.errors(source, "-t hsw -o out");
    assert!(!bench.folder.0.path().join("out").exists());
    let errors = bench.errors(source, "-t hsw -o out --keep-going");
    for parts in [
        ["`counts`", "k.cl:", "64-bit atomic"],
        ["`calls`", "k.cl:6", "elsewhere"],
        ["`huge`", "k.cl:8", "local memory"],
    ] {
        assert!(errors.lines().any(|line| parts.iter().all(|part| line.contains(part))), "{errors}");
    }
    assert_eq!(
        bench.folder.ok("disasm out -t hsw").lines().filter(|line| line.starts_with("//")).collect::<Vec<_>>(),
        ["// kernel fine"]
    );
}

#[test]
#[cfg(unix)]
#[ignore = "needs clang-15 and llvm-spirv-15"]
fn a_named_pipe_is_read_once() {
    let folder = Folder::with(&[]);
    let pipe = folder.0.path().join("k.cl");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    std::thread::spawn(move || std::fs::write(pipe, "kernel void k(global int *o) { *o = 7; }"));
    assert!(folder.ok("run k.cl -t skl --global 1 0").contains("[7]"));
}

#[test]
#[ignore = "needs intel-opencl-icd"]
fn oclocs_older_container_is_told_as_such() {
    let folder = Folder::with(&[("k.cl", b"kernel void k() {}")]);
    let mut ocloc = std::process::Command::new("ocloc");
    ocloc
        .args("compile -q -file k.cl -device skl -output old -output_no_suffix".split(' '))
        .current_dir(folder.0.path());
    assert!(ocloc.status().expect("install the package intel-opencl-icd").success());
    for line in ["disasm old", "validate old", "run old --global 1", "compile old -o out"] {
        assert!(folder.fails(1, &format!("{line} -t skl")).contains("--format zebin"), "{line}");
    }
}

#[test]
#[ignore = "needs clang and intel-opencl-icd"]
fn a_zebin_can_hold_its_spirv_and_all_its_arguments() {
    let source = b"kernel void k(global int *unused, global float *p, float4 v) { p[get_global_id(0)] = v.y; }";
    let folder = Folder::with(&[("k.cl", source), ("k.gir", b"version 1")]);
    folder.ok("compile k.cl -t skl -cl-mad-enable --embed-spirv --keep-arguments -o k.zebin");
    let program = gen_zebin::Program::from_zebin(&folder.read("k.zebin")).unwrap();
    assert_eq!(program.build_options, "-cl-mad-enable");
    folder.write("k.spv", program.spirv);
    folder.ok("compile k.spv -t skl -cl-mad-enable --embed-spirv --keep-arguments -o again.zebin");
    assert_eq!(folder.read("again.zebin"), folder.read("k.zebin"));
    let mut run = folder.command("run k.zebin -t skl --device --global 2 i32:0 f32x2 f32:1,2,3,4");
    let output = run.envs(crate::run::capture("skl")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(folder.fails(2, "compile k.gir -t skl --embed-spirv -o out").contains("needs SPIR-V or OpenCL C"));
}
