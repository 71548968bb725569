/*
 * The host `ggml`: intercepts the building of tensors, their placement in buffers, and the computing of graphs.
 *
 * Builders are too many to list, and every release adds some. So each ggml function that a program imports is
 * intercepted, and counts as a builder when it is given a context and makes that context grow.
 */
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "core/support/text.h"
#include "tracer/hosts/ggml/graphs.h"
#include "tracer/hosts/ggml/lifetimes.h"
#include "tracer/hosts/host.h"
#include "tracer/record/operation.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static __thread int errno_before_lock;

static bool enter(void)
{
    int saved_errno = errno;
    bool is_ready = ggml_is_ready();
    errno = saved_errno;
    if (is_ready) {
        errno_before_lock = saved_errno;
        pthread_mutex_lock(&lock);
    }
    return is_ready;
}

static void leave(void)
{
    pthread_mutex_unlock(&lock);
    errno = errno_before_lock;
}

#define LOCKED(statement) \
    do {                  \
        if (enter()) {    \
            statement;    \
            leave();      \
        }                 \
    } while (0)

static void *pointer_argument(const struct arguments *arguments, unsigned index)
{
    return (void *)integer_argument(arguments, index);
}

static bool on_other(const struct intercept *intercept, struct arguments *arguments)
{
    void *handle = pointer_argument(arguments, 0);
    struct owner *context = find_context(handle);
    if (!context || !ggml_is_ready())
        return false;
    size_t used = ggml.used_mem(handle);
    intercept_forward(intercept, arguments);
    if (context->handle == handle && ggml.used_mem(handle) > used)
        LOCKED(tensors_built(context, used, intercept, caller_of(arguments)));
    return true;
}

static bool on_init(const struct intercept *intercept, struct arguments *arguments)
{
    bool frees_memory = !((const struct ggml_init_params *)arguments->stack)->memory;
    intercept_forward(intercept, arguments);
    if (arguments->result)
        LOCKED(context_created((void *)arguments->result, frees_memory));
    return true;
}

static bool on_reset(const struct intercept *intercept, struct arguments *arguments)
{
    (void)intercept;
    LOCKED(context_reset(pointer_argument(arguments, 0)));
    return false;
}

static bool on_free(const struct intercept *intercept, struct arguments *arguments)
{
    (void)intercept;
    LOCKED(context_freed(pointer_argument(arguments, 0)));
    return false;
}

static bool on_tensor_alloc(const struct intercept *intercept, struct arguments *arguments)
{
    (void)intercept;
    bool by_user = !module_contains(&ggml.module, arguments->return_address);
    void *buffer = pointer_argument(arguments, 0), *tensor = pointer_argument(arguments, 1);
    if (buffer && tensor)
        LOCKED(tensor_placed(tensor, buffer, pointer_argument(arguments, 2), by_user));
    return false;
}

static bool on_buffer_free(const struct intercept *intercept, struct arguments *arguments)
{
    (void)intercept;
    LOCKED(buffer_freed(pointer_argument(arguments, 0)));
    return false;
}

/* One way to compute a graph leads to the next, and only the outermost reports it. */
static bool compute(const struct intercept *intercept, struct arguments *arguments, void *graph, bool is_serial)
{
    if (host_depth || !graph)
        return false;
    LOCKED(graph_report(graph, ((struct graph_run){native_stack(caller_of(arguments)), is_serial})));
    host_depth++;
    intercept_forward(intercept, arguments);
    host_depth--;
    return true;
}

static bool on_compute_with_plan(const struct intercept *intercept, struct arguments *arguments)
{
    const struct {
        size_t work_bytes;
        void *work;
        int thread_count;
    } *plan = pointer_argument(arguments, 1);
    return compute(intercept, arguments, pointer_argument(arguments, 0), plan && plan->thread_count == 1);
}

