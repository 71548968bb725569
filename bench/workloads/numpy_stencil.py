"""Heat diffusion on a small grid: many tiny slices and in-place operations, and no bug.

Usage: numpy_stencil.py [scale]
"""

import sys
import time

import numpy as np

SIZE = 16
STEPS = 60000


def loop(scale: float = 1.0) -> float:
    """Run STEPS * scale steps, and return the seconds that they took."""
    grid = np.zeros((SIZE, SIZE))
    change = np.empty((SIZE - 2, SIZE - 2))
    history = np.zeros(32)
    pairs = np.zeros(2 * SIZE)
    start = time.perf_counter()
    for step in range(int(STEPS * scale)):
        # Periodic boundary: rows and columns of one array that share no element.
        grid[0] = grid[-2]
        grid[-1] = grid[1]
        grid[:, 0] = grid[:, -2]
        grid[:, -1] = grid[:, 1]

        inner = grid[1:-1, 1:-1]
        np.add(grid[:-2, 1:-1], grid[2:, 1:-1], out=change)
        change += grid[1:-1, :-2]
        change += grid[1:-1, 2:]
        change *= 0.2
        inner *= 0.19
        inner += change
        grid[1 + step % (SIZE - 2), 5] += 1.0

        # Overlapping operands that NumPy handles itself.
        history[1:] = history[:-1]
        history[0] = grid[8, 8]
        pairs[::2] = grid[4]
        pairs[1::2] = pairs[::2]
        pairs[1:] -= pairs[:-1]
    seconds = time.perf_counter() - start
    print(f"checksum={grid.sum() + history.sum() + pairs.sum():.6f}")
    return seconds


if __name__ == "__main__":
    print(f"loop_seconds={loop(float(sys.argv[1]) if len(sys.argv) > 1 else 1.0):.6f}")
