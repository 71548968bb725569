/*
 * Tells the analyzer what the instructions around a Python call say, once for each place: see bytecode.h. It takes the
 * GIL if it must, the first time. `frame` may be NULL, and `stack` is python_stack_from() of it.
 */
#pragma once

#include "core/support/hot_paths.h"
#include "tracer/record/definitions.h"

RARE void python_define_code_facts(enum record_kind kind, const void *frame, uint64_t stack);

/* Call it before reporting an operation with these traits. */
static inline void python_report_code(unsigned traits, const void *frame, uint64_t stack)
{
    if (!(traits & (STRIDESCOPE_COPIES | STRIDESCOPE_LOOKS_LIKE_VIEW)))
        return;
    enum record_kind kind = traits & STRIDESCOPE_COPIES ? RECORD_AFTER_COPY : RECORD_RESULT_USE;
    if (!is_defined(id_of_kind(kind, stack)))
        python_define_code_facts(kind, frame, stack);
}
