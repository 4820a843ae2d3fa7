"""Writes the reader's test files into files/, with a manifest of what each must give.

tifffile writes them, so that the reader is checked against another implementation. The vendors' files imitate the
layouts of those programs, and were not written by them.
"""

import hashlib
import json
import shutil
import struct
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import tifffile

FILES = Path(__file__).resolve().parent / "files"
GREY = {"photometric": "minisblack", "metadata": None}
rng = np.random.default_rng(1)
manifest: list[dict[str, object]] = []


def noise(dtype: str, *shape: int, below: int | None = None) -> np.ndarray:
    if np.dtype(dtype).kind in "iu":
        limits = np.iinfo(dtype)
        return rng.integers(0 if below else limits.min, below or limits.max, shape, dtype)
    values = rng.standard_normal(shape) * 10.0 ** rng.integers(-7, 4, shape)
    return (values + 1j * values[::-1] if np.dtype(dtype).kind == "c" else values).astype(dtype)


def expect(name: str, data: np.ndarray, axes: str, /, **facts: object) -> Path:
    """Records that a file holds data, whose dimensions are axes."""
    full = axes + "".join(a for a in "TCZYX" if a not in axes)
    data = data.reshape(data.shape + (1,) * (5 - data.ndim)).transpose([full.index(a) for a in "TCZYX"])
    floats = np.ascontiguousarray(data, "<c8" if data.dtype.kind == "c" else "<f4")
    digest = hashlib.sha256(floats.tobytes()).hexdigest()
    entry = {"file": name, "expect": "read", "shape": data.shape, "dtype": data.dtype.name, "sha256_f32": digest}
    manifest.append(entry | facts)
    return FILES / name


def refuse(name: str, message: str) -> Path:
    manifest.append({"file": name, "expect": "error", "message": message})
    return FILES / name


def storage() -> None:
    options: dict[str, dict[str, object]] = {
        "uint8": {"compression": "packbits", "rowsperstrip": 2},
        "int8": {"compression": "lzw", "predictor": 2},
        "uint16": {"byteorder": ">", "rowsperstrip": 2},
        "int16": {"compression": "lzw", "predictor": 2, "byteorder": ">", "rowsperstrip": 3},
        "uint32": {"compression": "zlib", "predictor": 2, "bigtiff": True},
        "int32": {"compression": "zstd", "bigtiff": True, "byteorder": ">"},
        "uint64": {"compression": "zstd", "predictor": 2, "byteorder": ">"},
        "float16": {"compression": "zlib", "predictor": 3, "byteorder": ">"},
        "float32": {"compression": "lzw", "predictor": 3},
        "float64": {"compression": "zlib", "predictor": 3, "byteorder": ">"},
        "complex64": {"byteorder": ">"},
    }
    for dtype, option in options.items():
        data = noise(dtype, 2, 5, 7)
        tifffile.imwrite(expect(f"{dtype}.tif", data, "ZYX"), data, **GREY, **option)
    data = noise("float16", 2, 5, 7)
    data[0, 0, :4] = np.inf, -np.inf, -0.0, 6e-8
    tifffile.imwrite(expect("float16_big_endian.tif", data, "ZYX"), data, **GREY, byteorder=">")
    for dtype, bits in ("uint8", 1), ("uint8", 4), ("uint16", 10), ("uint16", 14), ("uint32", 19):
        data = noise(dtype, 2, 3, 11, below=2**bits)
        stored = data.astype(bool) if bits == 1 else data
        tifffile.imwrite(expect(f"packed{bits}.tif", data, "ZYX"), stored, **GREY, bitspersample=bits)
    data = noise("uint8", 17, 19, 3, below=4)
    tiled = {"photometric": "rgb", "metadata": None, "tile": (16, 16)}
    tifffile.imwrite(expect("tiles_chunky.tif", data, "YXC"), data, **tiled, compression="zlib", predictor=2)
    planar = data.transpose(2, 0, 1)
    tifffile.imwrite(expect("tiles_planar.tif", data, "YXC"), planar, **tiled, planarconfig="separate")
    data = noise("uint16", 2, 3, 5, 3)
    tifffile.imwrite(expect("chunky.tif", data, "ZYXC"), data, photometric="rgb", metadata=None, byteorder=">")
    tifffile.imwrite(refuse("lzma.tif", "LZMA"), data[0, ..., 0], **GREY, compression="lzma")
    tiles = iter([data[0, ..., 0], None])
    tifffile.imwrite(refuse("sparse.tif", "sparse"), tiles, shape=(16, 32), dtype="uint16", tile=(16, 16), **GREY)


