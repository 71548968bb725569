"""Every way of making a tensor over a Python object's memory, with objects that end right after the call."""

import array
import pickle
import warnings

import numpy as np
import torch

warnings.simplefilter("ignore")


class Exporter:
    """Python 3.12 and later take this for a buffer."""

    requests = 0

    def __buffer__(self, flags):
        Exporter.requests += 1
        return memoryview(memory)


memory = bytearray(64)
makers = [
    lambda: torch.frombuffer(pickle.PickleBuffer(memory), dtype=torch.float32),
    lambda: torch.frombuffer(pickle.PickleBuffer(np.zeros(16, np.float32)), dtype=torch.float32),
    lambda: torch.frombuffer(pickle.PickleBuffer(memoryview(bytearray(64))), dtype=torch.float32),
    lambda: torch.asarray(pickle.PickleBuffer(bytearray(64)), dtype=torch.float32),
    lambda: torch.frombuffer(array.array("f", range(16)), dtype=torch.float32),
    lambda: torch.asarray(np.float32(1)),
    lambda: torch.from_numpy(np.zeros(32)[::2]),
]
if hasattr(memory, "__buffer__"):
    torch.frombuffer(Exporter(), dtype=torch.float32).add_(1)
    assert Exporter.requests == 1
for make in makers:
    tensor = make()
    junk = [bytes(size) for size in range(200) for _ in range(10)]
    tensor.add_(1).sum()


def read_only():
    table = np.zeros(4, np.float32)
    table.flags.writeable = False
    return table


torch.from_numpy(read_only()).add_(1)  # expect: readonly
torch.as_tensor(read_only()).add_(1)  # expect: readonly
torch.asarray(read_only()).add_(1)  # expect: readonly
torch.Tensor(read_only()).add_(1)  # expect: readonly
torch.FloatTensor(read_only()).add_(1)  # expect: readonly
torch.frombuffer(pickle.PickleBuffer(read_only()), dtype=torch.float32).add_(1)  # expect: readonly
torch.tensor(read_only()).add_(1)
torch.as_tensor(read_only(), dtype=torch.float64).add_(1)
print("done")
