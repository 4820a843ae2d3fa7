"""The geometric transforms."""

import importlib
from collections.abc import Callable

import numpy as np

from peer_rows import Array, Row, Shape

MATRIX = np.array([[0.94, 0.1, 0.05, -20], [-0.1, 0.87, 0.45, -100], [0.02, -0.45, 0.88, 250]])


def peer_rows(peer: str, module: str, arrays: str) -> list[Row]:
    def zoom(_: Shape) -> Callable[[Array], Array]:
        call = importlib.import_module(module).zoom
        return lambda image: call(image, 2, order=1, mode="reflect", grid_mode=True)

    def affine(order: int, mode: str) -> Callable[[Shape], Callable[[Array], Array]]:
        def prepare(_: Shape) -> Callable[[Array], Array]:
            call = importlib.import_module(module).affine_transform
            matrix = importlib.import_module(arrays).asarray(MATRIX)
            return lambda image: call(image, matrix, order=order, mode=mode)

        return prepare

    return [
        Row("zoom2-u8", peer, "uint8", zoom),
        Row("affine-f32", peer, "float32", affine(1, "reflect")),
        Row("affine-cubic-f32", peer, "float32", affine(3, "mirror")),
    ]


ROWS = [*peer_rows("cupy", "cupyx.scipy.ndimage", "cupy"), *peer_rows("scipy", "scipy.ndimage", "numpy")]
