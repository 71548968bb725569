"""Drives the stand-in runtime beside a PyTorch without CUDA. Usage: calls.py FOLDER [SCENARIO]

All work on streams is copies to and from pinned memory, which the host touches through PyTorch and NumPy.
"""

import ctypes
import sys
from ctypes import byref, c_void_p

caller = ctypes.CDLL(f"{sys.argv[1]}/libc10_cuda.so")
runtime, driver = caller, ctypes.CDLL(f"{sys.argv[1]}/libcuda.so.1")  # a handle also reaches a library's dependencies

import torch  # noqa: E402

LEGACY, PER_THREAD, NON_BLOCKING = c_void_p(1), c_void_p(2), 1
TO_DEVICE, TO_HOST = 1, 2
DEVICE_MEMORY = ctypes.create_string_buffer(64)
PINNED = []


def made_by(function, *arguments):
    handle = c_void_p()
    assert function(byref(handle), *arguments) == 0
    return handle


def new_stream(flags=NON_BLOCKING):
    return made_by(runtime.cudaStreamCreateWithFlags, flags)


def pinned():
    PINNED.append(torch.zeros(16))
    runtime.cudaHostRegister(address(PINNED[-1]), 64, 0)
    return PINNED[-1]


def address(tensor):
    return c_void_p(tensor.data_ptr())


def download(tensor, stream):
    """The arguments of cudaMemcpyAsync."""
    return address(tensor), DEVICE_MEMORY, tensor.nbytes, TO_HOST, stream


def upload(tensor, stream):
    return DEVICE_MEMORY, address(tensor), tensor.nbytes, TO_DEVICE, stream


def recorded(stream):
    event = made_by(runtime.cudaEventCreate)
    runtime.cudaEventRecord(event, stream)
    return event


def imports_are_seen():
    x, y, stream = pinned(), pinned(), new_stream()
    caller.download(address(x), DEVICE_MEMORY, 64, stream)
    caller.download(address(y), DEVICE_MEMORY, 64, stream)
    x.sum()  # expect: streamrace
    caller.finish(stream)
    y.sum()


def only_the_copied_bytes_count():
    x = pinned()
    runtime.cudaMemcpyAsync(*upload(x[:8], None))
    x.sum()
    x[8:].fill_(1)
    x[7:].fill_(1)  # expect: streamrace


def numpy_refills_and_reads():
    x, y = pinned(), pinned()
    runtime.cudaMemcpyAsync(*upload(x, None))
    runtime.cudaMemcpyAsync(*download(y, None))
    x.numpy()[:] = 1  # expect: streamrace
    y.numpy().sum()  # expect: streamrace


def a_copy_to_pageable_memory_waits():
    x, pageable, stream = pinned(), torch.zeros(16), new_stream()
    runtime.cudaMemcpyAsync(*download(x, stream))
    runtime.cudaMemcpyAsync(*download(pageable, stream))
    x.sum()


def only_a_query_that_succeeds_orders():
    x, y, stream = pinned(), pinned(), new_stream()
    runtime.cudaMemcpyAsync(*download(x, stream))
    runtime.cudaMemcpyAsync(*download(y, stream))
    event = recorded(stream)
    assert runtime.cudaEventQuery(event) == 600
    x.sum()  # expect: streamrace
    while runtime.cudaEventQuery(event):
        pass
    y.sum()


def streams_wait_for_events():
    x, first, second, third = pinned(), new_stream(), new_stream(), new_stream()
    runtime.cudaMemcpyAsync(*download(x, first))
    runtime.cudaStreamWaitEvent(second, recorded(first), 0)
    runtime.cudaMemcpyAsync(*upload(x, second))
    runtime.cudaMemcpyAsync(*upload(x, third))  # expect: streamrace


def the_legacy_stream_orders_blocking_streams_only():
    x, y, blocking = pinned(), pinned(), new_stream(0)
    runtime.cudaMemcpyAsync(*download(x, blocking))
    runtime.cudaMemcpyAsync(*download(x, None))
    runtime.cudaMemcpyAsync(*download(x, PER_THREAD))
    runtime.cudaMemcpyAsync(*download(x, LEGACY))
    runtime.cudaMemcpyAsync(*download(x, new_stream()))  # expect: streamrace
    runtime.cudaMemcpyAsync(*download(y, blocking))
    runtime.cudaMemcpyAsync_ptsz(*download(y, None))  # expect: streamrace


def each_device_has_streams_of_its_own():
    x, y = pinned(), pinned()
    runtime.cudaSetDevice(1)
    runtime.cudaMemcpyAsync(*download(x, None))
    runtime.cudaMemcpyAsync(*download(y, None))
    runtime.cudaSetDevice(0)
    runtime.cudaStreamSynchronize(None)
    runtime.cudaDeviceSynchronize()
    x.sum()  # expect: streamrace
    runtime.cudaSetDevice(1)
    runtime.cudaDeviceSynchronize()
    runtime.cudaSetDevice(0)
    y.sum()


def waits_through_the_driver_are_seen():
    x, stream, found = pinned(), new_stream(), c_void_p()
    runtime.cudaGetDriverEntryPointByVersion(b"cuStreamSynchronize", byref(found), 12000, ctypes.c_uint64(0), None)
    for wait in driver.cuStreamSynchronize, driver.cuCtxSynchronize, ctypes.CFUNCTYPE(None, c_void_p)(found.value):
        runtime.cudaMemcpyAsync(*download(x, stream))
        wait(stream)
        x.sum()


def captured_copies_run_at_each_replay():
    x, stream, graph = pinned(), new_stream(), c_void_p()
    runtime.cudaStreamBeginCapture(stream, 0)
    runtime.cudaMemcpyAsync(*upload(x, stream))
    x.fill_(1)
    runtime.cudaStreamEndCapture(stream, byref(graph))
    executable = made_by(runtime.cudaGraphInstantiateWithFlags, graph, 0)
    runtime.cudaGraphDestroy(graph)
    x.fill_(2)
    runtime.cudaGraphLaunch(executable, None)
    x.fill_(3)  # expect: streamrace


def hidden(wait):
    x, y = pinned(), pinned()
    runtime.cudaMemcpyAsync(*download(x, None))
    wait()
    y.sum()
    x.sum()  # not checked


if sys.argv[2:] == ["callback"]:
    hidden(lambda: runtime.cudaLaunchHostFunc(None, None, None))
elif sys.argv[2:]:
    hidden(lambda: ctypes.CDLL(sys.argv[2]).finish(None))
else:
    imports_are_seen()
    only_the_copied_bytes_count()
    numpy_refills_and_reads()
    a_copy_to_pageable_memory_waits()
    only_a_query_that_succeeds_orders()
    streams_wait_for_events()
    the_legacy_stream_orders_blocking_streams_only()
    each_device_has_streams_of_its_own()
    waits_through_the_driver_are_seen()
    captured_copies_run_at_each_replay()
print("done")
