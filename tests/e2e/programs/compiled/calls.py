"""Calls into compiled code of each kind, with NumPy's arrays. The modules beside this file have been built."""

import contextlib
import ctypes
import io
import socket
import struct
import threading

import bound
import cffi
import cv2
import cythonized
import numba
import numpy as np
import plain
import stridescope
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg, ndimage

c = ctypes.CDLL(plain.__file__)
POINTER, LONG = ctypes.c_void_p, ctypes.c_long
c.halve.argtypes = c.total.argtypes = c.halve_heights.argtypes = POINTER, LONG
c.halve_strided.argtypes = c.total_strided.argtypes = POINTER, LONG, LONG
c.halve_rows.argtypes = POINTER, LONG, LONG, LONG
c.copy.argtypes = POINTER, POINTER, LONG
c.is_aligned.argtypes = (POINTER,)
ffi = cffi.FFI()
ffi.cdef("void halve(double *x, long n); void halve_strided(double *x, long n, long step);")
library = ffi.dlopen(plain.__file__)


def numbers(*shape):
    return np.arange(1.0, np.prod(shape) + 1).reshape(shape).copy()


def frozen(*shape, dtype=float):
    array = numbers(*shape).astype(dtype)
    stridescope.freeze(array)
    return array


@numba.njit(nogil=True)
def add_range(source, out, start, stop):
    for i in range(start, stop):
        out[i] += source[i] + 1


def each_kind_of_code_is_seen_to_write():
    plain.halve(frozen(4))  # expect: readonly
    plain.halve_each(arrays=[numbers(3), frozen(4)])  # expect: readonly
    with contextlib.suppress(ValueError):
        plain.halve_and_fail(frozen(4))  # expect: readonly
    cythonized.shift(numbers(4), out=frozen(4))  # expect: readonly
    cythonized.negate(frozen(4, dtype=np.float32))  # expect: readonly
    cythonized.Scaler().apply(frozen(4))  # expect: readonly
    bound.inner.negate(frozen(4))  # expect: readonly
    bound.Filter().apply(frozen(4))  # expect: readonly
    add_range(numbers(4), frozen(4), 0, 4)  # expect: readonly
    cv2.circle(frozen(9, 9, dtype=np.uint8), (4, 4), 2, 0)  # expect: readonly
    generator = np.random.default_rng(0)
    generator.random(out=frozen(4))  # expect: readonly
    generator.shuffle(frozen(40))  # expect: readonly
    np.random.shuffle(frozen(40))  # expect: readonly
    io.BytesIO(bytes(32)).readinto(frozen(4))  # expect: readonly
    sender, receiver = socket.socketpair()
    with sender, receiver:
        sender.send(bytes(32))
        receiver.recv_into(frozen(4))  # expect: readonly
    struct.pack_into("d", frozen(4), 0, 7.0)  # expect: readonly


def a_view_is_read_only_and_its_owner_is_not():
    def halve_batch(values):
        batch = np.broadcast_to(values.copy(), (4,))
        plain.halve(batch)

    halve_batch(numbers(4))
    constant = numbers(4).copy()
    constant.flags.writeable = False
    repeated = np.broadcast_to(constant, (4,))
    plain.halve(repeated)  # expect: readonly
    protected = numbers(4)[:]
    protected.flags.writeable = False
    plain.halve(protected)  # expect: readonly


def addresses_lead_back_to_their_arrays():
    class Job(ctypes.Structure):
        _fields_ = [("x", POINTER), ("n", LONG)]

    a = frozen(4)
    c.halve(a.ctypes.data, 4)  # expect: readonly
    c.halve(a.ctypes, 4)  # expect: readonly
    c.halve(a.ctypes.data + 16, 2)  # expect: readonly
    c.halve(np.ctypeslib.as_ctypes(a), 4)  # expect: readonly
    c.halve((ctypes.c_double * 4).from_buffer(a), 4)  # expect: readonly
    c.run_job(ctypes.byref(Job(a.ctypes.data, 4)))  # expect: readonly
    a.ctypes.data_as(ctypes.POINTER(ctypes.c_double))[1] = 9.0  # expect: readonly
    typed = ctypes.CDLL(plain.__file__).halve
    typed.argtypes = np.ctypeslib.ndpointer(), LONG
    typed(a, 4)  # expect: readonly
    b = frozen(4)
    library.halve(ffi.from_buffer("double[]", b), 4)  # expect: readonly
    library.halve(ffi.cast("double *", b.ctypes.data), 4)  # expect: readonly
    ffi.from_buffer("double[]", b)[0] = 9.0  # expect: readonly
    ffi.memmove(b, numbers(4), 32)  # expect: readonly
    constant = np.frombuffer(numbers(4).tobytes())
    c.halve(constant.ctypes.data, 4)  # expect: readonly


def an_address_is_forgotten_with_its_array():
    large = np.ones(1 << 23)
    address = large.ctypes.data
    del large
    assert c.is_aligned(address)


def only_elements_that_change_count():
    a = numbers(8)
    stridescope.freeze(a[3:5])
    add_range(numbers(8), a, 0, 3)
    add_range(numbers(8), a, 5, 8)
    add_range(a, numbers(8), 0, 8)
    add_range(numbers(8), a, 4, 6)  # expect: readonly
    raw = memoryview(a)
    raw[2] = raw[-1] = 0.0
    raw[::5] = memoryview(numbers(2))
    raw[-4] = 0.0  # expect: readonly
    raw.cast("B")[24:26] = b"ab"  # expect: readonly
    memoryview(frozen(2, 2))[1, 0] = 0.0  # expect: readonly


