"""The tools that we did not write: clang, Intel's compiler and assembler, and PoCL."""

import ctypes
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
from arguments import Local, Out
from cases import Case

PACKAGES = {
    "clang-15": "clang-15",
    "llvm-spirv-15": "llvm-spirv-15",
    "ocloc": "intel-opencl-icd",
    "iga64": "libigc-tools",
}
# For each target: its name in ocloc, if IGC has it; its name in iga64; and what its hardware lacks.
TARGETS: dict[str, tuple[str | None, str, set[str]]] = {
    "ivb": (None, "7p5", {"fp16", "fp64", "atomics64"}),
    "hsw": (None, "7p5", {"fp16", "fp64", "atomics64"}),
    "bdw": ("bdw", "8", set()),
    "chv": (None, "8", set()),
    "skl": ("skl", "9", set()),
    "bxt": ("bxt", "9", set()),
    "icl": ("icllp", "11", {"fp64"}),
    "tgl": ("tgllp", "12p1", {"fp64"}),
    "dg2": ("dg2", "12p71", {"fp64"}),
    "mtl": ("mtl", "12p71", set()),
    "lnl": ("lnl-m", "2", set()),
    "bmg": ("bmg", "2", set()),
    "ptl": ("ptl", "3", set()),
}
# The targets that only the tools from `tools/current-igc` know.
CURRENT = {"dg2", "mtl", "lnl", "bmg", "ptl"}
FRONT_ENDS = ("intel", "clang", "plain")


class Failed(Exception):
    """A command ended badly, or a result is wrong."""


def tool(name: str, target: str) -> str:
    """The `ocloc` or `iga64` that knows the target."""
    return str(Path(__file__).resolve().parents[2] / "target/current-igc/bin" / name) if target in CURRENT else name


def call(*command: object) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    if not shutil.which(words[0]):
        remedy = f"install Debian's {PACKAGES[words[0]]}" if words[0] in PACKAGES else "build it first"
        remedy = "run tools/current-igc" if "current-igc" in words[0] else remedy
        raise SystemExit(f"{words[0]} is missing: {remedy}")
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise Failed(f"{Path(words[0]).name} {words[1]}: {(done.stderr or done.stdout).strip()[:400]}")
    return done


def spirv(case: Case, front_end: str, folder: Path) -> Path:
    """The case as Intel's front end writes it, or clang with its optimiser, or clang without."""
    module = folder / f"{front_end}.spv"
    if front_end == "intel":
        call("ocloc", "compile", "-q", "-spv_only", "-file", case.source, "-device", "skl", "-options", *case.options,
             "-out_dir", folder, "-output", front_end, "-output_no_suffix")
        return module
    passes = ["-fno-vectorize", "-fno-slp-vectorize"] if front_end == "clang" else ["-Xclang", "-disable-llvm-passes"]
    call("clang-15", "-c", "-target", "spir64", "-emit-llvm", "-O2", *passes, *case.options, case.source,
         "-o", folder / "module.bc")
    call("llvm-spirv-15", "--spirv-max-version=1.2", "--spirv-ext=+SPV_INTEL_subgroups", folder / "module.bc",
         "-o", module)
    return module


def igc(module: Path, target: str, folder: Path) -> tuple[Path, float]:
    """IGC's zebin, and the seconds that it took inside this process with its libraries already loaded."""
    libraries = [ctypes.CDLL(name) for name in ("libigc.so.1", "libigdfcl.so.1", "libocloc.so")]
    words = ["ocloc", "compile", "-q", "-spirv_input", "-file", str(module), "-device", str(TARGETS[target][0]),
             "--format", "zebin", "-exclude_ir", "-out_dir", str(folder), "-output", "igc", "-output_no_suffix"]
    argv = (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
    start = time.perf_counter()
    if libraries[-1].oclocInvoke(len(words), argv, 0, None, None, None, 0, *[None] * 7):
        raise Failed(f"ocloc cannot compile {module.name} for {target}")
    return folder / "igc", time.perf_counter() - start


def expect_from_pocl(case: Case) -> None:
    """Fills in each expectation that the case leaves open, by running its launches on the CPU."""
    def is_open(arg: Any) -> bool:
        return isinstance(arg, Out) and arg.expect is None

    launches = [launch for launch in case.launches if any(map(is_open, launch.args))]
    if not launches:
        return
    try:
        import pyopencl as cl

        (platform,) = (found for found in cl.get_platforms() if "Portable" in found.name)
    except Exception as cause:
        raise SystemExit("PoCL is missing: install Debian's pocl-opencl-icd and python3-pyopencl") from cause
    context = cl.Context(platform.get_devices()[:1])
    queue, program = cl.CommandQueue(context), cl.Program(context, case.source.read_text()).build(["-w"])

    def argument(arg: Any) -> Any:
        if isinstance(arg, Out):
            return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ascontiguousarray(arg.initial))
        return cl.LocalMemory(int(arg.size)) if isinstance(arg, Local) else arg and arg.data.tobytes()

    for launch in launches:
        args, sizes = [argument(arg) for arg in launch.args], launch.sizes
        cl.Kernel(program, launch.kernel)(queue, sizes["global"], sizes.get("local"), *args,
                                          global_offset=sizes.get("offset"))
        for arg, buffer in zip(launch.args, args):
            if is_open(arg):
                arg.expect = np.empty(arg.initial.size, arg.initial.dtype)
                cl.enqueue_copy(queue, arg.expect, buffer)
