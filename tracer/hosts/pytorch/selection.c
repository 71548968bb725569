#include "tracer/hosts/pytorch/selection.h"

#include <string.h>

void shape_append_dims(struct shape *shape, const struct operand_record *operand, int from, int to)
{
    for (int dim = from; dim < to; dim++)
        shape_append(shape, operand->dims[dim], operand->dims[operand->rank + dim]);
}

static int64_t saturated_product(int64_t a, int64_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? INT64_MAX : a;
}

int64_t shape_count(const struct shape *shape)
{
    int64_t count = 1;
    for (int dim = 0; dim < shape->rank; dim++)
        count = saturated_product(count, shape->sizes[dim]);
    return count;
}

/* Where `shape`, broadcast to `whole`, has the element at a flat position in `whole`. */
static int64_t broadcast_offset(const struct shape *shape, const struct shape *whole, int64_t position)
{
    int64_t offset = 0;
    for (int dim = shape->rank - 1, outer = whole->rank - 1; dim >= 0 && position; dim--, outer--) {
        int64_t size = whole->sizes[outer], rest = position < size ? 0 : position / size;
        if (shape->sizes[dim] != 1)
            offset += (position - rest * size) * shape->strides[dim];
        position = rest;
    }
    return offset;
}

static int64_t offset_at(const struct shape *shape, int64_t position)
{
    return broadcast_offset(shape, shape, position);
}

/* Widens `whole`. False if the two do not broadcast. */
static bool broadcast_with(struct shape *whole, const struct shape *shape)
{
    struct shape wider = {0};
    for (int back = whole->rank > shape->rank ? whole->rank : shape->rank; back > 0; back--) {
        int64_t size = back <= whole->rank ? whole->sizes[whole->rank - back] : 1;
        int64_t other = back <= shape->rank ? shape->sizes[shape->rank - back] : 1;
        if (size != other && size != 1 && other != 1)
            return false;
        shape_append(&wider, size == 1 ? other : size, size == 1 ? 0 : whole->strides[whole->rank - back]);
    }
    *whole = wider;
    return true;
}

static bool is_readable(const struct operand_record *tensor)
{
    struct ss_layout layout = operand_layout(tensor);
    struct ss_span span;
    layout.offset = tensor->offset;
    bool holds_indices = tensor->kind == STRIDESCOPE_INT ? tensor->itemsize >= sizeof(int32_t) : is_mask(tensor);
    return holds_indices && !tensor->device_type && !(tensor->storage_flags & STORAGE_GONE) &&
           ss_layout_span(&layout, &span) &&
           (span.begin == span.end || (span.begin >= 0 && (uint64_t)span.end <= tensor->storage_bytes));
}

static const char *value_at(const struct subscript *subscript, int64_t offset)
{
    return (const char *)subscript->tensor->data + subscript->tensor->offset + offset;
}

/* The first true position from `position` on, or the mask's length. */
static int64_t find_true(const struct subscript *mask, int64_t position)
{
    for (int64_t end = shape_count(&mask->values); position < end; position++)
        if (*value_at(mask, offset_at(&mask->values, position)))
            break;
    return position;
}

/* A mask runs along the last dimension of the walk, whose positions come in order. */
static int64_t next_of_mask(struct subscript *mask, int64_t position)
{
    bool goes_on = mask->true_count > 1 && position % mask->true_count;
    return mask->cursor = find_true(mask, goes_on ? mask->cursor + 1 : 0);
}

static int64_t read_integer(const struct subscript *subscript, const struct shape *walk, int64_t position)
{
    const char *value = value_at(subscript, broadcast_offset(&subscript->values, walk, position));
    int32_t narrow;
    int64_t wide;
    if (subscript->tensor->itemsize == sizeof narrow) {
        memcpy(&narrow, value, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, value, sizeof wide);
    return wide;
}

static bool find_offset(struct selection *selection, int64_t position, int64_t *offset)
{
    bool is_in_range = true;
    *offset = offset_at(&selection->walk, position);
    for (int i = 0; i < selection->subscript_count; i++) {
        struct subscript *subscript = &selection->subscripts[i];
        int64_t count = shape_count(&subscript->target);
        int64_t chosen = is_mask(subscript->tensor) ? next_of_mask(subscript, position)
                                                    : read_integer(subscript, &selection->walk, position);
        is_in_range &= chosen >= -count && chosen < count;
        if (is_in_range)
            *offset += offset_at(&subscript->target, chosen < 0 ? chosen + count : chosen);
    }
    return is_in_range;
}

static bool walk_with_mask(struct shape *walk, struct subscript *mask)
{
    int64_t end = shape_count(&mask->values);
    mask->true_count = 0;
    for (int64_t position = find_true(mask, 0); position < end; position = find_true(mask, position + 1))
        mask->true_count++;
    return broadcast_with(walk, &(struct shape){1, {mask->true_count}});
}

static bool plan_walk(struct selection *selection, int64_t most_steps)
{
    struct subscript *begin = selection->subscripts, *end = begin + selection->subscript_count;
    for (struct subscript *subscript = begin; subscript < end; subscript++) {
        if (shape_count(&subscript->values) > most_steps || !is_readable(subscript->tensor))
            return false;
        if (!(is_mask(subscript->tensor) ? walk_with_mask(&selection->walk, subscript)
                                         : broadcast_with(&selection->walk, &subscript->values)))
            return false;
    }
    /* A mask is scanned once for each row of the walk. */
    int64_t count = shape_count(&selection->walk);
    for (const struct subscript *mask = begin; mask < end; mask++)
        if (is_mask(mask->tensor) && mask->true_count &&
            saturated_product(count / mask->true_count, shape_count(&mask->values)) > most_steps)
            return false;
    return count <= most_steps;
}

void selection_report(struct selection *selection, const struct operand_record *operand, int64_t most_steps)
{
    if (!plan_walk(selection, most_steps))
        return;
    struct selection_writer writer;
    selection_writer_start(&writer, operand, shape_as_piece(&selection->piece));
    int64_t count = shape_count(&selection->walk);
    for (int64_t position = 0, offset; position < count; position++)
        if (find_offset(selection, position, &offset) && offset != selection->skipped_offset)
            selection_writer_add(&writer, offset);
    selection_writer_flush(&writer);
    selection->element_count = saturated_product(count, shape_count(&selection->piece));
}
