/* Hooks NumPy while `import numpy` runs, or says why it cannot. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/hosts/host.h"
#include "tracer/hosts/numpy/deferred.h"
#include "tracer/hosts/numpy/elements.h"
#include "tracer/hosts/numpy/hooks.h"
#include "tracer/hosts/numpy/tracked.h"
#include "tracer/python/callbacks.h"
#include "tracer/python/locks.h"
#include "tracer/python/stack.h"
#include "tracer/record/definitions.h"
#include "tracer/record/operation.h"

enum { OLDEST_VERSION = 12300, ABI_1 = 0x1000009, ABI_2 = 0x2000000 };

static char version[64] = "unknown";

struct numpy numpy = {{"numpy", version, .copy_function = "copy()"}};

bool numpy_comes_into_use(void)
{
    return numpy.is_in_use = !python_is_importing(numpy.folder);
}

static bool is_starting(void)
{
    return !numpy.is_in_use && python_is_importing(numpy.folder);
}

static const char *text_of(PyObject *object)
{
    const char *text = object ? py.PyUnicode_AsUTF8AndSize(object, NULL) : NULL;
    if (!text)
        py.PyErr_Clear();
    return text ? text : "";
}

static void read_version(void)
{
    PYTHON_OWNED PyObject *module = python_import("numpy.version");
    PYTHON_OWNED PyObject *name = python_attribute(module, "version");
    if (*text_of(name))
        snprintf(version, sizeof version, "%s", text_of(name));
    char *rest = version;
    for (int part = 0; part < 3; part++, rest += *rest == '.')
        numpy.version = numpy.version * 100 + (int)(strtoul(rest, &rest, 10) % 100);
}

static void **table_of(const char *name)
{
    PYTHON_OWNED PyObject *capsule = python_attribute(numpy.core, name);
    void **table = capsule ? (void **)py.PyCapsule_GetPointer(capsule, NULL) : NULL;
    if (!table)
        py.PyErr_Clear();
    return table;
}

static bool find_objects(void)
{
    /* The reference is kept: arrays can outlive the modules. */
    numpy.core =
        python_import(numpy.version < 20000 ? "numpy.core._multiarray_umath" : "numpy._core._multiarray_umath");
    PYTHON_OWNED PyObject *package = python_import("numpy");
    numpy.globals = python_attribute(package, "__dict__");
    numpy.array_type = python_global("numpy", "ndarray");
    numpy.flatiter_type = python_global("numpy", "flatiter");
    numpy.ufunc_type = python_global("numpy", "ufunc");
    numpy.integer_type = python_global("numpy", "integer");
    numpy.number_type = python_global("numpy", "number");
    numpy.array_api = table_of("_ARRAY_API");
    numpy.ufunc_api = table_of("_UFUNC_API");
    const char *file = text_of(python_global("numpy", "__file__")), *slash = strrchr(file, '/');
    snprintf(numpy.folder, sizeof numpy.folder, "%.*s/", slash ? (int)(slash - file) : 0, file);
    return numpy.globals && numpy.flatiter_type && numpy.ufunc_type && numpy.integer_type && numpy.number_type &&
           numpy.array_api && numpy.ufunc_api && numpy.array_api[API_ARRAY_TYPE] == numpy.array_type &&
           numpy.ufunc_api[0] == numpy.ufunc_type;
}

static bool has_known_abi(void)
{
    unsigned abi = ((unsigned (*)(void))numpy.array_api[API_ABI_VERSION])();
    numpy.itemsize_offset = abi == ABI_1 ? DTYPE_ITEMSIZE_1 : DTYPE_ITEMSIZE_2;
    return abi == ABI_1 || abi == ABI_2;
}

