"""Writes testdata/sample.tif: a synthetic cell, with its nucleus in one channel and spots in the other."""

from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

SHAPE = (14, 64, 72)
SPACING_UM = (0.4, 0.15, 0.15)
CHANNELS = ("nucleus", "spots")


def ellipsoid(radii_um: tuple[float, float, float]) -> np.ndarray:
    axes = np.ogrid[tuple(slice(n) for n in SHAPE)]
    return (
        sum(((a - (n - 1) / 2) * s / r) ** 2 for a, n, s, r in zip(axes, SHAPE, SPACING_UM, radii_um, strict=True)) < 1
    )


def main() -> None:
    rng = np.random.default_rng(1)
    texture = ndimage.gaussian_filter(rng.standard_normal(SHAPE), (0.7, 2, 2))
    nucleus = ellipsoid((1.6, 2.2, 2.8)) * np.clip(300 + 80 * texture / texture.std(), 0, None)
    cytoplasm = ellipsoid((2.2, 4.2, 4.8)) & (nucleus == 0)
    spots = 20.0 * cytoplasm
    spots.flat[rng.choice(np.flatnonzero(cytoplasm), 40, replace=False)] = 12000
    photons = np.stack([ndimage.gaussian_filter(c, (0.9, 1.1, 1.1)) for c in (nucleus, spots)], axis=1)
    counts = 100 + rng.poisson(photons + 5) + rng.normal(0, 2, photons.shape)
    tifffile.imwrite(
        Path(__file__).parent.parent / "sample.tif",
        np.rint(counts).astype(np.uint16),
        imagej=True,
        resolution=(1 / SPACING_UM[2], 1 / SPACING_UM[1]),
        metadata={
            "axes": "ZCYX",
            "spacing": SPACING_UM[0],
            "unit": "um",
            "mode": "composite",
            "Labels": CHANNELS * SHAPE[0],
        },
    )


if __name__ == "__main__":
    main()
