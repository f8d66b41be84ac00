"""The shapes and the elements of the workloads' arguments, as the C++ harness has them."""

import math
from collections.abc import Callable
from typing import Any

Shape = tuple[int, ...]
# Its kind is f32, f64, bf16, c64, u8, perm for a permutation, spd or spd32 for positive definite matrices,
# or a number, for random int32 keys below it.
Input = tuple[Shape, str]
Workload = tuple[Callable[..., Any], list[Any]]  # a function and its inputs, of which a bare shape is f32
DEFINITE = {"spd": "f64", "spd32": "f32"}  # the kinds of their elements


def typed(spec: Any) -> Input:
    return spec if isinstance(spec[0], tuple) else (spec, "f32")


def keys(count: int, below: int) -> Input:
    return (count,), str(below)


def odd_shape(shape: Shape) -> Shape:
    return tuple(extent - (extent > 64) for extent in shape)


def shrunk(shape: Shape, shrink: int, plus: Shape = ()) -> Shape:
    """4 ** `shrink` times smaller, the axes being halved in turn, and then `plus` larger."""
    extents = list(shape)
    for halving in range(2 * shrink):
        extents[halving % len(extents)] //= 2
    for axis, more in enumerate(plus):
        extents[axis] += more
    return tuple(extents)


def positive_definite(a: Any, identity: Any) -> Any:
    return a + a.swapaxes(-2, -1) + 2 * a.shape[-1] * identity


def harness_input(place: int, shape: Shape, kind: str) -> Any:
    """The NumPy array that fusemat's benchmark passes as argument `place`."""
    import numpy as np

    h = np.arange(math.prod(shape), dtype=np.uint32) + np.uint32(0x9E3779B9 * (place + 1) % 2**32)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        h = (h ^ (h >> shift)) * np.uint32(factor)
    a = (((h ^ (h >> 16)) >> 8).astype(np.float32) * 2.0**-24 + 0.5).reshape(shape)
    if kind == "spd":
        return positive_definite(a.astype(np.float64), np.eye(shape[0]))
    return a.astype({"f32": np.float32, "f64": np.float64, "u8": np.uint8}[kind])
