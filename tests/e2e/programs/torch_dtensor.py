"""DTensors only wrap other tensors, and recent versions unwrap them without running any Python."""

import os

import stridescope
import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.tensor import DTensor, Replicate, init_device_mesh
from torch.distributed.tensor.parallel import ColwiseParallel, parallelize_module

dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
mesh = init_device_mesh("cpu", (1,))


def wrap(tensor):
    return DTensor.from_local(tensor, mesh, [Replicate()])


def hazards():
    x = wrap(torch.rand(3, 4))
    x[:, 1:] = x[:, :-1]  # expect: overlap
    x[:1], x[2:] = x[2:], x[:1]  # expect: swap
    x[:, :2] = x[:, 2:]


def copy_that_only_a_wrapper_reads():
    return wrap(torch.ones(4, 4).t().contiguous().mul_(2)) + 1


def sharded_training():
    model = parallelize_module(nn.Linear(4, 4), mesh, ColwiseParallel())
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(3):
        optimizer.zero_grad()
        model(torch.rand(2, 4)).square().sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
    best = stridescope.freeze(model.state_dict()["weight"])
    optimizer.step()  # expect: readonly
    return best


def data_before_backward():
    weight = wrap(torch.ones(3)).requires_grad_()
    loss = (weight * weight).sum()
    weight.data.mul_(2)  # expect: saved
    loss.backward()
    weight.data.mul_(2)


def collective_into_a_saved_tensor():
    weight, batch = torch.ones(4, requires_grad=True), torch.ones(4)
    loss = (weight * batch).sum()
    torch.distributed.all_gather([batch.data], torch.full((4,), 7.0))  # expect: saved
    loss.backward()
    torch.distributed.all_gather([stridescope.freeze(torch.ones(4))], batch)  # expect: readonly


collective_into_a_saved_tensor()
hazards()
copy_that_only_a_wrapper_reads()
sharded_training()
data_before_backward()
print("done", flush=True)
os._exit(0)  # Gloo cannot be shut down safely: see torch_ddp.py.
