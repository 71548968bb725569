/*
 * Operands whose spans meet. Most are rows or blocks of one matrix that share nothing, and are passed over here. Where
 * the source is a strided view of the destination's shape, the analyzer decides. Where it is picked by indices, reduced
 * or tiled, no layout says which element is read when, so the assignment is played through first.
 */
#include <sys/param.h>

#include "tracer/hosts/eigen/eigen.h"
#include "tracer/stack/stack.h"

typedef struct stridescope_eigen_step eigen_step;

enum { MAX_STEPS = 32 };

/* ---- Elements in the order in which Eigen writes them ---- */

struct lines {
    int64_t length, count, item_stride, stride;
};

static struct lines lines_of(const eigen_matrix *m, bool is_row_major)
{
    return is_row_major ? (struct lines){m->columns, m->rows, m->column_stride, m->row_stride}
                        : (struct lines){m->rows, m->columns, m->row_stride, m->column_stride};
}

/* Whether the order of writing is that of addresses, with no element on another. */
static bool ascends(const eigen_matrix *m)
{
    struct lines lines = lines_of(m, m->is_row_major);
    return (lines.length == 1 || lines.item_stride >= m->itemsize) &&
           (lines.count == 1 || lines.stride >= (lines.length - 1) * lines.item_stride + m->itemsize);
}

/* How many elements are written before the one at `address`; -1 if there is none. The matrix ascends. */
static int64_t position_of(const eigen_matrix *m, uintptr_t address)
{
    struct lines lines = lines_of(m, m->is_row_major);
    int64_t offset = (int64_t)(address - m->data);
    if (offset < 0)
        return -1;
    int64_t line = lines.count > 1 ? offset / lines.stride : 0;
    offset -= line * lines.stride;
    int64_t item = lines.length > 1 ? offset / lines.item_stride : 0;
    offset -= item * lines.item_stride;
    return line < lines.count && item < lines.length && offset < m->itemsize ? line * lines.length + item : -1;
}

/* ---- Quick answers ---- */

static int64_t longest_stride(const eigen_matrix *m)
{
    return MAX(m->rows > 1 ? m->row_stride : 0, m->columns > 1 ? m->column_stride : 0);
}

/* The bytes that a matrix covers in each `period`, if it is made of such lines; else more than that. */
static int64_t width_in(const eigen_matrix *m, int64_t period)
{
    return m->itemsize + (m->row_stride == period ? 0 : (m->rows - 1) * m->row_stride) +
           (m->column_stride == period ? 0 : (m->columns - 1) * m->column_stride);
}

/* Two blocks of one matrix that lie side by side, as its rows do when it is stored by columns. */
static bool lie_side_by_side(const eigen_matrix *a, const eigen_matrix *b)
{
    int64_t period = MAX(longest_stride(a), longest_stride(b));
    if (period <= 0 || (a->row_stride | a->column_stride | b->row_stride | b->column_stride) < 0)
        return false;
    int64_t distance = (int64_t)(b->data - a->data);
    if (distance <= -period || distance >= period)
        distance %= period;
    distance += distance < 0 ? period : 0;
    return distance >= width_in(a, period) && distance + width_in(b, period) <= period;
}

/* Each element is read from itself or from a later address. */
static bool reads_ahead(const eigen_matrix *destination, const eigen_matrix *read)
{
    return read->data >= destination->data && read->itemsize == destination->itemsize &&
           (destination->rows == 1 || read->row_stride >= destination->row_stride) &&
           (destination->columns == 1 || read->column_stride >= destination->column_stride);
}

/* ---- Steps ---- */

/* Turns `m`, the operand of a step, into what the step makes of it, apart from the sizes. False if that is no layout.
 */
static bool apply_step(const eigen_step *step, eigen_matrix *m)
{
    switch (step->kind) {
    case STRIDESCOPE_EIGEN_TRANSPOSE:
        *m = (eigen_matrix){m->data, m->columns, m->rows, m->column_stride, m->row_stride, m->itemsize, m->kind};
        return true;
    case STRIDESCOPE_EIGEN_OFFSET:
        m->data += (uintptr_t)(step->a * m->row_stride + step->b * m->column_stride);
        return true;
    case STRIDESCOPE_EIGEN_REVERSE:
        m->data += (uintptr_t)(MAX(step->a - 1, 0) * m->row_stride + MAX(step->b - 1, 0) * m->column_stride);
        m->row_stride *= step->a ? -1 : 1;
        m->column_stride *= step->b ? -1 : 1;
        return true;
    default:
        return false;
    }
}

