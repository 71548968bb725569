"""Times the tensor core beside NumPy, on the same arrays. Usage: core.py [--build DIR] [--dtype NAME] [--only TEXT]

Figures are medians of interleaved rounds, in CPU time. NumPy is called from Python, as its users call it, so its
figures include the interpreter's dispatch. Both sides free what they make.
"""

import argparse
import ctypes
import statistics
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]

ROUNDS = 7
ROUND_SECONDS = 0.003
SHAPES = [(2, 4), (10, 10), (25, 40), (100, 100), (250, 400), (1000, 1000), (2500, 4000)]
VIEWS = {
    "slice": "a[2:]",
    "slice_step": "a[:, 1:7:2]",
    "select": "a[3]",
    "transpose": "a.T",
    "view": "a.reshape(4, 16)",
    "diagonal": "a.diagonal()",
    "expand": "broadcast_to(a, (2, 8, 8))",
}
OPERATIONS = {
    "copy": "out[...] = a",
    "clone": "a.copy()",
    "add": "a + b",
    "add_into": "add(a, b, out)",
    "add_inplace": "add(out, a, out)",
    "mul_into": "multiply(a, b, out)",
}
# How the first input is laid out. The second input and the output are row-major.
LAYOUTS: dict[str, Callable[[int, int, str], Array]] = {
    "contiguous": lambda rows, columns, dtype: np.ones((rows, columns), dtype),
    "strided": lambda rows, columns, dtype: np.ones((rows, 2 * columns), dtype)[:, ::2],
    "transposed": lambda rows, columns, dtype: np.ones((columns, rows), dtype).T,
}


class Core:
    def __init__(self, build: Path) -> None:
        self.library = ctypes.PyDLL(str(build.resolve() / "bench" / "libbench_core.so"))
        self.library.ss_from_dlpack.restype = ctypes.c_void_p
        self.library.ss_error_message.restype = ctypes.c_char_p
        ctypes.pythonapi.PyCapsule_GetPointer.restype = ctypes.c_void_p

    @contextmanager
    def borrow(self, array: Array) -> Iterator[ctypes.c_void_p]:
        capsule = ctypes.py_object(array.__dlpack__())
        managed = ctypes.c_void_p(ctypes.pythonapi.PyCapsule_GetPointer(capsule, b"dltensor"))
        ctypes.pythonapi.PyCapsule_SetName(capsule, b"used_dltensor")
        tensor = ctypes.c_void_p(self.library.ss_from_dlpack(managed))
        yield tensor
        self.library.ss_free(tensor)

    @contextmanager
    def timer(self, name: str, out: Array, a: Array, b: Array) -> Iterator[Callable[[int], float]]:
        with self.borrow(out) as core_out, self.borrow(a) as core_a, self.borrow(b) as core_b:
            function = self.library[f"bench_{name}"]
            function.restype = ctypes.c_bool

            def seconds(times: int) -> float:
                start = time.thread_time()
                if not function(core_out, core_a, core_b, ctypes.c_long(times)):
                    raise RuntimeError(self.library.ss_error_message().decode())
                return time.thread_time() - start

            yield seconds


def nanoseconds(*timers: Callable[[int], float]) -> list[float]:
    """The median time of one call for each timer."""
    counts = []
    for timer in timers:
        times = 1
        while timer(times) < ROUND_SECONDS:
            times *= 3
        counts.append(times)
    rounds = [[timer(times) / times for timer, times in zip(timers, counts, strict=True)] for _ in range(ROUNDS)]
    return [statistics.median(column) * 1e9 for column in zip(*rounds, strict=True)]


def compare(core: Core, name: str, statement: str, out: Array, a: Array, b: Array) -> list[float]:
    names = {**vars(np), "out": out, "a": a, "b": b}
    with core.timer(name, out, a, b) as timer:
        return nanoseconds(timer, timeit.Timer(statement, timer=time.thread_time, globals=names).timeit)


def report_views(core: Core, dtype: str) -> None:
    square = np.ones((8, 8), dtype)
    with core.timer("annotation", square, square, square) as timer:
        print(f"annotations without the tracer: {nanoseconds(timer)[0]:.2f} ns per operation\n")
    print(f"{'view':<28}{'core ns':>10}{'NumPy ns':>10}{'speed-up':>10}")
    for name, statement in VIEWS.items():
        ours, theirs = compare(core, name, statement, square, square, square)
        print(f"{statement:<28}{ours:>10.1f}{theirs:>10.1f}{theirs / ours:>9.1f}x")


def report_operations(core: Core, dtype: str, only: str) -> None:
    print(f"\n{'speed-up, ' + dtype + ' elements':<28}" + "".join(f"{rows * columns:>10}" for rows, columns in SHAPES))
    for layout, make in LAYOUTS.items():
        operands = [(np.ones(shape, dtype), make(*shape, dtype), np.ones(shape, dtype)) for shape in SHAPES]
        for name, statement in OPERATIONS.items():
            label = f"{layout} {name}"
            if only in label:
                times = [compare(core, name, statement, *arrays) for arrays in operands]
                print(f"{label:<28}" + "".join(f"{theirs / ours:>9.2f}x" for ours, theirs in times), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the tensor core beside NumPy.")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build", help="a development build")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the operations whose label has TEXT")
    arguments = parser.parse_args()
    core = Core(arguments.build)
    report_views(core, arguments.dtype)
    report_operations(core, arguments.dtype, arguments.only)


if __name__ == "__main__":
    main()
