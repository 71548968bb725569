"""Hazards that span NumPy operations, and correct programs that look like them."""

import ctypes
import os
import random
import threading
import time
import zlib

import numpy as np
import stridescope

kept = []


def grid():
    return np.arange(16.0).reshape(4, 4)


def exchanges():
    m = grid()
    m[:, 0], m[:, 2] = m[:, 2], m[:, 0]  # expect: swap
    row = m[0]
    m[0] = m[1]
    m[1] = row  # expect: swap
    a, b = np.arange(4.0), np.arange(4.0) + 1
    a[:] = b
    b[:] = a  # expect: swap


def exchanges_with_lines_between():
    features, labels = grid(), grid()
    row, label = features[0], labels[0]
    features[0] = features[1]
    labels[0] = labels[1]
    features[1] = row  # expect: swap
    labels[1] = label  # expect: swap
    a, b = np.arange(4.0), np.arange(4.0) + 1
    a[:] = b

    # And back.
    b[:] = a  # expect: swap


def trial_accepted_and_started_again():
    point, trial = np.zeros(3), np.zeros(3)
    for step in range(3):
        trial[step] += 1
        if trial.sum() < 3:
            point[:] = trial
        trial[:] = point


def shuffled_by_the_standard_library():
    random.Random(1).shuffle(grid())  # expect: swap


def records_exchanged():
    table = np.array([(1, 2.0), (3, 4.0)], "i4,f8")
    table[0], table[1] = table[1].copy(), table[0].copy()
    table[0], table[1] = table[1], table[0]  # expect: swap


def parts_of_items_exchanged():
    z = np.array([1 + 2j, 3 + 4j])
    z.real, z.imag = z.imag, z.real  # expect: swap
    z.real, z.imag = z.imag.copy(), z.real.copy()
    table = np.array([(1, 2), (3, 4)], [("a", "i4"), ("b", "i4")])
    table["a"], table["b"] = table["b"], table["a"]  # expect: swap


def exchanges_that_work():
    m = grid()
    m[0], m[1] = m[1].copy(), m[0].copy()
    m[0, 0], m[1, 1] = m[1, 1], m[0, 0]
    m[[0, 1]] = m[[1, 0]]
    np.random.default_rng(1).shuffle(m)
    np.random.shuffle(m)


def update_that_sometimes_holds():
    previous, current = np.arange(3.0), np.arange(3.0) + 1
    for step in range(3):
        previous[:] = current
        current[:] = previous if step == 1 else previous + 1


def copied_back_after_unseen_use():
    x, work = np.arange(8.0), np.arange(8.0) + 1
    work[:] = x
    zlib.crc32(work)
    x[:] = work
    x, work = np.arange(8.0), np.arange(8.0) + 1
    work[:] = x
    x[:] = np.random.default_rng(1).random(out=work)


def writes_into_temporaries():
    m, rows = grid(), [0, 2]
    m[rows][0] = 1  # expect: lostwrite
    m[:, rows][0] = 1  # expect: lostwrite
    m[rows][:, 1:] *= 2  # expect: lostwrite
    m[m > 3][0] += 1  # expect: lostwrite
    m[rows][m[rows] > 1] = 0  # expect: lostwrite
    m.T.reshape(-1)[::2] = 0  # expect: lostwrite
    m.flatten()[3] = 0  # expect: lostwrite
    m[rows].fill(0)  # expect: lostwrite
    m[rows].sort()  # expect: lostwrite
    np.add(m[rows], 1, out=m[rows])  # expect: lostwrite
    np.copyto(m[rows], 1)  # expect: lostwrite
    np.fill_diagonal(m[np.ix_(rows, rows)], 0)  # expect: lostwrite
    np.clip(m[rows], 0, 1, out=m[rows])  # expect: lostwrite


def write_into_a_named_copy():
    m = grid()
    flat = m.T.ravel()
    flat[::5] = 0  # expect: lostwrite
    return m.sum()


