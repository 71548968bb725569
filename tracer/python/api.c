#include "tracer/python/api.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/hook/patch.h"
#include "tracer/python/stack.h"

struct python_api py;

static atomic_bool attached;
static struct dl_phdr_info interpreter;

static int find_interpreter(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (!module_contains(module, (void *)py.Py_GetVersion))
        return 0;
    interpreter = *module;
    return 1;
}

bool python_attach(void)
{
    if (attached)
        return true;
    /* Free-threaded builds, known by this function, have a longer object header. */
    bool found = python_is_loaded() && !find_symbol("_Py_DecRefShared");
#define FIND_OBJECT(name) found = found && (py.name = find_symbol(#name));
#define FIND_FUNCTION(result, name, ...) FIND_OBJECT(name)
    PYTHON_SYMBOLS(FIND_FUNCTION, FIND_OBJECT)
    if (found && for_each_module(find_interpreter, NULL) && !atomic_exchange(&attached, true))
        python_stack_attach();
    return attached;
}

int python_minor_version(void)
{
    static int minor;
    if (!minor && strncmp(py.Py_GetVersion(), "3.", 2) == 0)
        minor = (int)strtol(py.Py_GetVersion() + 2, NULL, 10);
    return minor;
}

bool python_is_loaded(void)
{
    return attached || find_symbol("Py_GetVersion");
}

bool python_contains(const void *address)
{
    return attached && module_contains(&interpreter, address);
}

bool python_is_interpreter(const struct dl_phdr_info *module)
{
    return attached && module->dlpi_phdr == interpreter.dlpi_phdr;
}

static PyObject *without_exception(PyObject *result)
{
    if (!result)
        py.PyErr_Clear();
    return result;
}

PyObject *python_import(const char *module)
{
    return without_exception(py.PyImport_ImportModule(module));
}

PyObject *python_attribute(PyObject *object, const char *name)
{
    return object ? without_exception(py.PyObject_GetAttrString(object, name)) : NULL;
}

PyObject *python_global(const char *module, const char *name)
{
    PyObject *found = py.PyDict_GetItemString(py.PyImport_GetModuleDict(), module);
    if (!found || !python_is_instance(found, py.PyModule_Type))
        return NULL;
    return py.PyDict_GetItemString(py.PyModule_GetDict(found), name);
}
