"""What cannot be checked, each on a line of its own."""

import numpy as np
import stridescope
import torch


def double(x):
    return x * 2


torch.eye(3).to_sparse().mul_(2)  # unchecked: opaque
torch.vmap(lambda row: row.add_(1))(torch.ones(3, 3))  # unchecked: opaque
# Two functions on one line give one entry.
torch.vmap(lambda row: row.add_(1))(torch.ones(3, 3).add_(torch.eye(3).to_sparse()))  # unchecked: opaque
compiled = torch.compile(double, backend="eager")
compiled(torch.ones(3))  # unchecked: compiled
# Borrowed memory is not hashed, any more than a GPU's is.
weight, loss = torch.from_numpy(np.ones(3)).requires_grad_(), 0
for _ in range(2):
    weight.data.mul_(torch.tensor([1, 0, 1]))  # unchecked: unhashed
    loss = loss + weight.square().sum()
loss.backward()
rows, many = torch.ones(300, 4), torch.arange(100, 200)
loss = (rows[:150] * torch.ones(4, requires_grad=True)).sum()
rows.data[many] = 0.0  # unchecked: indices
rows.data[150:][many - 100] = 0.0
loss.backward()
stridescope.freeze(rows[0])
rows[many] = 0.0  # unchecked: indices
rows[1:][many] = 0.0
rows[many[:10]] = 0.0
torch.autograd._enable_record_function(False)
torch.randperm(3)  # unchecked: disabled
torch.autograd._enable_record_function(True)
print("done")
