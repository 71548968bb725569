#include "tracer/hosts/numpy/writes.h"

#include "tracer/hosts/numpy/records.h"
#include "tracer/python/arrays.h"
#include "tracer/python/frames.h"

enum { FEW_INDICES = 64, MOST_INDICES = 1 << 22 };

const struct blind_spot unknown_elements = {
    "indices", "an assignment to overlapping memory had an index or a value that could not be followed",
    "Use integers, slices, and arrays of at most 4,194,304 indices; or assign a `copy()`."};

/* Row by row, so that rows with no gaps are compared as fast as they are copied. */
static OUT_OF_LINE bool hold_equal_bytes(struct ss_layout to, struct ss_layout source)
{
    int64_t strides[SS_MAX_RANK];
    struct ss_layout from;
    if (to.rank < 0)
        __builtin_unreachable(); /* for the static analyzer */
    if (!layout_broadcast(&source, &to, strides, &from))
        return false;
    while (to.rank > 0 && to.strides[to.rank - 1] == to.itemsize && from.strides[to.rank - 1] == to.itemsize)
        to.itemsize *= to.sizes[from.rank = --to.rank];
    struct layout_iterator targets, sources;
    iterator_start(&targets, to);
    iterator_start(&sources, from);
    for (int64_t left = layout_size(to); left > 0; left--)
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): an array that has elements has an address
        if (memcmp((const void *)iterator_next(&targets), (const void *)iterator_next(&sources), (size_t)to.itemsize) !=
            0)
            return false;
    return true;
}

/* A copy that undoes the last one only looks like a failed swap if unseen code has changed the bytes in between. */
static bool has_changed_unseen(struct ss_layout to, struct ss_layout from)
{
    static int64_t last_to, last_from;
    bool copies_back = to.offset == last_from && from.offset == last_to && to.itemsize == from.itemsize &&
                       layout_size(to) == layout_size(from);
    last_to = to.offset;
    last_from = from.offset;
    return copies_back && !hold_equal_bytes(to, from);
}

static void call_as_copy(struct numpy_call *call, struct ss_layout to, struct ss_layout from)
{
    /* Stale bytes make a call begin early, and must not be read here. */
    if (call->begins_early || !has_changed_unseen(to, from))
        call->op++;
}

static void add_copy(struct numpy_call *call, const struct array *array, const struct part *part,
                     const struct array *source)
{
    struct ss_layout to = part ? part->layout : array_layout(array), from = array_layout(source);
    bool goes_wrong =
        dtype_kind(array->dtype) != 'V' && assignment_goes_wrong(to, from, have_one_type(array, source), NULL);
    call_add_array(call, DESTINATION, WRITES, array, part, 0);
    call_add_array(call, VALUE, goes_wrong ? STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT : READS, source, NULL, 0);
    call_as_copy(call, to, from);
}

static OUT_OF_LINE bool add_foreign_copy(struct numpy_call *call, const struct array *array, const struct part *part,
                                         PyObject *value)
{
    union operand_buffer source;
    if (!describe_foreign(value, &source.operand))
        return false;
    struct ss_layout to = part ? part->layout : array_layout(array), from = operand_layout(&source.operand);
    bool goes_wrong = assignment_goes_wrong(to, from, to.itemsize == from.itemsize, NULL);
    call_add_array(call, DESTINATION, WRITES, array, part, 0);
    call_add(call, VALUE, goes_wrong ? STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT : READS, value);
    call_as_copy(call, to, from);
    return true;
}

/* NumPy assigns the items of nested lists one by one, if their shape is the destination's. */
static void replay_items(struct numpy_call *call, struct shadow *shadow, struct ss_layout to, PyObject *value,
                         uint32_t item)
{
    const struct array *source = as_array(value);
    if (source) {
        bool goes_wrong = source->rank == to.rank &&
                          replay_assignment(shadow, to, array_layout(source), have_one_type(call->written, source));
        call_add_array(call, VALUE, read_use(goes_wrong), source, NULL, item);
        return;
    }
    struct python_items list = python_items(value);
    if (!list.count)
        replay_fill(shadow, to);
    for (ssize_t i = 0; to.rank && list.count == to.sizes[0] && i < list.count; i++)
        replay_items(call, shadow, row_of(to, i), list.items[i], item ? item : (uint32_t)i + 1);
}

static bool holds_bytes_of(PyObject *value, struct ss_layout layout, int depth)
{
    if (as_array(value))
        return may_share_bytes(layout, array_layout((struct array *)value));
    struct python_items list = python_items(value);
    for (ssize_t i = 0; depth > 0 && i < list.count; i++)
        if (holds_bytes_of(list.items[i], layout, depth - 1))
            return true;
    return false;
}

