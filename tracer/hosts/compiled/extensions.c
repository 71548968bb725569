#include "tracer/hosts/compiled/extensions.h"

#include "tracer/hosts/compiled/arguments.h"
#include "tracer/hosts/compiled/idle.h"
#include "tracer/hosts/compiled/names.h"
#include "tracer/hosts/opencv/functions.h"
#include "tracer/python/frames.h"
#include "tracer/python/slots.h"

enum { DEEPEST_NAMESPACE = 3, TYPE_HAS_VECTORCALL = 1 << 11, MOST_VECTORCALLS = 1024 };

static const PyMethodDef call_slot = {"__call__", NULL, METH_VARARGS | METH_KEYWORDS};
static const PyMethodDef vectorcall = {"__call__", NULL, METH_FASTCALL | METH_KEYWORDS};

static char opencv_version[32];
static const struct stridescope_host opencv = {"opencv", opencv_version, .copy_function = "copy()"};

static bool cv2_may_read_ahead(const struct compiled_call *call, int64_t bytes)
{
    const struct method_call *method = call->facts.callee;
    return opencv_may_read_ahead(method->hook->definition->ml_name, bytes);
}

/* A hook's context is NULL, or the host that its calls count for. */
static PyObject *on_call(const struct method_call *method)
{
    struct gathering gathering = {0};
    if (*array_types && !generated_code_stack && !idle_skips(method))
        gather_arguments(&gathering, method_arguments(method));
    if (!gathering.call)
        return method_forward(method);
    struct call_facts *facts = &gathering.call->facts;
    bool is_object = method->hook->definition == &call_slot || method->hook->definition == &vectorcall;
    facts->identity = is_object ? (uintptr_t)method->self : (uintptr_t)method->hook;
    facts->find_names = is_object ? name_callable : name_c_function;
    facts->host = method->hook->context;
    facts->may_read_ahead = facts->host == &opencv ? cv2_may_read_ahead : NULL;
    return call_and_report(method, &gathering);
}

/* The standard library writes arrays in a few known places only, and hosts report their own operations. */
static bool is_left_alone(const struct dl_phdr_info *module)
{
    static const char *const beginnings[] = {"_multiarray_umath.", "libtorch_python.", "_cffi_backend.",
                                             "libtriton.",         "cuda_utils.",      "hip_utils.",
                                             "__triton_launcher."};
    for (size_t i = 0; i < sizeof beginnings / sizeof *beginnings; i++)
        if (strncmp(module_file_name(module), beginnings[i], strlen(beginnings[i])) == 0)
            return true;
    return strstr(module->dlpi_name, "/lib-dynload/") || module_contains(module, (void *)on_call);
}

/* A module's functions lie in one library, as a rule, and finding that among all is slow. */
static struct library {
    struct dl_phdr_info module;
    uint64_t unload_count;
    bool is_known, is_left_alone;
} library;

static bool is_in_extension(const void *function)
{
    if (!function || is_method_hook_entry(function) || python_contains(function))
        return false;
    if (!library.is_known || library.unload_count != unload_count || !module_contains(&library.module, function)) {
        library.unload_count = unload_count;
        library.is_known = find_module_at(function, &library.module);
        library.is_left_alone = library.is_known && is_left_alone(&library.module);
    }
    return library.is_known && !library.is_left_alone;
}

static struct method_hook *create_hook(method_handler *handler, const void *context, const PyMethodDef *definition)
{
    static bool has_run_out;
    struct method_hook *hook = method_hook_create(handler, context, definition);
    if (!hook && !has_run_out)
        has_run_out = !hook_outcome("a function of an extension module", HOOK_REQUIRED, false);
    return hook;
}

static void hook_definition(PyMethodDef *definition, const struct stridescope_host *host)
{
    struct method_hook *hook = definition->ml_flags & METH_NOARGS || !is_in_extension(definition->ml_meth)
                                   ? NULL
                                   : create_hook(on_call, host, definition);
    if (!hook)
        return;
    hook->original = definition->ml_meth;
    if (module_contains(&library.module, definition))
        module_store(&library.module, &definition->ml_meth, method_hook_entry(hook));
    else
        patch_pointer(&definition->ml_meth, method_hook_entry(hook), NULL);
}

void hook_extension_function(PyObject *function)
{
    hook_definition(FIELD(PyMethodDef *, function, FUNCTION_DEFINITION), NULL);
}

bool hook_as_extension(PyObject *owner, const char *name)
{
    return hook_optional_method(owner, name, on_call, NULL);
}

