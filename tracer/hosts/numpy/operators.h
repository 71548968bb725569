/* How the NumPy host describes an operator. */
#pragma once

#include "tracer/hosts/numpy/abi.h"
#include "tracer/record/definitions.h"

enum { MAX_PARAMETERS = 6 };

enum {
    /* NumPy copies an input that overlaps an output, save where replay.h says otherwise. */
    READS = STRIDESCOPE_READ | STRIDESCOPE_MAY_OVERLAP,
    READS_SOME = READS | STRIDESCOPE_PARTIAL,
    WRITES = STRIDESCOPE_WRITE,
    WRITES_SOME = WRITES | STRIDESCOPE_PARTIAL,
    UPDATES = READS | WRITES,
};

struct numpy_operator {
    const char *name; /* for a ufunc, what follows the ufunc's own name */
    unsigned traits;
    struct numpy_parameter {
        const char *name;
        unsigned use;
    } parameters[MAX_PARAMETERS];
};

void operator_define(uint64_t id, const struct numpy_operator *op, const PyObject *ufunc);

/* Defined in the trace. `ufunc` may be NULL. */
static inline uint64_t operator_id(const struct numpy_operator *op, const PyObject *ufunc)
{
    uint64_t id = id_mix(id_mix(RECORD_OPERATOR, (uintptr_t)op), ufunc ? FIELD(uintptr_t, ufunc, UFUNC_NAME) : 0);
    if (!is_defined(id))
        operator_define(id, op, ufunc);
    return id;
}
