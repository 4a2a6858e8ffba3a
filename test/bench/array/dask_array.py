"""Times dask.array on the work of measure.mjs. JSON comes in and goes out."""

import ctypes
import json
import sys
import time
from typing import Any

import dask
import dask.array as da
import numpy as np

request = json.load(sys.stdin)
size = request["size"]


def sawtooth(count: int) -> Any:
    return np.arange(count, dtype="float64") % 1009 / 1009


def chain(chunks: Any) -> Any:
    x = da.from_array(values, chunks, name=False).persist()
    return abs(da.sqrt(x * 2 + 1) - x).sum()


def product(chunks: Any) -> Any:
    x = da.from_array(values, chunks, name=False).persist()
    return x @ x


def measure(timed: Any) -> dict[str, Any]:
    seconds, cpu_seconds = [], []
    for _ in range(request["runs"]):
        started, used = time.perf_counter(), time.process_time()
        data = np.ravel(timed.compute())
        seconds.append(time.perf_counter() - started)
        cpu_seconds.append(time.process_time() - used)
    return {"seconds": seconds, "cpuSeconds": cpu_seconds, "digest": float(data @ (1 + np.arange(data.size) % 7))}


def blas() -> str:
    """OpenBLAS's version and kernel, by the names that conda-forge's and PyPI's builds give the function."""
    library = ctypes.CDLL(np.linalg._umath_linalg.__file__)
    for name in ("openblas_get_config", "scipy_openblas_get_config64_"):
        if describe := getattr(library, name, None):
            describe.restype = ctypes.c_char_p
            words = describe().decode().split()
            return f"{words[0]} {words[1]}, {words[-2]} kernel"
    return "a BLAS other than OpenBLAS"


if request["name"] == "chain":
    values, build = sawtooth(size), chain
else:
    values, build = sawtooth(size * size).reshape(size, size), product
with dask.config.set(scheduler="threads", num_workers=request["workers"]):
    json.dump({**measure(build(request["chunks"])), "blas": blas()}, sys.stdout)
