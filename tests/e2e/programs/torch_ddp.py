"""Data-parallel training on gloo, with both kinds of gradient buckets. Only the last line of main() is a hazard."""

import os

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel


def train(**options):
    layers = nn.Sequential(nn.Linear(8, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Linear(16, 2))
    model = DistributedDataParallel(layers, bucket_cap_mb=0.0002, **options)
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(4):
        optimizer.zero_grad(set_to_none=step % 2 == 0)
        with model.no_sync():
            model(torch.randn(4, 8)).sum().backward()
        loss = model(torch.randn(4, 8)).square().mean()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    return loss.detach()


def main():
    dist.init_process_group("gloo")
    loss = train() + train(gradient_as_bucket_view=True) + train(find_unused_parameters=True)
    dist.all_reduce(loss)
    gathered = torch.zeros(dist.get_world_size(), 4)
    gathered[dist.get_rank()] = loss
    dist.all_gather_into_tensor(gathered.view(-1), gathered[dist.get_rank()])
    gathered[:, 1:] = gathered[:, :-1]  # expect: overlap


main()
# Gloo's threads may still need the GIL to drop tensors. PyTorch then hangs if the group is destroyed, and aborts if
# Python shuts down.
os._exit(0)
