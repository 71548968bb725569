"""Tiny operations under three transforms, each of which passes every call on several times."""

import torch
from torch.func import grad, vmap

torch.set_num_threads(1)
rows = torch.ones(2, 2, 4)
for _ in range(2_000):
    vmap(vmap(grad(lambda x: (x.sin() * x).add_(x[0]).sum())))(rows)
