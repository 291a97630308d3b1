"""OpenCL programs that know nothing of the platform they run on. `tests/it/exec.rs` runs the one that it names."""

import ctypes
import ctypes.util
import sys
import warnings

import numpy as np
import pyopencl as cl
from numpy.testing import assert_allclose, assert_array_equal

warnings.simplefilter("ignore")
device = next(it for platform in cl.get_platforms() for it in platform.get_devices() if it.type & cl.device_type.GPU)
context = cl.Context([device])
queue = cl.CommandQueue(context)
FLAGS = cl.mem_flags


def build(source, options=""):
    """Past PyOpenCL's own cache and options."""
    program = cl._cl._Program(context, source)
    program._build(options=options.encode())
    return program


def buffer(array):
    return cl.Buffer(context, FLAGS.COPY_HOST_PTR, hostbuf=array)


def run(program, name, array, *more, items=None, local=None):
    data, result = buffer(array), np.empty_like(array)
    cl.Kernel(program, name)(queue, (items or array.size,), local, data, *more).wait()
    cl.enqueue_copy(queue, result, data)
    return result


def refusal(action):
    try:
        action()
    except cl.Error as error:
        return error.code
    raise AssertionError("it was not refused")


def tour():
    source = """\ufeff// Saved on Windows.\r
        __attribute__((vec_type_hint(uchar4), reqd_work_group_size(32, 1, 1)))\r
        kernel void sums(global int *data, local int *totals) {\r
            totals[get_sub_group_id()] = sub_group_reduce_add(data[get_global_id(0)]);\r
            barrier(CLK_LOCAL_MEM_FENCE);\r
            int all = 0;\r
            for (uint i = 0; i < get_num_sub_groups(); i++) all += totals[i];\r
            data[get_global_id(0)] = all * SCALE;\r
            if (get_global_id(0) == 40) printf("%d %v2hlf\\n", all, (float2)(1, 2));\r
        }\r
        kernel void halve(read_only image2d_t from, sampler_t how, write_only image2d_t to) {\r
            int2 at = (int2)(get_global_id(0), get_global_id(1));\r
            write_imagef(to, at, read_imagef(from, how, convert_float2(at) * 2 + 1));\r
        }"""
    program = build(source, "-DSCALE=3 -cl-kernel-arg-info")
    numbers = np.arange(64, dtype=np.int32)
    expected = 3 * numbers.reshape(2, 32).sum(1).repeat(32)
    assert_array_equal(run(program, "sums", numbers, cl.LocalMemory(16), local=(32,)), expected)
    kernel = cl.Kernel(program, "sums")
    assert kernel.get_arg_info(1, cl.kernel_arg_info.TYPE_NAME) == "int*"
    assert kernel.program.int_ptr == program.int_ptr

    picture = np.random.default_rng(1).random((4, 8), np.float32)
    grey = cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT)
    wide = cl.Image(context, FLAGS.USE_HOST_PTR, grey, (6, 4), (32,), picture)
    small, result = cl.Image(context, FLAGS.WRITE_ONLY, grey, (3, 2)), np.empty((2, 3), np.float32)
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.LINEAR)
    cl.Kernel(program, "halve")(queue, (3, 2), None, wide, sampler, small)
    cl.enqueue_copy(queue, result, small, origin=(0, 0), region=(3, 2))
    assert_allclose(result, picture[:, :6].reshape(2, 2, 3, 2).mean((1, 3)), rtol=1e-6)

    again = cl.Program(context, [device], program.get_info(cl.program_info.BINARIES)).build()
    assert_array_equal(run(again, "sums", numbers, cl.LocalMemory(16), local=(32,)), expected)
    return kernel


def attributes():
    assert sorted(tour().attributes.split()) == ["reqd_work_group_size(32,1,1)", "vec_type_hint(uchar4)"]


def logs():
    wrong = cl._cl._Program(context, "kernel void k() {\n missing(); }")
    assert refusal(lambda: wrong._build(options=b"")) == cl.status_code.BUILD_PROGRAM_FAILURE
    assert ":2:2: error" in wrong.get_build_info(device, cl.program_build_info.LOG)
    assert refusal(lambda: wrong._build(options=b"-cl-nothing")) == cl.status_code.INVALID_BUILD_OPTIONS
    for _ in "made", "cached":
        program = build("#warning careful\nint f() { return 1; }")
        assert "careful" in program.get_build_info(device, cl.program_build_info.LOG)


