/* The functions that, like assignment, do not always protect their inputs. */
#include "tracer/hosts/numpy/hooks.h"
#include "tracer/hosts/numpy/writes.h"
#include "tracer/python/methods.h"

static PyObject *run(struct numpy_call *call, const struct method_call *method)
{
    call_start(call);
    return call_finish(call, method_forward(method));
}

static PyObject *copy_where(struct numpy_call *call, const struct method_call *method, const struct array *array,
                            PyObject *value, PyObject *where)
{
    const struct array *source = as_array(value);
    struct ss_layout to = array_layout(array);
    struct grid spread;
    struct picks picks = {0};
    bool has_mask = as_mask(where) && grid_broadcast(array_layout(as_mask(where)), to, &spread), goes_wrong = false;
    struct ss_layout mask = has_mask ? grid_layout(&spread) : to;
    if (has_mask && source && assignment_is_unguarded(to, array_layout(source))) {
        struct ledger ledger = ledger_between(to, array_layout(source));
        goes_wrong = ledger_assign(&ledger, to, array_layout(source), have_one_type(array, source), &mask);
        ledger_free(&ledger);
    }
    bool is_known = has_mask && picks_of_mask(to, mask, picks_limit(array, NULL, NULL), &picks);
    add_scatter(call, array, is_known ? &picks : NULL, NULL, NULL, ONE_BY_ONE);
    call_add(call, VALUE, read_use(goes_wrong), value);
    if (has_mask && layout_size(mask) == array_size(as_mask(where)))
        add_mask(call, array, as_mask(where));
    else
        call_add(call, KEY, READS, where);
    PyObject *result = run(call, method);
    picks_free(&picks);
    return result;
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
    return run(&call, method);
}

static bool is_used_in_place(const struct array *array)
{
    return array && array->flags & ARRAY_C_CONTIGUOUS;
}

static PyObject *on_place(const struct method_call *method)
{
    static const struct numpy_operator place = {"numpy.place", 0, {{"arr"}, {"vals"}, {"mask"}}};
    const struct array *array = as_array(method_argument(method, 0, "input"));
    PyObject *where = method_argument(method, 1, "mask"), *value = method_argument(method, 2, "vals");
    if (!array || !where || is_all_false(where) || !numpy_is_in_use())
        return method_forward(method);
    const struct array *mask = as_mask(where), *source = as_array(value);
    struct picks picks = {0};
    bool is_known =
        mask && picks_of_mask(array_layout(array), array_layout(mask), picks_limit(array, value, where), &picks);
    /* Whatever has gaps or another type is replaced by a copy. */
    bool is_direct = is_used_in_place(array) && is_unguarded(LOOP_FULL_MASK);
    bool may_go_wrong = is_direct && is_used_in_place(source) && have_one_type(array, source);
    struct ss_layout from = source ? array_layout(source) : (struct ss_layout){0};

    struct numpy_call call;
    call_init(&call, &place);
    add_scatter(&call, array, is_known ? &picks : NULL, value, may_go_wrong ? &from : NULL, ONE_BY_ONE);
    if (is_direct && is_used_in_place(mask))
        add_mask(&call, array, mask);
    else
        call_add(&call, KEY, READS, where);
    PyObject *result = run(&call, method);
    picks_free(&picks);
    return result;
}

/* With no axis, an input that is no line is copied in row-major order, and not protected even from its own piece. */
static bool copy_piece(struct ledger *ledger, struct ss_layout piece, bool is_flat, const struct array *out,
                       const struct array *input)
{
    int64_t start = 0;
    struct picks whole = {piece, .offsets = &start, .count = 1};
    return is_flat && input->rank != 1
               ? ledger_scatter(ledger, &whole, array_layout(input), have_one_type(out, input), IN_RUNS)
               : ledger_assign(ledger, piece, array_layout(input), have_one_type(out, input), NULL);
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

static void add_pieces(struct numpy_call *call, const struct array *out, struct python_items inputs, PyObject *given)
{
    int64_t axis = 0, filled = 0;
    bool is_flat = given == py._Py_NoneStruct, is_followed = !given || is_flat || integer_of(given, &axis);
    axis += axis < 0 ? out->rank : 0;
    is_followed &= axis >= 0 && axis < out->rank && is_unguarded(LOOP_PIECES);
    /* What is written after the last input that lies in `out` cannot matter. */
    ssize_t last = inputs.count - 1;
    while (last >= 0 && !arrays_may_meet(out, inputs.items[last]))
        last--;

    struct ledger ledger = ledger_over(array_layout(out));
    struct grid piece;
    grid_broadcast(array_layout(out), array_layout(out), &piece);
    for (ssize_t i = 0; i < inputs.count; i++) {
        const struct array *input = as_array(inputs.items[i]);
        bool goes_wrong = false;
        is_followed &= i <= last && (!input || is_flat || input->rank == out->rank);
        if (is_followed) {
            int64_t length = input ? (is_flat ? array_size(input) : input->sizes[axis])
                                   : nested_length(inputs.items[i], is_flat ? -1 : axis);
            is_followed = length >= 0 && length <= out->sizes[axis] - filled;
            piece.offset = (intptr_t)out->data + filled * out->strides[axis];
            filled += piece.sizes[axis] = length;
        }
        /* The usual shift has one input in `out`, which is the first and is protected from its own piece. */
        bool is_plain_shift = is_followed && input && !last && !is_flat &&
                              !assignment_is_unguarded(grid_layout(&piece), array_layout(input));
        if (is_followed && !input)
            ledger_fill(&ledger, grid_layout(&piece));
        else if (is_followed && !is_plain_shift)
            goes_wrong = copy_piece(&ledger, grid_layout(&piece), is_flat, out, input);
        if (input)
            call_add_array(call, VALUE, read_use(goes_wrong), input, NULL, (uint32_t)i + 1);
    }
    ledger_free(&ledger);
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
    if (out && inputs && !as_array(inputs))
        add_pieces(&call, out, python_items(inputs), method_argument(method, 1, "axis"));
    else
        call_add(&call, VALUE, READS, inputs);
    return run(&call, method);
}

bool hook_copies(void)
{
    return hook_method(numpy.core, "copyto", on_copyto, NULL) &&
           hook_method(numpy.core, "concatenate", on_concatenate, NULL) &&
           (hook_optional_method(numpy.core, "_place", on_place, NULL) ||
            hook_method(numpy.core, "_insert", on_place, NULL));
}
