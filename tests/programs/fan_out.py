"""Shares the model at argv[1] among threads and processes. It doubles rows of 256 numbers.

It is a program of its own, since a process that holds TensorFlow cannot fork.
"""

import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import nnweld
import numpy as np


def check(model, rows):
    x = np.full((rows, 256), rows, np.float32)
    assert np.array_equal(model.run(x)[0], 2 * x)


def check_in_a_fork(model):
    def child():
        for rows in (64, 65, 64):
            check(model, rows)
        model.close()

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0, process.exitcode


def check_forks_while_planning(model):
    is_done = threading.Event()

    def plan_on():
        for rows in count():
            if is_done.is_set():
                return
            check(model, rows % 50)

    with ThreadPoolExecutor() as pool:
        planning = pool.submit(plan_on)
        try:
            for _ in range(10):
                check_in_a_fork(model)
        finally:
            is_done.set()
        planning.result()


def main():
    path = Path(sys.argv[1])
    model = nnweld.load(path, threads=2, plans=3)
    for file in path.parent.iterdir():
        file.unlink()
    os.chdir("/")
    check(model, 64)
    check_in_a_fork(model)
    check_forks_while_planning(model)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, [model] * 200, [1 + i * i % 7 for i in range(200)]))
    batches = [np.full((rows, 256), rows) for rows in (1, 64, 3)]
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(2) as workers:
            results = workers.map_async(model.run, batches).get(120)
        assert all(np.array_equal(y, 2 * x) for [y], x in zip(results, batches, strict=True))


if __name__ == "__main__":
    main()
