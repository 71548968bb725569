"""Threads that are older than the first array, and threads that talk through pipes and sockets. Some race."""

import os
import socket
import threading
import time
from contextlib import contextmanager

# This one is older than NumPy, and than the module of the queue that it waits on.
gate = threading.Lock()
gate.acquire()


def oldest():
    with gate:
        pass
    while task := tasks.get():
        task()


first = threading.Thread(target=oldest)
first.start()

import queue  # noqa: E402
import subprocess  # noqa: E402
from concurrent.futures import ThreadPoolExecutor  # noqa: E402

tasks = queue.SimpleQueue()
gate.release()
pool = ThreadPoolExecutor(1)
pool.submit(int).result()
time.sleep(0.05)

import numpy as np  # noqa: E402


def later(array, wait=lambda: time.sleep(0.05)):
    """A task that reads the array once the main thread has had time to write it."""
    return lambda: (time.sleep(0.05), wait(), array.sum())


def started(task):
    thread = threading.Thread(target=task)
    thread.start()
    return thread


handed_over = np.zeros(8)
handed_over += 1
tasks.put(handed_over.sum)
tasks.put(None)
first.join()
handed_over += 1

weights = np.zeros(8)
snapshot = pool.submit(later(weights))
weights += 1  # expect: race
snapshot.result()
weights += 1


@contextmanager
def across(read_end, write_end):
    """One thread writes the array and then to `write_end`. The other reads from `read_end` and then the array."""
    array = np.zeros(8)
    thread = started(later(array, lambda: os.read(read_end, 1)))
    yield array
    os.write(write_end, b"x")
    thread.join()


one, other = os.pipe(), os.pipe()
with across(*one) as array:
    np.add(array, 1, out=array)
os.write(other[1], b"x")
with across(other[0], one[1]) as array:
    np.add(array, 1, out=array)  # expect: race

near, far = socket.socketpair()
with across(far.fileno(), near.fileno()) as array:
    np.add(array, 1, out=array)
far.send(b"x")
with across(near.fileno(), near.fileno()) as array:
    np.add(array, 1, out=array)  # expect: race

server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
served, _ = server.accept()
with across(served.fileno(), client.fileno()) as array:
    np.add(array, 1, out=array)
served.send(b"x")
with across(client.fileno(), one[1]) as array:
    np.add(array, 1, out=array)  # expect: race

relay = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
with relay, across(relay.stdout.fileno(), relay.stdin.fileno()) as array:
    np.add(array, 1, out=array)
print("done")
