#include "tracer/hosts/pytorch/subscripts.h"

struct operand_record *find_operand(const struct batch *batch, size_t parameter, size_t item)
{
    batch_for_each(operand, batch) {
        if (operand->parameter == parameter && operand->item == item)
            return operand->rank <= SHAPE_MAX_RANK ? operand : NULL;
    }
    return NULL;
}

static struct subscript *add_subscript(struct selection *selection, const struct operand_record *tensor)
{
    struct subscript *subscript = &selection->subscripts[selection->subscript_count++];
    subscript->tensor = tensor;
    subscript->values.rank = subscript->target.rank = 0;
    return subscript;
}

/* They choose among the dimensions of `self` from `from` up to `to`. */
static bool add_integers(struct indexed_call *call, const struct operand_record *index, int from, int to)
{
    if (is_mask(index) || from < 0 || to > call->self->rank)
        return false;
    struct subscript *subscript = add_subscript(&call->selection, index);
    shape_append_dims(&subscript->values, index, 0, index->rank);
    shape_append_dims(&subscript->target, call->self, from, to);
    return true;
}

/* It covers the dimensions of `self` from `from` on. Those along which it repeats belong to the piece, if allowed. */
static bool add_mask(struct indexed_call *call, const struct operand_record *mask, int from, bool is_alone)
{
    if (!is_mask(mask) || from < 0 || from + mask->rank > call->self->rank)
        return false;
    struct subscript *subscript = add_subscript(&call->selection, mask);
    for (int dim = 0; dim < mask->rank; dim++) {
        if (is_alone && (size_of(mask, dim) == 1 || (size_of(mask, dim) && !stride_of(mask, dim)))) {
            shape_append_dims(&call->selection.piece, call->self, from + dim, from + dim + 1);
        } else if (size_of(mask, dim) == size_of(call->self, from + dim)) {
            shape_append_dims(&subscript->values, mask, dim, dim + 1);
            shape_append_dims(&subscript->target, call->self, from + dim, from + dim + 1);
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
    if (items.end - items.begin > SHAPE_MAX_RANK)
        return false;
    int dim = 0, tensor_count = 0;
    for (const struct ivalue *item = items.begin; item < items.end; item++)
        tensor_count += ivalue_is_set(item);
    for (const struct ivalue *item = items.begin; item < items.end; item++) {
        const struct operand_record *index = find_operand(call->batch, 1, (size_t)(item - items.begin) + 1);
        if (!ivalue_is_set(item) && dim < call->self->rank)
            shape_append_dims(&call->selection.piece, call->self, dim, dim + 1);
        else if (!index || !(is_mask(index) ? add_mask(call, index, dim, tensor_count == 1)
                                            : add_integers(call, index, dim, dim + 1)))
            return false;
        dim += index && is_mask(index) ? index->rank : 1;
    }
    shape_append_dims(&call->selection.piece, call->self, dim, call->self->rank);
    return true;
}

static bool choose_slices(struct indexed_call *call, const struct operand_record *index, int dim)
{
    if (!add_integers(call, index, dim, dim + 1))
        return false;
    shape_append_dims(&call->selection.piece, call->self, 0, dim);
    shape_append_dims(&call->selection.piece, call->self, dim + 1, call->self->rank);
    return true;
}

bool find_corner(const struct operand_record *operand, const struct operand_record *index, int free_dim,
                 struct shape *corner)
{
    if (index->rank != operand->rank)
        return false;
    for (int dim = 0; dim < index->rank; dim++) {
        if (dim != free_dim && size_of(index, dim) > size_of(operand, dim))
            return false;
        shape_append(corner, size_of(index, dim), dim == free_dim ? 0 : stride_of(operand, dim));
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
        return add_integers(call, index, dim, dim + 1) && find_corner(self, index, dim, &call->selection.walk);
    case PATTERN_FLAT:
        return add_integers(call, index, 0, self->rank);
    default:
        shape_append_dims(&call->selection.piece, self, 0, self->rank - index->rank);
        return add_mask(call, index, self->rank - index->rank, true);
    }
}

bool find_subscripts(struct indexed_call *call)
{
    return call->op->pattern == PATTERN_SUBSCRIPTS ? choose_by_subscripts(call) : choose_by_index(call);
}