def overlapping_operands():
    a = numbers(8) ** 2
    cythonized.shift(a[:-1], a[1:])  # expect: overlap
    cythonized.shift(a[::-1], a)  # expect: overlap
    c.copy(a[1:].ctypes.data, a[:-1].ctypes.data, 7)  # expect: overlap
    a = numbers(8)
    cythonized.shift(a, a)
    cythonized.shift(a, a[:4])
    cythonized.shift(a[::2], a[1::2])
    cythonized.shift_a_copy(a[:-1], a[1:])
    ctypes.memmove(a[1:].ctypes.data, a[:-1].ctypes.data, 56)
    add_range(a[:-1], a[1:], 6, 7)
    m = numbers(4, 4)
    bound.add_to(m[0], m)  # expect: overlap
    bound.add_to(m[:, 0], m)
    system = np.asfortranarray(numbers(4, 4) + 50 * np.eye(4))
    linalg.lapack.dgesv(system, system[:, 0], overwrite_a=True)
    image = numbers(8, 8)
    cv2.GaussianBlur(image, (3, 3), 0, dst=image)
    cv2.add(image[:-1], image[:-1], dst=image[1:])  # expect: overlap


def shifts_that_do_no_harm():
    long = numbers(50_000)
    for _ in range(30):
        c.copy(long[:-1].ctypes.data, long[1:].ctypes.data, len(long) - 1)
    image = numbers(64, 64)
    wanted = 2 * image[1:]
    cv2.add(image[1:], image[1:], dst=image[:-1])
    assert (image[:-1] == wanted).all()
    wanted = cv2.sqrt(image[1:])
    cv2.sqrt(image[1:], dst=image[:-1])
    assert (image[:-1] == wanted).all()
    cv2.flip(image[4:], 0, dst=image[:-4])  # expect: overlap


def views_that_overlap_themselves():
    frames = sliding_window_view(np.zeros(12), 4, writeable=True)[::2]
    ndimage.maximum_filter1d(np.ones((5, 4)), 3, output=frames)
    ndimage.maximum_filter1d(numbers(5, 4), 3, output=frames)  # expect: selfoverlap


def strides_are_ignored():
    plain.halve(numbers(5, 3)[:, 2])  # expect: strides
    plain.halve(numbers(40, 3000)[:, :2000])  # expect: strides
    bound.inner.negate(numbers(4, 6)[:, :2])  # expect: strides
    column = numbers(5, 3)[:, 1]
    library.halve(ffi.cast("double *", column.ctypes.data), 5)  # expect: strides
    c.total(column.ctypes.data, 5)  # expect: strides
    odd = numbers(4, 6)[:, 1::2]
    c.halve_rows(odd.ctypes.data, 4, 3, 6)  # expect: strides
    repeated = np.broadcast_to(numbers(8)[0:1], 8)
    c.total(repeated.ctypes.data, 8)  # expect: strides
    turned, packed = numbers(3, 5).T, np.empty((5, 3))
    c.copy(packed.ctypes.data, turned.ctypes.data, 15)  # expect: strides


def strides_are_respected():
    m = numbers(5, 3)
    c.halve_strided(m[:, 1].ctypes.data, 5, 3)
    c.total_strided(m[:, 1].ctypes.data, 5, 3)
    library.halve_strided(ffi.cast("double *", m[:, 1].ctypes.data), 5, 3)
    c.halve_heights(m[:, 2].ctypes.data, 5)
    c.halve_rows(m[:, :2].ctypes.data, 5, 2, 3)
    c.is_aligned(m[:, 2].ctypes.data)
    c.halve(m.T.ctypes.data, 15)
    whole, first_column = m.ctypes.data, m[:, 0].ctypes.data
    assert whole == first_column
    c.halve(whole, 5)
    c.copy(np.empty((5, 3)).T.copy("F").ctypes, m.T.ctypes, 0)
    cythonized.negate(m[:, 1])
    plain.halve(m[2])


def a_callback_writes_the_gaps():
    m = numbers(5, 3)

    @ctypes.CFUNCTYPE(None)
    def update():
        m[:, 1] += 1

    c.call_back(m[:, 0].ctypes, update)


def threads_fill_their_own_parts():
    source, columns = np.ones(1 << 18), list(np.zeros((1 << 18, 2)).T)
    add_range(source, columns[0], 0, 0)
    half = len(source) // 2

    def work(column, start):
        for _ in range(4):
            add_range(source, columns[column], start, start + half)

    threads = [threading.Thread(target=work, args=(column, start)) for column in (0, 1) for start in (0, half)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def a_rare_call_among_many_is_compared():
    large = np.ones((1 << 20, 2))
    for step in range(20_000):
        values = large[:, 0] if step == 15_000 else large.reshape(-1)
        c.halve(values.ctypes.data, 8 if step == 15_000 else 1)  # expect: strides
    source, values = np.ones(2000), np.ones(1 << 20)
    for step in range(20_000):
        if step == 15_000:
            stridescope.freeze(values)
        add_range(source, values, 1000, 1001)  # expect: readonly
    huge = np.zeros(5 << 20)
    stridescope.freeze(huge)
    add_range(huge, huge, len(huge) - 2, len(huge) - 1)  # expect: readonly


def overrides_are_still_dispatched():
    class Counting(cythonized.Scaler):
        calls = 0

        def apply(self, values):
            self.calls += 1
            super().apply(values)

    scaler = Counting()
    scaler.apply_twice(np.ones(2))
    assert scaler.calls == 2


for name, scenario in list(globals().items()):
    if getattr(scenario, "__module__", None) == "__main__" and name not in ("numbers", "frozen", "add_range"):
        scenario()
print("done")
