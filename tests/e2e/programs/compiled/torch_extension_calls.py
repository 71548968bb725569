"""Calls the kernels of torch_extension.cpp, which has been built."""

import stridescope
import torch
import torch_extension


def numbers(*shape):
    return torch.arange(1.0, torch.Size(shape).numel() + 1).view(shape).clone()


x = numbers(8)
torch_extension.shift(x, x)
torch_extension.shift(x[:-1], x[1:])  # expect: overlap
torch_extension.shift(numbers(8), numbers(4, 6)[:, :2])  # expect: strides
square = numbers(4, 4)
torch_extension.shift_a_copy(square.t(), square)
h = torch.zeros(8, requires_grad=True).exp()
torch_extension.shift(h, h)  # expect: saved
h.sum().backward()

y = numbers(8)
torch.ops.demo.shift(y, y)
torch.ops.demo.shift(numbers(8), numbers(4, 6)[:, :2])  # expect: strides
torch.ops.demo.misdeclared(numbers(8), numbers(8))  # expect: mutated
torch.ops.demo.inferred(numbers(8), y)
stridescope.freeze(y)
torch.ops.demo.inferred(y.clone(), y)  # expect: readonly
print("done")
