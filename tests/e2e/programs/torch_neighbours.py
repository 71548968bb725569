"""Prints what PyTorch's own observers see, which must not depend on the tracer."""

import torch
from torch.profiler import ProfilerActivity, profile
from torch.utils._python_dispatch import TorchDispatchMode


class Printing(TorchDispatchMode):
    def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
        print(operator)
        return operator(*arguments, **(keywords or {}))


def shifted_views():
    grid = torch.arange(12.0).reshape(3, 4)
    return grid[:, 1:], grid[:, :-1]


with profile(activities=[ProfilerActivity.CPU], record_shapes=True, profile_memory=True) as profiler:
    newer, older = shifted_views()
    newer.copy_(older)  # expect: overlap
print([event.name for event in profiler.events()], newer.tolist())

with Printing():
    newer, older = shifted_views()
    newer.add_(older)  # expect: overlap
print("done")
