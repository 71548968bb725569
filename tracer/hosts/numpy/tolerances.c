#include "tracer/hosts/numpy/tolerances.h"

#include "tracer/hosts/numpy/abi.h"

enum { NOT_YET = INT_MAX };

/* The first version that copies. */
static const int guarded_since[] = {
    [LOOP_LINE] = NOT_YET, [LOOP_PIECES] = NOT_YET,    [LOOP_FULL_MASK] = NOT_YET,
    [LOOP_FLAT] = NOT_YET, [LOOP_INDEX_ARRAY] = 20001, [LOOP_OWN_INDEX] = 20300,
};

bool is_unguarded(enum unguarded_loop loop)
{
    return numpy.version < guarded_since[loop];
}
