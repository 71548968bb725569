/* Watches operators through one global RecordFunction callback, which gets their arguments boxed. */
#include "tracer/hosts/pytorch/compiled_regions.h"
#include "tracer/hosts/pytorch/direct.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/open_calls.h"
#include "tracer/record/operation.h"
#include "tracer/stack/stack.h"

static const struct blind_spot switched_off = {
    "disabled", "operations ran while PyTorch's record functions were switched off",
    "Do not call torch.autograd._enable_record_function(False) in a checked run."};
static const struct blind_spot unreadable_call = {
    "unreadable", "operations were nested too deeply, or their arguments could not be read", ""};

/* Until someone else, such as a profiler, adds a callback, ours are known to be the only ones. */
static atomic_bool has_other_callbacks;

static uint64_t (*add_global_callback)(struct record_callback), (*add_thread_callback)(struct record_callback);

static uint64_t on_add_global_callback(struct record_callback callback)
{
    has_other_callbacks = true;
    return add_global_callback(callback);
}

static uint64_t on_add_thread_callback(struct record_callback callback)
{
    has_other_callbacks = true;
    return add_thread_callback(callback);
}

static OUT_OF_LINE char *find_step_callbacks(char *result, uint8_t scope)
{
    torch.step_callbacks(result, scope);
    if (scope != SCOPE_OPERATORS)
        return result;
    if (is_inside_kernel()) {
        /* A second callback is a profiler's, which wants to see everything. */
        if (result[STEP_ENGAGED] && FIELD(uint32_t, result, STEP_COUNT) == 1)
            result[STEP_ENGAGED] = false;
    } else if (!result[STEP_ENGAGED]) {
        report_unchecked(&switched_off, current_stack());
    }
    return result;
}

/* The dispatcher asks this before each operator. With no callbacks it stays on its fast path and boxes nothing. */
static HOT_PATH char *on_step_callbacks(char *result, uint8_t scope)
{
    if (scope != SCOPE_OPERATORS || !is_inside_kernel() || has_other_callbacks)
        return find_step_callbacks(result, scope);
    result[STEP_ENGAGED] = false;
    return result;
}

static void (*real_make_label)(char *record, uint8_t scope);

/* If anyone listens, autograd formats a label for each node that it runs. None of libtorch_cpu's labels is of use. */
static void on_make_label(char *record, uint8_t scope)
{
    real_make_label(record, scope == SCOPE_OPERATORS && !has_other_callbacks ? SCOPE_UNWATCHED : scope);
}

static void start(const char *record, const char *schema)
{
    const struct torch_operator *op = operator_of_schema(schema);
    /* An ignored operator of ATen is opened all the same, so that it can leave the boxed path. */
    if (op && op->is_ignored && !op->is_aten)
        return;
    /* A boxed call hands over its whole stack, which ends with the arguments. */
    size_t given = FIELD(size_t, record, torch.record_inputs + 8);
    const struct ivalue *end = FIELD(struct ivalue *, record, torch.record_inputs) + given;
    if (op && given >= op->parameter_count && open_call(record, op, end - op->parameter_count) != CALL_TOO_DEEP)
        direct_learn_arguments(record, op, end - op->parameter_count);
    else
        report_unchecked(&unreadable_call, current_stack());
}

static void *on_start(void **context, char *record)
{
    const char *schema = schema_of_record(record);
    if (schema && !is_inside_kernel())
        start(record, schema);
    else if (!schema)
        compiled_regions_enter(record);
    *context = NULL;
    return context;
}

static struct ivalues results_of(const char *record, const struct torch_operator *op)
{
    struct ivalues results = FIELD(struct ivalues, record, torch.record_outputs);
    if ((size_t)(results.end - results.begin) > op->result_count)
        results.begin = results.end - op->result_count;
    return results;
}

static void on_end(char *record, void *context)
{
    (void)context;
    const struct torch_operator *op = open_call_of(record);
    if (!op) {
        compiled_regions_leave(record);
        return;
    }
    struct ivalues results = results_of(record, op);
    /* Without results to miss, only the exception shows that it was refused. */
    bool is_refused = op->result_count ? results.begin == results.end : torch.uncaught_exceptions() > 0;
    if (is_refused) {
        close_refused_call();
    } else {
        direct_learn_results(record, results);
        close_call(results);
    }
}

static void (*real_run_gloo_loop)(void *group, int worker);

/* Gloo carries out collectives on threads of its own. Each has been reported where the program called it. */
static void on_run_gloo_loop(void *group, int worker)
{
    open_calls_hide_thread();
    real_run_gloo_loop(group, worker);
}

static bool is_libtorch_cpu(const struct dl_phdr_info *module)
{
    return strcmp(module_file_name(module), "libtorch_cpu.so") == 0;
}

void hook_dispatcher(void)
{
    enum { BOTH_ADDITIONS = 3 };
    static const struct import_hook hooks[] = {
        {"_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE", on_add_global_callback, &add_global_callback,
         HOOK_OPTIONAL},
        {"_ZN2at22addThreadLocalCallbackENS_22RecordFunctionCallbackE", on_add_thread_callback, &add_thread_callback,
         HOOK_OPTIONAL},
        {STEP_CALLBACKS_SYMBOL, on_step_callbacks, &torch.step_callbacks},
        {"_ZN4c10d16ProcessGroupGloo7runLoopEi", on_run_gloo_loop, &real_run_gloo_loop, HOOK_OPTIONAL},
        {0},
    };
    static const struct import_hook label_hooks[] = {
        {"_ZN2at14RecordFunctionC1ENS_11RecordScopeE", on_make_label, &real_make_label, HOOK_OPTIONAL},
        {0},
    };
    static struct import_table table = {hooks, torch_symbol}, labels = {label_hooks, torch_symbol, is_libtorch_cpu};
    _Alignas(void *) char step[2 * STEP_ENGAGED];
    has_other_callbacks = torch.step_callbacks(step, SCOPE_OPERATORS)[STEP_ENGAGED];
    torch.add_callback((struct record_callback){on_start, on_end, 1.0, {[SCOPE_OPERATORS] = true}, true, true});
    hook_imports(&table);
    if ((table.called & BOTH_ADDITIONS) != BOTH_ADDITIONS)
        has_other_callbacks = true;
    hook_imports(&labels);
}
