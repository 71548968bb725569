#include "tracer/hosts/numpy/hooks.h"
#include "tracer/hosts/numpy/unread.h"
#include "tracer/hosts/numpy/writes.h"
#include "tracer/python/slots.h"

static const struct numpy_operator set_item[] = {
    {"ndarray.__setitem__", 0, {{"self"}, {"value"}, {"key"}}},
    {"ndarray.__setitem__", STRIDESCOPE_COPIES, {{"self"}, {"value"}}},
};
static const struct numpy_operator set_flat = {"flatiter.__setitem__", 0, {{"self"}, {"value"}}};

static int (*real_set_item)(struct array *array, PyObject *key, PyObject *value);

static int run_set_item(struct numpy_call *call, struct array *array, PyObject *key, PyObject *value)
{
    call_start(call);
    return call_finish_status(call, real_set_item(array, key, value));
}

/* The value, broadcast to the result and with the selected dimensions first, as the loop reads it. */
static bool value_in_order(const struct array *value, const struct index *index, const struct picks *picks,
                           struct grid *ret)
{
    int selected = picks->selected.rank, before = index->selected_at, rank = selected + index->part.rank;
    if (rank > SS_MAX_RANK)
        return false;
    int64_t sizes[SS_MAX_RANK];
    int place[SS_MAX_RANK];
    for (int dim = 0; dim < rank; dim++) {
        int kept = dim - selected;
        place[dim] = kept < 0 ? before + dim : kept + (kept < before ? 0 : selected);
        sizes[place[dim]] = kept < 0 ? picks->selected.sizes[dim] : index->part.sizes[kept];
    }
    struct grid spread;
    if (!grid_broadcast(array_layout(value), (struct ss_layout){.rank = rank, .sizes = sizes}, &spread))
        return false;
    *ret = spread;
    for (int dim = 0; dim < rank; dim++) {
        ret->sizes[dim] = spread.sizes[place[dim]];
        ret->strides[dim] = spread.strides[place[dim]];
    }
    return true;
}

/* An element that is written may be the index of a later one. */
static unsigned use_of_selector(const struct array *array, PyObject *selector, const struct picks *picks)
{
    if (!is_unguarded(LOOP_OWN_INDEX) || as_mask(selector) || !arrays_may_meet(array, selector))
        return READS;
    struct ss_layout entries = array_layout((struct array *)selector);
    struct ledger ledger = ledger_over(entries);
    bool goes_wrong = layout_size(entries) != (int64_t)picks->count || picks->piece.rank ||
                      ledger_scatter(&ledger, picks, entries, false, ONE_BY_ONE);
    ledger_free(&ledger);
    return read_use(goes_wrong);
}

static OUT_OF_LINE int set_selected(struct numpy_call *call, struct array *array, PyObject *key,
                                    const struct index *index, PyObject *value)
{
    PyObject *first = index->selectors[0].object;
    for (int i = 0; i < index->selector_count; i++)
        if (selects_nothing(index->selectors[i].object))
            return real_set_item(array, key, value);
    bool is_full_mask = tuple_or_single(&key).count == 1 && as_mask(first) && as_mask(first)->rank == array->rank;
    bool may_go_wrong = is_unguarded(is_full_mask ? LOOP_FULL_MASK : LOOP_INDEX_ARRAY);

    enum pace pace = index->part.rank ? IN_ANY_ORDER : ONE_BY_ONE;
    pace = is_full_mask ? IN_RUNS : pace;

    struct picks picks = {0};
    int64_t limit = picks_limit(array, may_go_wrong ? value : NULL, is_unguarded(LOOP_OWN_INDEX) ? first : NULL);
    bool is_known = picks_of_index(array_layout(array), index, limit, &picks);
    struct grid spread;
    struct ss_layout from = {0};
    may_go_wrong = may_go_wrong && arrays_may_meet(array, value);
    if (may_go_wrong && is_known && (may_go_wrong = value_in_order((struct array *)value, index, &picks, &spread)))
        from = grid_layout(&spread);
    add_scatter(call, array, is_known ? &picks : NULL, value, may_go_wrong ? &from : NULL, pace);
    if (is_full_mask)
        add_mask(call, array, as_mask(first));
    for (int i = 0; !is_full_mask && i < index->selector_count; i++) {
        PyObject *selector = index->selectors[i].object;
        call_add(call, KEY, is_known ? use_of_selector(array, selector, &picks) : READS, selector);
    }
    int status = run_set_item(call, array, key, value);
    picks_free(&picks);
    return status;
}

/* `a[1:] += b` ends in a copy onto itself, and `objects[0] += b` may store the object that is there. */
static bool changes_nothing(const struct array *array, const struct part *part, PyObject *value)
{
    if (part->kind == 'O' && !part->layout.rank) {
        PyObject *held;
        memcpy((void *)&held, (const void *)part->layout.offset, sizeof held);
        return held == value;
    }
    const struct array *source = as_array(value);
    return source && layouts_are_identical(part->layout, array_layout(source)) && have_one_type(array, source);
}