/* The element of the source that each element of the destination reads, if a layout can say so. */
static bool find_layout(const eigen_matrix *destination, const eigen_step *step, eigen_matrix *m)
{
    for (; step; step = step->outer) {
        /* Only as the outermost step is it known how far a repetition goes. */
        if (step->kind == STRIDESCOPE_EIGEN_REPEAT && !step->outer && (step->a == 1 || step->a == destination->rows) &&
            (step->b == 1 || step->b == destination->columns)) {
            m->row_stride *= step->a != 1;
            m->column_stride *= step->b != 1;
        } else if (!apply_step(step, m)) {
            return false;
        }
    }
    m->rows = destination->rows;
    m->columns = destination->columns;
    return true;
}

/* ---- Playing an assignment through ---- */

struct rehearsal {
    const eigen_matrix *destination, *source;
    const eigen_step *steps[MAX_STEPS]; /* from the source outwards */
    int step_count;
    bool copies;
};

/* An element of what the first `depth` steps make of the source. */
struct element {
    int depth;
    int64_t row, column;
};

static struct element written_at(const struct rehearsal *rehearsal, int64_t position)
{
    const eigen_matrix *m = rehearsal->destination;
    return m->is_row_major ? (struct element){rehearsal->step_count, position / m->columns, position % m->columns}
                           : (struct element){rehearsal->step_count, position % m->rows, position / m->rows};
}

/* Goes inwards as far as the source, or a reduction. */
static struct element follow(const struct rehearsal *rehearsal, struct element at)
{
    for (; at.depth; at.depth--) {
        const eigen_step *step = rehearsal->steps[at.depth - 1];
        int64_t row = at.row, column = at.column;
        if (step->kind == STRIDESCOPE_EIGEN_TRANSPOSE)
            at.row = column, at.column = row;
        else if (step->kind == STRIDESCOPE_EIGEN_OFFSET)
            at.row += step->a, at.column += step->b;
        else if (step->kind == STRIDESCOPE_EIGEN_REVERSE)
            at.row = step->a ? step->a - 1 - row : row, at.column = step->b ? step->b - 1 - column : column;
        else if (step->kind == STRIDESCOPE_EIGEN_REPEAT)
            at.row %= step->a, at.column %= step->b;
        else if (step->kind == STRIDESCOPE_EIGEN_PICK)
            at.row = step->pick(step->expression, false, row), at.column = step->pick(step->expression, true, column);
        else
            break;
    }
    return at;
}

/* When the source's element is overwritten, or -1. */
static int64_t overwritten_at(const struct rehearsal *rehearsal, struct element at)
{
    const eigen_matrix *m = rehearsal->source;
    return position_of(rehearsal->destination,
                       m->data + (uintptr_t)(at.row * m->row_stride + at.column * m->column_stride));
}

/* Whether anything that the element is made of has changed before the write at `now`. */
static bool has_changed(const struct rehearsal *rehearsal, struct element at, int64_t now)
{
    at = follow(rehearsal, at);
    if (!at.depth) {
        int64_t then = overwritten_at(rehearsal, at);
        return then >= 0 && then < now &&
               !(rehearsal->copies &&
                 overwritten_at(rehearsal, follow(rehearsal, written_at(rehearsal, then))) == then);
    }
    const eigen_step *reduction = rehearsal->steps[at.depth - 1];
    for (int64_t index = 0; index < reduction->a + reduction->b; index++)
        if (has_changed(rehearsal,
                        (struct element){at.depth - 1, reduction->a ? index : at.row, reduction->a ? at.column : index},
                        now))
            return true;
    return false;
}

static bool reads_changed_element(const eigen_matrix *destination, const eigen_matrix *source, const eigen_step *step,
                                  bool copies)
{
    struct rehearsal rehearsal = {destination, source, .copies = copies};
    for (; step; step = step->outer) {
        if (rehearsal.step_count == MAX_STEPS)
            return false;
        rehearsal.steps[rehearsal.step_count++] = step;
    }
    for (int64_t now = 1; now < destination->rows * destination->columns; now++)
        if (has_changed(&rehearsal, written_at(&rehearsal, now), now))
            return true;
    return false;
}

