"""Reads the launch block of a kernel in corpus/, and checks a launch's results."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import images
import numpy as np
from arguments import Image, Local, Out, Sampler, Value

CORPUS = Path(__file__).resolve().parents[2] / "corpus"


@dataclass
class Launch:
    kernel: str
    sizes: dict[str, list[int]]
    args: list[Any]
    printed: str | None

    def outputs(self) -> list[tuple[int, Out]]:
        """Each buffer and image, with its place."""
        held = (arg.texels if isinstance(arg, Image) else arg for arg in self.args)
        return [(place, arg) for place, arg in enumerate(held) if isinstance(arg, Out)]


@dataclass
class Case:
    source: Path
    needs: set[str] = field(default_factory=set)
    launches: list[Launch] = field(default_factory=list)

    @property
    def options(self) -> list[str]:
        return ["-cl-std=CL2.0" if self.needs & {"subgroups", "read_write_images"} else "-cl-std=CL1.2"]

    def write_launches(self, folder: Path) -> Path:
        """Writes the launch file and its buffers. Buffer `i` of launch `n` will be saved as `n.i.out`."""

        def describe(stem: str, arg: Any) -> dict[str, Any]:
            if isinstance(arg, Out):
                arg.initial.tofile(folder / f"{stem}.bin")
                return {"buffer": f"{stem}.bin", "save": f"{stem}.out"}
            if isinstance(arg, Image):
                files, size = describe(stem, arg.texels), arg.texels.initial.shape[-2::-1]
                return {"image": files["buffer"], "save": files["save"], "size": size, "type": arg.type,
                        "order": arg.order, "channel": arg.channel}
            if isinstance(arg, Sampler):
                return {"sampler": asdict(arg)}
            if isinstance(arg, Local):
                return {"local": int(arg.size)}
            return {"buffer": None} if arg is None else {"bytes": arg.data.tobytes().hex()}

        entries: list[dict[str, Any]] = [
            {"kernel": each.kernel, **each.sizes, "printed": f"{n}.txt",
             "args": [describe(f"{n}.{i}", arg) for i, arg in enumerate(each.args)]}
            for n, each in enumerate(self.launches)
        ]
        path = folder / "launches.json"
        path.write_text(json.dumps(entries))
        return path

    def faults(self, folder: Path) -> list[str]:
        """A line for each buffer, image or printed text in `folder` that is wrong."""
        return [
            f"launch {n} ({launch.kernel}), argument {i}: {wrong} wrong"
            for n, launch in enumerate(self.launches)
            for i, arg in launch.outputs()
            if (wrong := arg.wrong(folder / f"{n}.{i}.out"))
        ] + [
            f"launch {n} ({launch.kernel}) printed other lines"
            for n, launch in enumerate(self.launches)
            if sorted((folder / f"{n}.txt").read_text().splitlines()) != sorted((launch.printed or "").splitlines())
        ]


def read(source: Path) -> Case:
    """Runs the file's launch block, with the names that corpus/README.md lists."""
    case, rng = Case(source), np.random.default_rng(zlib.crc32(source.stem.encode()))

    def argument(given: Any) -> Any:
        if isinstance(given, np.ndarray):
            return Out(np.frombuffer(given.tobytes(), np.uint8), np.frombuffer(given.tobytes(), np.uint8))
        if isinstance(given, Image) and not isinstance(given.texels, Out):
            return replace(given, texels=Out(given.texels, given.texels))
        return Value(np.asarray(given)) if isinstance(given, np.generic) else given

    def run(kernel: str, whole: Sequence[int], local: Sequence[int] | None, *args: Any, offset: Any = None,
            printed: str | None = None) -> None:
        given = {"global": whole, "local": local, "offset": offset}
        sizes = {key: np.atleast_1d(size).tolist() for key, size in given.items() if size is not None}
        case.launches.append(Launch(kernel, sizes, [argument(arg) for arg in args], printed))

    def floats(count: Any, lo: float = -1, hi: float = 1, dtype: Any = np.float32) -> Any:
        return rng.uniform(lo, hi, count).astype(dtype)

    def ints(count: Any, dtype: Any, lo: int | None = None, hi: int | None = None) -> Any:
        span = np.iinfo(dtype)
        last = span.max if hi is None else hi - 1
        return rng.integers(span.min if lo is None else lo, last, count, dtype, endpoint=True)

    def image(size: Any, channel: str, order: str = "RGBA", type: str = "2d") -> Image:
        shape, dtype = (*np.atleast_1d(size)[::-1], len(order)), images.CHANNELS[channel]
        return Image(floats(shape, dtype=dtype) if "FLOAT" in channel else ints(shape, dtype), channel, order, type)

    block = re.search(r"/\*launch\n(.*?)\n\*/", source.read_text(), re.S)
    if not block:
        raise ValueError(f"{source} has no launch block")
    names = {"run": run, "floats": floats, "ints": ints, "zeros": np.zeros, "needs": case.needs.add}
    kinds = {kind.__name__: kind for kind in (Out, Value, Local, Image, Sampler)}
    for_images = {name: getattr(images, name) for name in ("colours", "sample", "written", "CHANNELS")}
    exec(block[1], {**names, **kinds, **for_images, "image": image, "np": np, "rng": rng})
    return case


def find(pattern: str) -> list[Case]:
    return [read(source) for source in sorted(CORPUS.glob(f"{pattern}.cl"))]
