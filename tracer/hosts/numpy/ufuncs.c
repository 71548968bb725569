/* Calls of ufuncs, which is also what the arithmetic operators make. Their methods are in functions.c. */
#include "tracer/hosts/numpy/hooks.h"
#include "tracer/hosts/numpy/writes.h"
#include "tracer/python/methods.h"

enum { NAMED_INPUTS = 3, MORE_INPUTS = NAMED_INPUTS, OUT, WHERE };

static const struct numpy_operator ufunc_call = {"", 0, {{"x1"}, {"x2"}, {"x3"}, {"inputs"}, {"out"}, {"where"}}};

typedef PyObject *vectorcall(PyObject *callable, PyObject *const *arguments, size_t count, PyObject *keywords);

static vectorcall *real_call;
static PyObject *array_ufunc_name, *default_array_ufunc, *out_name, *where_name, *ceil_ufunc;

struct arguments {
    struct python_items inputs, outputs;
    PyObject *where;
};

static struct arguments sort_arguments(const PyObject *ufunc, PyObject *const *values, ssize_t count,
                                       PyObject *keywords)
{
    ssize_t inputs = FIELD(int, ufunc, UFUNC_INPUTS) < count ? FIELD(int, ufunc, UFUNC_INPUTS) : count;
    struct arguments sorted = {{values, inputs}, {values + inputs, count - inputs}};
    struct python_items names = keywords ? python_items(keywords) : (struct python_items){0};
    for (ssize_t i = 0; i < names.count; i++) {
        PyObject *const *value = &values[count + i], *name = names.items[i];
        if (name == out_name || py.PyUnicode_CompareWithASCIIString(name, "out") == 0)
            sorted.outputs = tuple_or_single(value);
        else if (name == where_name || py.PyUnicode_CompareWithASCIIString(name, "where") == 0)
            sorted.where = *value == py._Py_TrueStruct ? NULL : *value;
    }
    return sorted;
}

static inline bool any_overrides(struct python_items operands)
{
    for (ssize_t i = 0; i < operands.count; i++)
        if (overrides_ufuncs(operands.items[i]))
            return true;
    return false;
}

static OUT_OF_LINE bool repeats_get_equal_values(struct ss_layout out, PyObject *input)
{
    if (!as_array(input))
        return python_items(input).count < 2;
    struct ss_layout from = array_layout((struct array *)input);
    return layout_repeats_get_equal_values(&out, &from, SHALLOW_WORK);
}

/*
 * A ufunc copies no input that is the very same elements as its output. That is wrong for these products, in which one
 * element of the output needs a whole line of that input.
 */
static OUT_OF_LINE bool is_overwritten_factor(const PyObject *ufunc, PyObject *input, struct python_items outputs)
{
    const struct array *factor = as_array(input), *out = outputs.count == 1 ? as_array(outputs.items[0]) : NULL;
    if (!factor || !out || factor->rank != out->rank || array_size(out) < 2 || !have_one_type(factor, out) ||
        !layouts_are_identical(array_layout(factor), array_layout(out)))
        return false;
    return ufunc == py.PyDict_GetItemString(numpy.globals, "vecdot") ||
           (numpy.version < MATVEC_GUARDED && (ufunc == py.PyDict_GetItemString(numpy.globals, "matvec") ||
                                               ufunc == py.PyDict_GetItemString(numpy.globals, "vecmat")));
}

static unsigned use_of_output(const PyObject *ufunc, const struct array *out, const struct arguments *arguments)
{
    if (arguments->where)
        return WRITES_SOME;
    struct ss_layout layout = array_layout(out);
    if (out->flags & ARRAY_C_CONTIGUOUS || FIELD(int, ufunc, UFUNC_HAS_SIGNATURE) || strides_nest(&layout))
        return WRITES;
    for (ssize_t i = 0; i < arguments->inputs.count; i++)
        if (!repeats_get_equal_values(layout, arguments->inputs.items[i]))
            return WRITES;
    return WRITES | STRIDESCOPE_MAY_REPEAT;
}

