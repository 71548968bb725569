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

/* For code whose accesses are known: one that misses the view, and that an assumed layout explains. Starts as zeros. */
struct stray_accesses {
    struct stray_access {
        int64_t address; /* or 0 */
        bool is_store;
        bool is_refuted; /* the code has also reached an element that it could not have found that way */
    } by_assumption[ASSUMED_LAYOUTS];
};

void strides_follow_access(struct stray_accesses *strays, struct ss_layout layout, int64_t address, bool is_store);
void strides_judge_accesses(struct compiled_operand *operand, const struct stray_accesses *strays);

/* The code reaches both at the same offsets. Notes that if they have one shape, but not one order of elements. */
void strides_note_same_offsets(struct compiled_operand *a, struct compiled_operand *b);

/* Whether the call's numbers give the size of a view with gaps or repeats, but not the strides that make those. */
bool strides_are_untold(const struct compiled_call *call, const struct compiled_operand *operand);

/* Whether they give any of its strides that is not the size of an item. */
bool strides_are_partly_told(const struct compiled_call *call, struct ss_layout layout);

bool call_has_number(const struct compiled_call *call, int64_t number);
