#include "analyzer/findings.h"

#include <inttypes.h>
#include <string.h>

#include "analyzer/analysis.h"
#include "analyzer/describe.h"
#include "analyzer/graph/graph.h"
#include "analyzer/model/geometry.h"

enum { MOST_LISTED = 20, MOST_VIEWS = 4 };

struct finding_key {
    const struct place *location;
    const char *operation;
    enum rule rule;
    const struct place *victim;
};

struct finding {
    struct finding_key key;
    json_t *json;
    const char *copy_function;
    uint64_t count;
    int likelihood;
    /* The last time that it was counted. */
    uint64_t process_number;
    uint64_t time;
    const char *test;
    /* Valid while it is being described. */
    struct process *process;
    const struct storage *storages[MOST_VIEWS];
    int64_t lowest_address;
};

struct findings {
    GHashTable *by_key;
    GPtrArray *in_order, *collected;
    finding_watcher *watcher;
    void *watcher_context;
};

static guint hash_key(gconstpointer pointer)
{
    const struct finding_key *key = pointer;
    return (g_direct_hash(key->location) * 31 + g_direct_hash(key->operation)) * 31 + key->rule;
}

static gboolean keys_equal(gconstpointer first, gconstpointer second)
{
    const struct finding_key *a = first, *b = second;
    return a->location == b->location && a->operation == b->operation && a->rule == b->rule && a->victim == b->victim;
}

static void free_finding(gpointer finding)
{
    json_decref(((struct finding *)finding)->json);
    g_free(finding);
}

struct findings *findings_create(void)
{
    struct findings *findings = g_new(struct findings, 1);
    *findings = (struct findings){g_hash_table_new(hash_key, keys_equal), g_ptr_array_new_with_free_func(free_finding)};
    return findings;
}

void findings_destroy(struct findings *findings)
{
    g_hash_table_destroy(findings->by_key);
    g_ptr_array_unref(findings->in_order);
    g_free(findings);
}

json_t *finding_json(struct finding *finding)
{
    json_object_set_new(finding->json, "count", json_integer((json_int_t)finding->count));
    json_object_set_new(finding->json, "likelihood", json_integer(finding->likelihood));
    return finding->json;
}

json_t *findings_json(struct findings *findings)
{
    json_t *list = json_array();
    for (guint i = 0; i < findings->in_order->len; i++)
        json_array_append(list, finding_json(findings->in_order->pdata[i]));
    return list;
}

void findings_collect(struct findings *findings, GPtrArray *list)
{
    findings->collected = list;
}

void findings_watch(struct findings *findings, finding_watcher *watcher, void *context)
{
    findings->watcher = watcher;
    findings->watcher_context = context;
}

const char *moment_name(const struct moment *at)
{
    return at->op ? at->op->name : "an untraced operation";
}

static struct finding *create_finding(struct findings *findings, struct finding_key key, const struct moment *at)
{
    const struct rule_info *rule = &rule_catalog[key.rule];
    struct finding *finding = g_new(struct finding, 1);
    *finding = (struct finding){key, .copy_function = at->op ? at->op->copy_function : "", .likelihood = 100};
    finding->json = json_pack("{ss ss sn so sn sO sO s[] s[] s[] s[] s[] s[]}", "rule", rule->name, "level",
                              level_name(rule->level), "message", "operation", text_from_bytes(key.operation), "count",
                              "location", site_location_json(at->site), "stack", site_stack_json(at->site), "tests",
                              "pids", "ranks", "views", "storages", "story");
    finding_advise(finding, rule->advice);
    g_hash_table_add(findings->by_key, finding);
    g_ptr_array_add(findings->in_order, finding);
    return finding;
}

/* Takes `value` over. */
static void list_once(struct finding *finding, const char *key, json_t *value, size_t limit)
{
    json_t *list = json_object_get(finding->json, key);
    bool is_wanted = json_array_size(list) < limit;
    for (size_t i = 0; is_wanted && i < json_array_size(list); i++)
        is_wanted = !json_equal(json_array_get(list, i), value);
    if (is_wanted)
        json_array_append(list, value);
    json_decref(value);
}

