"""usage: torch_under_mode.py MODE PROGRAM. Runs the program while a mode intercepts each call and hands it on."""

import runpy
import sys

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode


class Function(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        return func(*args, **(kwargs or {}))


class Dispatch(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return func(*args, **(kwargs or {}))


with {"device": torch.device("cpu"), "function": Function(), "dispatch": Dispatch()}[sys.argv[1]]:
    runpy.run_path(sys.argv[2], run_name="__main__")