static HOT_PATH int on_set_item(struct array *array, PyObject *key, PyObject *value)
{
    if (!value || key == py._Py_FalseStruct || !numpy_is_in_use())
        return real_set_item(array, key, value);
    struct numpy_call call;
    call_init(&call, set_item);
    struct index index;
    enum index_form form = index_parse(array_layout(array), array->dtype, key, &index);
    if (form == INDEX_FANCY)
        return set_selected(&call, array, key, &index, value);
    if (form == INDEX_UNKNOWN) {
        add_scatter(&call, array, NULL, value, NULL, ONE_BY_ONE);
        return run_set_item(&call, array, key, value);
    }

    struct part part = index_part(&index);
    if (changes_nothing(array, &part, value)) {
        note_write(array);
        return real_set_item(array, key, value);
    }
    add_assignment(&call, array, &part, value);
    return run_set_item(&call, array, key, value);
}

/* `key` is NULL for all. The picks must be freed once the call has ended. */
static void start_flat(struct numpy_call *call, const struct array *array, PyObject *key, PyObject *value,
                       struct picks *picks)
{
    call_init(call, &set_flat);
    const struct array *source = as_array(value);
    bool is_whole = !key || key == py._Py_EllipsisObject;
    if (is_whole && !source && !python_items(value).count) {
        call_add_array(call, DESTINATION, WRITES | STRIDESCOPE_MAY_REPEAT, array, NULL, 0);
    } else if (!selects_nothing(key) && !(source && !array_size(source))) {
        bool is_known = picks_of_flat_key(array_layout(array), key, picks_limit(array, value, NULL), picks);
        /* A value of another type is converted first, which copies it. */
        bool is_read_in_place = source && have_one_type(array, source) && is_unguarded(LOOP_FLAT);
        /* `a.flat = value` also copies the value to give it Fortran order, if the array has that. */
        is_read_in_place = is_read_in_place && (key || !(array->flags & ~source->flags & ARRAY_F_CONTIGUOUS));
        struct ss_layout from = source ? array_layout(source) : (struct ss_layout){0};
        add_scatter(call, array, is_known ? picks : NULL, value, is_read_in_place ? &from : NULL, ONE_BY_ONE);
    }
    call_start(call);
}

static int (*real_set_flat_item)(PyObject *iterator, PyObject *key, PyObject *value);

static int on_set_flat_item(PyObject *iterator, PyObject *key, PyObject *value)
{
    PYTHON_OWNED PyObject *array = python_attribute(iterator, "base");
    if (!value || !as_array(array) || !numpy_is_in_use())
        return real_set_flat_item(iterator, key, value);
    struct numpy_call call;
    struct picks picks = {0};
    start_flat(&call, (struct array *)array, key, value, &picks);
    int status = call_finish_status(&call, real_set_flat_item(iterator, key, value));
    picks_free(&picks);
    return status;
}

static property_setter *real_set_flat, *real_set_real, *real_set_imag;

static int on_set_flat(PyObject *array, PyObject *value, void *closure)
{
    if (!value || !numpy_is_in_use())
        return real_set_flat(array, value, closure);
    struct numpy_call call;
    struct picks picks = {0};
    start_flat(&call, (struct array *)array, NULL, value, &picks);
    int status = call_finish_status(&call, real_set_flat(array, value, closure));
    picks_free(&picks);
    return status;
}

static int set_component(PyObject *self, PyObject *value, void *closure, property_setter *real, int component)
{
    static const struct numpy_operator set_attribute[] = {
        {"ndarray.__setattr__", 0, {{"self"}, {"value"}}},
        {"ndarray.__setattr__", STRIDESCOPE_COPIES, {{"self"}, {"value"}}},
    };
    if (!value || !numpy_is_in_use())
        return real(self, value, closure);
    const struct array *array = (struct array *)self;
    struct part part = whole_of(array);
    if (part.kind == 'c') {
        part.kind = 'f';
        part.layout.itemsize /= 2;
        part.layout.offset += component * part.layout.itemsize;
    }
    struct numpy_call call;
    call_init(&call, set_attribute);
    /* A list is made into an array first. */
    add_assignment(&call, array, &part, as_array(value) ? value : py._Py_NoneStruct);
    call_start(&call);
    return call_finish_status(&call, real(self, value, closure));
}

static int on_set_real(PyObject *array, PyObject *value, void *closure)
{
    return set_component(array, value, closure, real_set_real, 0);
}

static int on_set_imag(PyObject *array, PyObject *value, void *closure)
{
    return set_component(array, value, closure, real_set_imag, 1);
}

bool hook_assignments(void)
{
    return hook_slot(numpy.array_type, SLOT_SET_ITEM, on_set_item, &real_set_item) &&
           hook_slot(numpy.flatiter_type, SLOT_SET_ITEM, on_set_flat_item, &real_set_flat_item) &&
           hook_setter(numpy.array_type, "flat", on_set_flat, &real_set_flat) &&
           hook_setter(numpy.array_type, "real", on_set_real, &real_set_real) &&
           hook_setter(numpy.array_type, "imag", on_set_imag, &real_set_imag);
}
