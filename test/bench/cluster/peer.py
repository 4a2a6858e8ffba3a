"""Times dask.dataframe on a running cluster. Reads a job as JSON, and prints the seconds of each query's runs."""

import json
import sys
import time
from typing import Any

import dask.dataframe as dd
from distributed import Client, wait

Json = dict[str, Any]


def read(paths: list[str]) -> Any:
    return dd.read_csv(paths, engine="pyarrow", dtype_backend="pyarrow")


def groupby(job: Json, query: Json) -> list[float]:
    aggregates = {column: name for name, column in query["groupby"]["aggregates"]}
    seconds = []
    for _ in range(job["runs"]):
        started = time.perf_counter()
        answer = read([job["path"]]).groupby(query["groupby"]["keys"]).agg(aggregates).reset_index().compute()
        seconds.append(time.perf_counter() - started)
    answer.to_parquet(query["answerPath"], index=False)
    return seconds


def set_index(job: Json) -> Json:
    started = time.perf_counter()
    indexed = read(job["indexed"]).set_index("id6").persist()
    wait(indexed)
    seconds = time.perf_counter() - started
    return {"seconds": [seconds], "answer": [len(indexed), int(indexed.v1.sum().compute())]}


def main() -> None:
    job = json.load(sys.stdin)
    with Client(job["address"]):
        read([job["path"]]).partitions[:2].v1.sum().compute()
        print(json.dumps({"groupby": [groupby(job, query) for query in job["queries"]], "setIndex": set_index(job)}))


main()
