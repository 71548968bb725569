"""The first call of a generated function of 30,000 lines, each of which writes an array that has other holders."""

from typing import Any

import numpy as np

lines = "".join(f"    a[{line % 50}:][:2] += view.mean() * 0\n" for line in range(30_000))
scope: dict[str, Any] = {}
exec("def update(a):\n    view, kept = a[:], [a]\n" + lines, scope)
scope["update"](np.ones(60))
