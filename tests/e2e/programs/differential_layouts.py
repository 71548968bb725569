"""The ways in which the differential test lays two operands over one buffer."""

from dataclasses import dataclass
from functools import lru_cache
from math import prod

import numpy as np
import torch

LEAST_MARGIN = 512


def by_rows(shape):
    return [prod(shape[dim + 1 :]) for dim in range(len(shape))]


def by_columns(shape):
    if len(shape) < 2:
        return by_rows(shape)
    return [*by_rows(shape)[:-2], 1, shape[-2]]


def repeated(shape):
    return [0, *by_rows(shape)[1:]][: len(shape)]


def windows(shape):
    return [1] * len(shape)


@dataclass(frozen=True)
class Layout:
    """Orders give strides, `step` multiplies them, and `shift` is how many elements the written operand lies ahead.

    With `one_object` both arguments are the same tensor, whatever their shapes. `lazy` names the operand that is
    conjugated or negated by a flag.
    """

    written_order: object = by_rows
    other_order: object = by_rows
    step: int = 1
    shift: int = 0
    twins: bool = False
    one_object: bool = False
    lazy: int | None = None


PAIRS = {
    "identical": Layout(),
    "identical gaps": Layout(step=2),
    "identical columns": Layout(by_columns, by_columns),
    "identical twins": Layout(twins=True),
    "shifted": Layout(shift=1),
    "shifted gaps": Layout(step=2, shift=2),
    "shifted back gaps": Layout(step=2, shift=-2),
    "shifted twins": Layout(shift=1, twins=True),
    "shifted columns twins": Layout(by_columns, by_columns, shift=1, twins=True),
    "transposed": Layout(other_order=by_columns),
    "transposed gaps": Layout(by_columns, step=2),
    "interleaved": Layout(step=2, shift=1),
    "interleaved twins": Layout(by_columns, step=2, shift=-1, twins=True),
}
PAIRS["one object"] = Layout(one_object=True)
# For complex numbers these take the place of the pairs that differ only in their strides.
LAZY_PAIRS = {
    "one object": PAIRS["one object"],
    "identical": PAIRS["identical"],
    "identical lazy input": Layout(lazy=1),
    "shifted lazy input": Layout(step=2, shift=2, lazy=1),
    "shifted lazy output": Layout(step=2, shift=2, lazy=0),
    "transposed lazy input": Layout(other_order=by_columns, lazy=1, twins=True),
}
ALONE = {"expanded": Layout(repeated), "windows": Layout(windows)}


@lru_cache(maxsize=64)
def positions_of(shape, strides):
    return np.tensordot(strides, np.indices(shape), 1).astype(int).ravel()


@dataclass
class Place:
    array: np.ndarray
    strides: list
    offset: int

    def positions(self):
        return self.offset + positions_of(self.array.shape, tuple(self.strides))


def places_of(layout, arrays):
    """The first array is the written one."""
    orders = layout.written_order, layout.other_order
    offsets = max(layout.shift, 0), max(-layout.shift, 0)
    return [
        Place(array, [stride * layout.step for stride in order(array.shape)], offset)
        for array, order, offset in zip(arrays, orders, offsets, strict=False)
    ]


def share_bytes(places):
    return bool(np.bincount(np.concatenate([place.positions() for place in places])).max() > 1)


def lay_out(places, twins=False):
    """Tensors over one new buffer. Where they meet, the last one's values win. Twins have a storage each.

    Some kernels take an output for dense, or follow an index that they have overwritten. The margins keep what they
    write off the heap, where it would make later trials fail at random.
    """
    dtype = torch.from_numpy(places[0].array).dtype
    extent = max(place.positions().max() for place in places) + 1
    margin = LEAST_MARGIN + 2 * max(extent, *(place.array.size for place in places))
    buffer = torch.zeros(margin + extent + margin, dtype=dtype)
    memory = buffer.numpy()
    for place in places:
        memory[margin + place.positions()] = place.array.ravel()
    return [
        (torch.from_numpy(memory) if twins else buffer).as_strided(
            place.array.shape, place.strides, margin + place.offset
        )
        for place in places
    ]
