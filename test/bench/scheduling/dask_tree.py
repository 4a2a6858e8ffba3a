"""Sums numbers through a tree of tasks on Dask's LocalCluster, and prints the time and the answer as JSON."""

import json
import sys
import time

from distributed import Client, LocalCluster

FAN_IN = 8


def total(*values: int) -> int:
    return sum(values)


def tree(name: str, leaves: int) -> tuple[dict[str, object], str]:
    graph: dict[str, object] = {f"{name}-{leaf}": (total, leaf) for leaf in range(leaves)}
    level = list(graph)
    while len(level) > 1:
        groups = [level[at : at + FAN_IN] for at in range(0, len(level), FAN_IN)]
        level = [f"{name}sum-{len(graph) + index}" for index in range(len(groups))]
        graph.update({key: (total, *group) for key, group in zip(level, groups, strict=True)})
    return graph, level[0]


def main(leaves: int, workers: int) -> None:
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
        client.get(*tree("warm", 100))
        graph, root = tree("leaf", leaves)
        start = time.perf_counter()
        answer = client.get(graph, root)
        print(json.dumps({"seconds": time.perf_counter() - start, "tasks": len(graph), "answer": answer}))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
