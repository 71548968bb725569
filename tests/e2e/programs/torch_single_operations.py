"""Hazards within one operation, and correct look-alikes. Each checks that it really is right or wrong."""

import contextlib
import warnings

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

warnings.simplefilter("ignore")


def grid(rows=4, columns=6):
    return torch.arange(1.0, rows * columns + 1).view(rows, columns)


def shift_right():
    x = grid()
    x[:, 1:] = x[:, :-1]  # expect: overlap
    assert not torch.equal(x[:, 1:], grid()[:, :-1])


def shift_in_a_loop():
    x = grid()
    for _ in range(7):
        x[:, :-2].add_(x[:, 2:])  # expect: overlap


def subtract_first_row():
    x = grid()[:, :5]
    x -= x[:1]  # expect: overlap


def high_rank():
    x = torch.arange(2.0**7).view([2] * 7)[..., :1]
    x.add_(x.transpose(0, 5))  # expect: overlap


def in_inference_mode():
    with torch.inference_mode():
        x = grid()
        x[:, 1:] = x[:, :-1]  # expect: overlap


def twins():
    array = np.arange(64.0)
    torch.from_numpy(array[1:]).mul_(torch.from_numpy(array[:-1]))  # expect: overlap


def dlpack_twins():
    x = torch.arange(64.0)
    x[1:].add_(torch.from_dlpack(x[:-1]))  # expect: overlap


def mixed_item_sizes():
    x = torch.arange(32.0)
    x.copy_(x.view(torch.float16)[:32])  # expect: overlap dtypealias


def boxed_call():
    x = grid()
    torch.ops.aten.copy_.default(x[:, 1:], x[:, :-1])  # expect: overlap


def under_a_dispatch_mode():
    class Forward(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            return func(*args, **(kwargs or {}))

    x = grid()
    with Forward():
        x[:, 1:] = x[:, :-1]  # expect: overlap


def on_a_subclass():
    class Logged(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            if func is torch.Tensor.neg:
                own = grid()
                own[:, 1:].add_(own[:, :-1])  # expect: overlap
            return super().__torch_function__(func, types, args, kwargs)

    x = grid().as_subclass(Logged)
    x[:, 1:] = x[:, :-1]  # expect: overlap
    x.neg()


def on_a_wrapper():
    class Wrapper(torch.Tensor):
        @staticmethod
        def __new__(cls, wrapped):
            wrapper = torch.Tensor._make_wrapper_subclass(cls, wrapped.shape)
            wrapper.wrapped = wrapped
            return wrapper

        @classmethod
        def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
            func(*(getattr(arg, "wrapped", arg) for arg in args))
            return args[0]

    x = grid()
    Wrapper(x[:, 1:]).copy_(x[:, :-1])  # expect: overlap
    x[:, 1:].copy_(Wrapper(x[:, :-1]))  # expect: overlap
    x[:, :3].copy_(Wrapper(x[:, 3:]))


def custom_operator_in_python():
    @torch.library.custom_op("example::scale", mutates_args={"out"})
    def scale(out: torch.Tensor, source: torch.Tensor) -> None:
        """Like a kernel that works through raw pointers, it calls no operator."""

    x = torch.ones(6)
    scale(x[1:], x[:-1])  # expect: overlap
    scale(x[3:], x[:3])


def under_the_profiler():
    x = grid()
    with torch.profiler.profile() as profile:
        x[:, 1:] = x[:, :-1]  # expect: overlap
    assert "aten::as_strided" in {event.name for event in profile.events()}


def row_into_another_column():
    x = grid(5, 5)
    x[:, 3] = x[1]  # expect: overlap


def row_into_its_own_column():
    x = grid(5, 5)
    x[:, 2] += x[2]
    assert torch.equal(x[:, 2], grid(5, 5)[:, 2] + grid(5, 5)[2])
    batch = torch.rand(300, 4, 4)
    batch[:, :, 0] *= batch[:, 0, :]


def broadcast_own_row():
    x = grid()
    x[:] = x[1]
    x[:, :] = x[:, :1]
    assert torch.equal(x, torch.full((4, 6), 7.0))


def inverse_into_its_own_input():
    a = torch.eye(3) * 2
    torch.linalg.inv(a, out=a)
    assert a[0, 0] == 0.5
    columns = (torch.eye(3) * 2).t()
    torch.linalg.inv_ex(columns, out=(columns, torch.empty((), dtype=torch.int32)))  # expect: overlap


def refused_by_pytorch():
    x = torch.arange(8.0)
    with contextlib.suppress(RuntimeError):
        x[1:] = x[:-1]
        raise AssertionError("PyTorch checks dense views itself")


def lazy_clone_is_no_alias():
    x = grid(4, 4)
    clone = x._lazy_clone()
    clone.add_(x.t())
    assert torch.equal(x, grid(4, 4))


def empty_and_meta_tensors():
    x = grid()
    x[:, 1:1] = x[:, :0]
    x[:0].expand(3, 0, 6).add_(1)
    meta = torch.empty(4, 6, device="meta")
    meta[:, 1:].add_(meta[:, :-1])
    meta[:, 1:].add_(torch.empty(4, 6, device="meta")[:, :-1])


def overlapping_windows():
    grid().view(-1).unfold(0, 4, 3).add_(1)  # expect: selfoverlap


def strides_that_do_not_nest():
    x = torch.zeros(32)
    x.as_strided((3, 2), (2, 3)).add_(1)
    assert x.max() == 1


def windows_filled_with_equal_values():
    x, y = torch.zeros(12), torch.arange(12.0)
    x.unfold(0, 4, 2)[:] = 5.0
    x.unfold(0, 4, 2).copy_(y.unfold(0, 4, 2))
    assert torch.equal(x, y)


def long_list_with_one_bad_pair():
    flat = torch.ones(3000)
    pieces = [*flat[:2990].split(2), flat[2989:]]
    torch._foreach_mul_(pieces, 2.0)  # expect: fanout
    assert flat.max() == 4


def long_list_of_disjoint_pieces():
    pieces = torch.ones(3000).split(2)
    torch._foreach_add_(pieces, pieces)


def lists_that_cross():
    a, b = torch.ones(3), torch.ones(3)
    torch._foreach_add_([a, b], [b, a])  # expect: overlap


def grows_over_the_next_row():
    table = grid()
    torch.arange(9.0, out=table[0])  # expect: outgrow


def column_reshaped_in_place():
    table = grid()
    torch.mean(grid(), 1, keepdim=True, out=table[:, 2])  # expect: outgrow


def resized_without_harm():
    table = grid()
    torch.arange(3.0, out=table[1])
    torch.ones(2, 3, out=table[2])
    torch.arange(9.0, out=table[3])
    torch.arange(90.0, out=torch.empty(4))
    assert torch.equal(table[0], grid()[0])


for scenario in [value for value in list(globals().values()) if getattr(value, "__module__", "") == "__main__"]:
    scenario()
print("done")
