"""Divide and conquer down to single rows, so that nearly every operation has a call stack of its own."""

import numpy as np


def smooth(rows: np.ndarray) -> None:
    if len(rows) > 1:
        middle = len(rows) // 2
        smooth(rows[:middle])
        smooth(rows[middle:])
        rows[middle] += rows[middle - 1]
        rows[middle] *= 0.5


table = np.ones((1 << 16, 8))
for _ in range(4):
    smooth(table)
