#include "tracer/hosts/pytorch/indexing.h"

#include "tracer/hosts/pytorch/subscripts.h"
#include "tracer/record/selection_writer.h"

enum { FEW_STEPS = 64, MOST_STEPS = 1 << 22 };

static const int64_t NO_OFFSET = INT64_MIN;

static struct index_dims shape_of(const struct operand_record *operand)
{
    struct index_dims shape;
    shape.rank = 0;
    dims_append_range(&shape, operand_layout(operand), 0, operand->rank);
    return shape;
}

static void report_piece(const struct operand_record *operand, const struct index_dims *piece)
{
    struct selection_writer writer;
    selection_writer_start(&writer, operand, dims_layout(piece, 0, 1));
    selection_writer_add(&writer, 0);
    selection_writer_flush(&writer);
}

/* `tril_` clears what lies above a diagonal, and `triu_` what lies below. */
static bool report_triangle(struct indexed_call *call)
{
    const struct operand_record *self = call->self;
    int rows = self->rank - 2, columns = self->rank - 1;
    if (rows < 0)
        return false;
    struct index_dims matrix = {0};
    dims_append_range(&call->piece, operand_layout(self), 0, rows);
    dims_append_range(&matrix, operand_layout(self), rows, self->rank);
    if (dims_size(&matrix) > call->most_steps)
        return true;
    int64_t diagonal = call->arguments[call->op->dim].integer;
    struct selection_writer writer;
    selection_writer_start(&writer, self, dims_layout(&call->piece, 0, 1));
    for (int64_t row = 0; row < size_of(self, rows); row++)
        for (int64_t column = 0; column < size_of(self, columns); column++)
            if (call->op->pattern == PATTERN_ABOVE_DIAGONAL ? column - row > diagonal : column - row < diagonal)
                selection_writer_add(&writer, row * stride_of(self, rows) + column * stride_of(self, columns));
    selection_writer_flush(&writer);
    return true;
}

/* With `wrap`, a tall matrix gets further diagonals, which are not worked out. */
static void report_diagonal(const struct indexed_call *call)
{
    const struct operand_record *self = call->self;
    struct index_dims diagonal = {1, {INT64_MAX}};
    for (int dim = 0; dim < self->rank; dim++) {
        diagonal.sizes[0] = size_of(self, dim) < diagonal.sizes[0] ? size_of(self, dim) : diagonal.sizes[0];
        diagonal.strides[0] += stride_of(self, dim);
    }
    if (self->rank >= 2 && !(ivalue_is_set(&call->arguments[2]) && size_of(self, 0) > size_of(self, 1) + 1))
        report_piece(self, &diagonal);
}

static bool is_assignment(const struct indexed_call *call)
{
    return call->op->pattern == PATTERN_SUBSCRIPTS && !(call->self->use & STRIDESCOPE_READ);
}

/* A missing source is a Python number. */
static bool assigns_one_value(const struct indexed_call *call)
{
    struct index_dims shape = call->source ? shape_of(call->source) : (struct index_dims){0};
    return is_assignment(call) && dims_size(&shape) == 1;
}

/* In `x[:, columns] = x[:, :1]` the first column may be assigned to itself, which changes nothing. */
static int64_t offset_of_own_source(const struct indexed_call *call)
{
    const struct operand_record *source = call->source;
    if (!is_assignment(call) || !source || call->set.subscript_count != 1)
        return NO_OFFSET;
    struct ivalues items = list_items(&call->arguments[1]);
    int before = 0;
    while (!ivalue_is_set(&items.begin[before]))
        before++;
    const struct operand_record *index = find_operand(call->batch, 1, (size_t)before + 1);
    /* The source must repeat along the dimensions that the index gives to the result. */
    int end = source->rank - (call->self->rank - before - (is_mask(index) ? index->rank : 1));
    for (int dim = end - (is_mask(index) ? 1 : index->rank); dim < end; dim++)
        if (dim >= 0 && size_of(source, dim) != 1)
            return NO_OFFSET;
    struct ss_layout layout = operand_layout(source);
    bool is_piece = layouts_are_identical(layout, dims_layout(&call->piece, layout.offset, call->self->itemsize));
    return is_piece ? layout.offset - operand_layout(call->self).offset : NO_OFFSET;
}

static void report_index_set(struct indexed_call *call)
{
    if (!call->is_readable || !index_set_prepare(&call->set, call->most_steps))
        return;
    struct selection_writer writer;
    selection_writer_start(&writer, call->self, dims_layout(&call->piece, 0, 1));
    selection_writer_add_set(&writer, &call->set, 0, offset_of_own_source(call));
    selection_writer_flush(&writer);
    call->element_count = saturated_product(call->set.count, dims_size(&call->piece));
}

