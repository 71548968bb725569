"""Hazards among so many views of one storage that they are searched through an index, and their look-alikes."""

import warnings

import stridescope
import torch

STEPS = 200
weight = torch.ones(1, requires_grad=True)


def saved_time_steps():
    states = torch.zeros(4, STEPS + 1, 3)
    losses = []
    for step in range(STEPS):
        states.data[:, step] = step
        losses.append((states[:, step] * weight).sum())
    states.data[:, STEPS] = -1.0
    states.data[2, 77, 1] = -1.0  # expect: saved clobber
    sum(losses).backward()


def saved_again_after_a_write():
    values = torch.ones(4)
    unused = values * weight
    values.data.add_(1)
    loss = (values * weight).sum()
    values.data.add_(1)  # expect: saved
    loss.backward()
    return unused


def frozen_columns():
    table = torch.zeros(4, STEPS)
    for column in range(0, STEPS, 2):
        stridescope.freeze(table[:, column])
    for column in range(1, STEPS, 2):
        table[:, column] = 1.0
    table.index_fill_(1, torch.tensor([1, 51]), 2.0)
    table.index_fill_(1, torch.tensor([1, 50]), 2.0)  # expect: readonly
    table[3, 50] = 1.0  # expect: readonly
    stridescope.thaw(table[:, 50])
    table[3, 50] = 1.0
    table[3, 49:53] = 1.0  # expect: readonly


def columns_in_one_operation():
    table = torch.zeros(4, STEPS)
    columns = list(table.unbind(1))
    torch._foreach_add_(columns, 1.0)
    torch._foreach_add_([*columns, table[2, 90:91]], 1.0)  # expect: fanout
    torch._foreach_add_(columns[::2], columns[1::2])
    torch._foreach_add_(columns[:-1:2], columns[2::2] + columns[1:2])  # expect: overlap


def resized_among_many():
    rows = [row.detach() for row in torch.zeros(STEPS, 8)[:, :4]]
    torch.arange(6.0, out=rows.pop(100))
    torch.arange(9.0, out=rows.pop(50))  # expect: outgrow
    del rows[21]
    torch.arange(9.0, out=rows.pop(20))


warnings.simplefilter("ignore")
saved_time_steps()
saved_again_after_a_write()
frozen_columns()
columns_in_one_operation()
with torch.inference_mode():
    resized_among_many()
print("done")
