"""Short calls on large arrays: a few indices, a rare mask, a list of rows, and rows of an array as arrays."""

import numpy as np


def main() -> None:
    large, rows, mask = np.zeros((2000, 500)), np.array([3, 1500, 77]), np.zeros(500, bool)
    mask[-1] = True
    for step in range(100_000):
        large[rows, step % 500] = 1.0
        large[5][mask] = step
        large[:2] = [large[1], large[2]]
        large[7].put([1, 2], 0.5)


main()
