#include "analyzer/analysis.h"

#include <string.h>

#include "analyzer/findings.h"
#include "analyzer/graph/graph.h"

struct analysis *analysis_create(const struct project *project)
{
    struct analysis *analysis = g_new(struct analysis, 1);
    struct result *result = result_create();
    *analysis = (struct analysis){
        .project = project,
        .sites = sites_create(project, result->texts),
        .operators = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .findings = findings_create(result),
        .graph = graph_create(),
        .result = result,
    };
    return analysis;
}

void analysis_destroy(struct analysis *analysis)
{
    findings_destroy(analysis->findings);
    graph_destroy(analysis->graph);
    g_hash_table_destroy(analysis->operators);
    g_clear_pointer(&analysis->result, result_destroy);
    sites_destroy(analysis->sites);
    g_free(analysis);
}

const struct operator_info *analysis_operator(struct analysis *analysis, const char *name, const char *copy_function,
                                              unsigned traits, const char *const *parameters, size_t count)
{
    size_t size = sizeof(struct operator_info) + count * sizeof(char *);
    struct operator_info *info = g_malloc0(size);
    info->name = intern_text(name);
    info->copy_function = g_intern_string(copy_function);
    info->traits = traits;
    info->parameter_count = count;
    for (size_t i = 0; i < count; i++)
        info->parameters[i] = g_intern_string(parameters[i]);

    g_autoptr(GBytes) key = g_bytes_new_take(info, size);
    const struct operator_info *known = g_hash_table_lookup(analysis->operators, key);
    if (!known)
        g_hash_table_insert(analysis->operators, g_bytes_ref(key), (gpointer)(known = info));
    return known;
}

static void add_unchecked(struct analysis *analysis, const struct process *process, const struct location *location,
                          const struct blind_spot *spot)
{
    struct finding occurrence = unchecked_at(location, spot->kind, spot->message, spot->advice);
    findings_add_unchecked(analysis->findings, process, &occurrence);
}

void analysis_add_unchecked(struct analysis *analysis, struct site *site, const struct blind_spot *spot)
{
    add_unchecked(analysis, NULL, site_location(site)->location, spot);
}

void analysis_unchecked(struct process *process, struct site *site, const struct blind_spot *spot)
{
    process->last_blind_time = process->time + 1;
    add_unchecked(process->analysis, process, site_location(site)->location, spot);
}

void analysis_add_untraced(struct analysis *analysis, const char *message, const char *advice)
{
    add_unchecked(analysis, NULL, &location_none, &(struct blind_spot){"untraced", message, advice});
}

static json_t *hosts_json(const GPtrArray *hosts)
{
    json_t *list = json_array();
    for (guint i = 0; hosts && i < hosts->len; i++) {
        const struct host *host = hosts->pdata[i];
        json_array_append_new(list,
                              json_pack("{so so sI so*}", "name", text_from_bytes(host->name), "version",
                                        text_from_bytes(host->version), "operations", (json_int_t)host->operations,
                                        "problem", host->problem ? text_from_bytes(host->problem) : NULL));
    }
    return list;
}

void analysis_add_process(const struct process *process, const GPtrArray *hosts, const char *problem)
{
    const struct trace_identity *identity = &process->identity;
    g_autofree char *machine = g_strndup(identity->machine, sizeof identity->machine);
    g_autofree char *command = g_strndup(identity->command, sizeof identity->command);
    json_array_append_new(json_object_get(process->analysis->result->document, "processes"),
                          json_pack("{sI sI so so* so sb so* so sI sI sI}", "pid", (json_int_t)identity->pid, "parent",
                                    (json_int_t)identity->parent, "machine", text_from_bytes(machine), "rank",
                                    identity->rank >= 0 ? json_integer(identity->rank) : NULL, "command",
                                    text_from_bytes(command), "complete", !problem, "problem",
                                    problem ? text_from_bytes(problem) : NULL, "hosts", hosts_json(hosts), "storages",
                                    (json_int_t)process->storage_count, "views", (json_int_t)process->view_count,
                                    "writes", (json_int_t)process->write_count));
}

void analysis_add_lost_process(struct analysis *analysis, const char *problem)
{
    analysis_add_process(&(struct process){analysis, .identity.rank = -1}, NULL, problem);
}

struct result *analysis_result(struct analysis *analysis)
{
    json_object_set_new(findings_result(analysis->findings)->document, "graph", graph_json(analysis->graph));
    return g_steal_pointer(&analysis->result);
}
