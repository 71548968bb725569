"""Runs slices of workloads on request, for bench/tracing.py. Each line of input is `WORKLOAD SCALE`.

Usage: python serve.py [dispatch]
"""

import contextlib
import importlib
import io
import os
import sys
from typing import Any


def empty_dispatch_mode() -> Any:
    from torch.utils._python_dispatch import TorchDispatchMode

    class Forward(TorchDispatchMode):
        def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            return func(*args, **(kwargs or {}))

    return Forward()


def run_under_frames(count: int, name: str, scale: float) -> Any:
    return run_under_frames(count - 1, name, scale) if count else importlib.import_module(name).loop(scale)


def main() -> None:
    with empty_dispatch_mode() if "dispatch" in sys.argv else contextlib.nullcontext():
        for request in sys.stdin:
            name, scale = request.split()
            with contextlib.redirect_stdout(io.StringIO()) as output:
                seconds = run_under_frames(int(os.environ["WORKLOAD_FRAMES"]), name, float(scale))
            print(seconds, output.getvalue().strip(), flush=True)


if __name__ == "__main__":
    main()
