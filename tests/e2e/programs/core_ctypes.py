"""The tensor core as a host that every Python can load at once. CORE_LIBRARY is its path."""

import os
from ctypes import CDLL, c_int, c_int64, c_void_p

SS_INT32 = 2


class Tensor(c_void_p):
    pass


core = CDLL(os.environ["CORE_LIBRARY"])
core.ss_arange.argtypes = [c_int, c_int64]
core.ss_slice.argtypes = [Tensor, c_int, c_int64, c_int64, c_int64]
core.ss_arange.restype = core.ss_slice.restype = Tensor
copy = core.ss_copy


def windows(distance):
    """A destination and a source of four elements of one tensor."""
    base = core.ss_arange(SS_INT32, 8)
    return core.ss_slice(base, 0, distance, distance + 4, 1), core.ss_slice(base, 0, 0, 4, 1)


def overlapping():
    return windows(1)


def apart():
    return windows(4)
