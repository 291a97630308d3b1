#!/usr/bin/python3
"""Checks the matrix units' extensions. Our code and IGC's both run in the simulator, and must give numpy's results.

It takes `examples/half_gemm.cl`, and a kernel for each function of the extensions.
"""

import argparse
import itertools
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cases
import numpy as np
from arguments import Out
from outside import TARGETS, Failed, call, tool

ROOT = Path(__file__).resolve().parents[2]
LANES = {"dg2": 8, "bmg": 16, "ptl": 16}
UNSIGNED = {"uchar": np.uint8, "ushort": np.uint16, "uint": np.uint32}
rng = np.random.default_rng(1)

# A kernel's body, and its buffers by their declarations. The first is the result.
Kernel = tuple[str, dict[str, Any]]


def result(expect: Any, **tolerance: Any) -> Out:
    return Out(np.zeros_like(expect), np.ascontiguousarray(expect), **tolerance)


def bfloats(floats: Any) -> Any:
    bits = floats.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def factor(kind: str, lines: int) -> tuple[Any, Any]:
    """Lines of 32 bytes, as numbers and as they are stored."""
    if kind == "f16":
        halves = rng.uniform(-1, 1, (lines, 16)).astype(np.float16)
        return halves.astype(np.float64), halves
    if kind == "bf16":
        high = bfloats(rng.uniform(-1, 1, (lines, 16)))
        return (high.astype(np.uint32) << 16).view(np.float32).astype(np.float64), high
    stored, bits = rng.integers(0, 256, (lines, 32), np.uint8), int(kind[1])
    fields = stored if bits == 8 else np.stack([stored & 15, stored >> 4], 2).reshape(lines, 64)
    numbers = fields.astype(np.int64)
    return numbers - (numbers >> bits - 1 << bits if kind[0] == "i" else 0), stored


def products(lanes: int) -> Iterator[tuple[str, Kernel]]:
    pairs = [(a + bits, b + bits) for bits in "84" for a in "iu" for b in "iu"] + [("f16", "f16"), ("bf16", "bf16")]
    for (left, right), rows in itertools.product(pairs, (1, 2, 4, 8)):
        (a, stored_a), (b, stored_b), is_float = factor(left, rows), factor(right, lanes), "f" in left
        c = rng.integers(-99, 99, (lanes, rows)).astype(np.float32 if is_float else np.int32)
        parts = stored_a.view(np.uint32 if lanes == 8 else np.uint16).T.copy()
        n, name = "" if rows == 1 else rows, f"intel_sub_group_{left}_{right}_matrix_mad_k{a.shape[1]}"
        part, total = "u" * (left[0] == "u") + ("int" if lanes == 8 else "short"), "float" if is_float else "int"
        buffers = {f"{total}{n} *d": result((c + b @ a.T).astype(c.dtype), abs=1e-4 * is_float),
                   f"{part}{n} *a": parts, f"{'u' * (right[0] == 'u')}int8 *b": stored_b, f"{total}{n} *c": c}
        yield f"{left}_{right}_{rows}", (f"d[i] = {name}(a[i], b[i], c[i]);", buffers)


