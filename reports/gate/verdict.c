#include "reports/gate/verdict.h"

#include <inttypes.h>

bool verdict_minds(enum level level, enum level fail_on)
{
    return fail_on != LEVEL_COUNT && level <= fail_on;
}

bool verdict_fails_on(const struct finding *finding, enum level fail_on)
{
    return !finding_is_accepted(finding) && (finding_is_unchecked(finding) || verdict_minds(finding->level, fail_on));
}

bool verdict_saw_operations(const struct result *result)
{
    FOR_EACH(process, json_object_get(result->document, "processes")) {
        FOR_EACH(host, json_object_get(process, "hosts")) {
            if (number_of(host, "operations") > 0)
                return true;
        }
    }
    return false;
}

static char *process_name(const json_t *process)
{
    GString *name = g_string_new(NULL);
    g_string_printf(name, "process %" PRId64, number_of(process, "pid"));
    if (json_object_get(process, "rank"))
        g_string_append_printf(name, " of rank %" PRId64, number_of(process, "rank"));
    if (*text_of(process, "machine"))
        g_string_append_printf(name, " on %s", text_of(process, "machine"));
    if (*text_of(process, "command"))
        g_string_append_printf(name, " (%s)", text_of(process, "command"));
    return g_string_free(name, false);
}

static void add_process_gaps(json_t *gaps, const json_t *process)
{
    g_autofree char *name = process_name(process);
    const char *problem = text_of(process, "problem");
    if (!flag_of(process, "complete"))
        json_array_append_new(gaps, json_sprintf("%s is incomplete%s%s", name, *problem ? ": " : "", problem));
    FOR_EACH(host, json_object_get(process, "hosts")) {
        const char *version = text_of(host, "version");
        if (json_object_get(host, "problem"))
            json_array_append_new(gaps, json_sprintf("%s%s%s could not be hooked in %s: %s", text_of(host, "name"),
                                                     *version ? " " : "", version, name, text_of(host, "problem")));
    }
}

static json_t *find_gaps(const struct result *result)
{
    json_t *gaps = json_array();
    FOR_EACH(process, json_object_get(result->document, "processes")) {
        add_process_gaps(gaps, process);
    }
    g_autoptr(GHashTable) said = g_hash_table_new(NULL, NULL);
    EACH_FINDING(place, result->unchecked) {
        if (place->fails && g_hash_table_add(said, (char *)place->message))
            json_array_append_new(gaps, json_string(place->message));
    }
    if (!json_array_size(gaps) && !verdict_saw_operations(result))
        json_array_append_new(gaps,
                              json_string("no process ran an operation on a tensor library that stridescope knows"));
    return gaps;
}

enum verdict verdict_decide(struct result *result, enum level fail_on)
{
    static const char *const names[] = {[VERDICT_PASS] = "pass", [VERDICT_FAIL] = "fail", [VERDICT_NONE] = "none"};
    bool has_failure = false;
    g_autoptr(GPtrArray) entries = result_entries(result);
    EACH_FINDING(entry, entries) {
        entry->fails = verdict_fails_on(entry, fail_on);
        has_failure |= entry->fails && !finding_is_unchecked(entry);
    }
    json_t *gaps = find_gaps(result);
    enum verdict verdict = has_failure ? VERDICT_FAIL : json_array_size(gaps) ? VERDICT_NONE : VERDICT_PASS;
    json_object_set_new(result->document, "verdict",
                        json_pack("{ss ss so}", "outcome", names[verdict], "fail_on",
                                  fail_on == LEVEL_COUNT ? "never" : level_name(fail_on), "gaps", gaps));
    return verdict;
}

json_t *verdict_gaps(const struct result *result)
{
    return json_object_get(json_object_get(result->document, "verdict"), "gaps");
}

struct tally verdict_tally(const GPtrArray *entries)
{
    struct tally tally = {0};
    EACH_FINDING(entry, entries) {
        tally.failing += entry->fails;
        tally.accepted += finding_is_accepted(entry);
        tally.suppressed += finding_is_suppressed(entry);
        tally.open[entry->level] += !finding_is_accepted(entry);
    }
    return tally;
}
