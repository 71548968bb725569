"""Time the overlap solver beside NumPy's exact solver, which also checks its answers.

NumPy's times are net of a trivial call from Python, so they stand for its C solver. Where it gives up, the time until
then counts, which favours NumPy.
"""

import argparse
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import perf_counter_ns
from types import SimpleNamespace

import numpy as np
from numpy._core._multiarray_tests import internal_overlap  # type: ignore[import-not-found]
from solver_queries import MOST_WORK, Query, View, generate

PASSES = 15
LONG_CALL_NS = 1_000_000  # a call this slow is not worth repeating
BASE_ADDRESS = 1 << 60

BUILT_PROGRAM = Path(__file__).resolve().parents[1] / "build/bench/bench_solver"


def unbacked_array(view: View) -> np.ndarray:
    """An array with no memory behind it: only its layout may be looked at."""
    interface = {
        "version": 3,
        "data": (BASE_ADDRESS + view.offset, True),
        "typestr": f"|V{view.itemsize}",
        "shape": tuple(size for size, _ in view.dims),
        "strides": tuple(stride for _, stride in view.dims),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def numpy_call(query: Query, work: int = MOST_WORK) -> Callable[[], bool]:
    arrays = [unbacked_array(view) for view in query if view]
    solver: Callable[..., bool] = np.shares_memory if query[1] else internal_overlap
    return partial(solver, *arrays, work)


def timed(call: Callable[[], bool]) -> tuple[int, bool | None]:
    """Nanoseconds, and the answer unless NumPy gave up."""
    start = perf_counter_ns()
    try:
        answer = call()
    except (np.exceptions.TooHardError, ValueError):
        answer = None
    return perf_counter_ns() - start, answer


def time_numpy(queries: list[Query]) -> list[tuple[int, bool | None]]:
    """Asks in order, pass after pass, as bench_solver does. Each query counts with its fastest pass."""
    calls = [numpy_call(query) for query in queries]
    best = [timed(call) for call in calls]
    for _ in range(PASSES - 1):
        best = [min(old, timed(call)) if old[0] < LONG_CALL_NS else old for old, call in zip(best, calls, strict=True)]
    return best


def parse_view(text: str) -> View:
    offset, itemsize, sizes, strides = ([int(n) for n in part.split(",") if n] for part in text.split(":"))
    return View(offset[0], itemsize[0], tuple(zip(sizes, strides, strict=True)))


def read_queries(path: Path) -> Iterator[tuple[str, Query]]:
    for family, _, a, b, *_ in filter(None, map(str.split, path.read_text("utf-8-sig").splitlines())):
        yield family, (parse_view(a), None if b == "-" else parse_view(b))


def compare(program: Path, queries: list[tuple[str, Query]]) -> None:
    here, there = View(0, 1, ()), View(8, 1, ())
    overhead = {kind: min(time_numpy([(here, b)] * 100))[0] for kind, b in [("pair", there), ("self", None)]}
    results = time_numpy([query for _, query in queries])
    numpy_ns = defaultdict(list)
    with tempfile.NamedTemporaryFile("w", suffix=".tsv") as labelled:
        for (family, (a, b)), (elapsed, answer) in zip(queries, results, strict=True):
            kind = "pair" if b else "self"
            numpy_ns[family].append(max(elapsed - overhead[kind], 0))
            label = {True: "overlap", False: "disjoint", None: ""}[answer]
            print(family, kind, a, b or "-", label, sep="\t", file=labelled, flush=True)
        ours = subprocess.check_output([program, "--spread", labelled.name], text=True)

    row = "{:10}{:>8}{:>10}{:>12}{:>8}{:>11}{:>12}{:>8}{:>10}".format
    print(row("family", "queries", "mean_ns", "numpy", "ratio", "median_ns", "numpy", "ratio", "max_ns"))
    for family, count, mean, median, worst in map(str.split, ours.splitlines()):
        cells = []
        for own, peer in (mean, statistics.mean(numpy_ns[family])), (median, statistics.median(numpy_ns[family])):
            cells += [own, f"{peer:.0f}", f"{peer / max(int(own), 1):.1f}"]
        print(row(family, count, *cells, worst))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, nargs="?", default=BUILT_PROGRAM, help="the built bench_solver")
    parser.add_argument("file", type=Path, nargs="?", help="queries to use in place of generated ones")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=2000, help="queries in each ordinary family")
    options = parser.parse_args()
    generated = generate(options.seed, options.count, referee=lambda query, work: timed(numpy_call(query, work))[1])
    compare(options.program.absolute(), list(read_queries(options.file) if options.file else generated))


if __name__ == "__main__":
    main()