def writes_into_copies_that_numpy_makes_in_python():
    m, rows = grid(), [0, 2]
    np.ravel(m.T)[0] = 1  # expect: lostwrite
    np.take(m, rows, 0)[0] = 1  # expect: lostwrite
    np.asarray(m, np.float32)[0] = 1  # expect: lostwrite
    np.ravel(m)[0] = 1
    np.asarray(m)[0] = 1
    np.unique(m)
    np.median(m[rows], overwrite_input=True)
    masked = np.ma.masked_less(m, 2)
    masked[rows][0] = 1  # expect: lostwrite
    masked[masked > 5][0] = np.ma.masked  # expect: lostwrite
    masked[0][3] = 1
    masked[rows] += 1
    table = np.zeros(4, [("a", "i4"), ("b", "i4")]).view(np.recarray)
    table[table.a == 0].b = 3  # expect: lostwrite
    buffer = bytearray(32)
    np.frombuffer(buffer)[rows][0] = 1  # expect: lostwrite


def loop_over_a_copy():
    m = grid()
    for row in m[m[:, 0] > 3]:
        row[0] = 0  # expect: lostwrite
    return m.sum()


def loops_that_use_their_rows():
    m = grid()
    for row in m[1:]:
        row[0] = 0
    for line in m[[0, 2]]:
        line[0] = 0
        zlib.crc32(line)
    return m.sum()


def objects_changed_through_a_copy():
    cells = np.empty(2, object)
    cells[:] = [[], np.zeros(2)]
    cells[[0]][0] += [1]
    cells[[1]][0] += 1
    cells[[0]][0] = [2]  # expect: lostwrite


def copy_read_without_its_name():
    m = grid()
    flat = m.flatten()
    flat[0] = 1
    list(map(zlib.crc32, locals().values()))
    return m.sum()


def writes_that_arrive():
    m, rows = grid(), [0, 2]
    m[0][0] = 1
    m[1:][:, 1:] *= 2
    m[rows] += 1
    m.reshape(-1)[::2] = 0
    m[0][rows] = 3
    zlib.crc32(np.add(m[rows], 1, out=m[rows]))
    big = np.ones(1 << 17)
    big[big > 0] * 2
    cells = np.empty(1, object)
    cells[0] = np.random.default_rng(1).random(3)
    cells[0][0] = 1
    return m.sum(), cells.copy()


def copies_that_are_read_unseen():
    m = grid()
    part = m[[0, 2]]
    part[0] = 0
    zlib.crc32(part)
    block = alias = m[[1, 3]]
    block[0] = 0
    ctypes.string_at(alias.ctypes.data, 8)
    returned = m[[1]]
    returned[0] = 1
    m.sum()
    return returned


def resized_under_a_view():
    a = np.arange(1 << 10, dtype=float)
    head, tail = a[:4], a[-4:]
    a.resize(1000, refcheck=False)
    tail.tolist()  # expect: stale
    a[:4].sum()
    del head
    b = np.arange(4.0)
    b.resize(64, refcheck=False)
    b[:8] += 1


def frozen():
    m = grid()
    column = m[:, 0]
    stridescope.freeze(m[0])
    m[1:] = 0  # expect: clobber
    m[[1, 2]] = 1
    m[m < 0] = 2
    m[False] = 2
    np.add(m, 1, out=m, where=False)
    column += 1  # expect: readonly
    m[[0, 2], [1, 1]] = 3  # expect: readonly
    m.flat[2] = 4  # expect: readonly
    m.sort()  # expect: readonly
    m.byteswap()
    m.byteswap(inplace=True)  # expect: readonly
    stridescope.thaw(m[0])
    m[0] = 0


def masks_that_select_nothing():
    m = np.ones((4, 100)).T
    stridescope.freeze(m)
    m[np.isnan(m)] = 0
    m[np.isnan(m).copy()[:, 0]] = 0
    m[[False] * 100] = 0
    np.nan_to_num(m, copy=False)
    np.putmask(m, np.zeros(m.shape, int), 0)
    m[(m > 0).copy()[:, 0]] = 0  # expect: readonly
    np.put(m, np.zeros(1, int), 0)  # expect: readonly