static bool arrays_are_as_expected(void)
{
    PYTHON_OWNED PyObject *made = py.PyObject_CallMethod(numpy.core, "empty", "(ii)s", 3, 5, ">u2");
    PYTHON_OWNED PyObject *turned = made ? python_attribute(made, "T") : NULL;
    PYTHON_OWNED PyObject *flat = python_attribute(made, "flat");
    const struct array *array = as_array(made), *view = as_array(turned);
    Py_buffer buffer;
    if (!array || !view || !flat || FIELD(ssize_t, flat->type, TYPE_BASICSIZE) <= FLATITER_ARRAY ||
        array_of_flatiter(flat) != array || py.PyObject_GetBuffer(made, &buffer, 0)) {
        py.PyErr_Clear();
        return false;
    }
    const void *data = buffer.buf;
    py.PyBuffer_Release(&buffer);
    const int flags = ARRAY_C_CONTIGUOUS | ARRAY_OWNS_DATA | ARRAY_WRITEABLE;
    return view->data == data && view->rank == 2 && view->base == made && (array->flags & flags) == flags &&
           (view->flags & flags) == ARRAY_WRITEABLE && is_readable(view->sizes) && is_readable(view->strides) &&
           is_readable(view->dtype) && view->sizes[0] == 5 && view->strides[1] == 10 &&
           dtype_kind(view->dtype) == 'u' && dtype_itemsize(view->dtype) == 2 &&
           FIELD(char, view->dtype, DTYPE_BYTE_ORDER) == '>';
}

static bool is_ufunc(const char *name, int outputs, int has_signature)
{
    const PyObject *ufunc = python_global("numpy", name);
    return ufunc && ufunc->type == numpy.ufunc_type && FIELD(int, ufunc, UFUNC_INPUTS) == 2 &&
           FIELD(int, ufunc, UFUNC_OUTPUTS) == outputs && FIELD(int, ufunc, UFUNC_HAS_SIGNATURE) == has_signature &&
           is_readable(FIELD(char *, ufunc, UFUNC_NAME)) && strcmp(FIELD(char *, ufunc, UFUNC_NAME), name) == 0;
}

/* A C function's hash comes from its address, so hooking hides it in the one set that NumPy has put it in by now. */
static void rehash_overridable_functions(void)
{
    PyObject *set = python_global("numpy._core.overrides", "ARRAY_FUNCTIONS");
    if (!set)
        set = python_global("numpy.core.overrides", "ARRAY_FUNCTIONS");
    PYTHON_OWNED PyObject *copy = set ? py.PyObject_CallMethod(set, "copy", NULL) : NULL;
    PYTHON_OWNED PyObject *members = copy ? py.PyObject_CallMethod(copy, "__iter__", NULL) : NULL;
    PYTHON_OWNED PyObject *refilled = members ? py.PyObject_CallMethod(set, "__init__", "O", members) : NULL;
    if (!refilled)
        py.PyErr_Clear();
}

/* Returns NULL, or why NumPy is not checked. */
static const char *attach(void)
{
    read_version();
    host_is_starting = is_starting;
    if (numpy.version < OLDEST_VERSION)
        return "the oldest supported version is 1.23";
    if (!find_objects() || !has_known_abi())
        return "its C interface differs from that of every supported version";
    if (!arrays_are_as_expected() || !is_ufunc("add", 1, 0) || !is_ufunc("divmod", 2, 0) || !is_ufunc("matmul", 1, 1))
        return "the layout of its arrays or ufuncs differs from that of every supported version";
    python_locks_follow();
    python_follow_exit();
    if (!hook_array_lifetimes() || !hook_records() || !hook_subscripts() || !hook_assignments() || !hook_copies() ||
        !hook_outputs() || !hook_ufuncs() || !hook_functions())
        return "a function that every supported version has is missing";
    rehash_overridable_functions();
    return NULL;
}

static void on_core_imported(void)
{
    const char *problem = attach();
    if (problem)
        define_host(&numpy.host, problem);
}

static void on_extension(const char *name)
{
    static atomic_bool tried;
    if (strcmp(name, "_multiarray_umath") != 0 || atomic_exchange(&tried, true))
        return;
    /* The package gets this name once its core is complete, and then goes on to import the rest of itself. */
    if (python_is_supported())
        python_when_defined("numpy", "ndarray", on_core_imported);
    else
        define_host(&numpy.host, python_problem());
}

/* The child's trace knows none of the parent's arrays. */
static void after_fork(void)
{
    tracked.generation++;
    deferred_views_after_fork();
    elements_after_fork();
}

const struct host host_numpy = {
    .on_extension = on_extension, .after_fork = after_fork, .before_exit = announce_all_views};
