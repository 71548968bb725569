"""Custom operators, and regions that torch.compile has compiled."""

import ctypes

import stridescope
import torch


def scale_raw(tensor):
    """Stands for a kernel: it goes through the address, as if the tensor were packed."""
    values = (ctypes.c_float * tensor.numel()).from_address(tensor.untyped_storage().data_ptr())
    memoryview(values).cast("B").cast("f")[-1] = 2 * values[-1]


@torch.library.custom_op("demo::double", mutates_args=("out",))
def double(x: torch.Tensor, out: torch.Tensor) -> None:
    out.copy_(x * 2)


@torch.library.custom_op("demo::scale", mutates_args=("x",))
def scale(x: torch.Tensor) -> None:
    scale_raw(x)


@torch.library.custom_op("demo::norm", mutates_args=())
def norm(x: torch.Tensor) -> torch.Tensor:
    scale_raw(x)
    return x.norm()


@torch.library.custom_op("demo::rectified", mutates_args=())
def rectified(x: torch.Tensor) -> torch.Tensor:
    return x.relu_().clone()


def custom_operators():
    x = torch.arange(1.0, 9)
    double(x, x)
    double(x[:4], x[4:])
    double(x[:-1], x[1:])  # expect: overlap
    scale(x)
    scale(torch.ones(4, 6)[:, :3])  # expect: strides
    norm(x)  # expect: mutated
    rectified(x)
    rectified(-x)  # expect: mutated


def append_(cache, row):
    cache[2:] = row.sin()
    return cache[:1]


def regions(backend):
    compiled = torch.compile(append_, backend=backend)
    cache, row = torch.zeros(4, 4), torch.ones(4)
    # Only Inductor's kernels write in place. The other backend copies all of the input back.
    if backend == "inductor":
        stridescope.freeze(cache[:2])
    first = compiled(cache, row)
    stridescope.freeze(cache[0])
    first.add_(1)  # expect: readonly
    cache = torch.zeros(4, 4)
    loss = (cache * torch.ones(4, requires_grad=True)).sum()
    compiled(cache.data, row)  # expect: saved
    loss.backward()


custom_operators()
regions("aot_eager")
regions("inductor")
print("done")