def shares(block: Any, verb: str, value: Any) -> Any:
    """Each work-item's values of one block, as SPV_INTEL_2d_block_io assigns them; but as in IGC, a dword at most."""
    if verb == "read_transform":
        stacked = 4 // block.itemsize
        block = block.reshape(-1, stacked, block.shape[1]).transpose(0, 2, 1).copy().view(np.uint32)[:, :, 0]
    lines = np.ascontiguousarray(block.T if verb == "read_transpose" else block)
    each, flat = min(max(1, lines.shape[1] // 16), 4 // lines.itemsize), lines.ravel()
    padded = np.pad(flat, (0, -flat.size % 16))
    return padded.reshape(-1, 16, each).transpose(1, 0, 2).copy().reshape(16, -1).view(value)


def blocks() -> Iterator[tuple[str, Kernel]]:
    """Each block hangs over the matrix's left or lower edge."""
    header = call("clang-15", "-E", "-x", "cl", "-cl-no-stdinc", "-Dcl_intel_subgroup_2d_block_io",
                  ROOT / "gen-opencl-c/include/matrices.h").stdout
    function = r"intel_sub_group_2d_block_(([a-z_]+)_(\d+)b_(\d+)r(\d+)x(\d)c)\([^)]*?(?:(\w+) \*\w+)?\)"
    for name, verb, *sizes, ctype in re.findall(function, header):
        bits, rows, columns, count = map(int, sizes)
        memory = rng.integers(0, 256, (40, 144), np.uint8)
        matrix = np.pad(memory[:, :128].view(f"u{bits // 8}"), ((0, 32), (4, 0)))
        top = 40 - (rows + 1) // 2
        run = f"intel_sub_group_2d_block_{name}(m, 128, 40, 144, (int2)(-4, {top})"
        if verb == "prefetch":
            yield name, (f"{run}); d[i] = i;", {"int *d": result(np.arange(16, dtype=np.int32)), "uchar *m": memory})
            continue
        each = [matrix[top:top + rows, n * columns:(n + 1) * columns] for n in range(count)]
        values = np.hstack([shares(block, verb, UNSIGNED[ctype]) for block in each])
        own, loop = f"{ctype} v[{values.shape[1]}];", f"for (int n = 0; n < {values.shape[1]}; n++)"
        if verb == "write":
            written = Out(memory.copy(), memory)
            written.initial[top:top + rows, :(columns - 4) * bits // 8] ^= 0x55
            body = f"{own} {loop} v[n] = d[i * {values.shape[1]} + n]; {run}, v);"
            yield name, (body, {"uchar *m": written, f"{ctype} *d": values})
        else:
            body = f"{own} {run}, v); {loop} d[i * {values.shape[1]} + n] = v[n];"
            yield name, (body, {f"{ctype} *d": result(values), "uchar *m": memory})


def conversions(lanes: int) -> Iterator[tuple[str, Kernel]]:
    floats = rng.uniform(-1e9, 1e9, 4 * lanes).astype(np.float32)
    floats[:4] = np.array([0x3F808000, 0x3F818000, 0x7F7FFFFF, 0xFF800000], np.uint32).view(np.float32)
    high = bfloats(floats)
    narrow, wide = result(high), result((high.astype(np.uint32) << 16).view(np.float32))
    yield "narrow", ("d[i] = intel_convert_bfloat164_as_ushort4(a[i]);", {"ushort4 *d": narrow, "float4 *a": floats})
    yield "widen", ("d[i] = intel_convert_as_bfloat164_float4(a[i]);", {"float4 *d": wide, "ushort4 *a": high})


def functions(lanes: int, folder: Path) -> cases.Case:
    case, source = cases.Case(folder / "functions.cl"), ""
    for name, (body, buffers) in [*products(lanes), *conversions(lanes), *(blocks() if lanes == 16 else [])]:
        source += f"__attribute__((intel_reqd_sub_group_size({lanes})))\n"
        source += f"kernel void k_{name}(global {', global '.join(buffers)}) {{ int i = get_global_id(0); {body} }}\n"
        args = [each if isinstance(each, Out) else Out(each, each) for each in buffers.values()]
        case.launches.append(cases.Launch(f"k_{name}", {"global": [lanes], "local": [lanes]}, args, None))
    case.source.write_text(source)
    return case


def check(genc: Path, case: cases.Case, target: str, compiler: str, folder: Path) -> None:
    zebin, strict = folder / "code", ["--strict"] * (compiler == "genc")
    if compiler == "genc":
        call(genc, "compile", case.source, "--target", target, "--check", "-o", zebin)
    else:
        call(tool("ocloc", target), "compile", "-q", "-file", case.source, "-device", TARGETS[target][0],
             "-stateful_address_mode", "bindful", "-out_dir", folder, "-output", "code", "-output_no_suffix")
        zebin = zebin.with_suffix(".bin")
    call(genc, "run", zebin, "--target", target, *strict, "--launch", case.write_launches(folder), "--out-dir", folder)
    if faults := case.faults(folder):
        raise Failed("; ".join(faults[:5]))


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genc", type=Path, default=Path("target/release/genc"))
    genc, outcomes = parser.parse_args().genc, []
    with tempfile.TemporaryDirectory() as scratch:
        for target, lanes in LANES.items():
            for case in (cases.read(ROOT / "examples/half_gemm.cl"), functions(lanes, Path(scratch))):
                for compiler in ("genc", "igc"):
                    try:
                        check(genc, case, target, compiler, Path(scratch))
                        outcomes.append(True)
                    except Failed as cause:
                        print(f"FAIL {case.source.stem} {compiler} {target}: {cause}", flush=True)
                        outcomes.append(False)
    print(f"matrices: {sum(outcomes)} passed, {outcomes.count(False)} failed")
    return all(outcomes)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
