"""One buffer, seen as an array and as a tensor."""

import threading

import numpy as np
import stridescope
import torch


def backward_after(tensor, change):
    loss = (tensor * torch.ones_like(tensor, requires_grad=True)).sum()
    change()
    loss.backward()


def by_from_numpy():
    a = np.arange(8.0)
    backward_after(torch.from_numpy(a)[:4], lambda: a[4:].fill(0))
    backward_after(torch.from_numpy(a)[:4], lambda: a[2:].fill(0))  # expect: saved clobber


def by_numpy_method():
    t = torch.arange(8.0)
    a = t.numpy()
    backward_after(t, lambda: np.negative(a, out=a))  # expect: saved clobber


def by_dlpack_from_array():
    a = np.random.default_rng(1).random(8)
    backward_after(torch.from_dlpack(a), lambda: a.put(0, 1))  # expect: saved clobber


def by_dlpack_from_tensor():
    t = torch.arange(8.0)
    a = np.from_dlpack(t)
    stridescope.freeze(a)
    t.add_(1)  # expect: readonly


def by_buffer_protocol():
    buffer = bytearray(64)
    a, t = np.frombuffer(buffer), torch.frombuffer(buffer, dtype=torch.float64)
    backward_after(t, lambda: np.copyto(a, 1))  # expect: saved clobber


def last_element_of_a_loop():
    a = np.zeros(500)

    def fill():
        for i in range(len(a)):
            a[i] = 1  # expect: saved clobber

    backward_after(torch.from_numpy(a)[-1:], fill)


def frozen_tensor():
    t = torch.zeros(4, 4)
    stridescope.freeze(t[0])
    t.numpy()[1:] = 1
    t.numpy()[:, 0] = 1  # expect: readonly


def tensor_moves():
    t = torch.zeros(4)
    a = t.numpy()
    t.share_memory_()
    a.tobytes()  # expect: stale


def array_moves():
    a = np.zeros(1024)
    t = torch.from_numpy(a)[-4:]
    a.resize(1000, refcheck=False)
    t.sum()  # expect: stale


def exchange_across_libraries():
    a = np.arange(8.0).reshape(2, 4)
    t = torch.from_numpy(a)
    row = t[0]
    a[0] = a[1]
    t[1] = row  # expect: swap


def snapshot_as_array():
    t = torch.arange(4.0)
    before = t.numpy()
    t.mul_(2)  # expect: clobber
    return before + 1


def copies_read_by_the_other_side():
    a, t = np.arange(8.0), torch.arange(8.0)
    part = a[[0, 1]]
    part[0] = 5
    torch.tensor(part)
    piece = t[[0, 1]]
    piece[0] = 5
    np.add(piece.numpy(), 1)
    return a.sum(), t.sum()


def tensor_as_the_value_of_an_assignment():
    a = np.arange(12.0)
    t = torch.from_numpy(a)
    a[:6] = t[::2]
    a[::2] = t[:6]  # expect: overlap


def unordered_threads():
    a = np.zeros(4)
    t, both_run = torch.from_numpy(a), threading.Barrier(2)

    def read():
        both_run.wait()
        t.sum()

    reader = threading.Thread(target=read)
    reader.start()
    both_run.wait()
    a[:] = 1  # expect: race clobber
    reader.join()


for name, function in list(globals().items()):
    if getattr(function, "__module__", None) == __name__ and name != "backward_after":
        function()
print("done")
