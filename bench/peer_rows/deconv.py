"""Richardson-Lucy as an expert would write it by hand, with the OTF and the weights ready."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import ModuleType

import numpy as np

from peer_rows import Array, Row, Shape


@dataclass(frozen=True)
class Library:
    """Each pointwise stretch between two transforms is one function, and in CuPy one kernel."""

    xp: ModuleType
    forward: Callable[[Array], Array]
    # Unscaled, since the OTF holds the scale, and free to overwrite its argument.
    inverse: Callable[[Array, Shape], Array]
    # (data, eps, blurred): blurred becomes the ratio.
    divide: Callable[[Array, float, Array], Array]
    # (correction, weights, momentum, eps, estimate, point): the last two advance.
    advance: Callable[[Array, Array, float, float, Array, Array], object]


def open_cupy() -> Library:
    import cupy
    from cupyx.scipy.fft import get_fft_plan

    # Plans are run directly: the wrappers copy the input of an inverse transform, and scale its output.
    plans = {}

    def transform(array: Array, shape: Shape, kind: str) -> Array:
        if (shape, kind) not in plans:
            size, dtype = ((*shape[:2], shape[2] // 2 + 1), "complex64") if kind == "R2C" else (shape, "float32")
            plans[shape, kind] = get_fft_plan(array, shape, value_type=kind), cupy.empty(size, dtype)
        plan, out = plans[shape, kind]
        plan.fft(array, out, cupy.cuda.cufft.CUFFT_FORWARD if kind == "R2C" else cupy.cuda.cufft.CUFFT_INVERSE)
        return out

    return Library(
        cupy,
        lambda real: transform(real, real.shape, "R2C"),
        partial(transform, kind="C2R"),
        cupy.ElementwiseKernel("T y, T eps", "T v", "v = y / max(v, eps)", "divide"),
        cupy.ElementwiseKernel(
            "T c, T w, T a, T eps",
            "T x, T p",
            "T next = max(p * c * w, 0.f); p = max(next + a * (next - x), eps); x = next",
            "advance",
        ),
    )


def open_scipy() -> Library:
    from scipy import fft

    def divide(data: np.ndarray, eps: float, blurred: np.ndarray) -> np.ndarray:
        return np.divide(data, np.maximum(blurred, eps, out=blurred), out=blurred)

    def advance(c: np.ndarray, w: np.ndarray, a: float, eps: float, x: np.ndarray, p: np.ndarray) -> None:
        c *= w
        c *= p
        np.subtract(c, x, out=p)
        p *= a
        p += c
        np.maximum(p, eps, out=p)
        x[...] = c

    threads = os.cpu_count()
    inverse = partial(fft.irfftn, norm="forward", overwrite_x=True, workers=threads)
    return Library(np, partial(fft.rfftn, workers=threads), inverse, divide, advance)


def convolutions(lib: Library, psf_shape: Shape, grid: Shape) -> list[Callable[[Array], Array]]:
    """Returns the blur and its adjoint. The PSF's values do not affect the time."""
    psf = lib.xp.zeros(grid, "float32")
    corner = tuple(slice(min(k, n)) for k, n in zip(psf_shape, grid, strict=True))
    psf[corner] = 1
    psf = lib.xp.roll(psf / (psf.sum() * float(psf.size)), [-(part.stop // 2) for part in corner], (0, 1, 2))
    otf = lib.forward(psf).copy()

    def convolve(factor: Array, real: Array) -> Array:
        spectrum = lib.forward(real)
        spectrum *= factor
        return lib.inverse(spectrum, grid)

    return [partial(convolve, otf), partial(convolve, otf.conj())]


def plain(open_library: Callable[[], Library], shape: Shape) -> Callable[[Array], Array]:
    lib = open_library()
    blur, adjoint = convolutions(lib, (15, 31, 31), shape)

    def solve(data: Array) -> Array:
        mean = float(data.mean())
        estimate = lib.xp.full(shape, mean, "float32")
        for _ in range(10):
            estimate *= adjoint(lib.divide(data, 1e-6 * mean, blur(estimate)))
        return estimate

    return solve


def heavy_ball(open_library: Callable[[], Library], shape: Shape) -> Callable[[Array], Array]:
    from scipy.fft import next_fast_len

    lib = open_library()
    psf_shape = tuple(min(k, 2 * n - 1) for k, n in zip((69, 181, 181), shape, strict=True))
    grid = tuple(next_fast_len(n + k // 2, real=True) for n, k in zip(shape, psf_shape, strict=True))
    inner = tuple(slice((g - n) // 2, (g - n) // 2 + n) for g, n in zip(grid, shape, strict=True))
    blur, adjoint = convolutions(lib, psf_shape, grid)
    padded = lib.xp.zeros(grid, "float32")
    padded[inner] = 1
    seen = adjoint(padded)
    weights = (seen > 0.01) / lib.xp.maximum(seen, 0.01)

    def solve(data: Array) -> Array:
        padded[inner] = data
        mean = float(padded.sum()) / data.size
        estimate, point = (lib.xp.full(grid, mean, "float32") for _ in range(2))
        for k in range(50):
            correction = adjoint(lib.divide(padded, 1e-6 * mean, blur(point)))
            lib.advance(correction, weights, k / (k + 3), 1e-6 * mean, estimate, point)
        return estimate[inner].copy()

    return solve


ROWS = [
    row
    for peer, library in (("cupy", open_cupy), ("scipy", open_scipy))
    for row in (
        Row("rl10-f32", peer, "float32", partial(plain, library)),
        Row("shb50-u16", peer, "uint16", partial(heavy_ball, library), (35, 2048, 2048)),
    )
]
