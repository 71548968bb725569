"""Worst case for a tracer: slices, views and in-place ops on 8x8 tensors, with almost no arithmetic.

Usage: python tiny_ops.py [SCALE]. Free of aliasing bugs. The last line of output is loop_seconds=<float>.
"""

import os
import sys
import time

import torch


def loop(scale: float = 1.0) -> float:
    """Set up, warm up, and return the seconds spent in the steady-state loop."""
    torch.set_num_threads(int(os.environ.get("WORKLOAD_THREADS", "1")))
    torch.manual_seed(0)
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

    for i in range(200):  # warm-up, not timed
        step(i)
    start = time.perf_counter()
    for i in range(max(1, int(30000 * scale))):
        step(i)
    seconds = time.perf_counter() - start
    print(f"checksum={a.sum().item():.6e}")
    return seconds


if __name__ == "__main__":
    print(f"loop_seconds={loop(float(sys.argv[1]) if len(sys.argv) > 1 else 1.0):.6f}")
