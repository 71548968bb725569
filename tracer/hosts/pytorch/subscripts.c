#include "tracer/hosts/pytorch/subscripts.h"

struct operand_record *find_operand(const struct batch *batch, size_t parameter, size_t item)
{
    batch_for_each(operand, batch) {
        if (operand->parameter == parameter && operand->item == item)
            return operand->rank <= INDEX_MAX_RANK ? operand : NULL;
    }
    return NULL;
}

static bool is_readable_index(const struct operand_record *tensor)
{
    struct ss_layout layout = operand_layout(tensor);
    struct ss_span span;
    layout.offset = tensor->offset;
    bool holds_indices = tensor->kind == STRIDESCOPE_INT ? tensor->itemsize >= sizeof(int32_t) : is_mask(tensor);
    return holds_indices && !tensor->device_type && !(tensor->storage_flags & STORAGE_GONE) &&
           ss_layout_span(&layout, &span) &&
           (span.begin == span.end || (span.begin >= 0 && (uint64_t)span.end <= tensor->storage_bytes));
}

/* It has no dimensions yet. */
static struct subscript *add_subscript(struct indexed_call *call, const struct operand_record *tensor)
{
    struct ss_layout first = {operand_layout(tensor).offset, tensor->itemsize};
    call->is_readable &= is_readable_index(tensor);
    return index_set_add(&call->set, is_mask(tensor) ? INDEX_MASK : INDEX_SIGNED, first, first);
}

/* They choose among the dimensions of `self` from `from` up to `to`. */
static bool add_integers(struct indexed_call *call, const struct operand_record *index, int from, int to)
{
    if (is_mask(index) || from < 0 || to > call->self->rank)
        return false;
    struct subscript *subscript = add_subscript(call, index);
    dims_append_range(&subscript->values, operand_layout(index), 0, index->rank);
    dims_append_range(&subscript->target, operand_layout(call->self), from, to);
    return true;
}

/* It covers the dimensions of `self` from `from` on. Those along which it repeats belong to the piece, if allowed. */
static bool add_mask(struct indexed_call *call, const struct operand_record *mask, int from, bool is_alone)
{
    if (!is_mask(mask) || from < 0 || from + mask->rank > call->self->rank)
        return false;
    struct subscript *subscript = add_subscript(call, mask);
    for (int dim = 0; dim < mask->rank; dim++) {
        if (is_alone && (size_of(mask, dim) == 1 || (size_of(mask, dim) && !stride_of(mask, dim)))) {
            dims_append_range(&call->piece, operand_layout(call->self), from + dim, from + dim + 1);
        } else if (size_of(mask, dim) == size_of(call->self, from + dim)) {
            dims_append_range(&subscript->values, operand_layout(mask), dim, dim + 1);
            dims_append_range(&subscript->target, operand_layout(call->self), from + dim, from + dim + 1);
        } else {
            return false;
        }
    }
    return true;
}

static bool choose_by_subscripts(struct indexed_call *call)
{
    if (call->arguments[1].tag != torch.list_tag)
        return false;
    struct ivalues items = list_items(&call->arguments[1]);
    if (items.end - items.begin > INDEX_MAX_RANK)
        return false;
    int dim = 0, tensor_count = 0;
    for (const struct ivalue *item = items.begin; item < items.end; item++)
        tensor_count += ivalue_is_set(item);
    for (const struct ivalue *item = items.begin; item < items.end; item++) {
        const struct operand_record *index = find_operand(call->batch, 1, (size_t)(item - items.begin) + 1);
        if (!ivalue_is_set(item) && dim < call->self->rank)
            dims_append_range(&call->piece, operand_layout(call->self), dim, dim + 1);
        else if (!index || !(is_mask(index) ? add_mask(call, index, dim, tensor_count == 1)
                                            : add_integers(call, index, dim, dim + 1)))
            return false;
        dim += index && is_mask(index) ? index->rank : 1;
    }
    dims_append_range(&call->piece, operand_layout(call->self), dim, call->self->rank);
    return true;
}

static bool choose_slices(struct indexed_call *call, const struct operand_record *index, int dim)
{
    if (!add_integers(call, index, dim, dim + 1))
        return false;
    dims_append_range(&call->piece, operand_layout(call->self), 0, dim);
    dims_append_range(&call->piece, operand_layout(call->self), dim + 1, call->self->rank);
    return true;
}

bool find_corner(const struct operand_record *operand, const struct operand_record *index, int free_dim,
                 struct index_dims *corner)
{
    if (index->rank != operand->rank)
        return false;
    for (int dim = 0; dim < index->rank; dim++) {
        if (dim != free_dim && size_of(index, dim) > size_of(operand, dim))
            return false;
        dims_append(corner, size_of(index, dim), dim == free_dim ? 0 : stride_of(operand, dim));
    }
    return true;
}

static bool choose_by_index(struct indexed_call *call)
{
    const struct operand_record *self = call->self, *index = find_operand(call->batch, call->index_parameter, 0);
    if (!index)
        return false;
    int dim = dim_of_call(call->op, call->arguments, self->rank);
    switch (call->op->pattern) {
    case PATTERN_SLICES:
        return choose_slices(call, index, dim);
    case PATTERN_ELEMENTS:
        return add_integers(call, index, dim, dim + 1) && find_corner(self, index, dim, &call->set.walk);
    case PATTERN_FLAT:
        return add_integers(call, index, 0, self->rank);
    default:
        dims_append_range(&call->piece, operand_layout(self), 0, self->rank - index->rank);
        return add_mask(call, index, self->rank - index->rank, true);
    }
}

bool find_subscripts(struct indexed_call *call)
{
    return call->op->pattern == PATTERN_SUBSCRIPTS ? choose_by_subscripts(call) : choose_by_index(call);
}
