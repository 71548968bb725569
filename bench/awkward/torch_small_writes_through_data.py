"""Small writes through `.data` into a large storage, of which a row is saved for backward."""

import torch

torch.set_num_threads(1)
weight, buffer = torch.ones(256, requires_grad=True), torch.zeros(200_000, 256)
for step in range(8_000):
    loss = (buffer[step] * weight).sum()
    buffer.data[step + 1] = 1
    buffer.data[torch.tensor([step + 2, step + 3])] = 2
    loss.backward()
