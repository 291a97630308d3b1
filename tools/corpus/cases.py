"""Reads the launch block of a kernel in corpus/, and checks a launch's results."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

CORPUS = Path(__file__).resolve().parents[2] / "corpus"
Array = npt.NDArray[Any]


@dataclass
class Out:
    """A buffer that the kernel writes. Without `expect`, PoCL says what is right."""

    initial: Array
    expect: Array | None = None
    ulp: float = 0
    rel: float = 0
    abs: float = 0
    care: Array | None = None

    def wrong(self, saved: Path) -> int:
        """How many elements of the saved buffer miss every tolerance."""
        kind = self.initial.dtype
        want, got = np.asarray(self.expect).astype(kind).ravel(), np.fromfile(saved, kind)
        if kind.fields:
            return int(want.tobytes() != got.tobytes())
        with np.errstate(all="ignore"):
            size = np.abs(want.astype(np.longdouble))
            unit = np.nan_to_num(np.spacing(np.abs(want))) if kind.kind == "f" else 0
            allowed = np.maximum(np.maximum(self.ulp * unit, self.rel * size), self.abs)
            near = np.isfinite(size) & (np.abs(got.astype(np.longdouble) - want) <= allowed)
        right = near | (got == want) | ((got != got) & (want != want))
        return int((~right if self.care is None else ~right & self.care.ravel()).sum())


@dataclass
class Value:
    """A vector or a struct, passed by copy."""

    data: Array


@dataclass
class Local:
    """Local memory."""

    size: int


@dataclass
class Launch:
    kernel: str
    sizes: dict[str, list[int]]
    args: list[Any]


@dataclass
class Case:
    source: Path
    needs: set[str] = field(default_factory=set)
    launches: list[Launch] = field(default_factory=list)

    @property
    def options(self) -> list[str]:
        return ["-cl-std=CL2.0" if "subgroups" in self.needs else "-cl-std=CL1.2"]

    def write_launches(self, folder: Path) -> Path:
        """Writes the launch file and its buffers. Buffer `i` of launch `n` will be saved as `n.i.out`."""

        def describe(stem: str, arg: Any) -> dict[str, Any]:
            if isinstance(arg, Out):
                arg.initial.tofile(folder / f"{stem}.bin")
                return {"buffer": f"{stem}.bin", "save": f"{stem}.out"}
            if isinstance(arg, Local):
                return {"local": int(arg.size)}
            return {"buffer": None} if arg is None else {"bytes": arg.data.tobytes().hex()}

        entries: list[dict[str, Any]] = [
            {"kernel": each.kernel, **each.sizes, "args": [describe(f"{n}.{i}", a) for i, a in enumerate(each.args)]}
            for n, each in enumerate(self.launches)
        ]
        path = folder / "launches.json"
        path.write_text(json.dumps(entries))
        return path

    def faults(self, folder: Path) -> list[str]:
        """A line for each buffer in `folder` that is wrong."""
        return [
            f"launch {n} ({launch.kernel}), argument {i}: {wrong} wrong"
            for n, launch in enumerate(self.launches)
            for i, arg in enumerate(launch.args)
            if isinstance(arg, Out) and (wrong := arg.wrong(folder / f"{n}.{i}.out"))
        ]


def read(source: Path) -> Case:
    """Runs the file's launch block, with the names that corpus/README.md lists."""
    case, rng = Case(source), np.random.default_rng(zlib.crc32(source.stem.encode()))

    def argument(given: Any) -> Any:
        if isinstance(given, np.ndarray):
            return Out(np.frombuffer(given.tobytes(), np.uint8), np.frombuffer(given.tobytes(), np.uint8))
        return Value(np.asarray(given)) if isinstance(given, np.generic) else given

    def run(kernel: str, whole: Sequence[int], local: Sequence[int] | None, *args: Any, offset: Any = None) -> None:
        given = {"global": whole, "local": local, "offset": offset}
        sizes = {key: np.atleast_1d(size).tolist() for key, size in given.items() if size is not None}
        case.launches.append(Launch(kernel, sizes, [argument(arg) for arg in args]))

    def floats(count: int, lo: float = -1, hi: float = 1, dtype: Any = np.float32) -> Any:
        return rng.uniform(lo, hi, count).astype(dtype)

    def ints(count: int, dtype: Any, lo: int | None = None, hi: int | None = None) -> Any:
        span = np.iinfo(dtype)
        last = span.max if hi is None else hi - 1
        return rng.integers(span.min if lo is None else lo, last, count, dtype, endpoint=True)

    block = re.search(r"/\*launch\n(.*?)\n\*/", source.read_text(), re.S)
    if not block:
        raise ValueError(f"{source} has no launch block")
    names = {"run": run, "floats": floats, "ints": ints, "zeros": np.zeros, "needs": case.needs.add}
    exec(block[1], {**names, "np": np, "rng": rng, "Out": Out, "Value": Value, "Local": Local})
    return case


def find(pattern: str) -> list[Case]:
    return [read(source) for source in sorted(CORPUS.glob(f"{pattern}.cl"))]
