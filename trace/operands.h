/* Walks the operands in a record without trusting their lengths. */
#pragma once

#include <stridescope/layout.h>

#include "trace/format.h"

/* Whole operand records, one after another. */
struct operands {
    const uint64_t *words;
    size_t count;
};

/* Steps over the first operand. NULL at the end, or if it is cut short, in which case `count` stays above 0. */
static inline const struct operand_record *operands_next(struct operands *operands)
{
    const struct operand_record *record = (const void *)operands->words;
    if (operands->count * sizeof(uint64_t) < sizeof *record || record->rank > SS_MAX_RANK ||
        operands->count < operand_words(record))
        return NULL;
    operands->words += operand_words(record);
    operands->count -= operand_words(record);
    return record;
}
