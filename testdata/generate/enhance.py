"""SciPy's results for the filters that are built from the window filters, in float64."""

from collections.abc import Iterator

import numpy as np
from fixture import save
from scipy import ndimage
from skimage.filters import difference_of_gaussians, threshold_otsu, unsharp_mask

random = np.random.default_rng(8)
# The Go test names the same parameters.
SIGMA, SIZE, FILL = (0.6, 1.125, 2.0), (2, 5, 4), 7.0


def results(image: np.ndarray, edge: str) -> Iterator[tuple[str, np.ndarray]]:
    wide, border = image.astype(np.float64), {"mode": edge, "cval": FILL}
    sigma, size = SIGMA[-image.ndim :], SIZE[-image.ndim :]
    yield "laplacian", ndimage.laplace(wide, **border)
    yield "laplacian of gaussian", ndimage.gaussian_laplace(wide, sigma, **border)
    yield "gradient", ndimage.gaussian_gradient_magnitude(wide, sigma, **border)
    yield "dog", difference_of_gaussians(wide, (0,) * image.ndim, sigma, **border)
    yield "opening", ndimage.grey_opening(image, size, **border)
    yield "closing", ndimage.grey_closing(image, size, **border)
    yield "tophat", ndimage.white_tophat(wide, size, **border).clip(0).astype(image.dtype)
    yield "dark tophat", ndimage.black_tophat(wide, size, **border).clip(0).astype(image.dtype)
    if edge == "reflect":
        low, high = np.percentile(wide, [10, 90])
        yield "unsharp", unsharp_mask(wide, sigma, 0.6, preserve_range=True)
        yield "normalize", (wide - low) / (high - low)
        yield "normalize and clip", ((wide - low) / (high - low)).clip(0, 1)
        yield "otsu", 255 * (image > threshold_otsu(image)).astype(np.uint8)


cases = []
for shape, edge in [((4, 7, 19), "reflect"), ((4, 7, 19), "constant"), ((9, 11), "wrap")]:
    image = random.integers(0, 4096, shape).astype(np.uint16)
    for op, out in results(image, edge):
        cases.append({"op": op, "edge": edge, "in": image, "out": out.astype("f4") if out.dtype.kind == "f" else out})
save("enhance", cases)
