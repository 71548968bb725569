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

void selection_writer_flush(struct selection_writer *writer)
{
    trace_append(RECORD_SELECTION, 0, writer->words, writer->used);
    writer->used = writer->first_offset;
}
