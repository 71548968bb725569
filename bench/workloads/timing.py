"""What the workloads share. Each has `loop(scale)`, which prints a checksum and returns the seconds of its main loop.

They are free of aliasing bugs. Run one alone with `python NAME.py [SCALE]`.
"""

import os
import sys
import time
from collections.abc import Callable


def prepare_torch() -> None:
    import torch

    torch.set_num_threads(int(os.environ.get("WORKLOAD_THREADS", "1")))
    torch.manual_seed(0)


def time_steps(step: Callable[[int], object], count: float, warm_up: int = 0) -> float:
    for i in range(warm_up):
        step(i)
    start = time.perf_counter()
    for i in range(max(1, int(count))):
        step(i)
    return time.perf_counter() - start


def main(loop: Callable[[float], float]) -> None:
    print(f"loop_seconds={loop(float(sys.argv[1]) if len(sys.argv) > 1 else 1.0):.6f}")