def latin1():
    for letter in 0xE9, 0xE8:
        program = build(b'constant uchar text[] = "%c"; kernel void k(global int *p) { *p = text[0]; }' % letter, "-w")
        assert_array_equal(run(program, "k", np.int32([0])), [letter])


def rows():
    """Old code for Intel's GPUs takes a row of 8 for a sub-group."""
    program = build("""__attribute__((reqd_work_group_size(8, 4, 1))) kernel void k(global int *p) {
        int i = get_local_id(1) * 8 + get_local_id(0);
        p[i] = intel_sub_group_shuffle(p[i], 7); }""")
    data, result = buffer(np.arange(32, dtype=np.int32)), np.empty(32, np.int32)
    cl.Kernel(program, "k")(queue, (8, 4), (8, 4), data)
    cl.enqueue_copy(queue, result, data)
    assert_array_equal(result, np.repeat([7, 15, 23, 31], 8))


def link():
    def compiled(source, options="", headers=()):
        program = cl._cl._Program(context, source)
        program.compile(options.encode(), None, [(name, cl._cl._Program(context, text)) for name, text in headers])
        return program

    def linked(programs, options=""):
        return cl._cl._Program.link(context, programs, options.encode())

    header = [("../lib/twice.h", "__attribute__((overloadable)) int convert_twice(int); extern constant int table[2];")]
    library = '#include "../lib/twice.h"\nconstant int table[2] = {5, 6};\n'
    library += "__attribute__((overloadable)) int convert_twice(int x) { return 2 * x; }"
    main = '#include "../lib/twice.h"\nkernel void k(global int *p) { *p = convert_twice(table[*p]); }'
    library, main = linked([compiled(library, "-cl-std=CL3.0", header)], "-create-library"), compiled(main, "", header)
    stored = cl._cl._Program(context, [device], library.get_info(cl.program_info.BINARIES))
    assert_array_equal(run(linked([main, stored]), "k", np.int32([1])), [12])
    assert refusal(lambda: linked([main])) == cl.status_code.LINK_PROGRAM_FAILURE
    assert refusal(lambda: linked([main, library, library])) == cl.status_code.LINK_PROGRAM_FAILURE


def spirv():
    with open("k.spv", "rb") as file:
        program = cl._cl._create_program_with_il(context, file.read())
    program._build(options=b"")
    assert_array_equal(run(program, "k", np.int32([1])), [3])


def rounding():
    """The program's rounding mode is no business of the compiler's or the device's."""
    downward = 0x400
    assert ctypes.CDLL(ctypes.util.find_library("m")).fesetround(downward) == 0
    program = build("kernel void k(global float *p) { float one = 1; p[0] += p[1]; p[1] = one + 0x1.8p-24f; }")
    result = run(program, "k", np.uint32([0x3F800000, 0x33C00000]), items=1)
    assert_array_equal(result, [0x3F800001, 0x3F800001])


def included():
    program = build('#include "value.h"\nkernel void k(global int *p) { *p = VALUE; }', "-Werror -I first -I second")
    print(run(program, "k", np.int32([0]))[0])


def mistake():
    lines = {
        "write": "p[i + 1] = 1;",
        "read": "p[i] = p[i + 1000];",
        "race": "p[0] = i;",
        "undefined": "if (shared[i]) p[i] = 1;",
    }
    head = "kernel void wrong(global int *p, local int *shared) {\n int i = get_global_id(0);\n"
    program = build(head + lines[sys.argv[2]] + "}")
    if len(sys.argv) > 3:
        program = cl.Program(context, [device], program.get_info(cl.program_info.BINARIES)).build()
    try:
        run(program, "wrong", np.zeros(64, np.int32), cl.LocalMemory(256))
    except cl.Error:
        print("failed")


def either():
    """Adds 1, or else 2 where the front end says so."""
    program = build("#ifndef STEP\n#define STEP 1\n#endif\nkernel void k(global int *p) { p[get_local_id(0)] += STEP;}")
    print(*run(program, "k", np.int32([10, 20])))


def load():
    """For a runtime that runs nothing. The second program has what only Intel's compiler takes."""
    program = build("kernel void k(global int *p) { p[get_global_id(0)] += 1; }")
    run(program, "k", np.zeros(64, np.int32))
    print(b"gen_compiler" in program.get_info(cl.program_info.BINARIES)[0])
    program = build("int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }"
                    "kernel void r(global int *p) { *p = f(*p); }")
    run(program, "r", np.int32([5]))


globals()[sys.argv[1]]()
