"""Checks pairs of INPUT OUTPUT: the output is SciPy's Gaussian of sigma 1, 2, 2, with the same axes and voxel size."""

import sys

import numpy as np
import tifffile
from scipy import ndimage


def read(path: str) -> tuple[np.ndarray, str, list[float]]:
    with tifffile.TiffFile(path) as file:
        x, y = file.pages[0].resolution
        assert file.imagej_metadata["unit"] in ("um", "micron", "\\u00B5m", "µm"), file.imagej_metadata
        return file.asarray(), file.series[0].axes, [file.imagej_metadata["spacing"], 1 / y, 1 / x]


for source, result in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    (given, axes, spacing), (got, got_axes, got_spacing) = read(source), read(result)
    want = ndimage.gaussian_filter(given.astype(np.float64), [{"Z": 1, "Y": 2, "X": 2}.get(axis, 0) for axis in axes])
    assert (got_axes, got.shape, got.dtype) == (axes, given.shape, np.float32), (got_axes, got.shape, got.dtype)
    np.testing.assert_allclose(got_spacing, spacing, rtol=1e-6)
    np.testing.assert_allclose(got, want, rtol=1e-5)
    print(result, axes, "largest error", np.abs(got - want).max() / want.max())
