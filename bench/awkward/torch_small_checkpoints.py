"""Checkpoints of tiny layers: every read counts as a save."""

import torch
from torch.utils.checkpoint import checkpoint

torch.set_num_threads(1)
model = torch.nn.Sequential(*(layer for _ in range(20) for layer in (torch.nn.Linear(8, 8), torch.nn.Tanh())))
optimizer = torch.optim.SGD(model.parameters(), 0.01)
for _ in range(400):
    checkpoint(model, torch.ones(4, 8), use_reentrant=False).sum().backward()
    optimizer.step()
