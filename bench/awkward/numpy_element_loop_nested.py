"""Edit distances in a table: short rows, `table[i][j]`, rows in variables, `flat` and iteration."""

import numpy as np


def distance(first: np.ndarray, second: np.ndarray) -> int:
    table = np.zeros((len(first) + 1, len(second) + 1), int)
    for i, letter in enumerate(first, 1):
        row = table[i]
        for j in range(1, len(second) + 1):
            row[j] = min(table[i - 1][j] + 1, row[j - 1] + 1, table[i - 1, j - 1] + (letter != second.flat[j - 1]))
    return int(table.item(-1))


words = np.random.default_rng(0).integers(0, 4, (4000, 16))
print(sum(distance(words[0], word) for word in words))
