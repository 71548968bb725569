/*
 * Evidence that compiled code has taken a strided view for a packed one. It then reaches the elements through an
 * assumed layout, which has the view's first element and sizes but other strides.
 */
#pragma once

#include "tracer/hosts/compiled/call.h"

enum packing {
    PACKING_ROW_MAJOR,
    PACKING_PERMUTED, /* without gaps, but in another order */
    PACKING_STRIDED,  /* with gaps, repeats or a negative stride */
};

enum packing packing_of(struct ss_layout layout);

/* The bytes that the view would cover if it were packed. */
static inline struct ss_span packed_span(struct ss_layout layout)
{
    int64_t bytes = saturated_product(layout_size(layout), layout.itemsize), end;
    return (struct ss_span){layout.offset, __builtin_add_overflow(layout.offset, bytes, &end) ? INT64_MAX : end};
}

enum { ASSUMES_PACKED, ASSUMES_PACKED_ROWS };

/* The result borrows `strides`. */
struct ss_layout assumed_layout(const struct compiled_operand *operand, int64_t *strides);

/* For an operand that is PACKING_STRIDED. False if there is no memory. */
bool strides_take_snapshots(struct compiled_operand *operand);

/* Sets the `evidence` of the operands against which the changed bytes or the call's arguments give some. */
void strides_find_evidence(struct compiled_call *call);

/* The code has touched `address` through `operand`. Notes `evidence` if only an assumed layout has that byte. */
bool strides_note_access(const struct compiled_call *call, struct compiled_operand *operand, int64_t address,
                         enum stride_evidence evidence);

/* The code reaches both at the same offsets. Notes that if they have one shape, but not one order of elements. */
void strides_note_same_offsets(struct compiled_operand *a, struct compiled_operand *b);

/* Whether the call's numbers give the size of a view with gaps or repeats, but not the strides that make those. */
bool strides_are_untold(const struct compiled_call *call, const struct compiled_operand *operand);

bool call_has_number(const struct compiled_call *call, int64_t number);
