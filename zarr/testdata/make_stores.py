"""Writes images with zarr-python into the given folder, with a manifest of what each must give."""

import hashlib
import json
import sys
import warnings
from pathlib import Path

import numcodecs
import numpy as np
import zarr
from zarr.codecs import BloscCodec, BytesCodec, Crc32cCodec, GzipCodec, ShardingCodec, TransposeCodec, ZstdCodec

FOLDER = Path(sys.argv[1])
AXES = {
    "t": {"name": "t", "type": "time", "unit": "millisecond"},
    "c": {"name": "c", "type": "channel"},
    "z": {"name": "z", "type": "space", "unit": "nanometer"},
    "y": {"name": "y", "type": "space", "unit": "micrometer"},
    "x": {"name": "x", "type": "space", "unit": "millimeter"},
}
rng = np.random.default_rng(1)
manifest: list[dict[str, object]] = []


def noise(dtype: str, *shape: int) -> np.ndarray:
    """Returns values that compress, so that no codec merely stores them."""
    values = rng.poisson(2, shape) * 37 - (0 if np.dtype(dtype).kind in "ub" else 99)
    return (values + 1j if np.dtype(dtype).kind == "c" else values).astype(dtype)


def expect(name: str, data: np.ndarray, axes: str, /, **facts: object) -> None:
    full = axes + "".join(a for a in "tczyx" if a not in axes)
    data = data.reshape(data.shape + (1,) * (5 - data.ndim)).transpose([full.index(a) for a in "tczyx"])
    digest = hashlib.sha256(np.ascontiguousarray(data, "<c8" if data.dtype.kind == "c" else "<f4")).hexdigest()
    entry = {"file": name, "expect": "read", "shape": data.shape, "dtype": data.dtype.name, "sha256_f32": digest}
    manifest.append(entry | facts)


def group(name: str, version: int, ome: dict[str, object]) -> zarr.Group:
    attributes = ome if version == 2 else {"ome": ome | {"version": "0.5"}}
    return zarr.create_group(FOLDER / name, zarr_format=version, attributes=attributes | {"gain": float("nan")})


def write(name: str, version: int, data: np.ndarray, axes: str, **options: object) -> dict[str, object]:
    """Writes an image, and returns its calibration."""
    scale = [{"type": "scale", "scale": [0.5] * len(axes)}]
    multiscale = {"axes": [AXES[a] for a in axes], "datasets": [{"path": "s0", "coordinateTransformations": scale}]}
    multiscale |= {"coordinateTransformations": scale} | ({"version": "0.4"} if version == 2 else {})
    names = [f"dye {c}" for c in range(data.shape[axes.index("c")] if "c" in axes else 1)]
    root = group(name, version, {"multiscales": [multiscale], "omero": {"channels": [{"label": n} for n in names]}})
    root.create_array("s0", data=data, **options)
    spacing = [2.5e-4 * ("z" in axes), 0.25, 250]
    return {"spacing_um": spacing, "frame_interval_s": 2.5e-4 * ("t" in axes), "channel_names": names}


def image(name: str, version: int, data: np.ndarray, axes: str, **options: object) -> None:
    expect(name, data, axes, **write(name, version, data, axes, **options))


def refuse(name: str, version: int, message: str, dtype: str = "uint8", **options: object) -> None:
    write(name, version, noise(dtype, 4, 4), "yx", **options)
    manifest.append({"file": name, "expect": "error", "message": message})


def version2() -> None:
    for name, compressor in {
        "none": None,
        "zlib": numcodecs.Zlib(),
        "gzip": numcodecs.GZip(),
        "zstd": numcodecs.Zstd(),
    }.items():
        image(f"v2-{name}", 2, noise(">u2", 2, 3, 3, 5, 7), "tczyx", chunks=(1, 2, 2, 5, 4), compressors=compressor)
    nested = {"name": "v2", "separator": "/"}
    image("v2-fortran", 2, noise("<i4", 2, 3, 5, 7), "czyx", chunks=(2, 2, 3, 4), order="F", chunk_key_encoding=nested)
    for dtype in "|b1", "|i1", ">f2", "<u8", ">f8", ">c8":
        image(f"v2-{np.dtype(dtype).name}", 2, noise(dtype, 5, 7), "yx", chunks=(4, 4))
    for cname in "lz4", "lz4hc", "zstd", "zlib":
        for shuffle in range(3):
            # Chunks of one block and of several, with a last one of a size that bit shuffling skips.
            for dtype, shape in ("uint8", (9, 16)), ("uint16", (301, 251)), ("float64", (256, 72)):
                blosc = numcodecs.Blosc(cname, 1, shuffle, blocksize=4096)
                image(
                    f"blosc-{cname}-{shuffle}-{dtype}", 2, noise(dtype, *shape), "yx", chunks=shape, compressors=blosc
                )
    refuse("v2-delta", 2, "delta", filters=[numcodecs.Delta("u1")])
    refuse("v2-bz2", 2, "bz2", compressors=numcodecs.BZ2())
    refuse("v2-blosclz", 2, "blosclz", compressors=numcodecs.Blosc("blosclz"))
    refuse("v2-dates", 2, "data type", dtype="M8[s]")