def plain() -> None:
    data, other = noise("uint8", 2, 3, 2, 4, 5), noise("uint16", 2, 3, 3)
    path = expect("pages.tif", data.reshape(12, 4, 5), "ZYX", series_count=2, spacing_um=[0, 0.25, 0.5])
    expect("pages.tif", data.reshape(12, 4, 5), "TYX", axes="tyx", spacing_um=[0, 0.25, 0.5])
    expect("pages.tif", data, "TZCYX", axes="t,z=3,c=2", spacing_um=[0, 0.25, 0.5])
    expect("pages.tif", other, "ZYX", series=1)
    with tifffile.TiffWriter(path) as file:
        file.write(noise("uint8", 2, 2), **GREY, subfiletype=1, compression="lzma")
        file.write(data, **GREY, resolution=(20000, 40000), resolutionunit="centimeter")
        file.write(other, **GREY, resolution=(300, 300), resolutionunit="inch")


def imagej() -> None:
    data = noise("uint16", 2, 3, 2, 4, 5)
    metadata = {"axes": "TZCYX", "unit": "nm", "yunit": "mm", "zunit": "\\u00C5", "spacing": 3000, "tunit": "min"}
    metadata |= {"finterval": 2, "Labels": ["DAPI", "α"] * 6, "Info": "made\nso"}
    facts = {"spacing_um": [0.3, 250, 0.05], "frame_interval_s": 120, "channel_names": ["DAPI", "α"]}
    for name, options in ("imagej.tif", {"byteorder": ">"}), ("imagej_one_ifd.tif", {"truncate": True}):
        path = expect(name, data, "TZCYX", **facts, provenance="made\nso")
        tifffile.imwrite(path, data, imagej=True, metadata=metadata, resolution=(0.02, 4), **options)
    expect("imagej.tif", data, "TZCYX", **facts, axes="T")

    def described(path: Path, text: str, **options: object) -> None:
        tifffile.imwrite(path, data, **GREY, description=text.replace(" ", "\n"), **options)

    pages = data.reshape(12, 4, 5)
    path = expect("imagej_signed.tif", (pages - 32768.0).astype("int16"), "ZYX", spacing_um=[1, 0.5, 0.5])
    described(
        path, "ImageJ=1.54f images=12 slices=12 cf=0 c0=-32768.0 c1=1.0 unit=um", resolution=(2, 2), resolutionunit=1
    )
    path = expect("scifio.tif", data, "TCZYX", spacing_um=[0.4, 0, 0])
    described(path, "SCIFIO=0.43 axes=X,Y,Z,Channel,Time lengths=5,4,2,3,2 scales=1,1,400,1,1 units=,,nm,, images=12")
    described(refuse("imagej_stale.tif", "give the axes"), "ImageJ=1.54f images=12 slices=5")
    expect("imagej_stale.tif", pages, "ZYX", axes="Z")
    described(refuse("imagej_short.tif", "14 images"), "ImageJ=1.54f images=14 slices=14", compression="zlib")


def ome_xml(body: str, uuid: str = "") -> bytes:
    attribute = f' UUID="urn:uuid:{uuid}"' if uuid else ""
    return f'<?xml version="1.0" encoding="ISO-8859-1"?><OME{attribute}>{body}</OME>'.encode("latin-1")


def ome_image(*tiff_data: str, channels: int = 2) -> str:
    size = f'SizeX="5" SizeY="4" SizeZ="2" SizeC="{channels}" SizeT="1" PhysicalSizeX="2" PhysicalSizeXUnit="µm"'
    return f'<Image><Pixels DimensionOrder="XYZCT" Type="uint8" {size}>{"".join(tiff_data)}</Pixels></Image>'


