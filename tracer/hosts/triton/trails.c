#include "tracer/hosts/triton/trails.h"

#include "tracer/record/definitions.h"

enum { LEAST_COMPARED_OFFSETS = 3 };

void trail_add(struct trail *trail, const struct compiled_operand *operand, int64_t address, bool is_store,
               bool is_compared)
{
    struct ss_layout layout = layout_of(operand);
    struct ss_span span = span_of(layout);
    trail->has_first |= address == span.begin;
    trail->has_last |= address == span.end - layout.itemsize;
    if (is_compared) {
        trail->offsets = id_mix(trail->offsets, (uint64_t)((address - layout.offset) / layout.itemsize) + 1);
        trail->offset_count++;
    }
    if (packing_of(layout) == PACKING_STRIDED)
        strides_follow_access(&trail->strays, layout, address, is_store);
}

void trail_add_block(struct trail *trail, int64_t first, int64_t last)
{
    if (!trail->first_block.begin)
        trail->first_block = (struct ss_span){first, last};
    else if (!trail->second_block && first != trail->first_block.begin)
        trail->second_block = first;
}

/* A kernel that transposes a square matrix on purpose can reach two operands at the same offsets too. */
static bool may_be_transposed_on_purpose(const struct compiled_call *call, struct ss_layout layout)
{
    for (int dim = 0; dim < layout.rank; dim++)
        for (int other = 0; other < dim; other++)
            if (layout.sizes[dim] > 1 && layout.sizes[dim] == layout.sizes[other])
                return strides_are_partly_told(call, layout);
    return false;
}

/* Such a kernel takes a row at a time, and finds each where it would lie in row-major order. */
static bool steps_by_packed_rows(const struct compiled_call *call, const struct compiled_operand *operand,
                                 const struct trail *trail, bool has_reductions)
{
    struct ss_layout layout = layout_of(operand);
    int64_t length = layout.sizes[layout.rank - 1], rows = layout_size(layout) / length,
            bytes = length * layout.itemsize;
    if (length == 1 || layout.strides[layout.rank - 1] == layout.itemsize ||
        trail->first_block.begin != layout.offset ||
        trail->first_block.end != layout.offset + bytes - layout.itemsize ||
        trail->second_block != layout.offset + bytes || call_has_number(call, layout_size(layout)))
        return false;
    for (int dim = 0; dim < layout.rank; dim++)
        if (layout.sizes[dim] > 1 && layout.strides[dim] == bytes)
            return false;
    /* An operand with an element for each row or column shows that rows mean something to the kernel. */
    FOR_EACH_OPERAND(other, call)
        has_reductions |= layout_size(layout_of(other)) == rows || layout_size(layout_of(other)) == length;
    return has_reductions;
}

static void judge_order(struct compiled_call *call, int index, const struct trail *trails, const uint64_t *related,
                        bool has_reductions)
{
    struct compiled_operand *operand = &call->operands[index];
    const struct trail *trail = &trails[index];
    for (int other = 0; other < call->facts.count; other++)
        if (other != index && trail->offset_count >= LEAST_COMPARED_OFFSETS &&
            trails[other].offsets == trail->offsets && (!related || (other < 64 && related[index] >> other & 1)) &&
            !may_be_transposed_on_purpose(call, layout_of(operand)))
            strides_note_same_offsets(operand, &call->operands[other]);
    if (!operand->facts.evidence && steps_by_packed_rows(call, operand, trail, has_reductions))
        operand->facts.evidence = STRIDES_PACKED_STEP;
}

void trails_judge(struct compiled_call *call, const struct trail *trails, const uint64_t *related, bool has_reductions)
{
    for (int i = 0; i < call->facts.count; i++) {
        enum packing packing = packing_of(layout_of(&call->operands[i]));
        if (packing == PACKING_STRIDED)
            strides_judge_accesses(&call->operands[i], &trails[i].strays);
        else if (packing == PACKING_PERMUTED)
            judge_order(call, i, trails, related, has_reductions);
    }
}
