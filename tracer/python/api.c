#include "tracer/python/api.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/hook/imports.h"
#include "tracer/process/lifecycle.h"
#include "tracer/python/frames.h"

#define INIT_PREFIX "PyInit_"

struct python_api py;

static atomic_bool is_loaded, is_supported;
static struct dl_phdr_info interpreter;
static const char *problem = "it is not being imported by CPython";

static __attribute__((noinline)) void notice_extension(const char *name)
{
    int saved_errno = errno;
    modules_catch_up();
    lifecycle_extension_loaded(name);
    errno = saved_errno;
}

/* It must end in a jump, since dlsym() looks at who called it. */
static UNSANITIZED void *on_dlsym(void *handle, const char *name)
{
    if (strncmp(name, INIT_PREFIX, strlen(INIT_PREFIX)) == 0)
        notice_extension(name + strlen(INIT_PREFIX));
    return dlsym(handle, name);
}

/* A program that embeds Python may hold copies of its objects, which are then the ones in use. */
void *python_symbol(const char *name)
{
    return find_symbol(name) ?: module_export(&interpreter, name);
}

/* Until a host's extension is imported, the hook on dlsym() is all that a Python program pays. */
void python_notice_module(const struct dl_phdr_info *module)
{
    static const struct import_hook hooks[] = {{"dlsym", on_dlsym}, {0}};
    static struct import_table loading = {hooks, .accepts = python_is_interpreter};
    if (is_loaded || !module_export(module, "Py_GetVersion"))
        return;
    interpreter = *module;
    is_loaded = true;
    hook_imports(&loading);

    /* Free-threaded builds, known by this function, have a longer object header. */
    if (module_export(module, "_Py_DecRefShared")) {
        problem = "this Python is a free-threaded build, and only builds with the GIL are supported";
        return;
    }
#define FIND_OBJECT(name)                  \
    if (!(py.name = python_symbol(#name))) \
        missing = "this Python lacks " #name ", which every supported version has";
#define FIND_FUNCTION(result, name, ...) FIND_OBJECT(name)
    const char *missing = NULL;
    PYTHON_SYMBOLS(FIND_FUNCTION, FIND_OBJECT)
    problem = missing;
    is_supported = !missing;
    if (is_supported)
        python_frames_attach();
}

const char *python_problem(void)
{
    return problem;
}

bool python_is_supported(void)
{
    return is_supported;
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
    return is_loaded;
}

bool python_contains(const void *address)
{
    return is_supported && module_contains(&interpreter, address);
}

bool python_is_interpreter(const struct dl_phdr_info *module)
{
    return is_loaded && module->dlpi_phdr == interpreter.dlpi_phdr;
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

PyObject *python_modules(void)
{
    return py.Py_IsInitialized() ? py.PyImport_GetModuleDict() : NULL;
}

PyObject *python_global(const char *module, const char *name)
{
    PyObject *found = python_modules() ? py.PyDict_GetItemString(python_modules(), module) : NULL;
    if (!found || !python_is_instance(found, py.PyModule_Type))
        return NULL;
    return py.PyDict_GetItemString(py.PyModule_GetDict(found), name);
}

PyObject *python_find(const char *path)
{
    PyObject *module = python_modules() ? py.PyDict_GetItemString(python_modules(), path) : NULL;
    if (module)
        return py.Py_BuildValue("O", module);
    const char *dot = strrchr(path, '.');
    char owner_path[128];
    if (!dot)
        return NULL;
    snprintf(owner_path, sizeof owner_path, "%.*s", (int)(dot - path), path);
    PYTHON_OWNED PyObject *owner = python_find(owner_path);
    return python_attribute(owner, dot + 1);
}