def ome_member(channel: int, name: str, uuid: str) -> str:
    file = f'<UUID FileName="{name}">urn:uuid:{uuid}</UUID>'
    return f'<TiffData FirstC="{channel}" IFD="0" PlaneCount="2">{file}</TiffData>'


def ome() -> None:
    data = noise("uint8", 2, 3, 2, 4, 5)
    for axes in "CTZYX", "ZCTYX":
        metadata = {"axes": axes, "PhysicalSizeZ": 250, "PhysicalSizeZUnit": "nm"}
        metadata |= {"TimeIncrement": 40, "TimeIncrementUnit": "µs"}
        path = expect(f"{axes}.ome.tif", data, axes, spacing_um=[0.25, 0, 0], frame_interval_s=4e-5)
        tifffile.imwrite(path, data, photometric="minisblack", metadata=metadata | {"UUID": "urn:uuid:0"})
    data, facts = data[:, 0], {"spacing_um": [0, 0, 2]}

    def write(path: Path, planes: np.ndarray, xml: bytes) -> None:
        path.parent.mkdir(exist_ok=True)
        tifffile.imwrite(path, planes, **GREY, description=xml)

    pair = ome_image(ome_member(0, "a.ome.tif", "a"), ome_member(1, "b.ome.tif", "b"))
    write(expect("set/a.ome.tif", data, "CZYX", **facts), data[0], ome_xml(pair, "a"))
    pointer = '<BinaryOnly MetadataFile="a.ome.tif" UUID="urn:uuid:a"/>'
    write(expect("set/b.ome.tif", data, "CZYX", **facts), data[1], ome_xml(pointer, "b"))
    expect("set", data, "CZYX", **facts)
    pointer = '<BinaryOnly MetadataFile="all.companion.ome" UUID="urn:uuid:c"/>'
    write(expect("companion/a.ome.tif", data, "CZYX", **facts), data[0], ome_xml(pointer, "a"))
    write(FILES / "companion/b.ome.tif", data[1], ome_xml(pointer, "b"))
    (FILES / "companion/all.companion.ome").write_bytes(ome_xml(pair, "c"))
    write(refuse("mixed/a.ome.tif", "another acquisition"), data[0], ome_xml(pair, "a"))
    write(FILES / "mixed/b.ome.tif", data[1], ome_xml(pair, "x"))
    write(refuse("short/a.ome.tif", "planes are missing"), data[0], ome_xml(pair, "a"))
    write(FILES / "short/b.ome.tif", data[1, 0], ome_xml(pair, "b"))
    write(refuse("lonely/a.ome.tif", "b.ome.tif"), data[0], ome_xml(pair, "a"))
    escape = pair.replace("b.ome.tif", "../set/b.ome.tif")
    write(refuse("escape/a.ome.tif", "not inside its folder"), data[0], ome_xml(escape, "a"))
    write(refuse("unplaced.ome.tif", "planes are missing"), data, ome_xml(ome_image("<TiffData/>", channels=3)))
    write(refuse("broken.ome.tif", "OME-XML is damaged"), data, ome_xml(ome_image("<TiffData/>"))[:-20])
    write(refuse("blank.ome.tif", "never finished"), data, b"    ")
    renamed = ome_image(ome_member(0, "MMStack.ome.tif", "m"), channels=1)
    write(expect("renamed.ome.tif", data[0], "ZYX", **facts), data[0], ome_xml(renamed))
    positions = [ome_image(f'<TiffData IFD="{i}"/><TiffData IFD="{i + 2}" FirstZ="1"/>', channels=1) for i in range(2)]
    path = expect("positions.ome.tif", data[:, 1], "ZYX", **facts, series=1, series_count=2)
    write(path, data, ome_xml("".join(positions)))
    stages = ome_image(ome_member(0, "pos0.ome.tif", "a"), channels=1)
    stages += ome_image(ome_member(0, "pos1.ome.tif", "b"), ome_member(1, "pos1_1.ome.tif", "c"))
    pointer = '<BinaryOnly MetadataFile="pos0.ome.tif" UUID="urn:uuid:a"/>'
    write(expect("stages/pos0.ome.tif", data[0], "ZYX", **facts), data[0], ome_xml(stages, "a"))
    write(expect("stages/pos1.ome.tif", data[::-1], "CZYX", **facts), data[1], ome_xml(pointer, "b"))
    write(expect("stages/pos1_1.ome.tif", data[::-1], "CZYX", **facts), data[0], ome_xml(stages, "c"))
    write(refuse("member_renamed.ome.tif", "renamed"), data[1], ome_xml(pair))


