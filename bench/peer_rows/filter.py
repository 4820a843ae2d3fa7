"""The neighbourhood filters."""

import importlib
from collections.abc import Callable

import numpy as np

from peer_rows import STANDARD, Array, Row, Shape, noise

KERNEL = noise((7, 7, 7), "float32")


def ndimage_rows(
    name: str, dtype: str, function: str, parameter: float | Shape | np.ndarray, shape: Shape = STANDARD
) -> list[Row]:
    def row(peer: str, module: str) -> Row:
        def prepare(_: Shape) -> Callable[[Array], Array]:
            call, argument = getattr(importlib.import_module(module), function), parameter
            if peer == "cupy" and isinstance(argument, np.ndarray):
                argument = importlib.import_module("cupy").asarray(argument)
            return lambda image: call(image, argument, mode="reflect")

        return Row(name, peer, dtype, prepare, shape)

    return [row("cupy", "cupyx.scipy.ndimage"), row("scipy", "scipy.ndimage")]


def gputools_row(name: str, dtype: str, function: str, parameter: int | np.ndarray) -> Row:
    def prepare(_: Shape) -> Callable[[Array], Array]:
        import gputools

        call = getattr(importlib.import_module("gputools.convolve"), function)
        argument = gputools.OCLArray.from_array(parameter) if isinstance(parameter, np.ndarray) else parameter
        return lambda image: call(image, argument)

    return Row(name, "gputools", dtype, prepare)


ROWS = [
    *ndimage_rows("gauss5-f32", "float32", "gaussian_filter", 5),
    *ndimage_rows("mean7-u8", "uint8", "uniform_filter", 7),
    *ndimage_rows("median3-u8", "uint8", "median_filter", 3),
    *ndimage_rows("median3-u16", "uint16", "median_filter", 3),
    *ndimage_rows("median5-u16", "uint16", "median_filter", 5),
    *ndimage_rows("max15-u16", "uint16", "maximum_filter", 15),
    *ndimage_rows("conv7-f32", "float32", "convolve", KERNEL),
    *ndimage_rows("gauss4.3-odd-f32", "float32", "gaussian_filter", 4.3, (97, 1001, 999)),
    *ndimage_rows("gauss5-wide-f32", "float32", "gaussian_filter", 5, (35, 2047, 2049)),
    *ndimage_rows("gauss5-2d-f32", "float32", "gaussian_filter", (0, 5, 5), (1, 4096, 4096)),
    *ndimage_rows("gauss2-small-f32", "float32", "gaussian_filter", 2, (32, 32, 32)),
    *ndimage_rows("gauss0.8-f32", "float32", "gaussian_filter", 0.8),
    *ndimage_rows("gauss10-f32", "float32", "gaussian_filter", 10),
    *ndimage_rows("gauss20-f32", "float32", "gaussian_filter", 20),
    *ndimage_rows("median1x3x3-u16", "uint16", "median_filter", (1, 3, 3)),
    *ndimage_rows("median3-f32", "float32", "median_filter", 3),
    *ndimage_rows("median7-u16", "uint16", "median_filter", 7),
    *ndimage_rows("median1x31x31-u16", "uint16", "median_filter", (1, 31, 31), (4, 1024, 1024)),
    gputools_row("gauss5-f32", "float32", "gaussian_filter", 5),
    gputools_row("mean7-u8", "uint8", "uniform_filter", 7),
    gputools_row("median3-u8", "uint8", "median_filter", 3),
    gputools_row("median3-u16", "uint16", "median_filter", 3),
    gputools_row("max15-u16", "uint16", "max_filter", 15),
    gputools_row("conv7-f32", "float32", "convolve", KERNEL),
]
