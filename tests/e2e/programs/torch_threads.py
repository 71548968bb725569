"""Threads that race, and threads that each of Python's primitives orders."""

import asyncio
import collections
import io
import multiprocessing
import queue
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import torch


def together(*functions):
    threads = [threading.Thread(target=function) for function in functions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def saved_in_the_background():
    weights = torch.zeros(8)
    saver = threading.Timer(0.1, torch.save, [{"weights": weights}, io.BytesIO()])
    saver.start()
    weights.add_(1)  # expect: race
    saver.join()


def two_different_locks():
    total = torch.zeros(8)

    def add():
        time.sleep(0.1)
        own_lock = threading.Lock()
        with own_lock:
            total.add_(1)  # expect: race
            time.sleep(0.2)

    together(add, add)


def short_threads():
    total = torch.zeros(8)

    def add():
        total.add_(1)  # expect: race

    first, second = threading.Thread(target=add), threading.Thread(target=add)
    first.start()
    time.sleep(0.05)
    second.start()
    first.join()
    second.join()


def gradients_accumulated_by_autograd():
    weight = torch.ones(3, requires_grad=True)

    def work():
        time.sleep(0.02)
        (weight * 2).sum().backward()

    together(work, work, work)


def one_lock_of_each_kind():
    for lock in (threading.Lock(), threading.RLock(), threading.Semaphore(), multiprocessing.Lock()):
        total = torch.zeros(8)

        def add(lock=lock, total=total):
            for _ in range(3):
                with lock:
                    total.add_(1)
                time.sleep(0.001)

        together(add, add, add)
        total.zero_()


def handed_over_by_queues():
    for kind in (queue.Queue, queue.SimpleQueue):
        full, empty = kind(), kind()
        empty.put(torch.zeros(8))

        def produce(full=full, empty=empty):
            for step in range(5):
                full.put(empty.get().fill_(step))

        def consume(full=full, empty=empty):
            for _ in range(5):
                empty.put(full.get().mul_(2))

        together(produce, consume)


def take(items):
    while not items:
        time.sleep(0.001)
    return items.pop()


def handed_to_and_fro_by_deques():
    full, empty = collections.deque(), collections.deque([torch.zeros(8)])
    together(
        lambda: [full.append(take(empty).fill_(step)) for step in range(5)],
        lambda: [empty.append(take(full).mul_(2)) for _ in range(5)],
    )


def told_through_a_pipe_and_a_socket():
    x = torch.zeros(8)
    reader, writer = multiprocessing.Pipe()
    together(lambda: (reader.recv(), x.sum()), lambda: (time.sleep(0.02), x.add_(1), writer.send(0)))
    reader, writer = socket.socketpair()
    together(lambda: (reader.recv(1), x.sum()), lambda: (time.sleep(0.02), x.add_(1), writer.sendall(b"0")))


def told_through_a_torch_future():
    x, done = torch.zeros(8), torch.futures.Future()
    together(lambda: (done.wait(), x.sum()), lambda: (time.sleep(0.02), x.add_(1), done.set_result(None)))


def handed_down_a_line_of_lists():
    made, scaled = [], []

    def make():
        time.sleep(0.05)
        for step in range(5):
            batch = torch.empty(8)
            batch.fill_(step)
            made.append(batch)

    together(
        lambda: [take(scaled).add_(1).sum() for _ in range(5)],
        lambda: [scaled.append(take(made).mul_(2)) for _ in range(5)],
        make,
    )


def handed_over_and_still_written():
    latest, seen = [], []

    def watch():
        while not latest:
            time.sleep(0.001)
        seen.append(latest[0].sum())

    def update():
        weights = torch.zeros(8)
        latest.append(weights)
        while not seen:
            time.sleep(0.001)
        weights.add_(1)  # expect: race

    together(watch, update)


def event_and_barrier():
    x, ready, barrier = torch.zeros(2, 4), threading.Event(), threading.Barrier(2)

    def work(row):
        x[row].add_(1)
        barrier.wait()
        x[1 - row].add_(1)

    together(lambda: work(0), lambda: work(1))
    together(lambda: (ready.wait(), x.sum()), lambda: (time.sleep(0.02), x.zero_(), ready.set()))


def futures_and_asyncio():
    x = torch.zeros(6, 4)
    with ThreadPoolExecutor(3) as pool:
        for _ in range(4):
            pool.submit(x.add_, 1).result()
            list(pool.map(lambda row: x[torch.tensor([row])].sum(), range(6)))
            list(pool.map(lambda row: x.index_fill_(0, torch.tensor([row]), 1.0), range(6)))
            x.mul_(2)

    async def main():
        await asyncio.to_thread(x.add_, 1)
        x.sum()

    asyncio.run(main())


def polled_until_it_ends():
    x = torch.zeros(4)
    thread = threading.Thread(target=lambda: (time.sleep(0.02), x.add_(1)))
    thread.start()
    while thread.is_alive():
        time.sleep(0.005)
    x.add_(1)


def more_threads_than_slots():
    x = torch.zeros(4)
    for _ in range(1100):
        together(x.neg_)


saved_in_the_background()
two_different_locks()
short_threads()
gradients_accumulated_by_autograd()
one_lock_of_each_kind()
handed_over_by_queues()
handed_to_and_fro_by_deques()
told_through_a_pipe_and_a_socket()
told_through_a_torch_future()
handed_down_a_line_of_lists()
handed_over_and_still_written()
event_and_barrier()
futures_and_asyncio()
polled_until_it_ends()
more_threads_than_slots()
print("done")
