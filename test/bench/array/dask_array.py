"""Times dask.array on the work of measure.mjs. JSON comes in and goes out."""

import json
import sys
import time
from typing import Any

import dask
import dask.array as da
import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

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


# Dask gets the best of its default chunks and smaller ones. With BLAS, it has as many threads as tdq.
threads = request["threads"]
if request["name"] == "chain":
    values, build, settings = sawtooth(size), chain, [("auto", threads), ("4MiB", threads)]
else:
    values, build = sawtooth(size * size).reshape(size, size), product
    settings = [("auto", 1), ((size + 1) // 2, threads)]
timings = []
for chunks, workers in settings:
    with dask.config.set(scheduler="threads", num_workers=workers), threadpool_limits(threads // workers):
        timings.append({**measure(build(chunks)), "chunks": chunks})
blas = [f"{pool['internal_api']} {pool['version']}, kernel {pool.get('architecture')}" for pool in threadpool_info()]
json.dump({**min(timings, key=lambda timing: np.median(timing["seconds"][1:])), "blas": "; ".join(blas)}, sys.stdout)