/* ---- Reporting ---- */

static void report(unsigned use, const eigen_matrix *destination, const eigen_matrix *source, unsigned tolerance,
                   struct caller caller)
{
    unsigned op = use & STRIDESCOPE_EIGEN_OPERATOR_MASK;
    bool updates = op != STRIDESCOPE_EIGEN_ASSIGN && op != STRIDESCOPE_EIGEN_LIST;
    struct batch batch;
    batch_init(&batch);
    struct operand_record *pair[] = {
        eigen_add(&batch, destination, EIGEN_DESTINATION, STRIDESCOPE_WRITE | (updates ? STRIDESCOPE_READ : 0)),
        eigen_add(&batch, source, EIGEN_SOURCE, STRIDESCOPE_READ | tolerance),
    };
    /* Offsets that count from one address show how the two lie. */
    uint64_t begin = MIN(pair[0]->data, pair[1]->data);
    uint64_t end = MAX(pair[0]->data + pair[0]->storage_bytes, pair[1]->data + pair[1]->storage_bytes);
    for (int i = 0; i < 2; i++) {
        pair[i]->offset += (int64_t)(pair[i]->data - begin);
        pair[i]->data = begin;
        pair[i]->storage_bytes = end - begin;
    }
    unsigned traits = tolerance && use & STRIDESCOPE_EIGEN_COPIES ? STRIDESCOPE_COPIES : 0;
    operation_report(&batch, eigen_operator(use, traits), native_stack(caller));
}

static bool has_any_step(const eigen_step *step)
{
    while (step && step->kind != STRIDESCOPE_EIGEN_ANY)
        step = step->outer;
    return step;
}

static bool is_empty(const eigen_matrix *m)
{
    return m->rows < 1 || m->columns < 1;
}

void eigen_spans_meet(unsigned use, const eigen_matrix *destination, const eigen_matrix *source, const eigen_step *last)
{
    if (is_empty(destination) || is_empty(source) || lie_side_by_side(destination, source))
        return;
    bool has_no_order = use & STRIDESCOPE_EIGEN_RESIZES || has_any_step(last);
    /* A Map with strides that do not ascend is written in an order that neither we nor the analyzer follow. */
    if (!has_no_order && !ascends(destination))
        return;
    eigen_matrix read = *source;
    if (!has_no_order && find_layout(destination, last, &read)) {
        if (!reads_ahead(destination, &read))
            report(use, destination, &read, STRIDESCOPE_MAY_BE_OUTPUT | STRIDESCOPE_IN_ORDER, THIS_CALLER);
    } else if (has_no_order || reads_changed_element(destination, source, last, use & STRIDESCOPE_EIGEN_COPIES)) {
        report(use, destination, source, 0, THIS_CALLER);
    }
    /* This frame must outlast the calls. */
    __asm__ volatile("");
}

/*
 * In `m << a, b, m.col(0)` the new values are meant. It is a list that rearranges the matrix which goes wrong: one that
 * has already moved a part of it to another place.
 */
void eigen_list_reads(const eigen_matrix *destination, const eigen_matrix *source, int64_t row, int64_t column,
                      int64_t rows_begun)
{
    static __thread eigen_matrix moved_to;
    static __thread int64_t last_place;
    static __thread uintptr_t last_destination;
    if (is_empty(source))
        return;
    bool wraps = column == destination->columns;
    eigen_matrix place = *destination;
    place.data +=
        (uintptr_t)((row + (wraps ? rows_begun : 0)) * place.row_stride + (wraps ? 0 : column) * place.column_stride);
    place.rows = source->rows;
    place.columns = source->columns;

    int64_t number = row * (destination->columns + 1) + column;
    bool goes_on = number > last_place && destination->data == last_destination;
    if (goes_on && moved_to.data)
        report(STRIDESCOPE_EIGEN_LIST, &moved_to, source, 0, THIS_CALLER);
    if (!goes_on || !moved_to.data)
        moved_to = place.data == source->data ? (eigen_matrix){0} : place;
    last_place = number;
    last_destination = destination->data;
}
