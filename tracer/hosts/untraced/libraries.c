/*
 * Array libraries that are known and not traced. A run must not pass as checked if the program has used one, so its
 * first use is listed. Loading one is no use. Libraries that are compiled into the program are found in its file, by
 * analyzer/input/static_hosts.c.
 */
#include <string.h>

#include "tracer/hook/intercept.h"
#include "tracer/hosts/host.h"
#include "tracer/python/api.h"
#include "tracer/python/callbacks.h"
#include "tracer/record/operation.h"

static const struct blind_spot fftw = {
    "untraced", "the program runs FFTW's transforms, which are not traced",
    "Check by hand that each plan's input and output are the same array or share no byte, then accept this entry."};
static const struct blind_spot cupy = {
    "untraced", "the program makes CuPy arrays, and operations on them are not traced",
    "Run the same code once with NumPy in place of CuPy to check it, then accept this entry."};

/* Without a line, so that it is one entry whichever call comes first. */
static void report_once(const struct blind_spot *spot, atomic_bool *is_reported)
{
    /* What a host does through another library is checked as the host's operation. */
    if (!host_depth && !*is_reported && !atomic_exchange(is_reported, true))
        report_unchecked(spot, 0);
}

static bool on_fftw_execute(const struct intercept *intercept, struct arguments *arguments)
{
    static atomic_bool is_reported;
    (void)intercept, (void)arguments;
    report_once(&fftw, &is_reported);
    return false;
}

/* fftw_execute(), its forms for new arrays, other precisions and MPI, and Fortran's dfftw_execute_(). */
static bool is_fftw_execute(const char *symbol)
{
    symbol += *symbol && strchr("dsl", *symbol);
    return strncmp(symbol, "fftw", strlen("fftw")) == 0 && strstr(symbol, "_execute");
}

static void hook_fftw(const struct dl_phdr_info *module, const struct import *import, const void *unused)
{
    (void)unused;
    const struct intercept *intercept =
        is_fftw_execute(import->symbol) ? intercept_prepare(module, import, on_fftw_execute) : NULL;
    if (intercept)
        intercept_install(module, import, intercept);
}

static void on_module(const struct dl_phdr_info *module)
{
    if (module_may_import(module, is_fftw_execute))
        for_each_import(module, hook_fftw, NULL);
}

static PyObject *(*real_allocate_cupy_array)(PyObject *type, ssize_t items);

static PyObject *on_allocate_cupy_array(PyObject *type, ssize_t items)
{
    static atomic_bool is_reported;
    report_once(&cupy, &is_reported);
    return real_allocate_cupy_array(type, items);
}

static void hook_cupy(void)
{
    enum { TYPE_ALLOCATE = 304, IS_TYPE = 1U << 31 };
    PyObject *type = python_global("cupy", "ndarray");
    /* Documentation builds and tests put mocks in its place. */
    if (FIELD(unsigned long, type->type, TYPE_FLAGS) & IS_TYPE)
        hook_outcome("cupy.ndarray", HOOK_REQUIRED,
                     patch_pointer(&FIELD(void *, type, TYPE_ALLOCATE), on_allocate_cupy_array,
                                   (void **)&real_allocate_cupy_array));
}

static void on_extension(const char *name)
{
    static bool is_awaited;
    (void)name;
    if (!is_awaited && python_is_supported() && python_global("cupy", "__name__")) {
        is_awaited = true;
        python_when_defined("cupy", "ndarray", hook_cupy);
    }
}

const struct host host_untraced = {.on_module = on_module, .on_extension = on_extension};