bool hook_call_slot(PyObject *type, method_handler *handler, const void *context)
{
    struct method_hook *hook = create_hook(handler, context, &call_slot);
    return hook && hook_slot(type, SLOT_CALL, method_hook_entry(hook), (void *)&hook->original);
}

/* All the functions of a Cython module share a few of these, and so they share the hooks. */
static void hook_vectorcall(void **slot)
{
    static struct method_hook *hooks[MOST_VECTORCALLS];
    struct method_hook **hook = &hooks[(uintptr_t)*slot / 16 % MOST_VECTORCALLS];
    if (!*hook || (*hook)->original != *slot) {
        if (!is_in_extension(*slot) || !(*hook = create_hook(on_call, NULL, &vectorcall)))
            return;
        (*hook)->original = *slot;
    }
    *slot = method_hook_entry(*hook);
}

static bool has_vectorcall(const PyObject *type)
{
    return FIELD(unsigned long, type, TYPE_FLAGS) & TYPE_HAS_VECTORCALL &&
           FIELD(ssize_t, type, TYPE_VECTORCALL_OFFSET) > 0;
}

static void hook_type_calls(PyObject *type)
{
    if (is_in_extension(FIELD(void *, type, TYPE_CALL)) && !py.PyType_IsSubtype(type, py.PyType_Type))
        hook_call_slot(type, on_call, NULL);
}

/* One that C code has made, and that no import will ever execute. */
static bool is_submodule(PyObject *object)
{
    return python_is_instance(object, py.PyModule_Type) &&
           py.PyDict_GetItemString(py.PyModule_GetDict(object), "__spec__") == py._Py_NoneStruct &&
           !py.PyDict_GetItemString(py.PyModule_GetDict(object), "__builtins__");
}

/* Of special methods, the rest pickle, compare and print. */
static bool may_be_kernel(PyObject *name)
{
    char text[16];
    if (name->type != py.PyUnicode_Type)
        return false;
    python_copy_string(name, text, sizeof text);
    return strncmp(text, "__", 2) != 0 || strcmp(text, "__init__") == 0 || strcmp(text, "__call__") == 0;
}

static void hook_object(PyObject *object, const struct stridescope_host *host, int depth);

static void hook_namespace(PyObject *dictionary, const struct stridescope_host *host, int depth)
{
    PyObject *name, *value;
    for (ssize_t at = 0; dictionary && depth < DEEPEST_NAMESPACE && py.PyDict_Next(dictionary, &at, &name, &value);)
        if (may_be_kernel(name))
            hook_object(value, host, depth + 1);
}

static void hook_object(PyObject *object, const struct stridescope_host *host, int depth)
{
    PyObject *type = object->type;
    if (type == py.PyInstanceMethod_Type || type == py.PyStaticMethod_Type || type == py.PyClassMethod_Type) {
        PYTHON_OWNED PyObject *function = python_attribute(object, "__func__");
        if (function)
            hook_object(function, host, depth);
    } else if (type == py.PyMethodDescr_Type || type == py.PyClassMethodDescr_Type) {
        hook_definition(FIELD(PyMethodDef *, object, DESCRIPTOR_DEFINITION), host);
    } else if (!FIELD(void *, type, TYPE_CALL)) {
        if (is_submodule(object))
            hook_namespace(py.PyModule_GetDict(object), host, depth);
    } else if (python_is_instance(object, py.PyCFunction_Type)) {
        hook_definition(FIELD(PyMethodDef *, object, FUNCTION_DEFINITION), host);
    } else if (python_is_instance(object, py.PyType_Type)) {
        hook_type_calls(object);
        hook_namespace(FIELD(PyObject *, object, TYPE_DICT), host, depth);
    } else if (has_vectorcall(type) && FIELD(void *, object, FIELD(ssize_t, type, TYPE_VECTORCALL_OFFSET))) {
        hook_vectorcall(&FIELD(void *, object, FIELD(ssize_t, type, TYPE_VECTORCALL_OFFSET)));
    } else {
        hook_type_calls(type);
    }
}

void hook_extension_module(PyObject *module)
{
    char name[16] = "";
    copy_text_attribute(module, "__name__", name, sizeof name);
    bool is_opencv = strcmp(name, "cv2") == 0 || strcmp(name, "cv2.cv2") == 0;
    if (is_opencv)
        copy_text_attribute(module, "__version__", opencv_version, sizeof opencv_version);
    hook_namespace(py.PyModule_GetDict(module), is_opencv ? &opencv : NULL, 0);
}
