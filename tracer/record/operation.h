/*
 * What hosts call to report operations. A host gathers operands in a batch on its stack, then begins the operation
 * before any byte is written:
 *
 *     struct batch batch;
 *     batch_init(&batch);
 *     describe(batch_next(&batch), ...), batch_add(&batch);
 *     operation_report(&batch, operator_id, stack);
 *
 * If the results are known only later, or the host may still refuse, it calls operation_begin(), and then
 * operation_end() with a new batch or operation_refused().
 */
#pragma once

#include "core/layout/layout.h"
#include "core/support/hot_paths.h"
#include "trace/format.h"

enum {
    OPERAND_MAX_WORDS = sizeof(struct operand_record) / sizeof(uint64_t) + 2 * SS_MAX_RANK,
    BEGIN_WORDS = sizeof(struct begin_record) / sizeof(uint64_t),
    BATCH_WORDS = 512,
};

/* Room for one operand of any rank. */
union operand_buffer {
    struct operand_record operand;
    uint64_t words[OPERAND_MAX_WORDS];
};

struct batch {
    size_t used;
    bool spilled;
    bool is_noticed; /* the host has called holders_notice() itself, since it reports only after the write */
    uint64_t words[BATCH_WORDS]; /* room for a begin_record, then the operands */
};

static inline void batch_init(struct batch *batch)
{
    batch->used = BEGIN_WORDS;
    batch->spilled = batch->is_noticed = false;
}

/* Where to describe the next operand. It counts once batch_add() is called. */
static inline struct operand_record *batch_next(struct batch *batch)
{
    return (struct operand_record *)&batch->words[batch->used];
}

OUT_OF_LINE void batch_spill(struct batch *batch);

static inline void batch_add(struct batch *batch)
{
    batch->used += operand_words(batch_next(batch));
    if (batch->used > BATCH_WORDS - OPERAND_MAX_WORDS)
        batch_spill(batch);
}

/* Over the operands that have not been spilled. */
#define batch_for_each(operand, batch)                                               \
    for (struct operand_record * (operand) = (void *)((batch)->words + BEGIN_WORDS); \
         (const uint64_t *)(operand) < (batch)->words + (batch)->used;               \
         (operand) = (void *)((uint64_t *)(operand) + operand_words(operand)))

/* Whether a written operand may share bytes with itself or another. A cheap test that errs towards yes. */
OUT_OF_LINE bool batch_is_suspicious(const struct batch *batch);

void operation_report(struct batch *batch, uint64_t operator_id, uint64_t stack);
void operation_begin(struct batch *batch, uint64_t operator_id, uint64_t stack);
void operation_end(struct batch *results);
void operation_refused(void);

OUT_OF_LINE void report_mark(enum mark_kind kind, uint64_t stack, uint64_t value, const struct operand_record *operand,
                             const char *text);

/* Call these before the id or the memory can be used again. */
void report_view_released(const void *id);
void report_storage_released(const void *id, const void *data);
void report_storage_released_by(const void *id, const void *data, uint64_t stack);

RARE void report_unchecked(const struct blind_spot *spot, uint64_t stack);

/* How many operations of a host this thread is inside. What a host does through another host is its own affair. */
extern __thread int host_depth;

/* NULL, or to be called before a host writes bytes that another host's tensors may share. It may report marks. */
extern void (*_Atomic before_shared_write)(const struct operand_record *written);

/* NULL, or tells whether this thread is in the checks that a host makes of itself while it is imported. */
extern bool (*host_is_starting)(void);

/* NULL, or to be told of each operation as it begins, and of each view or storage that ends. Neither may report. */
extern void (*_Atomic operation_listener)(const struct batch *operands);
extern void (*_Atomic release_listener)(const void *id);
