#!/usr/bin/python3
"""Compiles the corpus from three front ends for every target, and checks the code with outside witnesses.

The results in the simulator must be PoCL's, `iga64` must assemble the listing, and `ocloc` must accept the zebin.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cases
import outside
from outside import FRONT_ENDS, TARGETS, Failed, call, tool

EMULATED = {"fp16", "fp64"}


def check_target(genc: Path, case: cases.Case, module: Path, target: str, launches: Path) -> None:
    folder, (device, platform, _) = module.parent, TARGETS[target]
    zebin, listing = folder / "ours.zebin", folder / "ours.asm"
    call(genc, "compile", module, "--target", target, "--check", "-o", zebin)
    call(genc, "validate", zebin, "--target", target, "--strict")
    call(genc, "run", zebin, "--target", target, "--strict", "--launch", launches, "--out-dir", folder)
    if faults := case.faults(folder):
        raise Failed(faults[0])
    if module.stem == FRONT_ENDS[0]:
        call(genc, "disasm", zebin, "--target", target, "-o", listing)
        call(tool("iga64", target), "-a", f"-p={platform}", listing, "-o", folder / "again.bin")
        # The validator takes every register for 32 bytes, and so refuses some of IGC's own kernels for Xe2.
        can_validate = device and platform not in ("2", "3")
        if can_validate and "Binary is VALID" not in call(tool("ocloc", target), "validate", "-file", zebin).stdout:
            raise Failed("ocloc finds the zebin invalid")


def check(genc: Path, case: cases.Case) -> list[bool]:
    outcomes = []
    with tempfile.TemporaryDirectory() as scratch:
        launches = case.write_launches(Path(scratch))
        for front_end in FRONT_ENDS:
            module = outside.spirv(case, front_end, Path(scratch))
            for target in (name for name, (_, _, lacks) in TARGETS.items() if not case.needs & lacks - EMULATED):
                try:
                    check_target(genc, case, module, target, launches)
                    outcomes.append(True)
                except Failed as cause:
                    print(f"FAIL {case.source.stem} {front_end} {target}: {cause}", flush=True)
                    outcomes.append(False)
    return outcomes


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genc", type=Path, default=Path("target/release/genc"))
    parser.add_argument("--only", default="*", help="the kernels' file names, with wildcards")
    args = parser.parse_args()
    found = cases.find(args.only)
    for case in found:
        outside.expect_from_pocl(case)
    with ThreadPoolExecutor(2) as pool:
        outcomes = [outcome for each in pool.map(lambda case: check(args.genc, case), found) for outcome in each]
    print(f"corpus: {sum(outcomes)} passed, {outcomes.count(False)} failed")
    return bool(outcomes) and all(outcomes)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
