"""Times a word count with dask.bag, on worker processes that are running already."""

import json
import sys
import time

import dask.bag
from distributed import Client


def count_words(pattern: str) -> list[int]:
    lines = dask.bag.read_text(pattern)
    counts = lines.map(str.split).flatten().frequencies().compute()
    return [len(counts), sum(len(word) * count for word, count in counts)]


def main() -> None:
    _, workers, pattern, runs = json.loads(sys.argv[1])
    with Client(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        answer = count_words(pattern)
        seconds = []
        for _ in range(runs):
            start = time.perf_counter()
            count_words(pattern)
            seconds.append(time.perf_counter() - start)
    print(json.dumps({"seconds": seconds, "answer": answer}))


if __name__ == "__main__":
    main()