def shaped() -> None:
    data = noise("uint16", 2, 3, 4, 5)
    for axes in "CZYX", "ZYXC", "XYZT":
        path = expect(f"shaped_{axes}.tif", data, axes)
        metadata = {"axes": axes, "gain": float("nan")}
        tifffile.imwrite(path, data, photometric="minisblack", metadata=metadata, compression="zlib")
    path = expect("shaped.tif", data.reshape(6, 4, 5), "ZYX", series_count=2)
    expect("shaped.tif", data, "TCYX", axes="TC")
    expect("shaped.tif", data[0, 0], "YX", series=1)
    with tifffile.TiffWriter(path) as file:
        file.write(data, photometric="minisblack", truncate=True)
        file.write(data[0, 0])
    tifffile.imwrite(expect("shaped_rgb.tif", data, "ZCYX"), data, photometric="rgb", planarconfig="separate")
    with tifffile.TiffWriter(expect("appended.tif", data[0], "ZYX")) as file:
        for plane in data[0]:
            file.write(plane)


def scanimage() -> None:
    def write(path: Path, data: np.ndarray, *settings: str) -> None:
        tifffile.imwrite(path, data, **GREY, software="\n".join(settings), description="frameNumbers = 1")

    data = noise("int16", 2, 3, 2, 2, 3)
    common = "SI.hChannels.channelSave = [1;3]", "SI.hRoiManager.scanFramePeriod = 0.25"
    fast = "SI.hFastZ.enable = true", "SI.hFastZ.discardFlybackFrames = true", "SI.hFastZ.numDiscardFlybackFrames = 1"
    path = expect("scanimage_fast.tif", data[:, :2], "TZCYX", frame_interval_s=0.75)
    write(path, data, *common, *fast, "SI.hStackManager.numSlices = 2")
    path = expect("scanimage_slow.tif", data, "ZTCYX")
    write(path, data, *common, "SI.hStackManager.numSlices = 2", "SI.hStackManager.framesPerSlice = 3")
    path = expect("scanimage_movie.tif", data.reshape(6, 2, 2, 3), "TCYX", frame_interval_s=0.25)
    write(path, data, *common, "SI.hStackManager.numSlices = 1")
    write(refuse("scanimage_cut.tif", "volumes of 4"), data, *common, "SI.hStackManager.numSlices = 4")


def single_ifd(path: Path, planes: np.ndarray, extra: bytes, tags: Sequence[tuple[int, int, int, int]]) -> None:
    """Writes 8-bit planes after extra, which starts at byte 8, and then one IFD."""
    height, width = planes.shape[-2:]
    start = 8 + len(extra)
    basic = {256: width, 257: height, 258: 8, 262: 1, 273: start, 279: height * width}
    entries = [(tag, 4, 1, value) for tag, value in basic.items()] + list(tags)
    table = struct.pack("<H", len(entries)) + b"".join(struct.pack("<HHII", *entry) for entry in entries)
    path.write_bytes(b"II*\0" + struct.pack("<I", start + planes.size) + extra + planes.tobytes() + table + bytes(4))


def metamorph() -> None:
    data = noise("uint8", 3, 4, 6)
    for name, step, axes, facts in (
        ("stack.stk", 1, "ZYX", {"spacing_um": [0.5, 0.25, 0.25]}),
        ("movie.stk", 0, "TYX", {"spacing_um": [0, 0.25, 0.25], "frame_interval_s": 0.2}),
    ):
        values = struct.pack("<3I4s", 250, 1, 3, b"nm")
        settings = struct.pack("<8I", 3, 1, 4, 8, 5, 8, 6, 16)
        planes = b"".join(struct.pack("<6I", step, 2, 2458000, 200 * i, 0, 0) for i in range(3))
        tags = [(33628, 4, 4, 24), (33629, 5, 3, 56)]
        single_ifd(expect(name, data, axes, **facts), data, values + settings + planes, tags)
    single_ifd(refuse("unfinished_mm.tif", "Micro-Manager"), data[0], struct.pack("<II", 54773648, 0), [])
    with tifffile.TiffWriter(expect("metaseries.tif", data, "ZYX", spacing_um=[1.5, 0.4, 0.3])) as file:
        for z, plane in enumerate(data):
            values = {"x": 0.3, "y": 0.4, "units": "um", "state": "on"}
            props = {f"spatial-calibration-{k}": v for k, v in values.items()} | {"z-position": 90 - 1.5 * z}
            xml = "".join(f'<prop id="{k}" value="{v}"/>' for k, v in props.items())
            file.write(plane, **GREY, description=f"<MetaData><PlaneInfo>{xml}</PlaneInfo></MetaData>")


