"""What the OpenCL specification says of images, for the launch blocks to compute their expectations with."""

from dataclasses import replace
from typing import Any

import numpy as np
from arguments import Array, Image, Out, Sampler

CHANNELS = {
    "UNORM_INT8": "u1", "UNORM_INT16": "u2", "SNORM_INT8": "i1", "SNORM_INT16": "i2", "HALF_FLOAT": "f2", "FLOAT": "f4",
    "SIGNED_INT8": "i1", "SIGNED_INT16": "i2", "SIGNED_INT32": "i4",
    "UNSIGNED_INT8": "u1", "UNSIGNED_INT16": "u2", "UNSIGNED_INT32": "u4",
}


def places(image: Image) -> list[int]:
    """Where each stored channel lies in a colour."""
    return ["RGBA".index(letter) for letter in image.order]


def colours(image: Image) -> Array:
    """The texels as a kernel reads them."""
    result = np.zeros((*image.texels.shape[:-1], 4))
    result[..., 3] = 1
    result[..., places(image)] = image.texels
    if "NORM" in image.channel:
        result[..., places(image)] = (image.texels / np.iinfo(image.texels.dtype).max).clip(-1)
    return result


def written(image: Image, values: Array, **tolerance: Any) -> Image:
    """The image as an output, which must come to hold these colours."""
    stored = np.asarray(values, float)[..., places(image)]
    if "FLOAT" not in image.channel:
        limits = np.iinfo(image.texels.dtype)
        scale = limits.max if "NORM" in image.channel else 1
        stored = np.nan_to_num(stored * scale).round().clip(limits.min, limits.max)
    return replace(image, texels=Out(image.texels, stored, **tolerance))


def fetch(image: Image, indices: list[Array], addressing: str) -> Array:
    """The colours at whole coordinates, x first. With no addressing, those outside are NaN."""
    known, is_outside, inside = colours(image), np.zeros(indices[0].shape, bool), []
    for index, size in zip(indices, reversed(known.shape[:-1])):
        if addressing == "repeat":
            index = index % size
        elif addressing == "mirrored_repeat":
            index = size - 0.5 - np.abs(index % (2 * size) - size + 0.5)
        inside.append(index.clip(0, size - 1).astype(int))
        is_outside |= (inside[-1] != index) & (addressing != "clamp_to_edge")
    border = np.full(4, np.nan) if addressing == "none" else np.array([0, 0, 0, len(image.order) < 4])
    return np.where(is_outside[..., None], border, known[tuple(reversed(inside))])


def sample(image: Image, at: Array, sampler: Sampler = Sampler()) -> Any:
    """What a read gives at the coordinates along the last axis of `at`."""
    sizes = image.texels.shape[-2::-1]
    taps: list[tuple[list[Array], Any]] = [([], np.ones(at.shape[:-1]))]
    for axis, size in enumerate(sizes):
        given = at[..., axis].astype(float)
        scaled = given * size if sampler.normalized else given
        if image.type.endswith("array") and axis == len(sizes) - 1:
            choices = [(given.round().clip(0, size - 1), 1.0)]
        elif sampler.filter == "linear":
            first = np.floor(scaled - 0.5)
            choices = [(first, first + 1.5 - scaled), (first + 1, scaled - 0.5 - first)]
        else:
            choices = [(np.floor(scaled), 1.0)]
        taps = [([*indices, index], weight * share) for indices, weight in taps for index, share in choices]
    return sum(fetch(image, indices, sampler.addressing) * weight[..., None] for indices, weight in taps)
