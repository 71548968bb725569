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

static inline struct operands operands_after(union record_header header, const uint64_t *body, size_t bytes)
{
    size_t skipped = bytes / sizeof *body;
    return header.words < skipped ? (struct operands){0} : (struct operands){body + skipped, header.words - skipped};
}

/* Those of any kind of record. */
static inline struct operands operands_of(union record_header header, const uint64_t *body)
{
    switch (header.kind) {
    case RECORD_OPERANDS:
    case RECORD_END:
        return operands_after(header, body, 0);
    case RECORD_BEGIN:
        return operands_after(header, body, sizeof(struct begin_record));
    case RECORD_MARK: {
        struct operands rest = operands_after(header, body, sizeof(struct mark_record));
        const struct operand_record *only = operands_next(&rest);
        return (struct operands){(const uint64_t *)only, only ? operand_words(only) : 0};
    }
    default:
        return (struct operands){0};
    }
}
