#include "tracer/record/selection_writer.h"

#include <string.h>

#include "tracer/record/trace.h"

void selection_writer_start(struct selection_writer *writer, const struct operand_record *operand,
                            struct ss_layout piece)
{
    struct selection_record record = {operand->parameter, (uint8_t)piece.rank, .item = operand->item};
    size_t rank = (size_t)piece.rank;
    memcpy(writer->words, &record, sizeof record);
    for (size_t dim = 0; dim < rank; dim++) {
        writer->words[1 + dim] = (uint64_t)piece.sizes[dim];
        writer->words[1 + rank + dim] = (uint64_t)piece.strides[dim];
    }
    writer->used = writer->first_offset = 1 + 2 * rank;
}

void selection_writer_add(struct selection_writer *writer, int64_t offset)
{
    if (writer->used == writer->first_offset + OFFSETS_PER_RECORD)
        selection_writer_flush(writer);
    writer->words[writer->used++] = (uint64_t)offset;
}

void selection_writer_add_set(struct selection_writer *writer, struct index_set *set, int64_t shift, int64_t skipped)
{
    for (int64_t position = 0, offset; position < set->count; position++)
        if (index_set_offset(set, position, &offset) && offset != skipped)
            selection_writer_add(writer, shift + offset);
}

void selection_writer_start_runs(struct selection_writer *writer, const struct operand_record *operand)
{
    int64_t one = 1, stride = operand->itemsize;
    selection_writer_start(writer, operand, (struct ss_layout){.rank = 1, .sizes = &one, .strides = &stride});
    ((struct selection_record *)writer->words)->flags = SELECTION_OF_RUNS;
}

/* A record has room for an even number of words, so a run is never split. */
void selection_writer_add_run(struct selection_writer *writer, int64_t start, int64_t count)
{
    selection_writer_add(writer, start);
    selection_writer_add(writer, count);
}

void selection_writer_flush(struct selection_writer *writer)
{
    trace_append(RECORD_SELECTION, 0, writer->words, writer->used);
    writer->used = writer->first_offset;
}
