/* What both questions, about a pair and about one view, need to turn layouts into terms and values into a witness. */
#pragma once

#include <string.h>

#include "core/solver/equation.h"

static inline uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* An insertion sort, since a layout read from its last dimension is usually in order already. */
static inline struct term *insert_term(struct term *terms, int *count, int64_t size, int64_t stride)
{
    struct term *place = &terms[(*count)++];
    for (; place > terms && place[-1].stride > magnitude(stride); place--)
        place[0] = place[-1];
    place->stride = magnitude(stride);
    place->bound = size - 1;
    return place;
}

static inline int64_t address_of(const struct ss_layout *layout, const int64_t *index)
{
    int64_t address = layout->offset;
    for (int dim = 0; dim < layout->rank; dim++)
        address += index[dim] * layout->strides[dim];
    return address;
}

static inline void clear_indices(struct ss_witness *witness, const struct ss_layout *a, const struct ss_layout *b)
{
    memset(witness->first, 0, a->rank * sizeof *witness->first);
    memset(witness->second, 0, b->rank * sizeof *witness->second);
}

static inline void set_shared_byte(struct ss_witness *witness, const struct ss_layout *a, const struct ss_layout *b)
{
    int64_t first = address_of(a, witness->first), second = address_of(b, witness->second);
    witness->byte = first > second ? first : second;
}
