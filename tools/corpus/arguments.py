"""The arguments of a launch, and how their results are checked."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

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
class Image:
    """Texels, with x and then the channel as their last axes. They are an `Out` if the kernel writes them."""

    texels: Any
    channel: str
    order: str = "RGBA"
    type: str = "2d"


@dataclass
class Sampler:
    addressing: str = "none"
    filter: str = "nearest"
    normalized: bool = False
