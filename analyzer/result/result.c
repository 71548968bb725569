#include "analyzer/result/result.h"

#include <string.h>

struct result *result_create(void)
{
    struct result *result = g_new(struct result, 1);
    *result = (struct result){
        g_ptr_array_new_with_free_func((GDestroyNotify)finding_destroy),
        g_ptr_array_new_with_free_func((GDestroyNotify)finding_destroy),
        g_hash_table_new(finding_hash, findings_are_same),
        json_pack("{si si s[]}", "schema", RESULT_SCHEMA, "identity", IDENTITY_VERSION, "processes"),
        g_hash_table_new(g_str_hash, g_str_equal),
    };
    return result;
}

void result_destroy(struct result *result)
{
    g_hash_table_unref(result->by_identity);
    g_ptr_array_unref(result->findings);
    g_ptr_array_unref(result->unchecked);
    json_decref(result->document);
    g_hash_table_unref(result->texts);
    g_free(result);
}

struct finding *result_entry(struct result *result, const struct finding *like, size_t size)
{
    struct finding *entry = g_hash_table_lookup(result->by_identity, like);
    if (!entry) {
        entry = finding_create(like, size);
        g_hash_table_add(result->by_identity, entry);
        g_ptr_array_add(finding_is_unchecked(like) ? result->unchecked : result->findings, entry);
    }
    return entry;
}

struct finding *result_add(struct result *result, const struct finding *occurrence)
{
    struct finding *entry = result_entry(result, occurrence, sizeof *entry);
    finding_fold(entry, occurrence);
    return entry;
}

struct finding unchecked_at(const struct location *location, const char *kind, const char *message, const char *advice)
{
    struct finding occurrence = finding_blank;
    occurrence.id = (struct identity){UNCHECKED_RULE, unchecked_kind(kind), location, &location_none, &location_none};
    occurrence.level = LEVEL_WARNING;
    occurrence.message = intern_text(message);
    occurrence.advice = intern_text(advice);
    occurrence.count = 1;
    return occurrence;
}

GPtrArray *result_entries(const struct result *result)
{
    GPtrArray *entries = g_ptr_array_sized_new(result->findings->len + result->unchecked->len);
    g_ptr_array_extend(entries, result->findings, NULL, NULL);
    g_ptr_array_extend(entries, result->unchecked, NULL, NULL);
    return entries;
}

static int compare_numbers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_lines(const struct location *a, const struct location *b)
{
    return a == b ? 0 : strcmp(location_path(a), location_path(b)) ?: compare_numbers(a->line, b->line);
}

int findings_by_place(gconstpointer first, gconstpointer second)
{
    const struct identity *a = &(*(struct finding *const *)first)->id, *b = &(*(struct finding *const *)second)->id;
    return compare_lines(a->location, b->location) ?: strcmp(a->rule, b->rule) ?: strcmp(a->operation, b->operation)
           ?: strcmp(a->location->address, b->location->address) ?: strcmp(a->location->function, b->location->function)
           ?: compare_lines(a->inside, b->inside) ?: compare_lines(a->victim, b->victim);
}

int findings_by_urgency(gconstpointer first, gconstpointer second)
{
    const struct finding *a = *(struct finding *const *)first, *b = *(struct finding *const *)second;
    return compare_numbers(a->level, b->level) ?: compare_numbers(b->likelihood, a->likelihood)
           ?: findings_by_place(first, second);
}
