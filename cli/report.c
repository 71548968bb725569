/* stridescope report: the gate and its reports, from trace folders and JSON results. */
#include "analyzer/input/replay.h"
#include "cli/commands.h"
#include "cli/gate/gate.h"
#include "cli/gate/progress.h"
#include "reports/result/json.h"
#include "reports/result/merge.h"
#include "reports/result/sources.h"
#include "trace/error.h"

#include <stdlib.h>

enum { OPTION_SHARDS = 0x100 };

struct request {
    Gate *gate;
    GPtrArray *inputs;
    guint64 shards; /* how many inputs there must be at least */
};

/* Overlapping globs must not count a shard twice. */
static void add_inputs(GPtrArray *inputs, char **paths)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, free, NULL);
    for (; *paths; paths++) {
        char *resolved = realpath(*paths, NULL);
        if (!resolved || g_hash_table_add(seen, resolved))
            g_ptr_array_add(inputs, *paths);
    }
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = request->gate;
        return 0;
    case OPTION_SHARDS:
        if (!g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT, &request->shards, NULL))
            argp_error(state, "--shards takes a positive number, not '%s'", value);
        return 0;
    case ARGP_KEY_ARGS:
        add_inputs(request->inputs, state->argv + state->next);
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name at least one trace folder or JSON result");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"shards", OPTION_SHARDS, "N", 0, "Give no verdict if there are fewer than N inputs"}, {0}},
    .parser = parse_option,
    .args_doc = "INPUT...",
    .doc = "Merge trace folders and JSON results, judge them, and write the reports.",
    .children = (const struct argp_child[]){{&gate_argp}, {0}},
};

static struct result *load(const Gate *gate, const char *path, void (*progress)(uint64_t, uint64_t), GError **error)
{
    if (!gate_protect(gate, path, error))
        return NULL;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return json_load_result(path, error);
    struct result *result = replay_trace(path, gate_project(gate), progress, error);
    if (result)
        sources_quote(result, gate_project(gate)->root);
    return result;
}

static struct {
    size_t index, count;
} current_input;

static void show_progress(uint64_t done, uint64_t total)
{
    progress_update(current_input.index * total + done, current_input.count * total);
}

static struct result *load_all(const struct request *request, GError **error)
{
    const GPtrArray *inputs = request->inputs;
    bool all_there = inputs->len >= request->shards;
    current_input.count = inputs->len;
    if (inputs->len == 1 && all_there)
        return load(request->gate, inputs->pdata[0], show_progress, error);

    g_autoptr(Result) result = result_create();
    g_autoptr(Merge) merge = merge_create(result);
    for (size_t i = 0; i < inputs->len; i++) {
        current_input.index = i;
        g_autoptr(Result) shard = load(request->gate, inputs->pdata[i], show_progress, error);
        if (!shard)
            return NULL;
        merge_add(merge, shard);
        /* The other shards' operations would hide this. */
        if (!verdict_saw_operations(shard)) {
            g_autofree char *message = g_strdup_printf("%s saw no tensor operation", (char *)inputs->pdata[i]);
            merge_add_gap(merge, message, "Leave it out of the merge if its command uses no tensors.");
        }
        show_progress(1, 1);
    }
    if (!all_there) {
        g_autofree char *message =
            g_strdup_printf("only %u of %u shards were given", inputs->len, (guint)request->shards);
        merge_add_gap(merge, message, "Look for a job that ended before it wrote its result.");
    }
    return g_steal_pointer(&result);
}

static void warn_of_idle_option(const struct request *request)
{
    const char *option = gate_analysis_option(request->gate);
    for (size_t i = 0; option && i < request->inputs->len; i++) {
        const char *path = request->inputs->pdata[i];
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            continue;
        g_autoptr(GError) warning = NULL;
        fail(&warning, ERROR_USAGE,
             "%s does nothing to a JSON result such as %s, whose findings have their places already; give it to `run`, "
             "or report from a trace folder",
             option, path);
        gate_complain(warning);
        return;
    }
}

int command_report(int argc, char **argv)
{
    g_autoptr(Gate) gate = gate_create();
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    struct request request = {gate, inputs};
    argp_parse(&parser, argc, argv, 0, NULL, &request);

    g_autoptr(GError) error = NULL;
    if (!gate_prepare(gate, &error))
        return gate_complain(error);
    warn_of_idle_option(&request);
    progress_begin("reading");
    g_autoptr(Result) result = load_all(&request, &error);
    progress_end();
    return result ? gate_conclude(gate, result, 0) : gate_complain(error);
}
