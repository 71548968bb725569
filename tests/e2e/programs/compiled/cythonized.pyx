from cython cimport floating


def shift(const double[:] source, double[:] out):
    for i in range(out.shape[0]):
        out[i] = source[i] + 1


def negate(floating[:] values):
    for i in range(values.shape[0]):
        values[i] = -values[i]


def shift_a_copy(source, double[:] out):
    shift(source.copy(), out)


cdef class Scaler:
    cpdef apply(self, double[:] values):
        for i in range(values.shape[0]):
            values[i] *= 2

    def apply_twice(self, values):
        self.apply(values)
        self.apply(values)
