"""Tell stridescope what you intend. Without the tracer, every function here only returns its argument."""

import ctypes
from typing import TypeVar

T = TypeVar("T")

# PyDLL keeps the GIL, which the tracer needs in order to look at the object.
_mark_object = getattr(ctypes.PyDLL(None), "stridescope_mark_object_v1", None)
if _mark_object is not None:
    _mark_object.argtypes = [ctypes.py_object, ctypes.c_char_p, ctypes.c_char_p]
    _mark_object.restype = None


def _mark(tensor: T, action: bytes, label: str = "") -> T:
    if _mark_object is None:
        return tensor
    # A wrapper subclass, such as a DTensor, has no bytes of its own.
    flatten = getattr(type(tensor), "__tensor_flatten__", None)
    parts = [getattr(tensor, attribute) for attribute in flatten(tensor)[0]] if flatten else []
    wrapped = [_mark(part, action, label) for part in parts if hasattr(part, "dtype")]
    if not wrapped:
        _mark_object(tensor, action, label.encode(errors="replace"))
    return tensor


def freeze(tensor: T) -> T:
    """Make any later write to the bytes of a tensor or array, through any alias, a `readonly` error."""
    return _mark(tensor, b"freeze")


def thaw(tensor: T) -> T:
    """Undo `freeze` of the same tensor or array, or of one with the same layout."""
    return _mark(tensor, b"thaw")


def name(tensor: T, label: str) -> T:
    """Label a tensor or array in reports."""
    return _mark(tensor, b"name", label)
