"""The Fourier transforms."""

import importlib
import os
from collections.abc import Callable

from peer_rows import STANDARD, Array, Row, Shape


def transform_rows(name: str, dtype: str, function: str, shape: Shape = STANDARD) -> list[Row]:
    def on_gpu(_: Shape) -> Callable[[Array], Array]:
        return getattr(importlib.import_module("cupy").fft, function)

    def on_cpu(_: Shape) -> Callable[[Array], Array]:
        call = getattr(importlib.import_module("scipy.fft"), function)
        return lambda image: call(image, workers=os.cpu_count())

    return [Row(name, "cupy", dtype, on_gpu, shape), Row(name, "scipy", dtype, on_cpu, shape)]


ROWS = [
    *transform_rows("fft-c64", "complex64", "fftn"),
    *transform_rows("rfft-f32", "float32", "rfftn"),
    *transform_rows("fft-smooth-c64", "complex64", "fftn", (120, 1080, 1000)),
    *transform_rows("fft-prime-c64", "complex64", "fftn", (101, 1000, 1009)),
]
