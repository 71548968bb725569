"""Times the tensor core beside NumPy, on the same arrays. See --help.

Figures are medians of interleaved rounds, in CPU time. NumPy is called from Python, as its users call it, so its
figures include the interpreter's dispatch. Both sides free what they make.
"""

import argparse
import ctypes
import re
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
    "permute": "a.transpose(1, 0)",
    "flip": "a[::-1]",
    "unsqueeze": "a[None]",
    "view_dtype": "a.view(uint8)",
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
MORE_OPERATIONS = {
    "div_into": "(divide if a.dtype.kind == 'f' else floor_divide)(a, b, out)",
    "maximum_into": "maximum(a, b, out)",
    "fill": "out.fill(3)",
    "zeros": "zeros(a.shape, a.dtype)",
    "arange": "arange(a.size)",
    "to_float64": "a.astype(float64, 'C')",
    "to_int16": "a.astype(int16, 'C')",
    "sum": "add.reduce(a, None)",
    "sum_first": "add.reduce(a, 0)",
    "sum_last": "add.reduce(a, -1)",
    "max": "maximum.reduce(a, None)",
    "max_first": "maximum.reduce(a, 0)",
    "max_last": "maximum.reduce(a, -1)",
}
# The first input, cut from `make(*shape)`, for an output of about `rows * columns` elements. That and the second input
# are row-major.
Layout = Callable[[Callable[..., Array], int, int], Array]
LAYOUTS: dict[str, Layout] = {
    "contiguous": lambda make, rows, columns: make(rows, columns),
    "strided": lambda make, rows, columns: make(rows, 2 * columns)[:, ::2],
    "transposed": lambda make, rows, columns: make(columns, rows).T,
}
MORE_LAYOUTS: dict[str, Layout] = {
    "flipped": lambda make, rows, columns: make(rows, columns)[:, ::-1],
    "cropped": lambda make, rows, columns: make(rows, columns + 3)[:, 1:-2],
    "scalar": lambda make, rows, columns: repeated(make(1, 1), rows, columns),
    "one row": lambda make, rows, columns: repeated(make(1, columns), rows, columns),
    "one column": lambda make, rows, columns: repeated(make(rows, 1), rows, columns),
    "3 of 4 columns": lambda make, rows, columns: make(rows * columns // 3, 4)[:, :3],
    "8 of 9 columns": lambda make, rows, columns: make(rows * columns // 8, 9)[:, :8],
    "channels first": lambda make, rows, columns: make(rows, columns // 3, 3).transpose(2, 0, 1),
    "channels last": lambda make, rows, columns: make(3, rows, columns // 3).transpose(1, 2, 0),
    "5 dimensions": lambda make, rows, columns: make(2, rows // 2, 2, columns // 4, 2).transpose(3, 0, 4, 2, 1),
}


def repeated(array: Array, *shape: int) -> Array:
    """broadcast_to(), but writable, or DLPack would refuse it."""
    return np.lib.stride_tricks.as_strided(array, shape, np.broadcast_to(array, shape).strides)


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


def report_operations(core: Core, dtype: str, everything: bool, only: str) -> None:
    generator = np.random.default_rng(0)

    def make(*shape: int) -> Array:
        return generator.integers(1, 100, shape, np.int8).astype(dtype)

    print(f"\n{'speed-up, ' + dtype + ' elements':<28}" + "".join(f"{rows * columns:>10}" for rows, columns in SHAPES))
    operations = OPERATIONS | MORE_OPERATIONS if everything else OPERATIONS
    for layout, cut in (LAYOUTS | MORE_LAYOUTS if everything else LAYOUTS).items():
        names = [name for name in operations if re.search(only, f"{layout} {name}")]
        inputs = [cut(make, *shape) for shape in SHAPES if names]
        operands = [(make(*a.shape), a, make(*a.shape)) for a in inputs]
        for name in names:
            times = [compare(core, name, operations[name], *arrays) for arrays in operands]
            speed_ups = "".join(f"{theirs / ours:>9.2f}x" for ours, theirs in times)
            print(f"{layout + ' ' + name:<28}{speed_ups}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the tensor core beside NumPy.")
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build", help="a development build")
    parser.add_argument("--dtype", default="float32")
    parser.add_argument("--all", action="store_true", help="more layouts, and reductions, conversions and fills")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the operations whose label matches")
    arguments = parser.parse_args()
    np.seterr(over="ignore")
    core = Core(arguments.build)
    report_views(core, arguments.dtype)
    report_operations(core, arguments.dtype, arguments.all, arguments.only)


if __name__ == "__main__":
    main()
