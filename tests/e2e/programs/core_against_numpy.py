"""Compares the tensor library at argv[1] with NumPy, on strided operands that cross over through DLPack."""

import ctypes
import sys

import numpy as np

core, python, pointer = ctypes.PyDLL(sys.argv[1]), ctypes.pythonapi, ctypes.c_void_p
python.PyCapsule_GetPointer.restype = pointer
python.PyCapsule_New.restype = ctypes.py_object
core.ss_error_message.restype = ctypes.c_char_p
core.ss_allclose.restype = ctypes.c_bool


class List(ctypes.Structure):
    _fields_ = [("count", ctypes.c_int), ("values", pointer)]


def list_of(item, values):
    return List(len(values), ctypes.cast((item * len(values))(*values), pointer))


def call(name, *arguments):
    function = getattr(core, f"ss_{name}")
    function.restype = pointer
    result = function(*(to_core(each) if isinstance(each, np.ndarray) else each for each in arguments))
    assert result, core.ss_error_message()
    return pointer(result)


def to_core(array):
    capsule = ctypes.py_object(array.__dlpack__())
    managed = pointer(python.PyCapsule_GetPointer(capsule, b"dltensor"))
    python.PyCapsule_SetName(capsule, b"used_dltensor")
    return call("from_dlpack", managed)


class Exported:
    def __init__(self, tensor):
        self.tensor = tensor

    def __dlpack__(self, **options):
        return python.PyCapsule_New(call("to_dlpack", self.tensor), b"dltensor", None)


def check(expected, name, *arguments):
    actual, expected = np.from_dlpack(Exported(call(name, *arguments))), np.asarray(expected)
    expected = expected.astype(np.uint8) if expected.dtype == bool else expected
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), name
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(actual, expected, 4 * np.finfo(expected.dtype).eps, err_msg=name)
    else:
        np.testing.assert_array_equal(actual, expected, err_msg=name)


def random_array(dtype, *shape):
    values = random.integers(-20, 20, [2 * size for size in shape]).astype(dtype)
    if values.dtype.kind == "f":
        values[random.random(values.shape) < 0.02] = random.choice([np.nan, np.inf, -np.inf])
        values /= 4
    return values[tuple(slice(None, None, random.choice([2, -2])) for _ in shape)]


def compare_floats(a):
    for name in "sqrt", "exp", "log", "sin", "cos", "tanh":
        check(getattr(np, name)(a), name, a)
    check((1 / (1 + np.exp(-a.astype(np.float64)))).astype(a.dtype), "sigmoid", a)
    for dim in range(a.ndim):
        check(a.mean(dim), "mean", a, dim)
        check(a.mean(dim, keepdims=True), "mean_keepdim", a, dim)
        check(a.astype(np.float64).sum(dim, keepdims=True).astype(a.dtype), "sum_keepdim", a, dim)


def compare_any(a, b):
    check(-a, "neg", a)
    check(abs(a), "abs", a)
    for name in "equal", "not_equal", "less", "less_equal", "greater", "greater_equal":
        check(getattr(np, name)(a, b), name, a, b)
    for name, function in {"add": np.add, "sub": np.subtract, "mul": np.multiply, "maximum": np.maximum}.items():
        check(function(a, a.dtype.type(3)), f"{name}_scalar", a, ctypes.c_longdouble(3))
    check(np.where(a < b, a, b), "where", (a < b).view(np.uint8), a, b)
    check(a.max(1, keepdims=True), "max_keepdim", a, 1)
    check(a.min(keepdims=True), "min_keepdim", a, -(2**31))
    check(b.squeeze(1), "squeeze", b, 1)
    check(np.concatenate([a, b], 1), "concat", list_of(pointer, [to_core(a), to_core(b)]), 1)
    check(a[1:3, 3:0:-2], "slice_dims", a, *(list_of(ctypes.c_int64, each) for each in ([1, 3], [3, 0], [1, -2])))
    for margin in 0, 1, 100:
        close = core.ss_allclose(to_core(a), to_core(b), ctypes.c_double(0.5), ctypes.c_double(margin))
        assert close == np.allclose(a.astype(float), b.astype(float), 0.5, margin)


random = np.random.default_rng(0)
np.seterr(all="ignore")
for dtype in "bhilBHILefd" * 5:
    first = random_array(dtype, 3, 5, 7)
    compare_any(first, random_array(dtype, 3, 1, 7))
    if first.dtype.kind == "f":
        compare_floats(first)
