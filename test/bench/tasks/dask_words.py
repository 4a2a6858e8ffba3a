"""Times a word count with dask.bag, on worker processes that are running already.

It uses the bag's default scheduler, a pool of processes, which is several times faster here than a `LocalCluster`.
"""

import json
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import dask.bag


def count_words(pattern: str) -> list[int]:
    lines = dask.bag.read_text(pattern)
    counts = lines.map(str.split).flatten().frequencies().compute()
    return [len(counts), sum(len(word) * count for word, count in counts)]


def main() -> None:
    _, workers, pattern, runs = json.loads(sys.argv[1])
    # By default it sends tasks six at a time, which would leave a worker idle.
    with ProcessPoolExecutor(workers) as pool, dask.config.set(scheduler="processes", pool=pool, chunksize=1):
        answer = count_words(pattern)
        seconds = []
        for _ in range(runs):
            start = time.perf_counter()
            count_words(pattern)
            seconds.append(time.perf_counter() - start)
    print(json.dumps({"seconds": seconds, "answer": answer}))


if __name__ == "__main__":
    main()
