"""Two CUDA devices in one process."""

import torch
from torch import nn


def copies_order_both_devices():
    x = torch.ones(64, device="cuda:0")
    y = x.to("cuda:1")
    torch._foreach_add_([x, y], 1)
    x.copy_(y.mul_(2))
    y.add_(1)


def a_device_waits_only_for_itself():
    y = torch.ones(64, device="cuda:1")
    torch.cuda.synchronize(0)
    with torch.cuda.stream(torch.cuda.Stream(1)):
        y.add_(1)  # expect: streamrace
    torch.cuda.synchronize(1)


def data_parallel():
    model = nn.DataParallel(nn.Linear(64, 64).cuda(), [0, 1])
    for _ in range(3):
        model(torch.rand(8, 64)).sum().backward()


copies_order_both_devices()
a_device_waits_only_for_itself()
data_parallel()
print("done")
