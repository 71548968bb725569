/*
 * The host `opencv`, for programs that link OpenCV 4 as shared libraries. Only calls that come from outside OpenCV are
 * intercepted: what one of its functions asks of another is its own affair.
 */
#include "tracer/hosts/host.h"

#include <pthread.h>
#include <stdio.h>

#include "tracer/hosts/opencv/calls.h"
#include "tracer/hosts/opencv/mats.h"
#include "tracer/record/definitions.h"

static char version[16];
static const struct stridescope_host host = {
    "opencv",
    version,
    "cv::",
    "clone()\n"
    "stale * A Mat does not own memory that it is given. Keep that memory alive, or keep a `clone()`.",
};

static void read_version(void)
{
    int (*major)(void) = find_symbol("_ZN2cv15getVersionMajorEv"),
        (*minor)(void) = find_symbol("_ZN2cv15getVersionMinorEv");
    if (major && minor)
        snprintf(version, sizeof version, "%u.%u", (unsigned)major() % 100, (unsigned)minor() % 100);
}

uint64_t opencv_operator(const void *key, unsigned traits, const char *const *texts, size_t parameter_count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint64_t id = id_mix(id_of_kind(RECORD_OPERATOR, (uintptr_t)key), traits);
    if (!is_defined(id)) {
        pthread_once(&once, read_version);
        define_operator(id, &host, traits, texts, parameter_count);
    }
    return id;
}

static bool is_opencv_symbol(const char *symbol)
{
    return strncmp(symbol, "_ZN2cv", 6) == 0 || strncmp(symbol, "_ZNK2cv", 7) == 0;
}

static int find_other_version(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (!module_export(module, "_ZN2cv3Mat10deallocateEv"))
        return 0;
    /* OpenCV 3 has a string class of its own. Version 5 has a MatShape in place of the sizes' address. */
    return module_export(module, "_ZN2cv6String8allocateEm") || module_export(module, "_ZN2cv8MatShapeC1Ev");
}

struct survey {
    bool uses_functions, destroys_headers;
};

static void survey_import(const struct dl_phdr_info *module, const struct import *import, const void *context)
{
    (void)module;
    struct survey *survey = (struct survey *)context;
    if (import->is_own || !is_opencv_symbol(import->symbol))
        return;
    survey->uses_functions = true;
    survey->destroys_headers |= strncmp(import->symbol, "_ZN2cv3MatD", strlen("_ZN2cv3MatD")) == 0;
}

static void hook_import(const struct dl_phdr_info *module, const struct import *import, const void *context)
{
    const struct survey *survey = context;
    if (import->is_own || !is_opencv_symbol(import->symbol))
        return;
    const struct function *function = find_function(import->symbol);
    /* Before OpenCV 4.5.1 the destructor is inline, and a header cannot be followed to its end. */
    intercept_handler *handler = survey->destroys_headers ? find_header_handler(import->symbol) : NULL;
    const struct intercept *intercept = handler ? intercept_prepare(module, import, handler) : NULL;
    if (intercept)
        intercept_install(module, import, intercept);
    else if (function)
        hook_function(module, import, function);
}

/* Python's cv2 is followed by its methods. */
static bool is_part_of_opencv(const struct dl_phdr_info *module)
{
    return strncmp(module_file_name(module), "libopencv_", strlen("libopencv_")) == 0 ||
           module_export(module, "PyInit_cv2");
}

static void on_module(const struct dl_phdr_info *module)
{
    struct survey survey = {0};
    if (module_may_import(module, is_opencv_symbol) && !is_part_of_opencv(module))
        for_each_import(module, survey_import, &survey);
    if (survey.uses_functions && for_each_module(find_other_version, NULL))
        define_host(&host, "only OpenCV 4 is supported");
    else if (survey.uses_functions)
        for_each_import(module, hook_import, &survey);
}

const struct host host_opencv = {.on_module = on_module};
