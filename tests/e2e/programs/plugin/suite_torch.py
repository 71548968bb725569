"""The plug-in and the solver on PyTorch and NumPy. Each test's name begins with its outcome."""

import array
import itertools
import random

import numpy as np
import pytest
import stridescope
import torch
from stridescope import find_overlap, overlaps_itself, shares_memory


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__


def test_failed_shift():
    history = torch.arange(12.0).view(3, 4)
    history[1:, :2] = history[:-1, :2]


def test_failed_frozen():
    stridescope.freeze(torch.zeros(4))[1:].add_(1)


def test_passed_solver_on_tensors():
    base = torch.zeros(4, 6, requires_grad=True)
    assert not shares_memory(base[:, ::2], base[:, 1::2])
    assert not shares_memory(base, base.clone())
    assert not shares_memory(base, base[:0])
    assert find_overlap(base[2], base[:, 3]) == ((3,), (2,))
    assert find_overlap(base[1, 1], base) == ((), (1, 1))
    assert overlaps_itself(base[0].unfold(0, 3, 2)) and not overlaps_itself(base[0].unfold(0, 3, 3))
    assert overlaps_itself(base[:1].expand(2, 6)) and not overlaps_itself(base.T)
    numbers = torch.zeros(4, dtype=torch.complex64)
    assert shares_memory(numbers.conj(), numbers.imag) and not shares_memory(numbers.real, numbers.imag)


def test_passed_solver_across_libraries():
    memory = bytearray(32)
    values = np.frombuffer(memory, np.float32)
    tensor = torch.from_numpy(values)
    assert find_overlap(values[::-1], tensor[:1]) == ((7,), (0,))
    assert find_overlap(memoryview(memory)[5::-5], tensor[1]) == ((0,), ())
    assert find_overlap(OnlyDLPack(values[3::2]), tensor[5]) == ((1,), ())
    assert find_overlap(OnlyDLPack(tensor.view(2, 4)), values[6:7]) == ((1, 2), (0,))
    assert shares_memory(values.view("datetime64[s]"), memory)
    assert not shares_memory(array.array("f", values), b"read-only")


def test_passed_solver_agrees_with_enumeration():
    generator, memory = random.Random(0), np.zeros(400, np.uint8)

    def draw():
        sizes = [generator.randint(0, 4) for _ in range(generator.randint(0, 3))]
        strides, itemsize = [generator.randint(-12, 12) for _ in sizes], generator.choice([1, 2, 4])
        offset = generator.randint(190, 210)
        starts = [offset + int(np.dot(index, strides)) for index in itertools.product(*map(range, sizes))]
        covered = [start + byte for start in starts for byte in range(itemsize)]
        return np.ndarray(sizes, f"u{itemsize}", memory, offset, strides), covered

    for _ in range(500):
        (a, a_bytes), (b, b_bytes) = draw(), draw()
        assert shares_memory(a, b) == bool(set(a_bytes) & set(b_bytes))
        assert overlaps_itself(a) == (len(set(a_bytes)) < len(a_bytes))


def test_passed_solver_never_guesses():
    generator = random.Random(0)
    strides = [generator.randrange(10**11, 10**12) for _ in range(24)]
    hard = np.lib.stride_tricks.as_strided(np.zeros(1, np.uint8), [3] * len(strides), strides)
    with pytest.raises(stridescope.UndecidedError):
        overlaps_itself(hard, work=1)
    meta = torch.empty(4, device="meta")
    for thing in meta, meta[1:], torch.eye(2).to_sparse(), [1, 2], None:
        with pytest.raises(TypeError):
            shares_memory(thing, thing)
