"""An expression, a sum and log densities, as array code that a user of each peer would write."""

import importlib
from collections.abc import Callable
from types import ModuleType

import numpy as np

from peer_rows import STANDARD, Array, Row, Shape

Work = Callable[[Array], Array]


def expression(xp: ModuleType, _: Shape) -> Work:
    def work(a: Array) -> Array:
        return xp.sqrt(xp.maximum(a * 4 - 1, 0)) / (a + 2)

    return work if xp is np else xp.fuse(work)


def total(xp: ModuleType, _: Shape) -> Work:
    return xp.sum


def sixteen_normals(xp: ModuleType, shape: Shape) -> Work:
    n = shape[0]
    means = np.array([[(k + 5 * i) % 16 / 16 for i in range(n)] for k in range(16)])
    covariances = np.array([0.01 * (k + 1) + 0.05 * np.eye(n) for k in range(16)])
    whiten = np.linalg.inv(np.linalg.cholesky(covariances)) / np.sqrt(2)
    bases = -0.5 * np.linalg.slogdet(2 * np.pi * covariances).logabsdet
    # One matrix product whitens the points for all sixteen, and one fused pass does the rest.
    matrix, shifts, bases = (
        xp.asarray(part, "float32")
        for part in (
            whiten.transpose(1, 0, 2).reshape(-1, n),
            (whiten @ means[..., None]).transpose(1, 0, 2),
            bases[:, None],
        )
    )

    def finish(result: Array, *rows_and_shifts: Array) -> Array:
        for row, shift in zip(rows_and_shifts[:n], rows_and_shifts[n:], strict=True):
            result = result - (row - shift) * (row - shift)
        return result

    fused = finish if xp is np else xp.fuse(finish)
    return lambda points: fused(bases, *(matrix @ points.reshape(n, -1)).reshape(n, 16, -1), *shifts)


def rows(name: str, prepare: Callable[[ModuleType, Shape], Work], shape: Shape = STANDARD) -> list[Row]:
    def row(peer: str, module: str) -> Row:
        return Row(name, peer, "float32", lambda size: prepare(importlib.import_module(module), size), shape)

    return [row("cupy", "cupy"), row("scipy", "numpy")]


ROWS = [
    *rows("expr6-f32", expression),
    *rows("sum-f32", total),
    *rows("normals16-f32", sixteen_normals, (3, 2500, 4000)),
]
