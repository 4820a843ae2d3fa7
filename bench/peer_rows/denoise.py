"""The denoisers."""

from collections.abc import Callable

import numpy as np

from peer_rows import Row, Shape

Work = Callable[[np.ndarray], np.ndarray]
NLM_SHAPE: Shape = (64, 256, 256)


def gputools_nlm(_: Shape) -> Work:
    import gputools

    return lambda image: gputools.denoise.nlm3(image, 0.3, size_filter=2, size_search=5)


def gputools_bilateral(_: Shape) -> Work:
    import gputools

    # Its sigmas are ours times the square root of 2.
    return lambda image: gputools.denoise.bilateral3(image, 3, 0.3 * 2**0.5, 1.5 * 2**0.5)


def skimage_nlm(_: Shape) -> Work:
    from skimage.restoration import denoise_nl_means

    return lambda image: denoise_nl_means(image, patch_size=5, patch_distance=5, h=0.3)


def skimage_bilateral(_: Shape) -> Work:
    """It is 2-D only, so the 3-D row has no peer on a CPU."""
    from skimage.restoration import denoise_bilateral

    return lambda image: np.stack([denoise_bilateral(plane, 7, 0.3, 1.5, mode="symmetric") for plane in image])


def skimage_tv(_: Shape) -> Work:
    from skimage.restoration import denoise_tv_chambolle

    return lambda image: denoise_tv_chambolle(image, 0.1, eps=0, max_num_iter=20)


ROWS = [
    Row("nlm-f32", "gputools", "float32", gputools_nlm, NLM_SHAPE, host_only=True),
    Row("bilateral-f32", "gputools", "float32", gputools_bilateral, host_only=True),
    Row("nlm-f32", "scipy", "float32", skimage_nlm, NLM_SHAPE),
    Row("bilateral-2d-f32", "scipy", "float32", skimage_bilateral),
    Row("tv20-f32", "scipy", "float32", skimage_tv),
]
