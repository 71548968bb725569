#include "tracer/hosts/ggml/library.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/hook/modules.h"
#include "tracer/record/definitions.h"

enum { TYPE_F32 = 0, TYPE_F16 = 1, PARAMETER_BYTES = 64 };

struct ggml ggml;

static _Atomic enum { ABSENT, UNTRIED, READY, REFUSED } state;
static const char *problem;
static char version[32];

static bool is_still_loaded(const struct dl_phdr_info *newcomer)
{
    struct dl_phdr_info module;
    return state != ABSENT && find_module_at((void *)ggml.init, &module) && module.dlpi_phdr != newcomer->dlpi_phdr &&
           module_export(&module, "ggml_init") == (void *)ggml.init;
}

bool ggml_notice_module(const struct dl_phdr_info *module)
{
    if (!module_export(module, "ggml_init"))
        return false;
    if (is_still_loaded(module)) {
        problem = "the process holds more than one copy of it";
    } else {
        ggml = (struct ggml){.module = *module, .host = {"ggml", version, .copy_function = "ggml_dup()"}};
        problem = NULL;
#define FIND(result, name, ...)                              \
    if (!(ggml.name = module_export(module, "ggml_" #name))) \
        problem = "it is too old or too new to have ggml_" #name;
        GGML_FUNCTIONS(FIND)
        ggml.version = module_export(module, "ggml_version");
    }
    state = UNTRIED;
    return true;
}

/* Sets `*offset` to where in the tensor those bytes are. */
static bool locate(const ggml_tensor *tensor, const void *wanted, size_t bytes, size_t from, size_t *offset)
{
    /* The overhead counts a header that lies before the tensor, and the probe's context goes on after it. */
    const char *found = memmem((const char *)tensor + from, ggml.tensor_overhead() - from, wanted, bytes);
    *offset = found ? (size_t)(found - (const char *)tensor) : 0;
    return found;
}

#define LOCATE(tensor, from, field, type, ...) \
    locate(tensor, (const void *)(type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), from, &ggml.field)

static bool locate_fields(void *context)
{
    ggml_tensor *a = ggml.new_tensor_2d(context, TYPE_F32, 7, 5), *b = ggml.new_tensor_2d(context, TYPE_F32, 3, 2);
    ggml_tensor *sum = ggml.acc_inplace(context, a, b, 28, 140, 140, 36);
    ggml_tensor *half = ggml.new_tensor_2d(context, TYPE_F16, 1, 1);
    bool found = tensor_type(a) == TYPE_F32 && tensor_type(half) == TYPE_F16 &&
                 LOCATE(sum, 0, sizes, int64_t, 7, 5, 1, 1) && LOCATE(sum, 0, strides, int64_t, 4, 28, 140, 140) &&
                 LOCATE(sum, 0, parameters, int32_t, 28, 140, 140, 36, 1) && LOCATE(sum, 0, sources, void *, a, b) &&
                 LOCATE(sum, ggml.sources + sizeof(void *), view_source, void *, a) &&
                 LOCATE(sum, 0, data, void *, ggml.get_data(a));
    size_t room = (ggml.view_source - ggml.sources) / sizeof(void *);
    ggml.source_count = room < GGML_MAX_SOURCES ? (int)room : GGML_MAX_SOURCES;
    if (module_export(&ggml.module, "ggml_build_forward_select")) {
        ggml.flags = ggml.parameters + PARAMETER_BYTES;
        found &= ggml.flags < ggml.sources && ggml.sources - ggml.flags <= sizeof(void *);
    }
    return found && strcmp(ggml.op_desc(sum), "ACC") == 0;
}

static const char *probe(void)
{
    static _Alignas(64) char memory[1 << 13];
    memset(memory, 0, sizeof memory);
    void *context = ggml.init((struct ggml_init_params){sizeof memory, memory});
    bool found = context && locate_fields(context);
    ggml.free(context);
    return found ? NULL : "its tensors are laid out unlike those of every supported version";
}

bool ggml_is_ready(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static __thread bool is_probing;
    if (state != UNTRIED || is_probing)
        return state == READY;
    pthread_mutex_lock(&lock);
    if (state == UNTRIED) {
        is_probing = true;
        snprintf(version, sizeof version, "%s", ggml.version ? ggml.version() : "");
        char *rest = version;
        for (int part = 0; part < 3; part++, rest += *rest == '.')
            ggml.version_number = ggml.version_number * 100 + (int)(strtoul(rest, &rest, 10) % 100);
        problem = problem ? problem : probe();
        is_probing = false;
        if (problem)
            define_host(&ggml.host, problem);
        state = problem ? REFUSED : READY;
    }
    pthread_mutex_unlock(&lock);
    return state == READY;
}