static void add_arguments(struct numpy_call *call, const struct arguments *arguments)
{
    struct python_items inputs = arguments->inputs, outputs = arguments->outputs;
    /* In `a += b`, one operand is both. */
    bool has_signature = FIELD(int, call->ufunc, UFUNC_HAS_SIGNATURE);
    bool is_reread = call->ufunc == ceil_ufunc && inputs.count && outputs.count &&
                     is_read_again(inputs.items[0], outputs.items[0], "fix");
    PyObject *updated =
        !has_signature && !is_reread && inputs.count && outputs.count == 1 && inputs.items[0] == outputs.items[0]
            ? inputs.items[0]
            : NULL;
    for (ssize_t i = 0; i < outputs.count && !(arguments->where && selects_nothing(arguments->where)); i++) {
        const struct array *out = as_array(outputs.items[i]);
        if (out)
            call_add_array(call, OUT, use_of_output(call->ufunc, out, arguments) | (updated ? READS : 0), out, NULL,
                           outputs.count > 1 ? (uint32_t)i + 1 : 0);
    }
    for (ssize_t i = updated ? 1 : 0; i < inputs.count; i++) {
        unsigned use =
            read_use(is_reread || (has_signature && is_overwritten_factor(call->ufunc, inputs.items[i], outputs)));
        call_add(call, i < NAMED_INPUTS ? (int)i : MORE_INPUTS, arguments->where ? READS_SOME : use, inputs.items[i]);
    }
    call_add(call, WHERE, READS, arguments->where);
}

static HOT_PATH PyObject *on_call(PyObject *ufunc, PyObject *const *values, size_t count, PyObject *keywords)
{
    struct arguments arguments = sort_arguments(ufunc, values, (ssize_t)(count & (SIZE_MAX >> 1)), keywords);
    if (!numpy_is_in_use() || any_overrides(arguments.inputs) || any_overrides(arguments.outputs))
        return real_call(ufunc, values, count, keywords);
    struct numpy_call call;
    call_init(&call, &ufunc_call);
    call.ufunc = ufunc;
    call.uses_blas = FIELD(int, ufunc, UFUNC_HAS_SIGNATURE);
    call.may_be_elided = !keywords;
    add_arguments(&call, &arguments);
    call_start(&call);
    return call_finish(&call, real_call(ufunc, values, count, keywords));
}

bool type_overrides_ufuncs(PyObject *type)
{
    PyObject *found = py._PyType_Lookup(type, array_ufunc_name);
    return found && found != default_array_ufunc;
}

static vectorcall **entry_of(PyObject *ufunc)
{
    return &FIELD(vectorcall *, ufunc, FIELD(ssize_t, numpy.ufunc_type, TYPE_VECTORCALL_OFFSET));
}

static PyObject *hook_ufunc(PyObject *object)
{
    if (object && object->type == numpy.ufunc_type && *entry_of(object) == real_call)
        *entry_of(object) = on_call;
    return object;
}

/* The three constructors take at most twelve arguments, none of them floating. */
struct stacked_arguments {
    uintptr_t words[6];
};

typedef PyObject *constructor(void *, void *, void *, void *, void *, void *, struct stacked_arguments);

#define HOOK_CONSTRUCTOR(name)                                                                                      \
    static constructor *real_##name;                                                                                \
    static PyObject *on_##name(void *a, void *b, void *c, void *d, void *e, void *f, struct stacked_arguments rest) \
    {                                                                                                               \
        return hook_ufunc(real_##name(a, b, c, d, e, f, rest));                                                     \
    }

HOOK_CONSTRUCTOR(from_functions)
HOOK_CONSTRUCTOR(from_signature)
HOOK_CONSTRUCTOR(from_identity)

static PyObject *on_frompyfunc(const struct method_call *call)
{
    return hook_ufunc(method_forward(call));
}

bool hook_ufuncs(void)
{
    enum { FROM_FUNCTIONS = 1, FROM_SIGNATURE = 31, FROM_IDENTITY = 42 };
    array_ufunc_name = py.PyUnicode_InternFromString("__array_ufunc__");
    out_name = py.PyUnicode_InternFromString("out");
    where_name = py.PyUnicode_InternFromString("where");
    if (!array_ufunc_name || !FIELD(ssize_t, numpy.ufunc_type, TYPE_VECTORCALL_OFFSET))
        return false;
    default_array_ufunc = py._PyType_Lookup(numpy.array_type, array_ufunc_name);
    ceil_ufunc = py.PyDict_GetItemString(numpy.globals, "ceil");
    real_call = *entry_of(py.PyDict_GetItemString(numpy.globals, "add"));
    PyObject *value;
    for (ssize_t position = 0; py.PyDict_Next(py.PyModule_GetDict(numpy.core), &position, NULL, &value);)
        hook_ufunc(value);
    return real_call && hook_method(numpy.core, "frompyfunc", on_frompyfunc, NULL) &&
           patch_pointer(&numpy.ufunc_api[FROM_FUNCTIONS], on_from_functions, (void **)&real_from_functions) &&
           patch_pointer(&numpy.ufunc_api[FROM_SIGNATURE], on_from_signature, (void **)&real_from_signature) &&
           patch_pointer(&numpy.ufunc_api[FROM_IDENTITY], on_from_identity, (void **)&real_from_identity);
}
