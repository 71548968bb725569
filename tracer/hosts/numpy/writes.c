#include "tracer/hosts/numpy/writes.h"

#include "tracer/hosts/numpy/records.h"

enum { FEW_PICKS = 64, MOST_PICKS = 1 << 22 };

static const struct blind_spot unknown_picks = {
    "index", "an assignment to overlapping memory had an index that could not be followed",
    "Index with integers, slices, and arrays of at most 4,194,304 entries."};

/* Row by row, so that rows with no gaps are compared as fast as they are copied. */
static OUT_OF_LINE bool hold_equal_bytes(struct ss_layout to, struct ss_layout from)
{
    struct grid spread;
    if (!grid_broadcast(from, to, &spread))
        return false;
    from = grid_layout(&spread);
    while (to.rank && to.strides[to.rank - 1] == to.itemsize && from.strides[to.rank - 1] == to.itemsize)
        to.itemsize *= to.sizes[from.rank = --to.rank];
    struct walk targets, sources;
    walk_start(&targets, to);
    walk_start(&sources, from);
    for (int64_t left = layout_size(to); left > 0; left--)
        if (memcmp((const void *)walk_next(&targets), (const void *)walk_next(&sources), (size_t)to.itemsize) != 0)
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
    /* Stale bytes make a call urgent, and must not be read here. */
    if (call->is_urgent || !has_changed_unseen(to, from))
        call->op++;
}

static void add_copy(struct numpy_call *call, const struct array *array, const struct part *part,
                     const struct array *source)
{
    struct ss_layout to = part ? part->layout : array_layout(array), from = array_layout(source);
    unsigned use = READS;
    if (assignment_is_unguarded(to, from) && dtype_kind(array->dtype) != 'V') {
        struct ledger ledger = ledger_between(to, from);
        if (ledger_assign(&ledger, to, from, have_one_type(array, source), NULL))
            use = STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT;
        ledger_free(&ledger);
    }
    call_add_array(call, DESTINATION, WRITES, array, part, 0);
    call_add_array(call, VALUE, use, source, NULL, 0);
    call_as_copy(call, to, from);
}

/* NumPy assigns the items of nested lists one by one, if their shape is the destination's. */
static OUT_OF_LINE void add_items(struct numpy_call *call, struct ledger *ledger, struct ss_layout to, PyObject *value,
                                  uint32_t item)
{
    const struct array *source = as_array(value);
    if (source) {
        bool goes_wrong = source->rank == to.rank && is_unguarded(LOOP_PIECES) &&
                          ledger_assign(ledger, to, array_layout(source), have_one_type(call->written, source), NULL);
        call_add_array(call, VALUE, read_use(goes_wrong), source, NULL, item);
        return;
    }
    struct python_items list = python_items(value);
    if (!list.count)
        ledger_fill(ledger, to);
    for (ssize_t i = 0; to.rank && list.count == to.sizes[0] && i < list.count; i++) {
        struct ss_layout row = {to.offset + i * to.strides[0], to.itemsize, to.rank - 1, to.sizes + 1, to.strides + 1};
        add_items(call, ledger, row, list.items[i], item ? item : (uint32_t)i + 1);
    }
}

static OUT_OF_LINE bool list_may_meet(struct ss_layout to, PyObject *value, int depth)
{
    if (as_array(value))
        return layouts_may_meet(to, array_layout((struct array *)value));
    struct python_items list = python_items(value);
    for (ssize_t i = 0; depth < to.rank && i < list.count; i++)
        if (list_may_meet(to, list.items[i], depth + 1))
            return true;
    return false;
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
    if (dtype_kind(array->dtype) == 'V' && as_record(value)) {
        call_add_array(call, DESTINATION, WRITES, array, part, 0);
        call_add_record(call, VALUE, READS, as_record(value));
        call_as_copy(call, to, record_layout(as_record(value)));
        return;
    }
    bool is_list = to.rank && python_items(value).count > 0;
    call_add_array(call, DESTINATION, is_list ? WRITES : WRITES | STRIDESCOPE_MAY_REPEAT, array, part, 0);
    if (is_list && !takes_objects && list_may_meet(to, value, 0)) {
        struct ledger ledger = ledger_over(to);
        add_items(call, &ledger, to, value, 0);
        ledger_free(&ledger);
    } else if (is_list) {
        call_add(call, VALUE, READS, value);
    }
}

int64_t picks_limit(const struct array *array, PyObject *value, PyObject *other)
{
    struct ss_layout layout = array_layout(array);
    return !strides_nest(&layout) || arrays_may_meet(array, value) || arrays_may_meet(array, other) ? MOST_PICKS
                                                                                                    : FEW_PICKS;
}

OUT_OF_LINE void add_scatter(struct numpy_call *call, const struct array *array, const struct picks *picks,
                             PyObject *value, const struct ss_layout *from, enum pace pace)
{
    struct ss_layout layout = array_layout(array);
    bool may_meet = from && arrays_may_meet(array, value), goes_wrong = false;
    if (picks && may_meet) {
        struct ledger ledger = ledger_between(layout, *from);
        goes_wrong = ledger_scatter(&ledger, picks, *from, have_one_type(array, (struct array *)value), pace);
        ledger_free(&ledger);
    } else if (!picks && (may_meet || !strides_nest(&layout))) {
        call->blind_spot = &unknown_picks;
    }
    call->picks = picks;
    call_add_array(call, DESTINATION, picks ? WRITES_SOME : WRITES_SOME | STRIDESCOPE_MAY_REPEAT, array, NULL, 0);
    call_add(call, VALUE, read_use(goes_wrong), value);
}

void add_mask(struct numpy_call *call, const struct array *array, const struct array *mask)
{
    struct ledger ledger = ledger_over(array_layout(mask));
    bool goes_wrong = arrays_may_meet(array, (PyObject *)mask) && is_unguarded(LOOP_FULL_MASK) &&
                      !layouts_are_identical(array_layout(array), array_layout(mask)) &&
                      ledger_follow_mask(&ledger, array_layout(array), array_layout(mask));
    ledger_free(&ledger);
    call_add_array(call, KEY, read_use(goes_wrong), mask, NULL, 0);
}
