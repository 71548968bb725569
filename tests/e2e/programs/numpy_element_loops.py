"""Long loops over single elements, of which only a late one matters. The first argument names the function to run."""

import sys
import threading

import numpy as np
import stridescope

SIZE = 5000


def harmless():
    a, m = np.zeros(SIZE), np.zeros((SIZE, 2))
    for i, x in enumerate(a):
        m[i][1] += x + a[i]


def frozen():
    a = np.zeros(SIZE)
    stridescope.freeze(a[-1:])
    for i in range(SIZE):
        a[i] = 1


def beside_a_thread():
    a, is_done = np.zeros(SIZE), threading.Event()
    waiter = threading.Thread(target=is_done.wait)
    waiter.start()
    for i in range(SIZE):
        a[i] = 1
    is_done.set()
    waiter.join()


def stale():
    a = np.zeros(SIZE)
    for view in [a] * SIZE + [a[-1:]]:
        if view is not a:
            a.resize(SIZE - 1, refcheck=False)
        view[0]


globals()[sys.argv[1]]()
