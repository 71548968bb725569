"""What cannot be checked, each on a line of its own."""

import stridescope
import torch

opaque = torch.ones(2, 2).to_mkldnn().mul(2)
opaque.relu_()  # unchecked: opaque
nested = torch.nested.nested_tensor([torch.ones(2, 4), torch.ones(3, 4)])
nested.add_(nested.detach())  # unchecked: opaque
# Values in another order cannot be compared, any more than those on a GPU.
weight = torch.ones(2, 3, requires_grad=True)
loss = (weight * weight).sum()
weight.data = torch.ones(3, 2).T  # unchecked: unhashed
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
