"""What a parent has frozen stays frozen in its children and theirs; what it has thawed or freed does not."""

import os

import numpy as np
import stridescope
import torch


def in_child(task):
    if pid := os.fork():
        assert os.waitpid(pid, 0)[1] == 0
    else:
        task()
        os._exit(0)


table, moved = np.zeros((4, 3)), stridescope.freeze(torch.ones(4)).share_memory_()
stridescope.freeze(table[0])
thawed, freed = stridescope.freeze(np.zeros(3)), [stridescope.freeze(np.zeros(5))]
stridescope.thaw(thawed)


def grandchild():
    table[:, 1] = 2  # expect: readonly


def child():
    freed.clear()
    for fresh in [np.zeros(5) for _ in range(9)]:
        fresh[:] = 1
    thawed[:] = 1
    table[1] = 1
    table[0] = 1  # expect: readonly
    moved.mul_(2)  # expect: readonly
    in_child(grandchild)
    stridescope.thaw(table[0])
    table[0] = 3


in_child(child)
print("done")