/* Whether an item may be read after an earlier one, or a part of itself, has landed on it. */
static bool items_need_replay(struct ss_layout to, struct python_items list)
{
    int64_t sizes[SS_MAX_RANK];
    struct ss_layout written = to;
    written.sizes = memcpy(sizes, to.sizes, (size_t)to.rank * sizeof *sizes);
    for (ssize_t i = 0; list.count == to.sizes[0] && i < list.count; i++) {
        const struct array *source = as_array(list.items[i]);
        sizes[0] = source ? i : i + 1;
        if (holds_bytes_of(list.items[i], written, to.rank - 1) ||
            (source && assignment_goes_wrong(row_of(to, i), array_layout(source), false, NULL)))
            return true;
    }
    return false;
}

static OUT_OF_LINE void add_items(struct numpy_call *call, struct ss_layout to, PyObject *list, bool takes_objects)
{
    SHADOW(shadow, span_of(to));
    if (!takes_objects && items_need_replay(to, python_items(list)))
        replay_items(call, &shadow, to, list, 0);
    else
        call_add(call, VALUE, READS, list);
}

void add_assignment(struct numpy_call *call, const struct array *array, const struct part *part, PyObject *value)
{
    struct ss_layout to = part ? part->layout : array_layout(array);
    /* An element of an array of objects takes a reference to the value, not its bytes. */
    bool takes_objects = dtype_kind(array->dtype) == 'O';
    if (as_array(value) && (to.rank || !takes_objects)) {
        add_copy(call, array, part, (struct array *)value);
        return;
    }
    const struct record *record = dtype_kind(array->dtype) == 'V' ? as_record(value) : NULL;
    if (record) {
        call_add_array(call, DESTINATION, WRITES, array, part, 0);
        call_add_record(call, VALUE, READS, record);
        call_as_copy(call, to, record_layout(record));
        return;
    }
    if (to.rank && array_types[1] && add_foreign_copy(call, array, part, value))
        return;
    bool is_list = to.rank && python_items(value).count > 0;
    call_add_array(call, DESTINATION, is_list ? WRITES : WRITES | STRIDESCOPE_MAY_REPEAT, array, part, 0);
    if (is_list)
        add_items(call, to, value, takes_objects);
}

static bool shares_bytes_with(const struct array *array, PyObject *other)
{
    return as_array(other) && may_share_bytes(array_layout(array), array_layout((struct array *)other));
}

int64_t selection_limit(const struct array *array, PyObject *value, PyObject *index)
{
    struct ss_layout layout = array_layout(array);
    bool matters = !strides_nest(&layout) || shares_bytes_with(array, value) ||
                   (!as_mask(index) && shares_bytes_with(array, index));
    return matters ? MOST_INDICES : FEW_INDICES;
}

OUT_OF_LINE void add_scatter(struct numpy_call *call, const struct array *array, struct selection *selection,
                             PyObject *value, const struct ss_layout *from, enum copy_order order)
{
    struct ss_layout layout = array_layout(array);
    bool may_meet = from && shares_bytes_with(array, value), may_repeat = !strides_nest(&layout);
    bool goes_wrong = selection && may_meet &&
                      scatter_goes_wrong(layout, selection, *from, have_one_type(array, as_array(value)), order);
    if (!selection && (may_meet || may_repeat))
        call->blind_spot = &unknown_elements;
    if (selection && (goes_wrong || may_repeat || selection->set.count <= FEW_INDICES))
        call->selection = selection;
    call_add_array(call, DESTINATION, call->selection ? WRITES_SOME : WRITES_SOME | STRIDESCOPE_MAY_REPEAT, array, NULL,
                   0);
    call_add(call, VALUE, read_use(goes_wrong), value);
}

void add_mask(struct numpy_call *call, const struct array *array, const struct array *mask)
{
    call_add_array(call, KEY, read_use(mask_goes_wrong(array_layout(array), array_layout(mask))), mask, NULL, 0);
}

void add_own_index(struct numpy_call *call, const struct array *array, struct selection *selection, PyObject *index)
{
    /* Indices of another type are converted first, which copies them. */
    bool goes_wrong = holds_positions(as_array(index)) && shares_bytes_with(array, index);
    if (goes_wrong && !selection) {
        call->blind_spot = &unknown_elements;
        goes_wrong = false;
    } else if (goes_wrong && array_size(as_array(index)) == selection->set.count && !selection->piece.rank) {
        goes_wrong =
            scatter_goes_wrong(array_layout(array), selection, array_layout(as_array(index)), false, ONE_BY_ONE);
    }
    call_add(call, KEY, read_use(goes_wrong), index);
}

static bool is_outside_numpy(const char *file)
{
    return strncmp(file, numpy.folder, strlen(numpy.folder)) != 0;
}

OUT_OF_LINE bool is_read_again(PyObject *input, PyObject *out, const char *function)
{
    const void *frame = input && as_array(out) && holds_bytes_of(input, array_layout(as_array(out)), SS_MAX_RANK)
                            ? python_running_frame()
                            : NULL;
    if (!frame || python_is_shim(frame))
        return false;
    char name[16];
    python_copy_string(FIELD(void *, python_code(frame), python_layout.code_name), name, sizeof name);
    return strcmp(name, function) == 0 && python_frame_outside(frame, is_outside_numpy) == frame;
}
