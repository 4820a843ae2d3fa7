"""Times whole runs of the command, from file to file, and prints a line of JSON for each job.

    python3 bench/jobs.py --voxcl ./voxcl --device gpu start batch stream huge

start   a small stack with a warm kernel cache, beside only opening the device
batch   a folder of uncompressed stacks, beside cp
stream  a stack ten times --memory, beside the same stack with no limit
huge    more than three billion voxels, checked against SciPy up to the last plane

Inputs are made in --folder and kept, so a second run starts sooner. It needs Linux, NumPy, SciPy and tifffile.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20
PLANE = (1024, 1024)
HUGE_PLANES = 2900
SAMPLE = Path(__file__).parent.parent / "testdata" / "sample.tif"

Figures = dict[str, float | bool | str]


@dataclass
class Usage:
    seconds: float
    peak_bytes: int


def measure(*command: str | Path) -> Usage:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {command}")
    return Usage(time.perf_counter() - start, usage.ru_maxrss * 1024)


def write_noise(path: Path, planes: int, dtype: str) -> None:
    import numpy as np
    import tifffile

    size = PLANE[0] * PLANE[1]
    noise = np.random.default_rng(planes).integers(0, np.iinfo(dtype).max, size + planes, dtype)

    def each_plane() -> Iterator[np.ndarray]:
        for z in range(planes):
            yield noise[z : z + size].reshape(PLANE)

    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_suffix(".part")
    tifffile.imwrite(part, each_plane(), shape=(planes, *PLANE), dtype=dtype, bigtiff=True, metadata={"axes": "ZYX"})
    part.rename(path)


class Jobs:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.out: Path = options.folder / "out"

    def inputs(self, job: str) -> list[tuple[Path, int, str]]:
        """Lists the path, number of planes and type of each stack that a job reads."""
        folder, files, memory = self.options.folder, self.options.files, self.options.memory
        return {
            "start": [],
            "batch": [(folder / f"batch{files}" / f"{i}.tif", 64, "uint16") for i in range(files)],
            "stream": [(folder / f"stream{memory}.tif", memory * 5, "uint16")],
            "huge": [(folder / "huge.tif", HUGE_PLANES, "uint8")],
        }[job]

    def prepare(self) -> None:
        missing = [stack for job in self.options.jobs for stack in self.inputs(job) if not stack[0].exists()]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda stack: write_noise(*stack), missing))

    def best(self, *command: str | Path) -> Usage:
        """Returns the least time and the most memory of a command that writes to self.out."""
        runs = []
        for _ in range(self.options.repeats):
            shutil.rmtree(self.out, ignore_errors=True)
            runs.append(measure(*command))
        return Usage(min(run.seconds for run in runs), max(run.peak_bytes for run in runs))

    def voxcl(self, words: str, source: Path) -> Usage:
        return self.best(
            self.options.voxcl, *words.split(), "-q", "--device", self.options.device, source, "-o", self.out
        )

    def start(self) -> Figures:
        self.voxcl("gaussian --sigma 2", SAMPLE)
        whole = self.voxcl("gaussian --sigma 2", SAMPLE).seconds
        opening = self.voxcl("convert --dry-run", SAMPLE).seconds
        return {"seconds": whole, "opening_seconds": opening, "holds": whole - opening <= 0.3}

    def batch(self) -> Figures:
        folder = self.inputs("batch")[0][0].parent
        # The outputs are as large as the inputs, so one cp reads and writes what voxcl does.
        copying = self.best("cp", "-r", "--reflink=never", folder, self.out).seconds
        seconds = self.voxcl("median --size 3", folder).seconds
        return {
            "seconds": seconds,
            "cp_seconds": copying,
            "ratio": seconds / copying,
            "holds": seconds <= 1.5 * copying,
        }

    def stream(self) -> Figures:
        memory, source = self.options.memory, self.inputs("stream")[0][0]
        limited = self.voxcl(f"{self.options.step} --memory {memory}MiB", source)
        fitting = self.voxcl(self.options.step, source)
        most = 3 * memory * MIB + 300e6
        return {
            "step": self.options.step,
            "seconds": limited.seconds,
            "fitting_seconds": fitting.seconds,
            "peak_mb": limited.peak_bytes / 1e6,
            "most_mb": most / 1e6,
            "holds": limited.peak_bytes < most and limited.seconds <= 1.5 * fitting.seconds,
        }

    def huge(self) -> Figures:
        source = self.inputs("huge")[0][0]
        usage = self.voxcl("max --size 3", source)
        # Imported late, because a child's peak memory starts from its parent's.
        import tifffile
        from scipy import ndimage

        given, result = tifffile.memmap(source, mode="r"), tifffile.memmap(self.out / source.name, mode="r")
        right = result.shape == given.shape
        for z in (0, 2047, 2048, HUGE_PLANES - 1):  # 2048 planes are 2³¹ voxels
            first = max(z - 1, 0)
            right &= bool((ndimage.maximum_filter(given[first : z + 2], 3)[z - first] == result[z]).all())
        return {"voxels": given.size, "seconds": usage.seconds, "peak_mb": usage.peak_bytes / 1e6, "holds": right}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jobs", nargs="+", choices=["start", "batch", "stream", "huge"])
    parser.add_argument("--voxcl", default="voxcl")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--folder", type=Path, default=Path("build/jobs"))
    parser.add_argument("--files", type=int, default=32, help="stacks of 128 MiB in the batch")
    parser.add_argument("--memory", type=int, default=256, help="the budget of stream, in MiB")
    parser.add_argument("--step", default="gaussian --sigma 2 --dtype same", help="the work of stream")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    jobs = Jobs(parser.parse_args())
    if jobs.options.prepare:
        jobs.prepare()
        return
    measure(sys.executable, *sys.argv, "--prepare")
    for name in jobs.options.jobs:
        figures = {key: round(v, 3) if isinstance(v, float) else v for key, v in getattr(jobs, name)().items()}
        print(json.dumps({"job": name, "device": jobs.options.device, **figures}), flush=True)
    shutil.rmtree(jobs.out, ignore_errors=True)


if __name__ == "__main__":
    main()
