/*
 * What the tracer has read in the instructions around a call, such as what becomes of its result. Such a record is
 * about the innermost frame of its stack, and holds for every stack that has that frame.
 *
 * An observer keeps the records of one kind in a slot of the process, whose type it declares as CODE_FACTS_SLOT.
 */
#pragma once

#include "analyzer/model/observer.h"

struct code_facts {
    struct slot slot;
    struct id_table by_frame;
};

void code_facts_clear(void *slot);

#define CODE_FACTS_SLOT                             \
    {                                               \
        sizeof(struct code_facts), code_facts_clear \
    }

void code_facts_add(const struct observed_record *record, const struct slot_type *type);

/* The body of the record about a frame of `site`, or NULL. Depth 0 is the innermost frame. */
const void *code_facts_find(const struct process *process, const struct slot_type *type, const struct site *site,
                            size_t depth);

/* Takes the function at that depth of `site`. Where was the same call of it, when `later` ran? -1 if it was not
 * running. */
int64_t position_in_caller(const struct site *site, size_t depth, const struct site *later);

static inline bool code_range_has(struct code_range range, int64_t position)
{
    return range.begin <= position && position < range.end;
}
