"""Runs a benchmark job with dask.dataframe on its default, threaded scheduler. See engine.mjs for the protocol."""

import json
import resource
import sys
import time
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd

Json = dict[str, Any]


def groupby(table: Json, question: Json) -> Any:
    if table["format"] == "csv":
        rows = dd.read_csv(table["path"], engine="pyarrow", dtype_backend="pyarrow")
    else:
        rows = dd.read_json(table["path"], blocksize=64_000_000)
    if above := question.get("above"):
        rows = rows[rows[above["column"]] > above["value"]]
    aggregates = {column: name for name, column in question["aggregates"]}
    return rows.groupby(question["keys"], dropna=False).agg(aggregates).reset_index().compute()


def reference(size: int) -> Any:
    random = da.random.default_rng(0)
    keys = [
        dd.from_dask_array(random.integers(1, 10, size, chunks=size // 10), columns=name) for name in ("id", "name")
    ]
    rows = dd.concat([*keys, dd.from_dask_array(random.random(size, chunks=size // 10), columns="value")], axis=1)
    return rows.set_index("id", npartitions=2).groupby(["id", "name"]).value.mean().reset_index().compute()


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    dask.config.set(num_workers=job["threads"])
    for query in job["queries"]:
        seconds = []
        for run in range(job["runs"]):
            started = time.perf_counter()
            answer = groupby(job["tables"]["x"], query["groupby"]) if "groupby" in query else reference(1_000_000)
            seconds.append(time.perf_counter() - started)
            if run == 0 and "answerPath" in query:
                answer.to_parquet(query["answerPath"], index=False)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        print(json.dumps({"name": query["name"], "seconds": seconds, "peakBytes": peak}), flush=True)


main()