struct finding *finding_count(struct process *process, enum rule rule, const struct moment *at)
{
    return finding_count_with(process, rule, at, rule_catalog[rule].level, NULL);
}

struct finding *finding_count_with(struct process *process, enum rule rule, const struct moment *at, enum level level,
                                   struct site *victim)
{
    struct findings *findings = process->analysis->findings;
    struct finding_key key = {site_location(at->site), moment_name(at), rule, victim ? site_location(victim) : NULL};
    struct finding *finding = g_hash_table_lookup(findings->by_key, &key);
    if (!finding)
        finding = create_finding(findings, key, at);
    if (finding_is_new(finding) ||
        level < level_from_name(json_string_value(json_object_get(finding->json, "level")))) {
        json_object_update_new(finding->json, json_pack("{ss sn s[] s[] s[]}", "level", level_name(level), "message",
                                                        "views", "storages", "story"));
        json_object_del(finding->json, "witness");
    }
    if (findings->collected)
        g_ptr_array_add(findings->collected, finding);

    if (level == LEVEL_ERROR)
        process->last_error_time = at->time;

    bool is_same_process = finding->process_number == process->number;
    if (!is_same_process) {
        list_once(finding, "pids", json_integer(process->identity.pid), MOST_LISTED);
        if (process->identity.rank >= 0)
            list_once(finding, "ranks", json_integer(process->identity.rank), SIZE_MAX);
    }
    if (at->test && at->test != finding->test)
        list_once(finding, "tests", text_from_bytes(at->test), MOST_LISTED);
    if (!is_same_process || finding->time != at->time) {
        finding->count++;
        if (findings->watcher)
            findings->watcher(finding, process, rule, at, findings->watcher_context);
    }
    finding->process = process;
    finding->process_number = process->number;
    finding->time = at->time;
    finding->test = at->test;
    return finding;
}

bool finding_is_new(const struct finding *finding)
{
    return json_is_null(json_object_get(finding->json, "message"));
}

void finding_say(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_object_set_new(finding->json, "message", text_from_bytes(message));
}

void finding_advise(struct finding *finding, const char *fix)
{
    g_autoptr(GString) text = g_string_new(fix);
    g_autofree char *call = g_strdup_printf("`%s`", finding->copy_function);
    g_string_replace(text, "`clone()`", *finding->copy_function ? call : "copy", 0);
    json_object_set_new(finding->json, "fix", text_from_bytes(text->str));
}

void finding_advise_about(struct finding *finding, const struct view *view)
{
    if (view->origin.op)
        finding->copy_function = view->origin.op->copy_function;
    finding_advise(finding, rule_catalog[finding->key.rule].advice);
}

void finding_doubt(struct finding *finding, int likelihood)
{
    finding->likelihood = CLAMP(likelihood, 0, finding->likelihood);
}

static size_t add_storage(struct finding *finding, struct storage *storage)
{
    json_t *list = json_object_get(finding->json, "storages");
    size_t count = json_array_size(list);
    for (size_t i = 0; i < count; i++)
        if (finding->storages[i] == storage)
            return i;
    g_assert(count < MOST_VIEWS);
    finding->storages[count] = storage;
    finding->lowest_address = count ? MIN(finding->lowest_address, storage->data) : storage->data;

    json_t *json = json_pack("{sn sI}", "start", "bytes", (json_int_t)storage->bytes);
    describe_device(json, storage->device, storage->flags & STORAGE_BORROWED);
    if (storage->origin.op)
        describe_origin(json, &storage->origin);
    graph_cite_storage(finding->process, storage, json);
    json_array_append_new(list, json);
    for (size_t i = 0; i <= count; i++)
        json_object_set_new(json_array_get(list, i), "start",
                            json_integer(finding->storages[i]->data - finding->lowest_address));
    return count;
}

