#include "reports/result/result.h"

#include <inttypes.h>

int64_t count_sum(int64_t a, int64_t b)
{
    static const int64_t largest = (INT64_C(1) << 53) - 1;
    return MIN(a + b, largest);
}

void count_add(json_t *object, const char *key, int64_t amount)
{
    json_object_set_new(object, key, json_integer(count_sum(number_of(object, key), amount)));
}

json_t *member_ensure(json_t *object, const char *key, json_t *(*create)(void))
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, create());
    return json_object_get(object, key);
}

json_t *members_of(const json_t *object, const char *const *keys)
{
    json_t *members = json_object();
    for (; *keys; keys++)
        json_object_set(members, *keys, json_object_get(object, *keys));
    return members;
}

const char *frame_path(const json_t *frame)
{
    const char *file = text_of(frame, "file");
    return *file ? file : text_of(frame, "module");
}

enum level finding_level(const json_t *finding)
{
    return level_from_name(text_of(finding, "level"));
}

bool finding_is_accepted(const json_t *finding)
{
    return json_object_get(finding, "suppressed") || flag_of(finding, "baselined");
}

char *finding_identity(const json_t *finding)
{
    const json_t *location = json_object_get(finding, "location");
    int64_t line = number_of(location, "line");
    const char *rule = text_of(finding, "rule");
    return g_strdup_printf("%s\n%s\n%s\n%" PRId64 "\n%s\n%s", *rule ? rule : text_of(finding, "kind"),
                           text_of(finding, *rule ? "operation" : "message"), frame_path(location), line,
                           text_of(location, "function"), line ? "" : text_of(location, "address"));
}

GHashTable *findings_storage_nodes(const json_t *findings)
{
    GHashTable *ids = g_hash_table_new(NULL, NULL);
    FOR_EACH(finding, findings) {
        FOR_EACH(storage, json_object_get(finding, "storages")) {
            if (json_object_get(storage, "node"))
                g_hash_table_add(ids, GSIZE_TO_POINTER(number_of(storage, "node")));
        }
    }
    return ids;
}

/* Looked up once, as sorting would otherwise spend its time in hash tables. */
struct sort_key {
    json_t *finding;
    int64_t urgency, line;
    const char *path, *address, *rule, *operation;
};

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_keys(const void *left, const void *right)
{
    const struct sort_key *a = left, *b = right;
    return compare_numbers(b->urgency, a->urgency) ?: strcmp(a->path, b->path) ?: compare_numbers(a->line, b->line)
           ?: strcmp(a->rule, b->rule) ?: strcmp(a->operation, b->operation) ?: strcmp(a->address, b->address);
}

static GPtrArray *sorted(const json_t *findings, bool urgent_first)
{
    enum { LIKELIHOODS = 101 };
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(struct sort_key));
    FOR_EACH(finding, findings) {
        const json_t *location = json_object_get(finding, "location");
        int64_t urgency = number_of(finding, "likelihood") - LIKELIHOODS * (int64_t)finding_level(finding);
        struct sort_key key = {.finding = finding,
                               .urgency = urgent_first ? urgency : 0,
                               .line = number_of(location, "line"),
                               .path = frame_path(location),
                               .address = text_of(location, "address"),
                               .rule = text_of(finding, "rule"),
                               .operation = text_of(finding, "operation")};
        g_array_append_val(keys, key);
    }
    g_array_sort(keys, compare_keys);
    GPtrArray *order = g_ptr_array_sized_new(keys->len);
    for (size_t i = 0; i < keys->len; i++)
        g_ptr_array_add(order, g_array_index(keys, struct sort_key, i).finding);
    return order;
}

void findings_sort(json_t *findings)
{
    g_autoptr(GPtrArray) order = sorted(findings, true);
    json_auto_t *keep_alive = json_copy(findings);
    for (size_t i = 0; i < order->len; i++)
        json_array_set(findings, i, order->pdata[i]);
}

GPtrArray *findings_by_place(const json_t *findings)
{
    return sorted(findings, false);
}
