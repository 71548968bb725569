/* The functions that assign: copyto, place, put, putmask and concatenate. */
#include "tracer/hosts/numpy/hooks.h"
#include "tracer/hosts/numpy/writes.h"
#include "tracer/python/methods.h"

static PyObject *copy_where(struct numpy_call *call, const struct method_call *method, const struct array *array,
                            PyObject *value, PyObject *where)
{
    const struct array *source = as_array(value);
    int64_t strides[SS_MAX_RANK];
    struct ss_layout to = array_layout(array), mask = as_mask(where) ? array_layout(as_mask(where)) : to;
    bool has_mask = as_mask(where) && layout_broadcast(&mask, &to, strides, &mask);
    bool goes_wrong =
        has_mask && source && assignment_goes_wrong(to, array_layout(source), have_one_type(array, source), &mask);
    SELECTION(selection);
    bool is_known = has_mask && select_by_mask(&selection, to, mask, selection_limit(array, NULL, NULL));
    add_scatter(call, array, is_known ? &selection : NULL, NULL, NULL, ONE_BY_ONE);
    call_add(call, VALUE, read_use(goes_wrong), value);
    if (has_mask && layout_size(mask) == array_size(as_mask(where)))
        add_mask(call, array, as_mask(where));
    else
        call_add(call, KEY, READS, where);
    return call_forward(call, method);
}

static PyObject *on_copyto(const struct method_call *method)
{
    static const struct numpy_operator copyto[] = {
        {"numpy.copyto", 0, {{"dst"}, {"src"}, {"where"}}},
        {"numpy.copyto", STRIDESCOPE_COPIES, {{"dst"}, {"src"}}},
    };
    const struct array *array = as_array(method_argument(method, 0, "dst"));
    PyObject *value = method_argument(method, 1, "src"), *where = method_argument(method, 3, "where");
    if (!array || !value || selects_nothing(where) || !numpy_is_in_use())
        return method_forward(method);
    struct numpy_call call;
    call_init(&call, copyto);
    if (where && where != py._Py_TrueStruct)
        return copy_where(&call, method, array, value, where);
    if (python_items(value).count) { /* it is made into an array first */
        call_add_array(&call, DESTINATION, WRITES, array, NULL, 0);
        call_add(&call, VALUE, READS, value);
    } else {
        add_assignment(&call, array, NULL, value);
    }
    return call_forward(&call, method);
}

static PyObject *on_place(const struct method_call *method)
{
    static const struct numpy_operator place = {"numpy.place", 0, {{"arr"}, {"vals"}, {"mask"}}};
    const struct array *array = as_array(method_argument(method, 0, "input"));
    PyObject *where = method_argument(method, 1, "mask"), *value = method_argument(method, 2, "vals");
    if (!array || !where || is_all_false(where) || !numpy_is_in_use())
        return method_forward(method);
    const struct array *mask = as_mask(where), *source = as_array(value);
    SELECTION(selection);
    bool is_known = mask && select_by_mask(&selection, array_layout(array), array_layout(mask),
                                           selection_limit(array, value, NULL));
    /* Whatever has gaps or another type is replaced by a copy. */
    bool reads_value = is_dense(array) && source && is_dense(source) && have_one_type(array, source);
    struct ss_layout from = source ? array_layout(source) : (struct ss_layout){0};

    struct numpy_call call;
    call_init(&call, &place);
    add_scatter(&call, array, is_known ? &selection : NULL, value, reads_value ? &from : NULL, ONE_BY_ONE);
    if (is_dense(array) && mask && is_dense(mask))
        add_mask(&call, array, mask);
    else
        call_add(&call, KEY, READS, where);
    return call_forward(&call, method);
}

