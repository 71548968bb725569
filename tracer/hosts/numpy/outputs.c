/*
 * Functions with an `out` that they fill in a plain loop, and that do not copy every input which overlaps it. Each
 * works in a copy of an `out` that has gaps or another type, and is then safe.
 */
#include "tracer/hosts/numpy/hooks.h"
#include "tracer/hosts/numpy/writes.h"
#include "tracer/python/methods.h"

/* For each index before the axis, it goes through the indices and copies one block for each. */
static bool take_goes_wrong(const struct array *self, const struct array *indices, const struct array *out, int axis)
{
    if (!holds_positions(indices) || !is_dense(indices) || !is_dense(out) || !have_one_type(self, out) ||
        !array_size(out) || !array_size(indices) || (is_dense(self) && arrays_may_meet(out, (PyObject *)self)))
        return false;
    int64_t sizes[] = {layout_size((struct ss_layout){.rank = axis < 0 ? 0 : axis, .sizes = self->sizes}),
                       array_size(indices)};
    int64_t block = sizes[0] ? array_size(out) / sizes[0] / sizes[1] * dtype_itemsize(out->dtype) : 0;
    int64_t strides[] = {sizes[1] * block, block}, index_strides[] = {0, sizeof(intptr_t)};
    return loop_goes_wrong((struct ss_layout){(intptr_t)out->data, block, 2, sizes, strides},
                           (struct ss_layout){(intptr_t)indices->data, sizeof(intptr_t), 2, sizes, index_strides});
}

static PyObject *on_take(const struct method_call *method)
{
    static const struct numpy_operator take = {
        "ndarray.take", STRIDESCOPE_LOOKS_LIKE_VIEW, {{"self"}, {"indices"}, {"out"}}};
    if (!numpy_is_in_use())
        return method_forward(method);
    const struct array *self = (struct array *)method->self;
    PyObject *indices = method_argument(method, 0, "indices"), *out = method_argument(method, 2, "out");
    bool goes_wrong =
        as_array(out) && clips_or_wraps(method_argument(method, 3, "mode")) &&
        take_goes_wrong(self, as_array(indices), as_array(out), axis_of(method_argument(method, 1, "axis"), self));
    struct numpy_call call;
    call_init(&call, &take);
    call_add(&call, 0, READS_SOME, method->self);
    call_add(&call, 1, read_use(goes_wrong), indices);
    call_add(&call, 2, WRITES, out);
    return call_forward(&call, method);
}

/* False if `out` is replaced by a copy for the sake of these choices. A number among them leaves the type open. */
static bool allows_direct_output(PyObject *choices, const struct array *out, bool *has_type)
{
    if (as_array(choices)) {
        *has_type |= have_one_type(out, as_array(choices));
        return !arrays_may_meet(out, choices);
    }
    struct python_items list = python_items(choices);
    *has_type |= holds_positions(out) && choices->type == py.PyLong_Type;
    for (ssize_t i = 0; i < list.count; i++)
        if (!python_items(list.items[i]).count && !allows_direct_output(list.items[i], out, has_type))
            return false;
    return true;
}

static PyObject *on_choose(const struct method_call *method)
{
    static const struct numpy_operator choose = {"ndarray.choose", 0, {{"choices"}, {"out"}, {"self"}}};
    if (!numpy_is_in_use())
        return method_forward(method);
    const struct array *self = (struct array *)method->self, *out = as_array(method_argument(method, -1, "out"));
    bool has_type = false, is_direct = out && is_dense(out) && holds_positions(self) &&
                                       clips_or_wraps(method_argument(method, -1, "mode"));
    struct numpy_call call;
    call_init(&call, &choose);
    PyObject *choices;
    for (ssize_t i = 0; (choices = method_argument(method, i, NULL)); i++) {
        is_direct = is_direct && allows_direct_output(choices, out, &has_type);
        call_add(&call, 0, READS_SOME, choices);
    }
    call_add(&call, 1, WRITES, (PyObject *)out);
    call_add(&call, 2, read_use(is_direct && has_type && loop_goes_wrong(array_layout(out), array_layout(self))),
             method->self);
    return call_forward(&call, method);
}

