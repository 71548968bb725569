"""The rules on CUDA tensors. See gpu_check.py."""

import torch
from torch import nn


def grid(device="cuda"):
    return torch.arange(1.0, 25.0, device=device).view(4, 6)


def single_operations():
    x = grid()
    x[:, 1:] = x[:, :-1]  # expect: overlap
    x.view(-1).unfold(0, 4, 2).add_(1)  # expect: selfoverlap
    torch._foreach_mul_([x[:2], x[1:]], 2.0)  # expect: fanout
    torch.arange(9.0, out=x[0])  # expect: outgrow
    x[:, ::2] = x[:, 1::2]


def indices_on_the_device():
    x, rows = grid(), torch.tensor([3, 1, 0, 2], device="cuda")
    x[rows, 0] = x[:, 0]  # expect: overlap
    x[rows, 0] = x[:, 1]
    x[x > 3] = 0.0
    x.index_add_(0, rows, grid())


def histories():
    x = grid()
    x[0], x[3] = x[3], x[0]  # expect: swap
    x.cpu().zero_()  # expect: lostwrite
    w = grid().requires_grad_()
    loss = (w * w).sum()
    w.data.clamp_(max=2)  # expect: saved
    loss.backward()


def training():
    attention = nn.TransformerEncoderLayer(14, 2, 16, batch_first=True)
    model = nn.Sequential(nn.Conv1d(3, 8, 3), nn.BatchNorm1d(8), nn.ReLU(True), attention, nn.GRU(14, 4)).cuda()
    data = torch.utils.data.TensorDataset(torch.randn(32, 3, 16))
    loader = torch.utils.data.DataLoader(data, 8, num_workers=2, pin_memory=True)
    for options in ({"fused": True}, {"foreach": True}):
        optimizer, scaler = torch.optim.AdamW(model.parameters(), **options), torch.amp.GradScaler()
        for (batch,) in loader:
            with torch.autocast("cuda"):
                loss = model(batch.cuda(non_blocking=True))[0].square().mean()
            scaler.scale(loss).backward()
            scaler.step(optimizer)
            scaler.update()
            optimizer.zero_grad()


single_operations()
indices_on_the_device()
histories()
training()
print("done")
