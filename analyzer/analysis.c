#include "analyzer/analysis.h"

#include <string.h>

#include "analyzer/document.h"
#include "analyzer/findings.h"
#include "analyzer/graph/graph.h"

struct unchecked_key {
    const char *message, *file;
    uintptr_t place; /* the line, which several functions can share; or else the whole place */
};

struct analysis *analysis_create(const struct project *project)
{
    struct analysis *analysis = g_new(struct analysis, 1);
    *analysis = (struct analysis){
        .project = project,
        .sites = sites_create(project),
        .operators = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .findings = findings_create(),
        .graph = graph_create(),
        .unchecked = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        .processes = json_array(),
        .unchecked_list = json_array(),
    };
    return analysis;
}

void analysis_destroy(struct analysis *analysis)
{
    findings_destroy(analysis->findings);
    graph_destroy(analysis->graph);
    g_hash_table_destroy(analysis->operators);
    g_hash_table_destroy(analysis->unchecked);
    json_decref(analysis->processes);
    json_decref(analysis->unchecked_list);
    sites_destroy(analysis->sites);
    g_free(analysis);
}

const struct operator_info *analysis_operator(struct analysis *analysis, const char *name, const char *copy_function,
                                              unsigned traits, const char *const *parameters, size_t count)
{
    size_t size = sizeof(struct operator_info) + count * sizeof(char *);
    struct operator_info *info = g_malloc0(size);
    info->name = g_intern_string(name);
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

void analysis_add_unchecked(struct analysis *analysis, struct site *site, const struct blind_spot *spot)
{
    const struct place *at = site_location(site);
    struct unchecked_key wanted = {g_intern_string(spot->message), at->file,
                                   at->line ? (uintptr_t)at->line : (uintptr_t)at};
    g_autoptr(GBytes) key = g_bytes_new(&wanted, sizeof wanted);
    json_t *entry = g_hash_table_lookup(analysis->unchecked, key);
    if (!entry) {
        entry = json_pack("{so so so si sO sb}", "kind", text_from_bytes(spot->kind), "message",
                          text_from_bytes(spot->message), "advice", text_from_bytes(spot->advice), "count", 0,
                          "location", site_location_json(site), "blocks_verdict", spot->blocks_verdict);
        json_array_append_new(analysis->unchecked_list, entry);
        g_hash_table_insert(analysis->unchecked, g_bytes_ref(key), entry);
    }
    json_t *count = json_object_get(entry, "count");
    json_integer_set(count, json_integer_value(count) + 1);
}

void analysis_unchecked(struct process *process, struct site *site, const struct blind_spot *spot)
{
    process->last_blind_time = process->time + 1;
    analysis_add_unchecked(process->analysis, site, spot);
}

void analysis_add_untraced(struct analysis *analysis, const char *message, const char *advice, bool blocks_verdict)
{
    analysis_add_unchecked(analysis, sites_site(analysis->sites, NULL, 0),
                           &(struct blind_spot){"untraced", message, advice, blocks_verdict});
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
    json_array_append_new(process->analysis->processes,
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

json_t *analysis_result(struct analysis *analysis)
{
    return json_pack("{si sO so sO so}", "schema", RESULT_SCHEMA, "processes", analysis->processes, "findings",
                     findings_json(analysis->findings), "unchecked", analysis->unchecked_list, "graph",
                     graph_json(analysis->graph));
}
