"""The exact overlap solver of <stridescope/overlap.h>. It needs no tracer."""

import ctypes
from ctypes import POINTER, byref, c_int, c_int64, c_uint64
from functools import cache
from typing import NamedTuple

from stridescope._layouts import Layout, layout_of
from stridescope._native import SOLVER

MAX_RANK = 64
DEFAULT_WORK = 1_000_000
DISJOINT, OVERLAP = 0, 1


class UndecidedError(RuntimeError):
    """The solver reached its work limit. That is neither a yes nor a no."""


class Witness(NamedTuple):
    """The indices of two elements that share a byte."""

    first: tuple[int, ...]
    second: tuple[int, ...]


class _Layout(ctypes.Structure):
    _fields_ = (
        *(("offset", c_int64), ("itemsize", c_int64), ("rank", c_int)),
        *(("sizes", POINTER(c_int64)), ("strides", POINTER(c_int64))),
    )


class _Witness(ctypes.Structure):
    _fields_ = (("byte", c_int64), ("first", c_int64 * MAX_RANK), ("second", c_int64 * MAX_RANK))


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(str(SOLVER))


def _for_solver(layout: Layout) -> _Layout:
    rank = len(layout.sizes)
    if rank > MAX_RANK:
        raise ValueError(f"{rank} dimensions are more than the {MAX_RANK} that the solver takes")
    dims = c_int64 * rank
    return _Layout(layout.address, layout.itemsize, rank, dims(*layout.sizes), dims(*layout.strides))


def _solve(layouts: list[Layout], work: int) -> Witness | None:
    if not 0 <= work < 1 << 64:
        raise ValueError(f"work must be from 0 to 2**64 - 1, not {work}")
    first, second = layouts[0], layouts[-1]
    if first.device != second.device or not first.itemsize or not second.itemsize:
        return None
    solve = _library().ss_overlap if len(layouts) == 2 else _library().ss_self_overlap
    witness = _Witness()
    verdict = solve(*(byref(_for_solver(layout)) for layout in layouts), c_uint64(work), byref(witness))
    if verdict == DISJOINT:
        return None
    if verdict == OVERLAP:
        return Witness(tuple(witness.first[: len(first.sizes)]), tuple(witness.second[: len(second.sizes)]))
    raise UndecidedError(f"no answer within {work} steps, or a layout spans more than 63 bits; try a larger `work`")


def find_overlap(*arrays: object, work: int = DEFAULT_WORK) -> Witness | None:
    """An element of each of two tensors or arrays, or two of a single one, that share a byte; None if there are none.

    Takes PyTorch tensors, NumPy arrays, and anything with DLPack or the buffer protocol. Memory on different devices
    is never shared. Raises UndecidedError after `work` search steps.
    """
    if len(arrays) not in (1, 2):
        raise TypeError(f"find_overlap() takes one or two tensors or arrays, not {len(arrays)}")
    return _solve([layout_of(array) for array in arrays], work)


def shares_memory(a: object, b: object, *, work: int = DEFAULT_WORK) -> bool:
    """Whether `a` and `b` share a byte, as `find_overlap` decides it."""
    return find_overlap(a, b, work=work) is not None


def overlaps_itself(a: object, *, work: int = DEFAULT_WORK) -> bool:
    """Whether two indices of `a` share a byte, as `find_overlap` decides it."""
    return find_overlap(a, work=work) is not None
