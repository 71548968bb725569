#include "tracer/hosts/pytorch/joins.h"

#include <string.h>

#include "tracer/hosts/pytorch/tensors.h"

static int64_t count_elements(const struct operand_record *operand, int without_dim)
{
    int64_t count = 1;
    for (int dim = 0; dim < operand->rank; dim++)
        count *= dim == without_dim ? 1 : operand->dims[dim];
    return count;
}

/* How far it reaches along the joined dimension, which it may lack. */
static int64_t length_of(const struct join *join, const struct operand_record *piece)
{
    return count_elements(piece, -1) / count_elements(&join->out.operand, join->dim);
}

/* Otherwise `out` is resized, and the pieces land elsewhere. */
static bool pieces_fill_output(const struct join *join, struct ivalues pieces)
{
    int64_t length = 0;
    for (const struct ivalue *item = pieces.begin; item < pieces.end; item++) {
        union operand_buffer piece;
        if (item->tag != TAG_TENSOR || describe_tensor(item->object, &piece.operand) != TENSOR_STRIDED)
            return false;
        length += length_of(join, &piece.operand);
    }
    return length == join->out.operand.dims[join->dim];
}

bool join_start(struct join *join, const struct torch_operator *op, const struct ivalue *arguments)
{
    size_t last = op->parameter_count - 1;
    struct operand_record *out = &join->out.operand;
    if (!(op->parameters[last].use & STRIDESCOPE_WRITE) || arguments[last].tag != TAG_TENSOR ||
        arguments->tag != torch.list_tag || describe_tensor(arguments[last].object, out) != TENSOR_STRIDED)
        return false;
    join->position = 0;
    join->dim = op->pattern == PATTERN_JOIN_COLUMNS ? out->rank > 1
                : op->pattern == PATTERN_JOIN_DEPTH ? 2
                                                    : dim_of_call(op, arguments, out->rank);
    return join->dim >= 0 && join->dim < out->rank && count_elements(out, -1) > 0 &&
           pieces_fill_output(join, list_items(arguments));
}

bool join_lands_on_itself(struct join *join, const struct operand_record *piece)
{
    struct ss_layout place = operand_layout(&join->out.operand), layout = operand_layout(piece);
    int64_t sizes[SS_MAX_RANK];
    place.sizes = memcpy(sizes, place.sizes, (size_t)place.rank * sizeof *sizes);
    place.offset += join->position * place.strides[join->dim];
    join->position += sizes[join->dim] = length_of(join, piece);
    return ss_layouts_are_identical(&place, &layout);
}
