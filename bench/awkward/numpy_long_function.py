"""The first call of a generated function of 100,000 lines."""

from typing import Any

import numpy as np

scope: dict[str, Any] = {}
exec("def forward(a):\n" + "    a = a + 1\n" * 100_000, scope)
scope["forward"](np.ones(4))
