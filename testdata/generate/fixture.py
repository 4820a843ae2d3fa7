"""Stores test cases in the form that the Go harness's optest.Load reads."""

import base64
import gzip
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

TESTDATA = Path(__file__).resolve().parent.parent


def encode(value: np.ndarray | np.generic) -> object:
    if isinstance(value, np.generic):
        return value.item()
    return {
        "shape": (1,) * (3 - value.ndim) + value.shape,
        "type": value.dtype.name,
        "data": base64.b64encode(value.tobytes()).decode(),
    }


def save(name: str, cases: Sequence[Mapping[str, object]]) -> None:
    """Writes testdata/NAME.json.gz, byte for byte the same for the same cases."""
    packed = gzip.compress(json.dumps(cases, default=encode).encode(), mtime=0)
    (TESTDATA / f"{name}.json.gz").write_bytes(packed)
    print(f"{name}: {len(cases)} cases, {len(packed)} bytes")
