"""Indexed operands and joins, judged by the elements that they hit."""

import contextlib
import warnings

import torch
from torch import tensor

warnings.simplefilter("ignore")


def grid(rows=4, columns=6):
    return torch.arange(1.0, rows * columns + 1).view(rows, columns)


def column(length=8):
    """Not dense, so PyTorch's own overlap check lets everything pass."""
    return grid(length, 2)[:, 0]


def rows_from_other_rows():
    x = grid(6, 6)[:, :4]
    x[tensor([4, -1])] = x[:2]
    x.index_copy_(0, tensor([2, 3]), x[:2])
    x.index_add_(1, tensor([3, 2], dtype=torch.int32), x[:, :2])
    x.index_reduce_(-1, tensor([3]), x[:, :1], "amax")
    assert torch.equal(x[4:, :2], grid(6, 6)[:2, :2])
    x[tensor([1, 2])] = x[:2]  # expect: overlap
    x[tensor([-5, 2])] = x[:2]  # expect: overlap
    x.index_copy_(0, tensor([1, 0]), x[:2])  # expect: overlap
    x.index_add_(1, tensor([1, 2], dtype=torch.int32), x[:, :2])  # expect: overlap


def several_subscripts():
    x = grid()[:, :5]
    x[tensor([[1], [2]]), tensor([0, 1, 2])] = x[0, :3]
    x[tensor([[1], [0]]), tensor([2, 1, 0])] = x[0, :3]  # expect: overlap
    x[tensor([False, True, True, False]), tensor([[0], [1]])] = x[0, :2]
    x[tensor([True, False, True, False]), tensor([[2], [1]])] = x[0, :2]  # expect: overlap
    cube = grid(12, 6).view(3, 4, 6)[..., :5]
    cube[tensor([1, 2]), :, tensor([0, 1])] = cube[0, :, :2].T
    cube[tensor([0, 2]), :, tensor([1, 1])] = cube[0, :, :2].T  # expect: overlap


def one_source_for_every_index():
    x = grid(4, 5)[:, :4]
    x[:, tensor([0, 1, 2])] = x[:, :1]
    assert torch.equal(x[:, :3], grid(4, 5)[:, :1].expand(4, 3))
    x[tensor([3, 0, 1])] = x[0]
    x[tensor([0, 1]), tensor([0, 1])] = x[0, 0]
    x[x > 3] = x[0, 3]
    x[:, tensor([0, 1, 2, 3])] = x[:, 0]  # expect: overlap
    x.index_put_((tensor([0, 1]),), x[0], accumulate=True)  # expect: overlap


def masks():
    x = column()
    x[x > 8] = x[:4]
    assert x.tolist() == [1, 3, 5, 7, 1, 3, 5, 7]
    x[x > 4] = x[:4]  # expect: overlap
    flags = grid() > 9
    flags[flags] = False
    flags.masked_fill_(flags, True)
    square = (grid(4, 5) > 0)[:, :4]
    square[square.T] = False  # expect: overlap
    square.fill_(True)[square[:, 0]] = False  # expect: overlap


def masked_scatter_reads_a_prefix():
    x = grid().view(-1)
    x.masked_scatter_(x > 20, x)
    assert x[-4:].tolist() == [1, 2, 3, 4]
    x.masked_scatter_(x > 2, x)  # expect: overlap


def scatter_reads_a_corner():
    x = grid()[:, :5]
    x.scatter_(1, tensor([[3, 4], [4, 2]]), x[:])
    x.scatter_add_(0, tensor([[3, 2]]), x[:])
    x.scatter_(1, tensor([[1, 2], [4, 2]]), x[:])  # expect: overlap
    x.scatter_reduce_(0, tensor([[1], [2]]), x[:], "sum")  # expect: overlap


def flat_positions():
    x = grid()[:, :5]
    x.put_(tensor([5, -1]), x[:2, 1])
    x.put_(tensor([6, -1]), x[:2, 1])  # expect: overlap
    torch.take(x, tensor([5, 7]), out=x[:2, 1])
    torch.take(x, tensor([1, 1]), out=x[:2, 1])  # expect: overlap


