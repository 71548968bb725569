/* Holds the operands and selections that a thread sends ahead of the BEGIN or END that they belong to. */
#pragma once

#include "analyzer/model.h"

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

/* These return false for records that make no sense, or for too many. */
bool staging_add_operands(struct thread *thread, struct operands operands);
bool staging_add_selection(struct thread *thread, const struct selection_record *record, size_t value_count);

/* The staged operands followed by `operands`. They stay valid until more are staged. */
struct operands staging_take_operands(struct thread *thread, struct operands operands);

struct selection *find_selection(const GPtrArray *selections, uint8_t parameter, uint32_t item);
