"""Prints what tifffile makes of each file, as a line of JSON."""

import base64
import hashlib
import json
import sys

import numpy as np
import tifffile


def encode(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def describe(file: tifffile.TiffFile) -> dict[str, object]:
    series = file.series[0]
    data = tifffile.transpose_axes(
        series.asarray(out="memmap" if series.nbytes > 1 << 30 else None), series.axes, "TCZYX"
    )
    if file.is_imagej:
        meta = file.imagej_metadata
        assert meta["unit"] == "micron"
        x, y = file.pages.first.resolution
        spacing, interval = [meta["spacing"], 1 / y, 1 / x], meta.get("finterval", 0)
        names, provenance = np.atleast_1d(meta["Labels"])[: data.shape[1]].tolist(), meta["Info"]
    elif file.is_ome:
        image = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]
        pixels = image["Pixels"]
        spacing, interval = [pixels[f"PhysicalSize{axis}"] for axis in "ZYX"], pixels.get("TimeIncrement", 0)
        names, provenance = [c.get("Name", "") for c in np.atleast_1d(pixels["Channel"])], image["Description"]
    else:
        meta = file.shaped_metadata[0]["voxcl"]
        spacing, interval = meta["spacing_um"], meta["frame_interval_s"]
        names, provenance = meta["channel_names"], meta["provenance"]
    digest = hashlib.sha256()
    for index in np.ndindex(data.shape[:3]):
        digest.update(data[index].tobytes())
    return {
        "shape": data.shape,
        "dtype": data.dtype.name,
        "spacing_um": spacing,
        "frame_interval_s": interval,
        "hash": digest.hexdigest(),
        "names": [encode(name) for name in names],
        "provenance": encode(provenance),
    }


for path in sys.argv[1:]:
    with tifffile.TiffFile(path) as opened:
        print(json.dumps(describe(opened)))