static bool on_compute_with_context(const struct intercept *intercept, struct arguments *arguments)
{
    return compute(intercept, arguments, pointer_argument(arguments, 1), (int)integer_argument(arguments, 2) == 1);
}

static void *_Atomic serial_backend; /* the last that was told to use one thread */

static bool on_set_threads(const struct intercept *intercept, struct arguments *arguments)
{
    void *backend = pointer_argument(arguments, 0);
    bool is_serial = strstr(intercept->symbol, "_threads") && (int)integer_argument(arguments, 1) == 1;
    if (is_serial || serial_backend == backend)
        serial_backend = is_serial ? backend : NULL;
    return false;
}

static bool on_compute_with_backend(const struct intercept *intercept, struct arguments *arguments)
{
    return compute(intercept, arguments, pointer_argument(arguments, 1),
                   pointer_argument(arguments, 0) == serial_backend);
}

static bool on_transfer(const struct intercept *intercept, struct arguments *arguments)
{
    const ggml_tensor *tensor = pointer_argument(arguments, 0);
    unsigned use = strstr(intercept->symbol, "_get") ? STRIDESCOPE_READ : STRIDESCOPE_WRITE;
    if (tensor && !host_depth)
        LOCKED(transfer_report(intercept->symbol, tensor, use, arguments->integers[3],
                               native_stack(caller_of(arguments))));
    return false;
}

static const struct {
    const char *symbol;
    intercept_handler *handler;
} handlers[] = {
    {"ggml_init", on_init},
    {"ggml_reset", on_reset},
    {"ggml_free", on_free},
    {"ggml_backend_tensor_alloc", on_tensor_alloc},
    {"ggml_backend_buffer_free", on_buffer_free},
    {"ggml_backend_tensor_get", on_transfer},
    {"ggml_backend_tensor_set", on_transfer},
    {"ggml_backend_cpu_set_n_threads", on_set_threads},
    {"ggml_backend_free", on_set_threads},
    {"ggml_graph_compute", on_compute_with_plan},
    {"ggml_graph_compute_with_ctx", on_compute_with_context},
    {"ggml_backend_graph_compute", on_compute_with_backend},
    {"ggml_backend_graph_compute_async", on_compute_with_backend},
};

static bool is_ggml_symbol(const char *symbol)
{
    return starts_with(symbol, "ggml_");
}

static intercept_handler *handler_of(const struct dl_phdr_info *module, const struct import *import)
{
    static const char *const no_builders[] = {"ggml_backend_", "ggml_gallocr_", "ggml_is_",  "ggml_type_",
                                              "ggml_fp",       "ggml_bf16_",    "ggml_time_"};
    for (size_t i = 0; i < sizeof handlers / sizeof *handlers; i++)
        if (strcmp(import->symbol, handlers[i].symbol) == 0)
            return handlers[i].handler;
    for (size_t i = 0; i < sizeof no_builders / sizeof *no_builders; i++)
        if (starts_with(import->symbol, no_builders[i]))
            return NULL;
    bool is_part_of_ggml = import->is_own || starts_with(module_file_name(module), "libggml");
    return is_part_of_ggml || !import->is_function ? NULL : on_other;
}

static void hook_import(const struct dl_phdr_info *module, const struct import *import, const void *unused)
{
    (void)unused;
    intercept_handler *handler = is_ggml_symbol(import->symbol) ? handler_of(module, import) : NULL;
    const struct intercept *intercept = handler ? intercept_prepare(module, import, handler) : NULL;
    if (intercept)
        intercept_install(module, import, intercept);
}

static void on_module(const struct dl_phdr_info *module)
{
    if (ggml_notice_module(module) || module_may_import(module, is_ggml_symbol))
        for_each_import(module, hook_import, NULL);
}

static void unlock_in_child(void)
{
    pthread_mutex_init(&lock, NULL);
}

const struct host host_ggml = {.on_module = on_module, .after_fork = unlock_in_child};
