"""Threads that are older than the first array, and threads that talk through pipes and sockets. Some race."""

import os
import socket
import threading
import time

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


def across(read_end, write_end):
    """One thread writes the array and then to `write_end`. The other reads from `read_end` and then the array."""
    array = np.zeros(8)
    thread = started(later(array, lambda: os.read(read_end, 1)))
    yield array
    os.write(write_end, b"x")
    thread.join()


one, other = os.pipe(), os.pipe()
for array in across(*one):
    array += 1
os.write(other[1], b"x")
for array in across(other[0], one[1]):
    array += 1  # expect: race

near, far = socket.socketpair()
for array in across(far.fileno(), near.fileno()):
    array += 1
far.send(b"x")
for array in across(near.fileno(), near.fileno()):
    array += 1  # expect: race

server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
served, _ = server.accept()
for array in across(served.fileno(), client.fileno()):
    array += 1
served.send(b"x")
for array in across(client.fileno(), one[1]):
    array += 1  # expect: race

with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as relay:
    for array in across(relay.stdout.fileno(), relay.stdin.fileno()):
        array += 1
print("done")