/* It scans one line after the other. They are copied first, unless they lie in order with no gaps. */
static bool search_goes_wrong(const struct array *self, const struct array *out, int axis)
{
    if (axis < 0 || !holds_positions(out) || !is_dense(out) || !is_native(self) || !array_size(self))
        return false;
    int64_t count = array_size(out), width = sizeof(intptr_t), line = self->sizes[axis] * dtype_itemsize(self->dtype);
    int64_t expected = line;
    for (int dim = self->rank - 1; dim >= 0; dim--) {
        if (self->sizes[dim] > 1 && self->strides[dim] != (dim == axis ? dtype_itemsize(self->dtype) : expected))
            return false;
        expected *= dim == axis ? 1 : self->sizes[dim];
    }
    /* Only the vectorised searches wait for the end of a line before they store a position. */
    char kind = dtype_kind(self->dtype);
    int64_t itemsize = dtype_itemsize(self->dtype);
    if (kind != 'i' && kind != 'u' && !(kind == 'f' && (itemsize == sizeof(float) || itemsize == sizeof(double))))
        return true;
    return loop_goes_wrong((struct ss_layout){(intptr_t)out->data, width, 1, &count, &width},
                           (struct ss_layout){(intptr_t)self->data, line, 1, &count, &line});
}

static PyObject *on_search(const struct method_call *method)
{
    if (!numpy_is_in_use())
        return method_forward(method);
    const struct array *self = (struct array *)method->self, *out = as_array(method_argument(method, 1, "out"));
    bool goes_wrong = out && search_goes_wrong(self, out, axis_of(method_argument(method, 0, "axis"), self));
    struct numpy_call call;
    call_init(&call, method->hook->context);
    call_add(&call, 0, read_use(goes_wrong), method->self);
    call_add(&call, 1, WRITES, (PyObject *)out);
    return call_forward(&call, method);
}

/* These walk their operands together, through buffers only where a type must be converted. */
static PyObject *on_business_days(const struct method_call *method)
{
    enum { OUT = 2 };
    const struct numpy_operator *op = method->hook->context;
    if (!numpy_is_in_use())
        return method_forward(method);
    const struct array *out = as_array(method_argument(method, (ssize_t)op->parameters[OUT].use, "out"));
    struct numpy_call call;
    call_init(&call, op);
    for (int i = 0; i < OUT; i++) {
        PyObject *input = op->parameters[i].use ? method_argument(method, i, op->parameters[i].name) : NULL;
        bool is_direct = out && as_array(input) && dtype_itemsize(as_array(input)->dtype) == sizeof(int64_t);
        /* The iterator orders the dimensions by their strides, which is sure to leave a line as it is. */
        bool is_in_order = is_direct && (out->rank == 1 ? out->strides[0] > 0 : is_dense(out));
        bool goes_wrong = is_in_order ? loop_goes_wrong(array_layout(out), array_layout(as_array(input)))
                                      : is_direct && may_share_bytes(array_layout(out), array_layout(as_array(input)));
        call_add(&call, i, goes_wrong ? STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT : READS, input);
    }
    call_add(&call, OUT, WRITES, (PyObject *)out);
    return call_forward(&call, method);
}

bool hook_outputs(void)
{
    static const struct numpy_operator argmax = {"ndarray.argmax", 0, {{"self"}, {"out"}}};
    static const struct numpy_operator argmin = {"ndarray.argmin", 0, {{"self"}, {"out"}}};
    /* In place of its use, `out` has its position. */
    static const struct numpy_operator business_days[] = {
        {"numpy.busday_offset", 0, {{"dates", READS}, {"offsets", READS}, {"out", 6}}},
        {"numpy.busday_count", 0, {{"begindates", READS}, {"enddates", READS}, {"out", 5}}},
        {"numpy.is_busday", 0, {{"dates", READS}, {"weekmask"}, {"out", 4}}},
    };
    bool is_hooked = hook_method(numpy.array_type, "take", on_take, NULL) &&
                     hook_method(numpy.array_type, "choose", on_choose, NULL) &&
                     hook_method(numpy.array_type, "argmax", on_search, &argmax) &&
                     hook_method(numpy.array_type, "argmin", on_search, &argmin);
    for (size_t i = 0; i < sizeof business_days / sizeof *business_days; i++)
        is_hooked &=
            hook_method(numpy.core, strchr(business_days[i].name, '.') + 1, on_business_days, &business_days[i]);
    return is_hooked;
}
