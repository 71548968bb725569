"""Hazards that one NumPy call shows, and correct calls that look like them."""

import numpy as np
from numpy.lib.stride_tricks import as_strided, sliding_window_view


def line(size=12):
    return np.arange(1.0, size + 1)


def grid():
    return line(16).reshape(4, 4)


def windows():
    return sliding_window_view(line(), 3, writeable=True)


def spread_and_gather():
    a = line()
    a[:6] = a[::2]
    a[::2] = a[:6]  # expect: overlap
    np.copyto(a[::3], a[:4])  # expect: overlap
    a[1::2] = a[:6]
    a[1:5] = a[::3]  # expect: overlap
    a[:4] = a[2::3]
    a[1:] = a[:-1]
    a[:] = a[::-1]
    a[:] = a[3:4]


def row_into_column():
    m = grid()
    m[:, 2] = m[1]  # expect: overlap
    m[:, 1] = m[1]
    m[:, 0] += m[2]


def through_a_subclass_that_hands_calls_on():
    class Metres(np.ndarray):
        def __array_ufunc__(self, ufunc, method, *inputs, out):
            return getattr(ufunc, method)(*map(np.asarray, inputs), out=tuple(map(np.asarray, out)))

    a = line().view(Metres)
    np.divmod(line(6), 4, out=(a[:6], a[3:9]))  # expect: fanout
    np.divmod(line(6), 4, out=(a[:6], a[6:]))


def through_a_subclass_and_by_name():
    class Signal(np.ndarray):
        pass

    a = line().view(Signal)
    a[::2] = a[:6]  # expect: overlap
    b = line()
    b.__setitem__(slice(None, None, np.int8(2)), b[:6])  # expect: overlap
    records = line().view(np.recarray)
    records[::2] = records[:6]  # expect: overlap


def masks():
    a = line()
    a[a > 8] = a[:4]
    a = line()
    a[a > 2] = a[:10]
    a = line()
    a[a % 2 == 0] = a[:6]  # expect: overlap
    seen = np.array([True, False, False, True, False, False])
    seen[seen] = [False, True]
    seen[1:][seen[:-1]] = True  # expect: overlap
    seen[:-1][seen[1:]] = True


def pieces():
    a, m = line(), grid()
    np.concatenate((a[1:], [0.0]), out=a)
    np.concatenate(([0.0], a[:-1]), out=a)  # expect: overlap
    m[:2] = [m[0], m[1]]
    m[:2] = [m[1], m[2]]
    m[:2] = [m[1], m[0]]  # expect: overlap
    np.stack((m[3], m[0]), out=m[:2])  # expect: overlap
    m.flat = m.T  # expect: overlap
    np.fill_diagonal(m, m[:, 0])
    np.fill_diagonal(m, m[::-1, 0])  # expect: overlap


def windows_written():
    w = windows()
    w += 1
    w *= w
    w += windows()
    w[:] = 0
    w.fill(2)
    w[::3] += line(3)
    w[0, 0] = 5
    w[w < 0] = 1
    w[[0], [0]] = 1
    w += line(3)  # expect: selfoverlap
    w[:] = line(3)  # expect: selfoverlap
    w[[1, 4]] = 0  # expect: selfoverlap
    w.sort()  # expect: selfoverlap
    np.cumsum(w, axis=1, out=w)  # expect: selfoverlap
    rows = as_strided(line(3), (4, 3), (0, 8))
    rows += line(3)
    rows += line(4)[:, None]  # expect: selfoverlap


def two_outputs():
    a = line()
    np.divmod(line(6), 4, out=(a[::2], a[1::2]))
    np.divmod(line(6), 4, out=(a[:6], a[3:9]))  # expect: fanout
    np.frompyfunc(divmod, 2, 2)(line(), 4, out=(a, a), casting="unsafe")  # expect: fanout


def refused_calls():
    a = line()
    for key in (slice(None, None, 2), 99, (0, 0), [99], "x", slice(0, 1, 0)):
        try:
            a[key] = a[:5]
        except (IndexError, ValueError):
            continue
        raise AssertionError(key)
    try:
        np.broadcast_to(a, (2, 12))[0] = a[::-1]
    except ValueError:
        return
    raise AssertionError


def overridden_ufunc():
    class Lazy(np.ndarray):
        def __array_ufunc__(self, *arguments, **options):
            return None

    np.add(line(3).view(Lazy), line(3), out=windows())


def many_operands():
    a = line(600)
    parts = [a[i : i + 2] for i in range(0, 600, 2)]
    np.concatenate(parts, out=a)
    np.concatenate(parts[::-1], out=a)  # expect: overlap


for name, function in list(globals().items()):
    if getattr(function, "__module__", None) == __name__ and name not in ("line", "grid", "windows"):
        function()
print("done")
