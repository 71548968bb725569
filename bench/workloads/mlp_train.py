"""Training of a three-layer perceptron with Adam, batch 64.

Usage: python mlp_train.py [SCALE]. Free of aliasing bugs. The last line of output is loop_seconds=<float>.
"""

import os
import sys
import time

import torch


def loop(scale: float = 1.0) -> float:
    """Set up, warm up, and return the seconds spent in the steady-state loop."""
    torch.set_num_threads(int(os.environ.get("WORKLOAD_THREADS", "1")))
    torch.manual_seed(0)
    nn = torch.nn
    model = nn.Sequential(nn.Linear(128, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 10))
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)
    data, labels = torch.randn(4096, 128), torch.randint(0, 10, (4096,))

    def step(i: int) -> None:
        lo = i % 64 * 64
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(data[lo : lo + 64]), labels[lo : lo + 64]).backward()
        optimizer.step()

    for i in range(10):  # warm-up, not timed
        step(i)
    start = time.perf_counter()
    for i in range(max(1, int(1000 * scale))):
        step(i)
    seconds = time.perf_counter() - start
    print(f"checksum={model[0].weight.abs().sum().item():.6e}")
    return seconds


if __name__ == "__main__":
    print(f"loop_seconds={loop(float(sys.argv[1]) if len(sys.argv) > 1 else 1.0):.6f}")