def reads_into_their_own_source():
    x = column()
    torch.index_select(x, 0, tensor([7, 6]), out=x[:2])
    torch.gather(x, 0, tensor([4, 5]), out=x[:2])
    torch.index_select(x, 0, tensor([1, 0]), out=x[:2])  # expect: overlap
    torch.gather(x, 0, tensor([1, 0]), out=x[:2])  # expect: overlap
    order = tensor([2, 0, 1])
    assert torch.gather(tensor([7, 8, 9]), 0, order, out=order).tolist() == [9, 7, 8]


def index_that_is_overwritten():
    links = tensor([[2, 0], [3, 0], [0, 0], [0, 0]])[:, 0]
    links.index_fill_(0, links[:2], 1)
    links.index_fill_(0, links[1:], 3)  # expect: overlap


def fills_of_views_that_repeat():
    row = torch.ones(4).expand(3, 4)
    row.masked_fill_(tensor([True, False, False, True]), 2.0)
    row.index_fill_(1, tensor([1]), 3.0)
    row[:, tensor([2])] = 4.0
    row.masked_fill_(row < 0, 0.0)
    assert row.tolist() == [[2, 3, 4, 2]] * 3
    row.masked_fill_(tensor([[True], [False], [False]]), 0.0)  # expect: selfoverlap
    row.index_fill_(0, tensor([1]), 3.0)  # expect: selfoverlap
    row[tensor([1]), tensor([2])] = 4.0  # expect: selfoverlap
    row.fill_diagonal_(0.0)  # expect: selfoverlap


def windows_that_share_their_ends():
    windows = torch.ones(7).unfold(0, 3, 2)
    windows[:, tensor([1])] = grid(3, 1)
    windows[:2].tril_(1)  # expect: selfoverlap
    windows[:2].triu_(-1)
    for _ in range(3):
        windows[:2].tril_(2)
    windows[:2].triu_(0)  # expect: selfoverlap
    windows[:1].fill_diagonal_(0.0)
    windows[:, tensor([2])] = grid(3, 1)  # expect: selfoverlap


def many_indices():
    x = column(20_000)
    x[torch.arange(10_000, 20_000)] = x[:10_000]
    x[torch.arange(9_999, 19_999)] = x[:10_000]  # expect: overlap


def indices_that_make_no_sense():
    x = grid()[:, :5]
    for index in (
        tensor([1, 2**62]),
        tensor([-(2**63), 0]),
        tensor([0.0, 1.0]),
        tensor([1, 2], dtype=torch.int16),
        tensor([True, False, True]),
        torch.full([1] * 20 + [3], 9),
        torch.empty(0, 3, dtype=torch.int64),
    ):
        for call in (
            lambda index: x.index_put_((index,), x[3:]),
            lambda index: x.index_put_((None, None, None, index), x[3:]),
            lambda index: x.index_copy_(7, index, x[3:]),
            lambda index: x.index_add_(-9, index, x[3:]),
            lambda index: x.scatter_(0, index, x[3:]),
            lambda index: x.masked_scatter_(index, x[3:]),
        ):
            with contextlib.suppress(RuntimeError, IndexError, TypeError):
                call(index)
    x[tensor([], dtype=torch.int64)] = x[:1]


def pieces_that_stay_in_place():
    x = grid()
    torch.cat([x[:, :4], torch.zeros(4, 2)], dim=1, out=x)
    assert torch.equal(x[:, :4], grid()[:, :4])
    torch.hstack([torch.zeros(4, 1), x[:, 1:3], torch.empty(4, 0), x[:, 3:]], out=x)
    torch.stack([*x.T[:5], torch.ones(4)], dim=-1, out=x)
    torch.column_stack([x[:, 0], torch.ones(4, 5)], out=x)
    wide = grid(2, 200)
    torch.stack(wide.unbind(1), dim=1, out=wide)
    assert torch.equal(wide, grid(2, 200))
    torch.cat([torch.zeros(4, 2), x[:, :4]], dim=1, out=x)  # expect: overlap
    torch.cat([x[:, :3], x[:, :3].flip(1)[:, :1], x[:, 3:5]], dim=1, out=x)  # expect: overlap
    torch.stack([*x.T[1:], torch.ones(4)], dim=1, out=x)  # expect: overlap


for scenario in [value for value in list(globals().values()) if getattr(value, "__module__", "") == "__main__"]:
    scenario()
print("done")
