/* Writes selection records: which elements of a partial operand the thread's next operation touches. */
#pragma once

#include "core/layout/index_set.h"
#include "trace/format.h"

enum { OFFSETS_PER_RECORD = 256 };

struct selection_writer {
    size_t first_offset, used;
    uint64_t words[1 + 2 * SS_MAX_RANK + OFFSETS_PER_RECORD];
};

/* Only the sizes and strides of `piece` count. */
void selection_writer_start(struct selection_writer *writer, const struct operand_record *operand,
                            struct ss_layout piece);
void selection_writer_add(struct selection_writer *writer, int64_t offset);

/* Adds `shift` plus each offset of a prepared set, other than `skipped`. */
void selection_writer_add_set(struct selection_writer *writer, struct index_set *set, int64_t shift, int64_t skipped);

/* For runs of adjacent elements, which must ascend and not meet. `start` is in bytes. */
void selection_writer_start_runs(struct selection_writer *writer, const struct operand_record *operand);
void selection_writer_add_run(struct selection_writer *writer, int64_t start, int64_t count);

/* Ends the selection. */
void selection_writer_flush(struct selection_writer *writer);
