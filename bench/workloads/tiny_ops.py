"""Worst case for a tracer: slices, views and in-place ops on 8x8 tensors, with almost no arithmetic."""

import timing
import torch


def loop(scale: float = 1.0) -> float:
    timing.prepare_torch()
    a, b, c = torch.rand(8, 8), torch.rand(8, 8), torch.zeros(8, 8)

    def step(i: int) -> None:
        row = i % 8
        c.copy_(a)
        c[row].add_(b[row])
        c[:, row].mul_(0.5)
        c[:4].add_(c[4:])  # one storage, disjoint halves
        c[:, ::2].sub_(b[:, 1::2])
        c.t().add_(b)
        c.view(64).clamp_(-1.0, 1.0)
        c[row, row] = 0.25
        fresh = c + b
        fresh.unsqueeze(0).relu_()
        a.lerp_(fresh, 1e-5)

    seconds = timing.time_steps(step, 30000 * scale, warm_up=200)
    print(f"checksum={a.sum().item():.6e}")
    return seconds


if __name__ == "__main__":
    timing.main(loop)
