#include "tracer/hosts/pytorch/indexing.h"

#include "tracer/hosts/pytorch/subscripts.h"

enum { FEW_STEPS = 64, MOST_STEPS = 1 << 22 };

static struct shape shape_of(const struct operand_record *operand)
{
    struct shape shape;
    shape.rank = 0;
    shape_append_dims(&shape, operand, 0, operand->rank);
    return shape;
}

static struct ss_layout layout_of(const struct shape *shape, const struct operand_record *operand)
{
    return (struct ss_layout){0, operand->itemsize, shape->rank, shape->sizes, shape->strides};
}

static void report_piece(const struct operand_record *operand, const struct shape *piece)
{
    struct selection_writer writer;
    selection_writer_start(&writer, operand, shape_as_piece(piece));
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
    struct shape matrix = {0};
    shape_append_dims(&call->selection.piece, self, 0, rows);
    shape_append_dims(&matrix, self, rows, self->rank);
    if (shape_count(&matrix) > call->most_steps)
        return true;
    int64_t diagonal = call->arguments[call->op->dim].integer;
    struct selection_writer writer;
    selection_writer_start(&writer, self, shape_as_piece(&call->selection.piece));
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
    struct shape diagonal = {1, {INT64_MAX}};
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
    struct shape shape = call->source ? shape_of(call->source) : (struct shape){0};
    return is_assignment(call) && shape_count(&shape) == 1;
}

/* In `x[:, columns] = x[:, :1]` the first column may be assigned to itself, which changes nothing. */
static void skip_own_source(struct indexed_call *call)
{
    struct selection *selection = &call->selection;
    const struct operand_record *source = call->source;
    if (!is_assignment(call) || !source || selection->subscript_count != 1)
        return;
    const struct operand_record *index = selection->subscripts->tensor;
    struct ivalues items = list_items(&call->arguments[1]);
    int before = 0;
    while (!ivalue_is_set(&items.begin[before]))
        before++;
    /* The source must repeat along the dimensions that the index gives to the result. */
    int end = source->rank - (call->self->rank - before - (is_mask(index) ? index->rank : 1));
    for (int dim = end - (is_mask(index) ? 1 : index->rank); dim < end; dim++)
        if (dim >= 0 && size_of(source, dim) != 1)
            return;
    struct ss_layout layout = operand_layout(source), piece = layout_of(&selection->piece, call->self);
    piece.offset = layout.offset;
    if (ss_layouts_are_identical(&layout, &piece))
        selection->skipped_offset = layout.offset - operand_layout(call->self).offset;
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
    skip_own_source(call);
    selection_report(&call->selection, call->self, call->most_steps);
    return true;
}

/* A scatter reads as much of its source as the index covers, and a masked one an element for each that it writes. */
static void report_source(const struct indexed_call *call)
{
    const struct operand_record *source = call->source, *index = find_operand(call->batch, call->index_parameter, 0);
    struct shape piece = {0};
    if (call->op->pattern == PATTERN_ELEMENTS) {
        if (find_corner(source, index, -1, &piece))
            report_piece(source, &piece);
        return;
    }
    /* A source with gaps is copied whole. */
    int64_t count = call->selection.element_count, step = source->itemsize;
    for (int dim = source->rank - 1; dim >= 0; step *= size_of(source, dim--))
        if (size_of(source, dim) > 1 && stride_of(source, dim) != step)
            return;
    shape_append(&piece, count, source->itemsize);
    if (count >= 0 && count <= step / source->itemsize)
        report_piece(source, &piece);
}

/* Takes the dimensions that only repeat out of the shape, and returns how often they do. */
static int64_t remove_repeats(struct shape *shape)
{
    struct shape repeats = {0};
    for (int dim = 0; dim < shape->rank; dim++) {
        if (!shape->strides[dim]) {
            shape_append(&repeats, shape->sizes[dim], 0);
            shape->sizes[dim] = 1;
        }
    }
    return shape_count(&repeats);
}

/* Whether the indices that share an element are all chosen together, so that a fill shows nowhere else. */
static bool chooses_repeats_together(const struct indexed_call *call)
{
    struct shape whole = shape_of(call->self), piece = call->selection.piece;
    if (remove_repeats(&whole) != remove_repeats(&piece))
        return false;
    struct ss_layout rest = layout_of(&whole, call->self);
    return strides_nest(&rest);
}

/* Masks are turned into integers first, except that `x[mask] = one_value` becomes a masked_fill_. */
static void tolerate_masks(const struct indexed_call *call)
{
    bool is_masked_fill =
        assigns_one_value(call) && !(call->source && call->source->device_type) && call->selection.subscript_count == 1;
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
    selection_init(&call.selection);
    if (!report_self(&call) || !is_suspicious)
        return;
    if (call.source && call.source->use & STRIDESCOPE_PARTIAL)
        report_source(&call);
    add_tolerances(&call);
}
