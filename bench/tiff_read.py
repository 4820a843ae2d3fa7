"""Times voxcl's TIFF reader beside tifffile, on the same files and with as many threads.

Each side opens a file that is in the page cache and reads all of it into new memory. The sides take turns, and each
figure is the median of the runs. Needs Go, NumPy, SciPy, tifffile and imagecodecs.
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile
from scipy import ndimage

ROOT = Path(__file__).resolve().parent.parent
# name: sample type, compression, predictor, rows per strip (None for tifffile's choice)
ROWS: dict[str, tuple[str, str | None, bool, int | None]] = {
    "none-u16": ("uint16", None, False, None),
    "deflate-u16": ("uint16", "zlib", False, None),
    "deflate-predictor-u16": ("uint16", "zlib", True, None),
    "deflate-8kB-strips-u16": ("uint16", "zlib", False, 4),
    "deflate-u8": ("uint8", "zlib", False, None),
    "deflate-predictor-f32": ("float32", "zlib", True, None),
    "lzw-u16": ("uint16", "lzw", False, None),
    "lzw-predictor-u16": ("uint16", "lzw", True, None),
    "lzw-u8": ("uint8", "lzw", False, None),
}


def fluorescence(planes: int) -> np.ndarray:
    """Returns blobs on a dark background, with photon noise and a camera offset."""
    rng = np.random.default_rng(0)
    blobs = ndimage.gaussian_filter(rng.standard_normal((1024, 1024)), 12)
    light = 20 + 1500 * np.clip(blobs / blobs.std() - 0.5, 0, None)
    return np.stack([100 + rng.poisson(np.roll(light, 5 * z, axis=0)) for z in range(planes)]).astype(np.uint16)


def time_tifffile(path: Path, threads: int) -> float:
    start = time.perf_counter()
    tifffile.imread(path, maxworkers=threads)
    return (time.perf_counter() - start) * 1e3


def time_voxcl(binary: Path, path: Path, threads: int) -> float:
    command = [binary, "-test.run=^$", "-test.bench=ReadFile", "-test.benchtime=1x"]
    environment = os.environ | {"VOXCL_BENCH_TIFF": str(path), "GOMAXPROCS": str(threads)}
    output = subprocess.run(command, env=environment, check=True, capture_output=True, text=True).stdout
    return float(re.findall(r"([\d.]+) ns/op", output)[0]) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planes", type=int, default=32, help="planes of 1024×1024")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--rows", default=",".join(ROWS))
    parser.add_argument("--folder", type=Path, help="keep the files here, and reuse them")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        binary = Path(temporary) / "tiff.test"
        subprocess.run(["go", "test", "-c", "-o", binary, "./tiff"], cwd=ROOT, check=True)
        stack = None
        print(f"{args.planes}×1024×1024, {args.threads} threads, tifffile {tifffile.__version__}")
        print(f"{'row':26}{'tifffile ms':>12}{'voxcl ms':>10}{'speed-up':>10}")
        for name in args.rows.split(","):
            dtype, compression, predictor, rows = ROWS[name]
            path = (args.folder or Path(temporary)) / f"{name}-{args.planes}.tif"
            if not path.exists():
                stack = fluorescence(args.planes) if stack is None else stack
                data = {"uint8": np.minimum(stack // 16, 255), "uint16": stack, "float32": stack / 7.3}[dtype]
                tifffile.imwrite(
                    path,
                    data.astype(dtype),
                    photometric="minisblack",
                    compression=compression,
                    predictor=predictor,
                    rowsperstrip=rows,
                )
            times = [
                (time_tifffile(path, args.threads), time_voxcl(binary, path, args.threads)) for _ in range(args.runs)
            ]
            theirs, ours = (statistics.median(side) for side in zip(*times, strict=True))
            print(f"{name:26}{theirs:12.1f}{ours:10.1f}{theirs / ours:10.2f}", flush=True)


if __name__ == "__main__":
    main()
