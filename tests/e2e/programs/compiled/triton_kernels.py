"""Triton kernels on CPU tensors: in the interpreter, or else compiled and given to a driver that runs nothing."""

import os

import stridescope
import torch
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.tools.tensor_descriptor import TensorDescriptor

IS_INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"


class IdleDriver:
    def __init__(self):
        self.utils = self
        self.get_current_device = lambda: 0
        self.get_current_stream = lambda device: 0
        self.get_current_target = lambda: GPUTarget("cuda", 90, 32)
        self.get_device_properties = lambda device: {"max_shared_mem": 1 << 20}
        self.load_binary = lambda *arguments: (1, 1, 0, 0, 1024)
        self.unload_module = lambda module: None
        self.launcher_cls = lambda source, metadata: lambda *arguments: None


if not IS_INTERPRETED:
    triton.runtime.driver.set_active(IdleDriver())


@triton.jit
def double(source, target, count, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(target + at, tl.load(source + at, mask=at < count) * 2, mask=at < count)


@triton.jit
def scale_rows(x, row_stride, column_stride, width, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    at = x + tl.program_id(0) * row_stride + columns * column_stride
    tl.store(at, tl.load(at) * 2, mask=columns < width)


@triton.jit
def sum_rows(x, out, rows, row_stride, WIDTH: tl.constexpr):
    x += tl.arange(0, WIDTH)
    for row in range(rows):
        tl.store(out + row, tl.sum(tl.load(x)))
        x += row_stride


@triton.jit
def transpose(x, out, x_row, x_column, out_row, out_column, N: tl.constexpr):
    i, j = tl.arange(0, N)[:, None], tl.arange(0, N)[None, :]
    tl.store(out + j * out_row + i * out_column, tl.load(x + i * x_row + j * x_column))


@triton.jit
def pick(table, indices, out, count, maybe, wanted, WIDTH: tl.constexpr):
    row, columns = tl.program_id(0), tl.arange(0, WIDTH)
    if row >= count:
        return
    values = tl.load(table + tl.load(indices + row) * WIDTH + columns)
    tl.store(out + row * WIDTH + columns, values)
    if wanted:
        tl.atomic_add(maybe + columns, values)


@triton.jit
def move(ends, WIDTH: tl.constexpr):
    ends[1].store([0, 0], tl.load(ends[0] + tl.arange(0, WIDTH)[:, None] * WIDTH + tl.arange(0, WIDTH)[None, :]))


@triton.jit
def clear_at(address):
    tl.store(address.to(tl.pointer_type(tl.float32)), 0.0)


def numbers(*shape):
    return torch.arange(1.0, torch.Size(shape).numel() + 1).view(shape).clone()


def frozen(*shape):
    tensor = numbers(*shape)
    stridescope.freeze(tensor)
    return tensor


def loads_and_stores():
    double[(4,)](frozen(60), numbers(60), 60, 16)
    double[(4,)](numbers(60), target=frozen(60), count=60, BLOCK=16)  # expect: readonly
    indices = torch.tensor([2, 0, 1])
    pick[(3,)](numbers(4, 8), indices, numbers(3, 8), 3, frozen(8), False, 8)
    pick[(3,)](numbers(4, 8), indices, numbers(3, 8), 3, frozen(8), True, 8)  # expect: readonly
    move[(1,)]((frozen(8, 8), TensorDescriptor.from_tensor(numbers(8, 16)[:, :8], [8, 8])), 8)
    move[(1,)]((-numbers(8, 8), TensorDescriptor.from_tensor(frozen(8, 8), [8, 8])), 8)  # expect: readonly
    weight = torch.zeros(60, requires_grad=True)
    h = weight.exp()
    double[(4,)](h, h, 60, 16)  # expect: saved
    h.sum().backward()


def overlapping_operands():
    x = numbers(64)
    double[(4,)](x, x, 60, 16)
    double[(4,)](x, x.view(8, 8), 64, 16)
    double[(2,)](x[:32], x[32:], 32, 16)
    double[(4,)](x[:-4], x[4:], 60, 16)  # expect: overlap


def strides_are_ignored():
    double[(4,)](numbers(4, 24)[:, :16], numbers(64), 64, 16)  # expect: strides
    double[(4,)](numbers(64), numbers(4, 24)[:, :16], 64, 16)  # expect: strides
    double[(4,)](numbers(64)[:1].expand(64), numbers(64), 64, 16)  # expect: strides
    double[(4,)](numbers(16, 4).t(), numbers(4, 16), 64, 16)  # expect: strides
    sum_rows[(1,)](numbers(4, 24)[:, :16], numbers(4), 4, 16, 16)  # expect: strides
    sum_rows[(1,)](numbers(4, 32)[:, ::2], numbers(4), 4, 32, 16)  # expect: strides
    sum_rows[(1,)](numbers(16, 4).t(), numbers(4), 4, 16, 16)  # expect: strides
    table = numbers(4, 24)[:, :8]
    pick[(4,)](table, torch.tensor([2, 0, 1, 3]), numbers(4, 8), 4, numbers(8), False, 8)  # expect: strides


def strides_are_respected():
    for view in (numbers(16, 48)[:, :30], numbers(16, 48)[:, 32:].t(), numbers(16, 48)[:15, ::2]):
        scale_rows[(len(view),)](view, *view.stride(), view.shape[1], triton.next_power_of_2(view.shape[1]))
    sum_rows[(1,)](numbers(4, 24)[:, :16], numbers(4), 4, 24, 16)
    sum_rows[(1,)](numbers(16).expand(4, 16), numbers(4), 4, 0, 16)
    turned = numbers(16, 4).t()
    double[(4,)](turned, torch.empty_like(turned), 64, 16)
    turned, out = numbers(8, 8).t(), numbers(8, 8)
    transpose[(1,)](turned, out, *turned.stride(), *out.stride(), 8)


loads_and_stores()
overlapping_operands()
strides_are_ignored()
strides_are_respected()
if not IS_INTERPRETED:
    clear_at[(1,)](numbers(1).data_ptr())  # unchecked
print("done")