/* These copy what overlaps their destination. Only the elements that they write are of interest. */
static PyObject *on_put(const struct method_call *method)
{
    const struct numpy_operator *op = method->hook->context;
    bool takes_mask = strcmp(op->name, "numpy.putmask") == 0;
    const struct array *array = as_array(takes_mask ? method_argument(method, 0, "a") : method->self);
    PyObject *key = method_argument(method, takes_mask, op->parameters[KEY].name);
    PyObject *mode = takes_mask ? NULL : method_argument(method, 2, "mode");
    if (!array || !key || (takes_mask ? is_all_false(key) : selects_nothing(key)) || !numpy_is_in_use())
        return method_forward(method);
    SELECTION(selection);
    struct ss_layout layout = array_layout(array);
    int64_t limit = selection_limit(array, NULL, NULL);
    bool is_known = takes_mask ? as_mask(key) && select_by_mask(&selection, layout, array_layout(as_mask(key)), limit)
                               : !clips_or_wraps(mode) && !as_mask(key) && key->type != py.PyTuple_Type &&
                                     select_by_flat_key(&selection, layout, key, limit);
    struct numpy_call call;
    call_init(&call, op);
    call.selection = is_known ? &selection : NULL;
    call_add_array(&call, DESTINATION, WRITES_SOME, array, NULL, 0);
    call_add(&call, VALUE, READS_SOME, method_argument(method, 1 + takes_mask, "values"));
    call_add(&call, KEY, READS, key);
    return call_forward(&call, method);
}

/* Along `axis` of nested lists; or, for a negative one, of a flat list. -1 if it is not known. */
static int64_t nested_length(PyObject *list, int64_t axis)
{
    for (int64_t depth = 0; depth < axis && python_items(list).count; depth++)
        list = python_items(list).items[0];
    struct python_items level = python_items(list);
    bool is_nested = level.count && (python_items(level.items[0]).count || as_array(level.items[0]));
    return !level.count || (axis < 0 && is_nested) ? -1 : level.count;
}

/* Goes through the inputs of a concatenation, which are assigned in turn to consecutive pieces of `out`. */
struct concatenation {
    const struct array *out;
    PyObject *inputs; /* a list, or an array of rows */
    ssize_t count;
    int64_t axis;
    bool is_flat;

    const struct array *input; /* the current one, or NULL if it is no array */
    struct ss_layout from;
    struct layout_buffer filled, piece;
};

static void concatenation_rewind(struct concatenation *join)
{
    struct ss_layout out = array_layout(join->out);
    join->filled = (struct layout_buffer){out.offset, out.itemsize};
    for (int dim = 0; dim < out.rank; dim++)
        buffer_append(&join->filled, dim == join->axis ? 0 : out.sizes[dim], out.strides[dim]);
    join->piece = join->filled;
}

/* Takes the inputs in order. False if it is not known where this one lands. */
static bool concatenation_step(struct concatenation *join, ssize_t number)
{
    const struct array *rows = as_array(join->inputs);
    struct python_items inputs = python_items(join->inputs);
    if (!rows && (!inputs.items || number >= inputs.count))
        return false;
    PyObject *item = rows ? join->inputs : inputs.items[number];
    int64_t length = 0, filled = join->filled.sizes[join->axis] += join->piece.sizes[join->axis];
    if ((join->input = as_array(item))) {
        join->from = rows ? row_of(array_layout(rows), number) : array_layout(join->input);
        if (!join->is_flat && join->from.rank != join->out->rank)
            return false;
        length = join->is_flat ? layout_size(join->from) : join->from.sizes[join->axis];
    } else {
        length = nested_length(item, join->is_flat ? -1 : join->axis);
    }
    join->piece.offset = join->filled.offset + filled * join->filled.strides[join->axis];
    join->piece.sizes[join->axis] = length;
    return length >= 0 && length <= join->out->sizes[join->axis] - filled;
}

/* With no axis, an input that is no line is copied in row-major order, and not protected even from its own piece. */
static bool is_flattened(const struct concatenation *join)
{
    return join->is_flat && join->from.rank != 1;
}

