"""Training of a small convolutional network (batch norm, in-place ReLU) with SGD, 16 images of 32x32.

Usage: python conv_train.py [SCALE]. Free of aliasing bugs. The last line of output is loop_seconds=<float>.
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

    def block(inputs: int, outputs: int) -> list[torch.nn.Module]:
        return [
            nn.Conv2d(inputs, outputs, 3, padding=1),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(2),
        ]

    model = nn.Sequential(*block(3, 16), *block(16, 32), *block(32, 64), nn.Flatten(), nn.Linear(64 * 4 * 4, 10))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
    images, labels = torch.randn(256, 3, 32, 32), torch.randint(0, 10, (256,))

    def step(i: int) -> None:
        lo = i % 16 * 16
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images[lo : lo + 16]), labels[lo : lo + 16]).backward()
        optimizer.step()

    for i in range(3):  # warm-up, not timed
        step(i)
    start = time.perf_counter()
    for i in range(max(1, int(100 * scale))):
        step(i)
    seconds = time.perf_counter() - start
    print(f"checksum={model[0].weight.abs().sum().item():.6e}")
    return seconds


if __name__ == "__main__":
    print(f"loop_seconds={loop(float(sys.argv[1]) if len(sys.argv) > 1 else 1.0):.6f}")
