"""Prints what zarr-python makes of each image, as a line of JSON, and checks its pyramid against NumPy."""

import base64
import hashlib
import json
import sys

import numpy as np
import zarr


def encode(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def shrink(data: np.ndarray, block: np.ndarray) -> np.ndarray:
    mean = data.astype(np.promote_types(data.dtype, np.float64))
    for axis, size in enumerate(block):
        mean = np.pad(mean, [(0, -mean.shape[axis] % size * (i == axis)) for i in range(5)], "edge")
        mean = np.add.reduceat(mean, range(0, mean.shape[axis], size), axis) / size
    return np.rint(mean) if data.dtype.kind in "iu" else mean.astype(data.dtype)


def describe(root: zarr.Group) -> dict[str, object]:
    ome = root.attrs["ome"]
    (image,) = ome["multiscales"]
    assert ome["version"] == "0.5" and root.metadata.zarr_format == 3
    assert [a.get("unit") for a in image["axes"][2:]] == ["micrometer"] * 3
    assert len(image["datasets"]) > 1
    levels = []
    for dataset in image["datasets"]:
        array = root[dataset["path"]]
        assert list(array.metadata.dimension_names) == [a["name"] for a in image["axes"]] == list("tczyx")
        scale, translation = dataset["coordinateTransformations"]
        levels.append((array[...], np.array(scale["scale"]), translation["translation"]))
    data, steps, _ = levels[0]
    for (fine, fine_steps, _), (coarse, coarse_steps, origin) in zip(levels, levels[1:], strict=False):
        want = shrink(fine, np.rint(coarse_steps / fine_steps).astype(int))
        np.testing.assert_allclose(coarse, want, rtol=0, atol=1e-7 * np.abs(want).max())
        np.testing.assert_allclose(origin, (coarse_steps - steps) / 2)
    for c, channel in enumerate(ome["omero"]["channels"]):
        smallest = levels[-1][0][:, c]
        if data.dtype.kind != "c":
            assert [channel["window"][k] for k in ("start", "end")] == [float(smallest.min()), float(smallest.max())]
    return {
        "shape": data.shape,
        "dtype": data.dtype.name,
        "spacing_um": steps[2:].tolist(),
        "frame_interval_s": steps[0] * (image["axes"][0].get("unit") == "second"),
        "hash": hashlib.sha256(data.tobytes()).hexdigest(),
        "names": [encode(channel.get("label", "")) for channel in ome["omero"]["channels"]],
        "provenance": encode(root.attrs["voxcl"]["provenance"]),
    }


for path in sys.argv[1:]:
    print(json.dumps(describe(zarr.open_group(path, mode="r"))))
