"""A large window that shifts by `concatenate(out=)`, and masked copies between interleaved columns."""

import numpy as np

window, table, mask = np.ones(1_000_000), np.ones((500_000, 2)), np.ones(500_000, bool)
for _ in range(300):
    np.concatenate((window[1:], window[-1:]), out=window)
    table[:, 0][mask] = table[:, 1]
