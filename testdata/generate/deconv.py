"""Float64 versions of the deconvolution formulas, and their results on small images.

Convolutions are direct sums, so nothing here shares a mistake with an FFT's layout.
"""

import itertools
from dataclasses import asdict, dataclass

import numpy as np
from fixture import save
from scipy import ndimage

Shape = tuple[int, ...]


@dataclass
class Options:
    method: str = "shb"
    border: str = "bertero"
    iterations: int = 12
    from_data: bool = False
    tolerance: float = 0
    background: float = 0
    floor: float = 0
    tv: float = 0
    saturation: float = 0
    ignore_zeros: bool = False
    alpha: float = 0
    beta: float = 0
    spacing: tuple[float, float, float] = (0, 0, 0)
    cells: tuple[int, int, int] = (1, 1, 1)


def smooth_size(n: int) -> int:
    return next(m for m in itertools.count(n) if 210**20 % m == 0)


def padding(shape: Shape, psf: Shape, border: str) -> list[tuple[int, int]]:
    pads = []
    for n, k in zip(shape, psf, strict=True):
        extra = {"periodic": 0, "mirror": smooth_size(n + k - 1) - n}.get(border, smooth_size(n + k // 2) - n)
        pads.append((extra // 2, extra - extra // 2))
    return pads


def shifted_sum(x: np.ndarray, psf: np.ndarray, sign: int) -> np.ndarray:
    """Periodic convolution for sign 1, and its adjoint for -1."""
    centre = np.array(psf.shape) // 2
    return sum(weight * np.roll(x, sign * (np.array(at) - centre), (0, 1, 2)) for at, weight in np.ndenumerate(psf))


def blends(shape: Shape, pads: list[tuple[int, int]], cells: Shape) -> list[np.ndarray]:
    """The share of each cell's PSF in each voxel of the grid."""
    tents = []
    for n, (before, after), count in zip(shape, pads, cells, strict=True):
        centres = (np.arange(count) + 0.5) * n / count - 0.5
        tents.append([np.interp(np.arange(-before, n + after), centres, row) for row in np.eye(count)])
    return [np.einsum("i,j,k", *tent) for tent in itertools.product(*tents)]


def spectrum(psf: np.ndarray, grid: Shape) -> np.ndarray:
    impulse = np.zeros(grid)
    impulse[0, 0, 0] = 1
    return np.fft.fftn(shifted_sum(impulse, psf, 1))


def width(line: np.ndarray) -> float:
    top, line = line.argmax() + 1, np.pad(line, 1) / line.max()
    sides = (line[top:], line[top::-1])
    return sum(i - (0.5 - side[i]) / (side[i - 1] - side[i]) for side in sides for i in [np.argmax(side < 0.5)])


def back_filter(psf: np.ndarray, grid: Shape, alpha: float, beta: float) -> np.ndarray:
    otf = spectrum(psf, grid)
    gain = (1 + alpha) * otf.conj() / (abs(otf) ** 2 + alpha)
    if not beta:
        return gain
    z, y, x = np.unravel_index(psf.argmax(), psf.shape)
    widths = [width(psf[:, y, x]), width(psf[z, :, x]), width(psf[z, y, :])]
    q = sum(
        f**2 for f in np.meshgrid(*(np.fft.fftfreq(n) * w for n, w in zip(grid, widths, strict=True)), indexing="ij")
    )
    cutoff = abs(psf.sum((0, 1)) @ np.exp(-2j * np.pi * min(1 / widths[2], 0.5) * np.arange(psf.shape[2])))
    e = max((cutoff / (cutoff**2 + alpha) / beta) ** 2 - 1, 0)
    return gain / np.sqrt(1 + e * q**10)


def curvature(p: np.ndarray, flat: float, spacing: tuple[float, float, float]) -> np.ndarray:
    steps = np.array(spacing) / min(spacing) if min(spacing) else np.ones(3)
    slopes = [np.diff(p, axis=a, append=p.take([-1], a)) / steps[a] for a in range(3)]
    norm = np.sqrt(sum(g**2 for g in slopes) + flat**2)
    return sum(np.diff(slopes[a] / norm, axis=a, prepend=0) / steps[a] for a in range(3))


def solve(image: np.ndarray, psfs: list[np.ndarray], o: Options) -> np.ndarray:
    image, psfs = image.astype(float), [psf.astype(float) / psf.sum(dtype=float) for psf in psfs]
    pads = padding(image.shape, psfs[0].shape, o.border)
    if len(psfs) > 1:
        pads = [((k - 1) // 2, k // 2) for k in psfs[0].shape]
    y, inner = np.pad(image, pads, "reflect"), np.pad(np.ones(image.shape), pads)
    crop = tuple(slice(before, before + n) for (before, _), n in zip(pads, image.shape, strict=True))
    observed = inner if o.border in ("bertero", "zero") else np.ones(y.shape)
    unknown = inner if o.border == "zero" else np.ones(y.shape)
    if o.method == "wiener":
        return np.fft.ifftn(np.fft.fftn(y * unknown) * back_filter(psfs[0], y.shape, o.alpha, 0)).real[crop]
    cells = list(zip(psfs, blends(image.shape, pads, o.cells), strict=True))

    def blur(x: np.ndarray) -> np.ndarray:
        return sum(share * shifted_sum(x, psf, 1) for psf, share in cells)

    def back(r: np.ndarray) -> np.ndarray:
        if o.method == "wiener-butterworth":
            return np.fft.ifftn(np.fft.fftn(r) * back_filter(psfs[0], y.shape, o.alpha, o.beta)).real
        return sum(shifted_sum(share * r, psf, -1) for psf, share in cells)

    weights, outside = 1.0, 0.0
    if o.border == "bertero" and o.method == "wiener-butterworth":
        outside = 1.0
    elif o.border == "bertero":
        seen = back(observed)
        assert abs(seen - 0.01).min() > 1e-5, "float32 could fall on the other side of the threshold"
        weights = np.where(seen > 0.01, 1 / np.maximum(seen, 0.01), 0)
    missing = (y >= (o.saturation or np.inf)) | (o.ignore_zeros & (y == 0))
    present = image[image != 0] if o.ignore_zeros else image
    eps = 1e-6 * present.mean()
    least = max(eps, o.floor)
    x = before = np.maximum(y if o.from_data else present.mean(), least) * unknown
    changes: list[np.ndarray] = []
    for k in range(o.iterations):
        momentum = max(0, (k - 1) / (k + 2)) if o.method == "shb" else 0
        if o.method == "biggs" and k > 1:
            momentum = np.clip((changes[-1] * changes[-2]).sum() / (changes[-2] ** 2).sum(), 0, 1)
        smoothed = np.maximum(x + momentum * (x - before), least)
        p = smoothed * unknown
        ratio = np.where(missing, 1, y / np.maximum(blur(p) + o.background, eps))
        factor = weights * back(np.where(observed, ratio, outside))
        factor /= 1 - o.tv * curvature(smoothed, 0.01 * present.mean(), o.spacing)
        lowest = np.where(weights == 0, max(present.min() - o.background, o.floor), o.floor)
        x, before = np.maximum(p * factor, lowest) * unknown, x
        changes.append(x - p)
        if np.linalg.norm((x - before)[crop]) <= o.tolerance * np.linalg.norm(x[crop]):
            break
    return np.where(o.ignore_zeros & (image == 0), 0, x[crop])


def lopsided_psf(random: np.random.Generator, shape: Shape) -> np.ndarray:
    """A peak with no symmetry along any axis."""
    distance = sum(d**2 for d in np.meshgrid(*(np.arange(n) - n // 2 - 0.3 for n in shape), indexing="ij"))
    return (np.exp(-distance / 2.5) * random.uniform(0.7, 1, shape)).astype(np.float32)


def scene(random: np.random.Generator, shape: Shape) -> np.ndarray:
    points = random.uniform(0, 6000, shape) * (random.random(shape) < 0.04)
    return random.poisson(ndimage.gaussian_filter(points, 1, mode="wrap") + 20).astype(np.uint16)


def cases() -> list[dict[str, object]]:
    # Each is padded to one and the same grid, so that few kernels are built.
    shapes = {"bertero": (7, 9, 17), "zero": (7, 10, 18), "mirror": (6, 9, 15), "periodic": (8, 12, 20)}
    sharp = {"from_data": True, "iterations": 3, "alpha": 0.05, "beta": 0.1}
    named = {
        f"{method} {border}": Options(method, border, **(sharp if method == "wiener-butterworth" else {}))
        for method in ("shb", "rl", "biggs", "wiener-butterworth")
        for border in shapes
    }
    named |= {f"wiener {border}": Options("wiener", border, alpha=0.01) for border in ("mirror", "periodic", "zero")}
    named |= {
        "from the data": Options(from_data=True),
        "background and floor": Options(background=15, floor=8),
        "floor with zeros outside": Options(border="zero", floor=25),
        "saturated": Options(saturation=250),
        "empty": Options(ignore_zeros=True),
        "tolerance": Options(iterations=100, tolerance=0.03),
        "tolerance plain": Options("rl", "periodic", iterations=100, tolerance=0.02),
        "tv": Options(tv=0.01),
        "tv anisotropic": Options(tv=0.02, spacing=(0.3, 0.12, 0.1)),
        "tv biggs": Options("biggs", tv=0.005),
        "2-d": Options(),
        "2-d prime periodic": Options("rl", "periodic"),
        "varying": Options(cells=(2, 2, 3)),
        "varying biggs": Options("biggs", cells=(2, 2, 3)),
    }
    random, result = np.random.default_rng(5), []
    for name, o in named.items():
        flat = name.startswith("2-d")
        image = scene(random, (1, 17, 19) if flat else shapes[o.border])
        if o.ignore_zeros:
            image[:3, :, :6] = 0
        psfs = [lopsided_psf(random, (1 if flat else 3, 4, 5)) for _ in range(np.prod(o.cells))]
        options = {key.replace("_", ""): value for key, value in asdict(o).items()}
        result.append(
            {"name": name, "image": image, "psfs": psfs, "want": solve(image, psfs, o).astype(np.float32)} | options
        )
    return result


if __name__ == "__main__":
    save("deconv", cases())
