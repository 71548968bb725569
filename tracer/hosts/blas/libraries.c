#include "tracer/hosts/blas/libraries.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "tracer/hook/modules.h"

enum { MAX_LIBRARIES = 64 };

static struct known_library {
    struct library library;
    const void *_Atomic segments; /* identifies the module; set last */
    char file[64], version[64];
} libraries[MAX_LIBRARIES];
static _Atomic unsigned library_count;

static const char host_name[] = "blas";
static const struct library unknown = {{host_name, ""}, {.transposes_for_lacpy = true}};

bool provides_routines(const struct dl_phdr_info *module)
{
    static const char *const landmarks[] = {
        "dgemm_",     "cblas_dgemm",    "dgetrf_",      "LAPACKE_dgetrf",  "dgemm_64_",
        "dgetrf_64_", "cblas_dgemm64_", "scipy_dgemm_", "scipy_dgemm_64_",
    };
    for (size_t i = 0; i < sizeof landmarks / sizeof *landmarks; i++)
        if (module_export(module, landmarks[i]))
            return true;
    return false;
}

/* Asks with a count that is 1 in its low half and negative as a whole, or has the library fill in integers. */
static bool probe_64_bit_integers(const struct dl_phdr_info *module)
{
    const int64_t count = -(INT64_C(1) << 32) + 1, step = 1;
    const double one = 1;
    double (*asum)(const int64_t *, const double *, const int64_t *) = module_export(module, "dasum_");
    if (asum)
        return asum(&count, &one, &step) == 0;
    double (*cblas_asum)(int64_t, const double *, int64_t) = module_export(module, "cblas_dasum");
    if (cblas_asum)
        return cblas_asum(count, &one, step) == 0;
    void (*version)(int64_t *, int64_t *, int64_t *) = module_export(module, "ilaver_");
    if (!version)
        version = module_export(module, "LAPACKE_ilaver");
    int64_t parts[] = {-1, -1, -1};
    if (version)
        version(&parts[0], &parts[1], &parts[2]);
    return parts[0] >= 0;
}

/* Shifts a column of three down by one. The first value reaches the end only if it was not copied beforehand. */
static bool probe_lacpy(const struct dl_phdr_info *module)
{
    static const char *const names[] = {"LAPACKE_dlacpy_work", "LAPACKE_dlacpy_work_64", "LAPACKE_dlacpy_work64_",
                                        "scipy_LAPACKE_dlacpy_work", "scipy_LAPACKE_dlacpy_work64_"};
    enum { ROW_MAJOR = 101 };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        int (*copy)(int, char, int64_t, int64_t, const double *, int64_t, double *, int64_t) =
            module_export(module, names[i]);
        double column[] = {1, 0, 2, 0, 3, 0};
        if (copy && copy(ROW_MAJOR, 'A', 2, 1, column, 2, column + 2, 2) == 0)
            return column[4] == 2;
    }
    return true;
}

/* "OpenBLAS 0.3.21" for a library that tells, and else the name of its file. */
static void read_version(const struct dl_phdr_info *module, struct known_library *known)
{
    static const char *const getters[] = {"openblas_get_config", "openblas_get_config64_", "scipy_openblas_get_config",
                                          "scipy_openblas_get_config64_"};
    memcpy(known->version, known->file, sizeof known->version);
    for (size_t i = 0; i < sizeof getters / sizeof *getters; i++) {
        const char *(*configuration)(void) = module_export(module, getters[i]);
        char number[32];
        if (configuration && sscanf(configuration(), "OpenBLAS %31s", number) == 1)
            snprintf(known->version, sizeof known->version, "OpenBLAS %s", number);
    }
}

static const struct library *library_in(const struct dl_phdr_info *module)
{
    const char *file = module_file_name(module);
    for (struct known_library *known = libraries; known < libraries + MAX_LIBRARIES; known++)
        if (known->segments == module->dlpi_phdr && strncmp(known->file, file, sizeof known->file - 1) == 0)
            return &known->library;
    unsigned number = library_count++;
    if (number >= MAX_LIBRARIES)
        return &unknown;
    struct known_library *known = &libraries[number];
    snprintf(known->file, sizeof known->file, "%s", file);
    read_version(module, known);
    known->library = (struct library){
        {host_name, known->version},
        {probe_64_bit_integers(module), module_export(module, "MKL_Get_Version") != NULL, probe_lacpy(module)},
        provides_routines(module)};
    known->segments = module->dlpi_phdr;
    return &known->library;
}

/* What the loader will most likely bind a call from `caller` to. */
static void *look_up(const char *symbol, const void *caller)
{
    struct dl_phdr_info module;
    void *found = find_symbol(symbol);
    void *handle = !found && find_module_at(caller, &module) ? dlopen(module.dlpi_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (handle) {
        found = dlsym(handle, symbol);
        dlclose(handle);
    }
    if (!found)
        dlerror();
    return found;
}

const struct library *library_behind(const struct intercept *intercept)
{
    struct dl_phdr_info module;
    bool is_bound = find_module_at(intercept->real, &module) && module_export(&module, intercept->symbol);
    /* Until then, it is an address in the calling module. */
    if (is_bound || find_module_at(look_up(intercept->symbol, intercept->real), &module))
        return library_in(&module);
    return &unknown;
}
