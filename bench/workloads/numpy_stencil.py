"""Heat diffusion on a small grid: many tiny slices and in-place operations, and no bug."""

import numpy as np
import timing

SIZE = 16
STEPS = 60000


def loop(scale: float = 1.0) -> float:
    grid = np.zeros((SIZE, SIZE))
    change = np.empty((SIZE - 2, SIZE - 2))
    history = np.zeros(32)
    pairs = np.zeros(2 * SIZE)

    def step(i: int) -> None:
        nonlocal change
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
        grid[1 + i % (SIZE - 2), 5] += 1.0

        # Overlapping operands that NumPy handles itself.
        history[1:] = history[:-1]
        history[0] = grid[8, 8]
        pairs[::2] = grid[4]
        pairs[1::2] = pairs[::2]
        pairs[1:] -= pairs[:-1]

    seconds = timing.time_steps(step, STEPS * scale)
    print(f"checksum={grid.sum() + history.sum() + pairs.sum():.6f}")
    return seconds


if __name__ == "__main__":
    timing.main(loop)