def version3() -> None:
    data, chunks = noise("uint16", 2, 3, 3, 5, 7), (1, 1, 2, 3, 4)
    for name, compressors in {
        "none": None,
        "gzip": GzipCodec(),
        "zstd": [ZstdCodec(checksum=True), Crc32cCodec()],
        "crc": Crc32cCodec(),
        "blosc": BloscCodec(cname="zstd", shuffle="bitshuffle"),
    }.items():
        image(f"v3-{name}", 3, data[0], "czyx", chunks=chunks[1:], compressors=compressors)
    turned = [TransposeCodec(order=(1, 2, 0)), TransposeCodec(order=(0, 2, 1))]
    image("v3-turned", 3, data[0, 0], "zyx", chunks=(2, 3, 4), filters=turned, serializer=BytesCodec(endian="big"))
    image("v3-xyz", 3, data[0, 0], "xyz", chunks=(2, 3, 4), chunk_key_encoding={"name": "default", "separator": "."})
    image("v3-sharded", 3, data, "tczyx", chunks=chunks, shards=(1, 2, 4, 3, 8))
    shards = ShardingCodec(chunk_shape=(1, 2, 4), index_codecs=[BytesCodec(endian="big")], index_location="start")
    image("v3-index-first", 3, data[0, 0], "zyx", chunks=(2, 4, 8), serializer=shards, compressors=None)
    for dtype, fill in (
        ("int16", -7),
        ("uint64", 2**64 - 1),
        ("float32", np.nan),
        ("float16", -np.inf),
        ("complex128", 1 - 2j),
    ):
        sparse = noise(dtype, 6, 8)
        sparse[:4, 2:] = fill
        image(f"v3-fill-{dtype}", 3, sparse, "yx", chunks=(2, 2), shards=(4, 4), fill_value=fill)
        image(f"v2-fill-{dtype}", 2, sparse, "yx", chunks=(2, 4), fill_value=fill)
    nested = ShardingCodec(chunk_shape=(2, 2), codecs=[ShardingCodec(chunk_shape=(1, 1))])
    refuse("v3-nested", 3, "sharding_indexed", chunks=(4, 4), serializer=nested, compressors=None)


def collections() -> None:
    data = noise("uint8", 3, 2, 4, 5)
    for version in 2, 3:
        group(f"raw{version}", version, {"bioformats2raw.layout": 3})
        facts = [write(f"raw{version}/{i}", version, data[i], "zyx") for i in range(2)]
        expect(f"raw{version}", data[1], "zyx", **facts[1], series=1, series_count=2)
    group("listed", 3, {"bioformats2raw.layout": 3})
    group("listed/OME", 3, {"series": ["only"]})
    expect("listed", data[0], "zyx", **write("listed/only", 3, data[0], "zyx"), series_count=1)
    group("plate", 2, {"plate": {"wells": [{"path": "A/1"}, {"path": "B/2"}]}})
    group("plate/A/1", 2, {"well": {"images": [{"path": "0"}, {"path": "1"}]}})
    group("plate/B/2", 2, {"well": {"images": [{"path": "0"}]}})
    expect("plate", data[2], "zyx", **write("plate/B/2/0", 2, data[2], "zyx"), series=2, series_count=3)
    zarr.create_array(FOLDER / "named", data=data, dimension_names=list("tzyx"))
    expect("named", data, "tzyx")
    zarr.create_array(FOLDER / "bare", data=data, zarr_format=2)
    expect("bare", data, "czyx", axes="CZ")
    manifest.append({"file": "bare", "expect": "error", "message": "give the axes"})


warnings.simplefilter("ignore")
version2()
version3()
collections()
(FOLDER / "manifest.json").write_text(json.dumps(manifest))