/* Returns whether the piece is known, even if its offsets are not. */
static bool report_self(struct indexed_call *call)
{
    enum pattern pattern = call->op->pattern;
    if (pattern == PATTERN_ABOVE_DIAGONAL || pattern == PATTERN_BELOW_DIAGONAL)
        return report_triangle(call);
    if (pattern == PATTERN_DIAGONAL) {
        report_diagonal(call);
        return false;
    }
    if (!find_subscripts(call))
        return false;
    report_index_set(call);
    return true;
}

/* A scatter reads as much of its source as the index covers, and a masked one an element for each that it writes. */
static void report_source(const struct indexed_call *call)
{
    const struct operand_record *source = call->source, *index = find_operand(call->batch, call->index_parameter, 0);
    struct index_dims piece = {0};
    if (call->op->pattern == PATTERN_ELEMENTS) {
        if (find_corner(source, index, -1, &piece))
            report_piece(source, &piece);
        return;
    }
    /* A source with gaps is copied whole. */
    int64_t count = call->element_count, step = source->itemsize;
    for (int dim = source->rank - 1; dim >= 0; step *= size_of(source, dim--))
        if (size_of(source, dim) > 1 && stride_of(source, dim) != step)
            return;
    dims_append(&piece, count, source->itemsize);
    if (count >= 0 && count <= step / source->itemsize)
        report_piece(source, &piece);
}

/* Takes the dimensions that only repeat out of the shape, and returns how often they do. */
static int64_t remove_repeats(struct index_dims *shape)
{
    struct index_dims repeats = {0};
    for (int dim = 0; dim < shape->rank; dim++) {
        if (!shape->strides[dim]) {
            dims_append(&repeats, shape->sizes[dim], 0);
            shape->sizes[dim] = 1;
        }
    }
    return dims_size(&repeats);
}

/* Whether the indices that share an element are all chosen together, so that a fill shows nowhere else. */
static bool chooses_repeats_together(const struct indexed_call *call)
{
    struct index_dims whole = shape_of(call->self), piece = call->piece;
    if (remove_repeats(&whole) != remove_repeats(&piece))
        return false;
    struct ss_layout rest = dims_layout(&whole, 0, call->self->itemsize);
    return strides_nest(&rest);
}

/* Masks are turned into integers first, except that `x[mask] = one_value` becomes a masked_fill_. */
static void tolerate_masks(const struct indexed_call *call)
{
    bool is_masked_fill =
        assigns_one_value(call) && !(call->source && call->source->device_type) && call->set.subscript_count == 1;
    struct ss_layout self = operand_layout(call->self);
    batch_for_each(operand, call->batch) {
        struct ss_layout mask = operand_layout(operand);
        if (operand->parameter == 1 && is_mask(operand) && (!is_masked_fill || ss_layouts_are_identical(&mask, &self)))
            operand->use |= STRIDESCOPE_MAY_OVERLAP;
    }
}

static void add_tolerances(const struct indexed_call *call)
{
    if (call->op->pattern == PATTERN_SUBSCRIPTS)
        tolerate_masks(call);
    /* If that value is one of the elements written, it is written over itself. */
    if (assigns_one_value(call) && call->source)
        call->source->use |= STRIDESCOPE_MAY_OVERLAP;
    if ((call->op->fills || assigns_one_value(call)) && chooses_repeats_together(call))
        call->self->use |= STRIDESCOPE_MAY_REPEAT;
}

void indexing_report(const struct torch_operator *op, const struct ivalue *arguments, struct batch *batch)
{
    struct indexed_call call;
    call.self = batch->spilled ? NULL : find_operand(batch, 0, 0);
    bool is_suspicious = batch_is_suspicious(batch);
    if (!call.self || !(is_suspicious || call.self->use & STRIDESCOPE_WRITE))
        return;
    call.op = op;
    call.arguments = arguments;
    call.batch = batch;
    call.index_parameter = op->dim == 1 ? 2 : 1;
    call.source = is_suspicious ? find_operand(batch, call.index_parameter + 1, 0) : NULL;
    call.most_steps = is_suspicious ? MOST_STEPS : FEW_STEPS;
    index_set_init(&call.set);
    call.piece.rank = 0;
    call.is_readable = true;
    call.element_count = -1;
    if (!report_self(&call) || !is_suspicious)
        return;
    if (call.source && call.source->use & STRIDESCOPE_PARTIAL)
        report_source(&call);
    add_tolerances(&call);
}
