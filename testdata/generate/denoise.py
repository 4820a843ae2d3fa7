"""scikit-image's total variation, and sliding-DCT thresholding written with scipy.fft, in float64."""

import numpy as np
from fixture import save
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from skimage.restoration import denoise_tv_chambolle

random = np.random.default_rng(6)
PAD_MODES = {"reflect": "symmetric", "mirror": "reflect", "wrap": "wrap"}


def steps(shape: tuple[int, ...]) -> np.ndarray:
    """Flat regions with noise of 10."""
    return (100 + 60 * (np.indices(shape).sum(0) // 7 % 3) + random.normal(0, 10, shape)).round().astype(np.uint16)


def tv(shape: tuple[int, ...], iterations: int) -> dict[str, object]:
    image = steps(shape)
    out = denoise_tv_chambolle(image.astype(np.float64), 12.0, eps=0, max_num_iter=iterations)
    return {"op": "tv", "level": 12.0, "iterations": iterations, "in": image, "out": out.astype(np.float32)}


def dct(shape: tuple[int, int, int], block: tuple[int, int, int], edge: str) -> dict[str, object]:
    image, sigma, axes = steps(shape), 10.0, (3, 4, 5)
    padded = np.pad(image.astype(np.float64), [(n - 1, n - 1) for n in block], PAD_MODES[edge])
    spectra = fft.dctn(sliding_window_view(padded, block), axes=axes, norm="ortho")
    gain = np.clip(np.abs(spectra) / sigma - 2.5, 0, 1)
    gain[..., 0, 0, 0] = 1
    blocks, out = fft.idctn(spectra * gain, axes=axes, norm="ortho"), np.zeros(shape)
    for place in np.ndindex(block):
        starts = np.array(block) - 1 - place
        covering = tuple(slice(start, start + n) for start, n in zip(starts, shape, strict=True))
        out += blocks[covering + place] / np.prod(block)
    return {"op": "dct", "level": sigma, "block": block, "edge": edge, "in": image, "out": out.astype(np.float32)}


save(
    "denoise",
    [
        tv((5, 9, 19), 8),
        tv((21, 35), 25),
        tv((37,), 10),
        tv((7, 9), 1),
        tv((5, 9, 19), 200),
        dct((6, 13, 21), (4, 4, 4), "reflect"),
        dct((2, 3, 5), (3, 4, 4), "wrap"),
        dct((1, 75, 70), (1, 8, 5), "mirror"),
    ],
)
