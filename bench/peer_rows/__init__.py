"""What a peer's row is, and how it is timed. Peers are imported only when they run."""

import configparser
import functools
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

Shape = tuple[int, int, int]
STANDARD: Shape = (128, 1024, 1024)
# Slow work is timed three times if that takes this long, or once if one run does.
PATIENCE_S = 0.75
Array = TypeVar("Array")


@dataclass(frozen=True)
class Row:
    name: str
    peer: str
    dtype: str
    # Does what voxcl may also prepare ahead, and returns the work to time, from the peer's array to another.
    prepare: Callable[[Shape], Callable[[Array], Array]]
    shape: Shape = STANDARD
    # Set for a peer's function that only takes NumPy arrays.
    host_only: bool = False
    # Tells apart several ways in which one peer does the row.
    variant: str = ""


@dataclass(frozen=True)
class Device:
    name: str
    version: str
    upload: Callable[[np.ndarray], Array]
    download: Callable[[Array], np.ndarray]
    finish: Callable[[], None]


def open_device(peer: str) -> Device:
    if peer == "cupy":
        import cupy

        name = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
        return Device(name, cupy.__version__, cupy.asarray, cupy.asnumpy, cupy.cuda.runtime.deviceSynchronize)
    if peer == "torch":
        import torch

        return Device(
            torch.cuda.get_device_name(),
            torch.__version__,
            lambda a: torch.from_numpy(a).cuda(),
            lambda a: a.cpu().numpy(),
            torch.cuda.synchronize,
        )
    if peer == "gputools":
        # gputools 0.2.13 reads its settings by names that Python 3.12 dropped.
        configparser.SafeConfigParser = configparser.ConfigParser
        configparser.ConfigParser.readfp = configparser.ConfigParser.read_file
        import gputools

        device = gputools.get_device()
        version = getattr(gputools, "__version__", "")
        return Device(device.device.name, version, gputools.OCLArray.from_array, lambda a: a.get(), device.queue.finish)
    import scipy

    return Device("CPU", scipy.__version__, np.asarray, np.asarray, lambda: None)


@functools.lru_cache(maxsize=4)
def noise(shape: Shape, dtype: str) -> np.ndarray:
    random = np.random.default_rng(1)
    if np.issubdtype(dtype, np.integer):
        return random.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    if dtype == "complex64":
        return (random.random((*shape[:2], 2 * shape[2]), np.float32) - 0.5).view(dtype)
    return random.random(shape, dtype)


def median_ms(work: Callable[[], object], finish: Callable[[], None], runs: int, compiles: bool = True) -> float:
    """The first run only warms up, unless it is long and has nothing to compile."""
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        finish()
        times.append(time.perf_counter() - start)
        if not compiles and times[0] > 4 * PATIENCE_S:
            return round(1000 * times[0], 3)
        if len(times) > 3 and sum(times[1:]) > PATIENCE_S or len(times) > 1 and times[-1] > PATIENCE_S:
            break
    return round(1000 * statistics.median(times[1:]), 3)


def measure(row: Row, shape: Shape, runs: int, with_host: bool) -> dict[str, str | float]:
    device = open_device(row.peer)
    work, image = row.prepare(shape), noise(shape, row.dtype)
    peer = f"{row.peer} {device.version} {row.variant}".rstrip()
    result: dict[str, str | float] = {"name": row.name, "peer": peer, "device": device.name}
    if row.host_only or row.peer == "scipy":
        return result | {"host_ms": median_ms(lambda: work(image), device.finish, runs, row.peer != "scipy")}
    resident = device.upload(image)
    result["resident_ms"] = median_ms(lambda: work(resident), device.finish, runs)
    if with_host:
        result["host_ms"] = median_ms(lambda: device.download(work(device.upload(image))), device.finish, runs)
    return result
