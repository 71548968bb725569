"""Annotations for programs that stridescope traces, and its exact overlap solver for tests."""

from stridescope._annotations import freeze, name, thaw
from stridescope._native import get_include
from stridescope._solver import UndecidedError, Witness, find_overlap, overlaps_itself, shares_memory

__all__ = [
    "UndecidedError",
    "Witness",
    "find_overlap",
    "freeze",
    "get_include",
    "name",
    "overlaps_itself",
    "shares_memory",
    "thaw",
]
