"""What cannot be checked, each on a line of its own."""

import numpy as np
import torch


def double(x):
    return x * 2


torch.eye(3).to_sparse().mul_(2)  # unchecked: opaque
torch.vmap(lambda row: row.add_(1))(torch.ones(3, 3).add_(torch.eye(3).to_sparse()))  # unchecked: opaque
compiled = torch.compile(double, backend="eager")
compiled(torch.ones(3))  # unchecked: compiled
# Borrowed memory is not hashed, any more than a GPU's is.
weight, loss = torch.from_numpy(np.ones(3)).requires_grad_(), 0
for _ in range(2):
    weight.data.mul_(torch.tensor([1, 0, 1]))  # unchecked: unhashed
    loss = loss + weight.square().sum()
loss.backward()
torch.autograd._enable_record_function(False)
torch.randperm(3)  # unchecked: disabled
torch.autograd._enable_record_function(True)
print("done")
