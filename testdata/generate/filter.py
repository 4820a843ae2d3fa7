"""SciPy's results for the window filters, computed in float64."""

from collections.abc import Iterator

import numpy as np
from fixture import save
from scipy import ndimage

EDGES = ["reflect", "mirror", "nearest", "wrap", "constant"]
FILL = 7.0
random = np.random.default_rng(2)

# Weights that do not sum to 1 show whether the fill value applies in each pass.
WEIGHTS = [[1.0, -2.0], [0.5, 3.0, 1.0], [4.0, 1.0, 0.0, 2.0, -1.0, 0.25]]
KERNEL = random.normal(size=(2, 3, 4)).astype(np.float32)

FILTERS: list[dict[str, object]] = [
    {"op": "gaussian", "type": "uint16", "sigma": [0.6, 1.125, 2.0]},
    {"op": "gaussian", "type": "uint16", "sigma": [0.6, 1.125, 2.0], "order": [1, 2, 3]},
    {"op": "gaussian", "type": "float32", "sigma": [0.0, 1.0, 1.0], "truncate": 2.0, "stride": [1, 3, 2]},
    {"op": "convolve separable", "type": "float32", "weights": WEIGHTS},
    {"op": "correlate separable", "type": "float32", "weights": WEIGHTS},
    {"op": "convolve", "type": "float32", "kernel": KERNEL},
    {"op": "correlate", "type": "float32", "kernel": KERNEL},
    {"op": "mean", "type": "uint8", "size": [4, 4, 4]},
    {"op": "min", "type": "float32", "size": [3, 3, 3]},
    {"op": "max", "type": "uint16", "size": [2, 5, 4]},
    {"op": "median", "type": "uint16", "size": [3, 3, 3]},
    {"op": "rank", "type": "float32", "size": [1, 3, 4], "rank": -10},
    {"op": "percentile", "type": "float32", "size": [1, 3, 4], "percent": -80.0},
]


def apply(spec: dict, image: np.ndarray, edge: str) -> np.ndarray:
    border = {"mode": edge, "cval": FILL}
    wide = image.astype(np.float64)
    match spec["op"].split():
        case ["gaussian"]:
            options = {key: spec[key] for key in ("order", "truncate") if key in spec}
            return ndimage.gaussian_filter(wide, spec["sigma"], **options, **border).astype(np.float32)
        case [name, "separable"]:
            for axis, weights in enumerate(spec["weights"]):
                wide = getattr(ndimage, name + "1d")(wide, weights, axis, **border)
            return wide.astype(np.float32)
        case ["convolve" | "correlate" as name]:
            return getattr(ndimage, name)(wide, spec["kernel"], **border).astype(np.float32)
        case ["mean"]:
            return ndimage.uniform_filter(wide, spec["size"], **border).astype(np.float32)
        case [name]:
            function = getattr(ndimage, {"min": "minimum", "max": "maximum"}.get(name, name) + "_filter")
            place = [spec[key] for key in ("rank", "percent") if key in spec]
            return function(wide, *place, size=spec["size"], **border).astype(image.dtype)
    raise ValueError(spec["op"])


def cases() -> Iterator[dict[str, object]]:
    for spec in FILTERS:
        # Odd sizes; windows larger than the image; a 2-D image.
        for shape, edges in [((4, 6, 19), EDGES), ((2, 2, 3), EDGES), ((1, 5, 6), ["reflect", "constant"])]:
            image = (random.random(shape) * 250 - (100 if spec["type"] == "float32" else 0)).astype(spec["type"])
            every = tuple(slice(None, None, step) for step in spec.get("stride", [1, 1, 1]))
            for edge in edges:
                if shape[0] <= 2 and "order" in spec:
                    continue  # the derivative along Z is mostly 0, which leaves no scale for the tolerance
                parameters = {key: value for key, value in spec.items() if key != "type"}
                yield parameters | {"edge": edge, "fill": FILL, "in": image, "out": apply(spec, image, edge)[every]}


if __name__ == "__main__":
    save("filter", list(cases()))