def fields_are_apart():
    table = np.zeros(4, [("key", "i4"), ("value", "f8")])
    stridescope.freeze(table["key"])
    table["value"] = 1
    table["key"] = 1  # expect: readonly


def snapshot_that_is_a_view():
    state = np.arange(8.0)
    before = state[:]
    state *= 2  # expect: snapshot
    return before - state


def reinterpreted():
    return np.arange(4.0).view(np.int64)  # expect: dtypealias


def slices_of_large_arrays():
    rng = np.random.default_rng(1)
    for _ in range(4):
        kept.append(np.ones(1 << 20)[:4])  # expect: pinned
    for _ in range(4):
        kept.append(rng.random(1 << 20)[:4])  # expect: pinned
    for _ in range(4):
        kept.append(np.ones(1 << 20)[:4].copy())
    for _ in range(4):
        whole = np.ones(1 << 20)
        kept.extend((whole, whole[:4], whole.view(np.recarray)[:4][:2]))


def in_threads(*functions):
    threads = [threading.Thread(target=function) for function in functions]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def races():
    m, lock, both_run = grid(), threading.Lock(), threading.Barrier(2)

    def unordered():
        both_run.wait()
        m[0] = 1  # expect: race

    def locked():
        with lock:
            m[1] += 1

    in_threads(unordered, unordered)
    in_threads(locked, locked)
    in_threads(lambda: m[:, 0].fill(0), lambda: m[:, 1].fill(0))
    return m.sum()


def handed_over_when_complete():
    frames = []

    def consume():
        while not frames:
            time.sleep(0.001)
        frames[0].sum()

    in_threads(consume, lambda: frames.append(np.ones(4)))


def element_loops_that_reach_a_frozen_element():
    a, m = np.zeros(1000), np.zeros((30, 30))
    stridescope.freeze(a[777:778]), stridescope.freeze(m[20, 20:21])
    for i in range(0, 1000, 2):
        a[i] = a[i + 1]
    for i in [*range(700, 777), *range(999, 777, -1)]:
        a[i] = 1
    for i in range(1000):
        a[i] = a[i - 1]  # expect: readonly
    for i in range(1000):
        a.flat[i * 7 % 1000] = i  # expect: readonly
    for i in range(30):
        for j in range(30):
            m[i][j] = 1  # expect: readonly


def element_loop_comes_before_what_another_thread_does_next():
    a, flags = np.zeros(100), []

    def fill():
        for i in range(100):
            a[i] = 1
        flags.append("filled")
        while len(flags) < 2:
            time.sleep(0.001)

    def freeze():
        while not flags:
            time.sleep(0.001)
        flags.append(stridescope.freeze(a))

    in_threads(fill, freeze)


def written_in_other_ways_beside_a_frozen_part():
    a = np.zeros(8)
    stridescope.freeze(a[6:])
    a.put([0, 5], 1)
    a.put([0, -1], 1)  # expect: readonly
    np.putmask(a, np.arange(8) < 6, 1)
    np.putmask(a, np.arange(8) < 7, 1)  # expect: readonly
    memoryview(a)[5] = 1.0
    memoryview(a)[5:7] = memoryview(a)[:2]  # expect: readonly
    with np.nditer(a, op_flags=["readwrite"]) as elements:
        for element in elements:
            element[...] = 2  # expect: readonly


def forked_with_a_view_in_hand():
    a = np.arange(12.0)
    half = a[:6]
    if (child := os.fork()) == 0:
        a[::2] = half  # expect: overlap
        os._exit(0)
    os.waitpid(child, 0)


for name, function in list(globals().items()):
    if getattr(function, "__module__", None) == __name__ and name not in ("grid", "in_threads"):
        function()
print("done")
