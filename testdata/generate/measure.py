"""NumPy's and scikit-image's measurements, in float64."""

import numpy as np
from fixture import save
from skimage.filters import threshold_otsu
from skimage.metrics import mean_squared_error, peak_signal_noise_ratio, structural_similarity

random = np.random.default_rng(7)
SHAPE = (4, 10, 25)
PERCENTILES = [0, 0.1, 1, 25, 50, 62.5, 99.8, 100]


def statistics(image: np.ndarray, bins: int, span: tuple[float, float] | None = None) -> dict[str, object]:
    wide = image.astype(np.float64)
    counts, edges = np.histogram(wide, bins, span)
    narrow = image.dtype.kind in "iu" and np.ptp(wide) < 65536
    return {
        "in": image,
        "moments": [wide.min(), wide.max(), wide.sum(), wide.mean(), wide.var()],
        "percents": PERCENTILES,
        "percentiles": np.percentile(wide, PERCENTILES).tolist(),
        "otsu": float(threshold_otsu(image if narrow else wide.ravel())),
        "span": span or (0, 0),
        "counts": counts.tolist(),
        "edges": edges.tolist(),
    }


def two_classes(dtype: str, scale: float, offset: float) -> np.ndarray:
    return (offset + scale * (random.normal(0, 1, SHAPE) + 5 * (random.random(SHAPE) < 0.3))).astype(dtype)


def comparison(shape: tuple[int, ...], dtype: str, scale: float, offset: float, **options: float) -> dict[str, object]:
    scene = np.sin(np.indices(shape).sum(0) / 3) / 4 + 0.5
    a, b = ((offset + scale * (scene + random.normal(0, noise, shape))).astype(dtype) for noise in (0.01, 0.05))
    if options.get("scaled"):
        b = 500 - 3 * b
    x, y = a.astype(np.float64), b.astype(np.float64)
    span = options.get("range") or (np.ptp(x) if a.dtype.kind == "f" else float(np.iinfo(dtype).max))
    fitted = np.polyval(np.polyfit(y.ravel(), x.ravel(), 1), y) if options.get("scaled") else y
    return options | {
        "a": a,
        "b": b,
        "figures": [
            np.abs(x - y).max(),
            mean_squared_error(x, y),
            peak_signal_noise_ratio(x, y, data_range=span),
            np.vdot(x, y),
        ],
        "ssim": structural_similarity(x, fitted, data_range=span, gaussian_weights=bool(options.get("gaussian"))),
    }


save(
    "measure_statistics",
    [
        statistics(two_classes("float32", 1, -1), 10),
        # Samples on the edges, where arithmetic alone picks the wrong bin.
        statistics((np.arange(1000).reshape(SHAPE) % 101 / 100).astype("float32"), 100, (0.1, 0.9)),
        statistics(two_classes("float32", 0.01, 1000), 256),
        statistics(two_classes("uint16", 3000, 20000), 7, (-20000, 120000)),
        statistics(two_classes("uint16", 2, 100), 100),
        statistics(two_classes("int8", 12, -40), 5),
        statistics(two_classes("int64", 1e12, -1e12), 256),
        statistics(two_classes("float64", 1e-9, 1), 33),
    ],
)
save(
    "measure_comparisons",
    [
        comparison((9, 10, 23), "float32", 1, 0),
        comparison((9, 10, 23), "float32", 1, 1000, range=1),
        comparison((9, 10, 23), "float32", 1, 0, scaled=True),
        comparison((20, 31), "uint16", 40000, 100),
        comparison((20, 31), "float32", 1, 0, gaussian=True),
    ],
)
