"""Convolution in every edge mode, its spatially varying form, and template matching."""

import numpy as np
from fixture import save
from scipy import ndimage
from skimage.feature import match_template

PADDING = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "wrap": "wrap", "constant": "constant"}
random = np.random.default_rng(7)


def noise(*shape: int) -> np.ndarray:
    return random.standard_normal(shape, np.float32)


def tent(g: int, count: int, length: int) -> np.ndarray:
    centres = (np.arange(count) + 0.5) * length / count - 0.5
    return np.interp(np.arange(length), centres, np.arange(count) == g)


def varying(image: np.ndarray, kernels: np.ndarray, edge: str, fill: float) -> np.ndarray:
    total, grid = np.zeros(image.shape), kernels.shape[:3]
    for index in np.ndindex(grid):
        weight = np.einsum("z,y,x->zyx", *map(tent, index, grid, image.shape))
        total += weight * ndimage.convolve(image, kernels[index], mode=edge, cval=fill)
    return total


def matched(image: np.ndarray, template: np.ndarray, edge: str, fill: float) -> np.ndarray:
    widths = [(k // 2, (k - 1) // 2) for k in template.shape]
    padded = np.pad(image, widths, PADDING[edge], **({"constant_values": fill} if edge == "constant" else {}))
    return match_template(padded, template.astype(np.float64))


cases = []
for edge in PADDING:
    image, kernel, kernels = noise(5, 7, 11), noise(2, 3, 4), noise(2, 2, 3, 2, 3, 4)
    wide, common = image.astype(np.float64), {"edge": edge, "fill": 1.5, "in": image}
    for function, weights, result in [
        ("convolve", [kernel], ndimage.convolve(wide, kernel, mode=edge, cval=1.5)),
        ("correlate", [kernel], ndimage.correlate(wide, kernel, mode=edge, cval=1.5)),
        ("varying", list(kernels.reshape(-1, 2, 3, 4)), varying(wide, kernels, edge, 1.5)),
        ("match", [kernel], matched(wide, kernel, edge, 1.5)),
    ]:
        cases.append(common | {"function": function, "kernels": weights, "out": result.astype(np.float32)})
save("convolve", cases)
