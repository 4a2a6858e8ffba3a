"""Times scikit-learn on the .npy files in a folder. Usage: peer.py FOLDER, with the settings on standard input."""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

settings = json.load(sys.stdin)
x, y = (np.load(f"{sys.argv[1]}/{name}.npy") for name in "xy")


def timed(fit: Callable[[], Any]) -> dict[str, Any]:
    seconds, cpu_seconds = [], []
    for _ in range(settings["runs"]):
        start, used = time.perf_counter(), time.process_time()
        answer = fit()
        seconds.append(time.perf_counter() - start)
        cpu_seconds.append(time.process_time() - used)
    return {"seconds": seconds, "cpuSeconds": cpu_seconds, "answer": answer.tolist()}


means = KMeans(8, init=np.array(settings["init"]), n_init=1, max_iter=settings["iterations"], tol=0)
with threadpool_limits(settings["threads"]):
    results = {
        "k-means": timed(lambda: means.fit(x).cluster_centers_),
        "logistic regression": timed(lambda: LogisticRegression(tol=1e-6).fit(x, y).coef_),
    }
json.dump(results, sys.stdout)