static bool input_may_go_wrong(const struct concatenation *join)
{
    struct ss_layout piece = buffer_layout(&join->piece);
    return may_share_bytes(buffer_layout(&join->filled), join->from) ||
           (is_flattened(join) ? may_share_bytes(piece, join->from)
                               : assignment_goes_wrong(piece, join->from, have_one_type(join->out, join->input), NULL));
}

/* The number of the first input that is read after it was overwritten, or -1. */
static ssize_t find_overwritten_input(struct numpy_call *call, struct concatenation *join)
{
    ssize_t last_in_doubt = -1;
    concatenation_rewind(join);
    for (ssize_t i = 0; i < join->count; i++) {
        if (!concatenation_step(join, i)) {
            call->blind_spot = &unknown_elements;
            break;
        }
        last_in_doubt = join->input && input_may_go_wrong(join) ? i : last_in_doubt;
    }
    SHADOW(shadow, span_of(array_layout(join->out)));
    concatenation_rewind(join);
    for (ssize_t i = 0; i <= last_in_doubt && concatenation_step(join, i); i++) {
        struct ss_layout piece = buffer_layout(&join->piece);
        if (!join->input)
            replay_fill(&shadow, piece);
        else if ((is_flattened(join) ? replay_flattening : replay_assignment)(&shadow, piece, join->from,
                                                                              have_one_type(join->out, join->input)))
            return i;
    }
    return -1;
}

static OUT_OF_LINE void add_inputs(struct numpy_call *call, const struct array *out, PyObject *inputs, PyObject *axis)
{
    const struct array *rows = as_array(inputs);
    struct python_items list = python_items(inputs);
    struct concatenation join = {out, inputs, rows && rows->rank ? rows->sizes[0] : list.count};
    /* What is written after the last input that lies in `out` cannot matter. */
    while (join.count && !arrays_may_meet(out, rows ? inputs : list.items[join.count - 1]))
        join.count--;
    join.is_flat = axis == py._Py_NoneStruct;
    join.axis = !axis || join.is_flat ? (out->rank ? 0 : -1) : axis_of(axis, out);
    ssize_t overwritten = join.count && join.axis >= 0 ? find_overwritten_input(call, &join) : -1;
    if (rows)
        call_add_array(call, VALUE, read_use(overwritten >= 0), rows, NULL, 0);
    for (ssize_t i = 0; i < list.count; i++)
        if (as_array(list.items[i]))
            call_add_array(call, VALUE, read_use(i == overwritten), as_array(list.items[i]), NULL, (uint32_t)i + 1);
}

static PyObject *on_concatenate(const struct method_call *method)
{
    static const struct numpy_operator concatenate = {"numpy.concatenate", 0, {{"out"}, {"arrays"}}};
    if (!numpy_is_in_use())
        return method_forward(method);
    PyObject *inputs = method_argument(method, 0, "seq");
    const struct array *out = as_array(method_argument(method, 2, "out"));
    struct numpy_call call;
    call_init(&call, &concatenate);
    if (out)
        call_add_array(&call, DESTINATION, WRITES, out, NULL, 0);
    if (out && inputs)
        add_inputs(&call, out, inputs, method_argument(method, 1, "axis"));
    else
        call_add(&call, VALUE, READS, inputs);
    return call_forward(&call, method);
}

bool hook_copies(void)
{
    static const struct numpy_operator put = {"ndarray.put", 0, {{"self"}, {"values"}, {"indices"}}};
    static const struct numpy_operator putmask = {"numpy.putmask", 0, {{"a"}, {"values"}, {"mask"}}};
    return hook_method(numpy.core, "copyto", on_copyto, NULL) && hook_method(numpy.array_type, "put", on_put, &put) &&
           hook_method(numpy.core, "putmask", on_put, &putmask) &&
           hook_method(numpy.core, "concatenate", on_concatenate, NULL) &&
           (hook_optional_method(numpy.core, "_place", on_place, NULL) ||
            hook_method(numpy.core, "_insert", on_place, NULL));
}
