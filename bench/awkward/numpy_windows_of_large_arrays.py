"""Small windows into hundreds of large arrays stay alive, while further large arrays come and go."""

import numpy as np


def main() -> None:
    recordings = [np.zeros(1 << 16) for _ in range(600)]
    windows = [recording[:16] for recording in recordings]
    for step in range(400_000):
        scratch = np.empty(1 << 16)
        scratch[:16] = windows[step % len(windows)]


main()
