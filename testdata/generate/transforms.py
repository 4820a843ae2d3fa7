"""What SciPy, scikit-image and NumPy make of the geometric transforms, computed in float64."""

from collections.abc import Iterator

import numpy as np
from fixture import save
from scipy import ndimage
from skimage.transform import resize

Case = dict[str, object]

MODES = {
    "reflect": "reflect",
    "mirror": "mirror",
    "nearest": "nearest",
    "wrap": "grid-wrap",
    "constant": "grid-constant",
}
FILL = 7.0
random = np.random.default_rng(7)
STACK = random.integers(0, 100, (4, 5, 7)).astype(np.float32)
PLANE = random.integers(0, 100, (6, 9)).astype(np.float32)
MATRIX = np.array([[1.731, 0.413, -0.257, -3.1107], [-0.61, 1.377, 0.859, -4.2031], [0.23, -0.947, 2.583, -2.3013]])
# Many positions of this one are half way between voxels, but for rounding.
TIES = np.array([[0.9, 0.1, 0.05, 0.0], [-0.1, 0.7, 0.35, 0.6], [0.3, -0.45, 0.8, 2.1]])
POSITIONS = random.uniform(-9, 14, (3, 2, 3, 9)).astype(np.float32)
DISPLACEMENTS = random.uniform(-2, 2, (2, *PLANE.shape)).astype(np.float32)


def case(op: str, image: np.ndarray, want: np.ndarray, order: int, edge: str, **parameters: object) -> Case:
    return {"op": op, "order": order, "edge": edge, **parameters, "image": image, "want": want.astype(np.float32)}


def interpolated(order: int, edge: str) -> Iterator[Case]:
    how = {"order": order, "mode": MODES[edge], "cval": FILL, "output": np.float64}
    want = ndimage.affine_transform(STACK, MATRIX, output_shape=(5, 6, 8), **how)
    yield case("affine", STACK, want, order, edge, matrix=MATRIX.tolist())
    by = [-1.3, 6.25, 2.0]
    yield case("shift", STACK, ndimage.shift(STACK, by, **how), order, edge, vector=by)
    factor = [1.5, 0.7, 1.9]
    yield case("zoom", STACK, ndimage.zoom(STACK, factor, grid_mode=True, **how), order, edge, vector=factor)
    yield case("rotate", PLANE, ndimage.rotate(PLANE, 33, **how), order, edge, angle=33, expand=True)
    want = ndimage.map_coordinates(STACK, POSITIONS, **how)
    yield case("remap", STACK, want, order, edge, coordinates=list(POSITIONS))
    want = ndimage.map_coordinates(PLANE, np.indices(PLANE.shape) + DISPLACEMENTS, **how)
    yield case("warp", PLANE, want, order, edge, coordinates=[None, *DISPLACEMENTS])


def others() -> Iterator[Case]:
    labels = np.arange(9 * 12 * 16, dtype=np.float32).reshape(9, 12, 16)
    want = ndimage.affine_transform(labels, TIES, output_shape=(6, 8, 11), order=0, mode="nearest")
    yield case("affine", labels, want, 0, "nearest", matrix=TIES.tolist())
    for axes, axis in {(1, 2): [1, 0, 0], (0, 2): [0, -1, 0], (0, 1): [0, 0, 1]}.items():
        for angle, expand in (-200, False), (70, True):
            want = ndimage.rotate(STACK, angle, axes, expand, np.float64, 1, "grid-constant", FILL)
            yield case("rotate", STACK, want, 1, "constant", angle=angle, vector=axis, expand=expand)
    want = resize(STACK.astype(np.float64), (5, 2, 3), order=1, anti_aliasing=True, clip=False)
    yield case("resize", STACK, want, 1, "mirror")
    for edge, mode in zip(MODES, ["symmetric", "reflect", "edge", "wrap", "constant"], strict=True):
        fill = {"constant_values": FILL} if mode == "constant" else {}
        yield case("pad", STACK[:2, :3], np.pad(STACK[:2, :3], [(0, 1), (7, 0), (2, 3)], mode, **fill), 0, edge)


def deskewed(raw: np.ndarray, order: int, coverslip: bool, angle: float, step: float) -> np.ndarray:
    """Deskews along x, with the step in pixels."""
    frames, rows, width = raw.shape
    sin, cos = np.sin(np.radians(angle)), np.cos(np.radians(angle))

    def read(k: np.ndarray, v: np.ndarray, u: np.ndarray) -> np.ndarray:
        return ndimage.map_coordinates(raw, [k, v, u], np.float64, order, "grid-constant", FILL)

    shift = step * cos
    if not coverslip:
        k, v, u = np.indices((frames, rows, width + int(np.ceil((frames - 1) * shift))))
        return read(k, v, u - k * shift)
    spans = np.ceil([(width - 1) * sin, rows - 1, (frames - 1) * step + (width - 1) * cos])
    z, v, x = np.indices(spans.astype(int) + 1)
    u, k = z / sin, (x - z * cos / sin) / step
    k0 = np.floor(k + 0.5 if order == 0 else k)
    f = k - k0
    if order == 0:
        return read(k0, v, u + f * shift)
    return (1 - f) * read(k0, v, u + f * shift) + f * read(k0 + 1, v, u - (1 - f) * shift)


def deskews() -> Iterator[Case]:
    angle, step = 31.5, 2.3
    variants = [(1, True, False), (1, False, True), (0, True, True), (3, False, False)]
    for coverslip in False, True:
        for order, along_x, reverse in variants:
            axes = (0, 1, 2) if along_x else (0, 2, 1)
            raw = (STACK[::-1] if reverse else STACK).transpose(axes)
            want = deskewed(raw, order, coverslip, angle, step).transpose(axes)
            flags = {"alongX": along_x, "reverse": reverse, "coverslip": coverslip}
            yield case("deskew", STACK, want, order, "constant", angle=angle, step=step, **flags)


if __name__ == "__main__":
    cases = [c for order in (0, 1, 3) for edge in MODES for c in interpolated(order, edge)]
    save("transforms", [*cases, *others(), *deskews()])
