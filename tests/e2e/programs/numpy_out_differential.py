"""Calls everything in NumPy that takes `out`, with `out` laid over each array argument, and again on copies.

Usage: numpy_out_differential.py TRIALS. The functions are found by looking through NumPy, and each is offered every
recipe for its arguments. A trial runs on a line of its own, beyond the end of this file. Prints, as JSON, the functions
that took no recipe, and [line, function, recipe, operands overlap, result is wrong] for each trial.
"""

import inspect
import json
import random
import re
import sys
import warnings
from functools import partial
from types import FunctionType

import numpy as np
from numpy_views import random_strides

FIRST_LINE = 1000
rng = random.Random(7)
data = np.random.default_rng(7)

# m and n are matrices, v and w vectors, i indices, b a mask and d dates.
RECIPES = [
    "m",
    "m, axis=0",
    "m, axis=1",
    "m, axis=1, keepdims=True",
    "v, include_initial=True",
    "m, 1",
    "m, 0.3, axis=0",
    "m, [0.3, 0.6], axis=1",
    "m, n",
    "m, v",
    "v, m",
    "v, w",
    "m, v, w",
    "m, i, axis=0",
    "v, i, mode='clip'",
    "m, i, axis=0, mode='wrap'",
    "m, i, axis=1, mode='clip'",
    "i, [v, w], mode='wrap'",
    "b, m, axis=0",
    "m, b, axis=0",
    "[m, n]",
    "[m[:2], n[:2]]",
    "[m, n, m]",
    "'ij,jk', m, n",
    "m[None]",
    "d",
    "d, i, roll='forward'",
    "d, d + 9",
    "d - 9, d",
]


def takes_out(function):
    try:
        return "out" in inspect.signature(function).parameters
    except (TypeError, ValueError):
        return bool(re.search(r"\bout=", (function.__doc__ or "").strip().split("\n\n")[0]))


def functions():
    for owner in np, np.ndarray, np.fft, np.linalg, np.ma, np.ma.MaskedArray:
        for name in dir(owner):
            function = getattr(owner, name, None)
            if name.startswith("_") or not callable(function):
                continue
            # Elementwise ufuncs all share one guard, so a few stand for the rest.
            if isinstance(function, np.ufunc):
                if function.signature or name in ("negative", "subtract"):
                    yield name, function
            elif takes_out(function):
                yield f"{owner.__name__}.{name}", function
    for name in "reduce", "accumulate", "reduceat", "outer":
        yield f"subtract.{name}", getattr(np.subtract, name)


def make_array(name, dtype, is_masked):
    if name in "ibd":
        values = data.integers(0, 4, 4)
        return {"i": values, "b": values < 9, "d": np.datetime64("2024-01-01") + values}[name]
    shape = (4, 4) if name in "mn" else (4,)
    values = (data.normal(size=shape) * 50 + data.normal(size=shape) * 50j).astype(dtype)
    return np.ma.array(values) if is_masked else values


def call(function, recipe, arrays, line=FIRST_LINE, **named):
    """The result, or None if NumPy refuses."""
    args, more = eval(f"(lambda *args, **named: (args, named))({recipe})", dict(arrays))
    caller = FunctionType((lambda call: call()).__code__.replace(co_firstlineno=line), globals())
    try:
        return caller(partial(function, *args, **more, **named))
    except (TypeError, ValueError, IndexError, AttributeError, NotImplementedError, np.linalg.LinAlgError):
        return None


def place(buffer, like, layout):
    strides, start = layout
    view = np.ndarray(like.shape, like.dtype, buffer, start * like.itemsize, [s * like.itemsize for s in strides])
    return np.ma.array(view, copy=False) if np.ma.isMaskedArray(like) else view


def try_overlap(function, recipe, arrays, name, result, line, number):
    buffer, array = np.zeros(1 << 15, np.uint8), arrays[name]
    layout = random_strides(rng, array.shape, number % 2 == 0)
    shared = out = place(buffer, array, layout)
    shared[...] = array
    if number or (array.shape, array.dtype) != (result.shape, result.dtype):
        # With or without overlap, these mishandle an `out` with gaps.
        needs_dense = "choose" in str(function) or "vecmat" in str(function)
        layout = random_strides(rng, result.shape, number % 4 < 3 or needs_dense)
        out = place(buffer, result, layout)
    expected = place(buffer.copy(), result, layout)
    if call(function, recipe, arrays, out=expected) is None:
        return None
    is_refused = call(function, recipe, arrays | {name: shared}, line, out=out) is None
    got, expected = np.asarray(out), np.asarray(expected)
    is_right = np.array_equal(got, expected) or (got.dtype.kind in "fc" and np.allclose(got, expected, equal_nan=True))
    return None if is_refused else (bool(np.shares_memory(out, shared)), not is_right)


def main(count):
    warnings.simplefilter("ignore")
    trials, untried = [], []
    line = FIRST_LINE
    for title, function in functions():
        before = len(trials)
        for recipe in RECIPES:
            # An index that a float has overwritten would take for ever to wrap.
            for dtype in (np.int64,) if "wrap" in recipe else (np.float64, np.int64, np.complex128):
                names = sorted(set(re.findall(r"(?<![\w'])[mnvwibd](?![\w'])", recipe)))
                arrays = {name: make_array(name, dtype, "Masked" in title or ".ma." in title) for name in names}
                result = call(function, recipe, {name: array.copy() for name, array in arrays.items()})
                if not isinstance(result, np.ndarray) or result.dtype.kind not in "biufcM" or result.ndim > 3:
                    continue
                for name in names:
                    for number in range(count):
                        line += 1
                        outcome = try_overlap(function, recipe, arrays, name, result, line, number)
                        if outcome:
                            trials.append([line, title, f"{recipe} ({name}, {np.dtype(dtype)})", *outcome])
        if len(trials) == before:
            untried.append(title)
    print(json.dumps({"untried": untried, "trials": trials}))


main(int(sys.argv[1]))
