#include "trace/deltas.h"

#include "trace/records.h"

static void convert(uint64_t *number, uint64_t *last, enum direction direction)
{
    uint64_t whole = direction == TO_DELTAS ? *number : *number + *last;
    *number = direction == TO_DELTAS ? whole - *last : whole;
    *last = whole;
}

static uint64_t *last_address(struct deltas *deltas, uint64_t storage)
{
    return &deltas->addresses[storage * 0x9e3779b97f4a7c15U >> (64 - DELTA_STORAGE_BITS)];
}

void deltas_apply(struct deltas *deltas, enum direction direction, union record_header header, uint64_t *body)
{
    struct record_parts parts;
    /* A reader that skips a kind must still arrive at the same numbers. */
    if (header.kind >= RECORD_FIRST_OPTIONAL || !record_split(header, body, &parts))
        return;
    if (header.kind == RECORD_MARK) {
        struct mark_record *mark = (struct mark_record *)body;
        convert(&mark->value, &deltas->values[mark->kind % DELTA_MARK_KINDS], direction);
    }
    for (struct operand_record *operand; (operand = (struct operand_record *)operands_next(&parts.operands));)
        convert(&operand->data, last_address(deltas, operand->storage), direction);
    if (header.kind == RECORD_STORAGE_RELEASED) {
        convert(&body[1], last_address(deltas, body[0]), direction);
        /* An allocator hands out the same addresses again and again, but not to the same ids. */
        *last_address(deltas, body[0]) = 0;
    }
}