void finding_view(struct finding *finding, struct view *view, const char *role, const char *name)
{
    json_t *json = json_pack("{ss so so*}", "role", role, "name", text_from_bytes(name), "label",
                             view->label ? text_from_bytes(view->label) : NULL);
    describe_layout(json, view->shape, view->offset, view->kind);
    json_object_set_new(json, "storage", json_integer((json_int_t)add_storage(finding, view->storage)));
    if (view->origin.op)
        describe_origin(json, &view->origin);
    graph_cite_view(finding->process, view, json);
    json_array_append_new(json_object_get(finding->json, "views"), json);
}

void finding_variable(struct finding *finding, const char *variable)
{
    json_t *views = json_object_get(finding->json, "views");
    json_object_set_new(json_array_get(views, json_array_size(views) - 1), "variable", text_from_bytes(variable));
}

void finding_operand(struct finding *finding, const struct operation *operation, const struct access *access)
{
    g_autofree char *name = describe_parameter(operation, access);
    finding_view(finding, access->view, access->use & STRIDESCOPE_WRITE ? "write" : "read", name);
}

/* Also appends "element [1, 2] of NAME" to `text`. */
static json_t *witness_element(const json_t *views, size_t view, const int64_t *index, const char *name, GString *text)
{
    int rank = (int)json_array_size(json_object_get(json_array_get(views, view), "sizes"));
    g_string_append(text, rank ? "element [" : "the one element");
    for (int dim = 0; dim < rank; dim++)
        g_string_append_printf(text, "%" PRId64 "%s", index[dim], dim + 1 < rank ? ", " : "]");
    g_string_append_printf(text, " of %s", name);
    return json_pack("{sI so}", "view", (json_int_t)view, "index", describe_integers(index, rank));
}

void finding_witness(struct finding *finding, const struct ss_witness *witness, const char *first, const char *second,
                     const char *remark)
{
    const json_t *views = json_object_get(finding->json, "views");
    size_t last = json_array_size(views) - 1;
    bool is_whole = json_equal(json_object_get(json_array_get(views, 0), "itemsize"),
                               json_object_get(json_array_get(views, last), "itemsize"));
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *first_element = witness_element(views, 0, witness->first, first, text);
    g_string_append(text, is_whole ? " is " : " shares a byte with ");
    json_t *second_element = witness_element(views, last, witness->second, second, text);
    g_string_append(text, remark);
    json_object_set_new(finding->json, "witness",
                        json_pack("{sI s[oo] so}", "byte", (json_int_t)(witness->byte - finding->lowest_address),
                                  "elements", first_element, second_element, "text", text_from_bytes(text->str)));
}

void finding_witness_at(struct finding *finding, const struct view *a, const struct view *b, int64_t byte,
                        const char *first, const char *second, const char *remark)
{
    struct ss_witness witness = {byte};
    struct ss_layout first_layout = view_layout(a), second_layout = view_layout(b);
    if (layout_index_of(&first_layout, byte, witness.first) && layout_index_of(&second_layout, byte, witness.second))
        finding_witness(finding, &witness, first, second, remark);
}

void finding_step(struct finding *finding, const struct moment *at, const char *text)
{
    if (!at || !at->site)
        return;
    json_array_append_new(json_object_get(finding->json, "story"),
                          json_pack("{so so* sO sO so*}", "text", text_from_bytes(text), "operation",
                                    at->op ? text_from_bytes(at->op->name) : NULL, "location",
                                    site_location_json(at->site), "stack", site_stack_json(at->site), "thread",
                                    finding->key.rule == RULE_RACE ? json_integer(at->thread) : NULL));
}

void finding_origin(struct finding *finding, const struct view *view, const char *what)
{
    g_autofree char *text = g_strdup_printf("%s was %s", what, view->origin.op ? "made" : "first seen");
    finding_step(finding, &view->origin, text);
}