def lsm() -> None:
    data = noise("uint8", 2, 2, 2, 2, 4, 5)  # position, T, Z, C, Y, X
    facts = {"spacing_um": [0.8, 0.2, 0.1], "frame_interval_s": 3, "channel_names": ["Ch1", "ChD"]}
    path = expect("positions.lsm", data[1], "TZCYX", **facts, series=1, series_count=2)
    record = bytearray(272)
    struct.pack_into("<7I", record, 0, 0x400494C, len(record), 5, 4, 2, 2, 2)
    struct.pack_into("<3d", record, 40, 1e-7, 2e-7, 8e-7)
    struct.pack_into("<H", record, 88, 6)
    struct.pack_into("<d", record, 112, 3)
    struct.pack_into("<I", record, 264, 2)
    with tifffile.TiffWriter(path) as file:
        for i, page in enumerate(data.reshape(8, 2, 4, 5)):
            tags = [(34413, 1, len(record), bytes(record), True)] * (i == 0)
            file.write(page, **GREY, planarconfig="separate", compression="lzw", extratags=tags)
            file.write(page[0, :1, :2], **GREY, subfiletype=1)
    stored = bytearray(path.read_bytes())
    with tifffile.TiffFile(path) as file:
        tag = file.pages[0].tags[34413]  # tifffile cannot open the file under the real number until it is mended
        struct.pack_into("<H", stored, tag.offset, 34412)
        struct.pack_into("<I", stored, tag.valueoffset + 108, len(stored) + 4)
        for page in file.pages[::2]:
            # The sizes of compressed strips are given uncompressed, and two bit depths lie at an offset.
            counts = page.tags["StripByteCounts"]
            struct.pack_into(f"<{counts.dataformat[1] * 2}", stored, counts.valueoffset, 20, 20)
            struct.pack_into("<I", stored, page.tags["BitsPerSample"].valueoffset, len(stored))
    path.write_bytes(stored + struct.pack("<2H6II4sI4s", 8, 8, 40, 2, 2, 0, 24, 0, 4, b"Ch1", 4, b"ChD"))


def sequences() -> None:
    data = noise("uint8", 4, 2, 3, 5)
    for folder, parts, axes in ("planes", data[:, 0], "ZYX"), ("stacks", data, "TZYX"):
        expect(folder, parts, axes).mkdir()
        for name, part in zip(["s_8.tif", "S_09.TIFF", "s_10.tif", "s_11.tif"], parts, strict=True):
            tifffile.imwrite(FILES / folder / name, part, **GREY)
        (FILES / folder / "._s_1.tif").write_text("a side file")
        (FILES / folder / "notes.txt").write_text("not a plane")
    expect("planes", data[:, 0].reshape(2, 2, 3, 5), "ZCYX", axes="ZC2")
    expect("stacks", data.reshape(8, 3, 5), "ZYX", axes="Z")
    refuse("uneven", "first of the sequence").mkdir()
    for i in range(2):
        tifffile.imwrite(FILES / "uneven" / f"{i}.tif", data[0, 0, i:], **GREY)


if __name__ == "__main__":
    shutil.rmtree(FILES, ignore_errors=True)
    FILES.mkdir()
    for group in storage, plain, imagej, ome, shaped, scanimage, metamorph, lsm, sequences:
        group()
    (FILES / "manifest.json").write_text("[\n" + ",\n".join(json.dumps(entry) for entry in manifest) + "\n]\n")
