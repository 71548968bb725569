#include "reports/gate/verdict.h"

#include <inttypes.h>

bool verdict_minds(enum level level, enum level fail_on)
{
    return fail_on != LEVEL_COUNT && level <= fail_on;
}

bool verdict_fails_on(const json_t *finding, enum level fail_on)
{
    return verdict_minds(finding_level(finding), fail_on) && !finding_is_accepted(finding);
}

bool verdict_saw_operations(const json_t *result)
{
    FOR_EACH(process, json_object_get(result, "processes")) {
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

static json_t *find_gaps(const json_t *result)
{
    json_t *gaps = json_array();
    FOR_EACH(process, json_object_get(result, "processes")) {
        add_process_gaps(gaps, process);
    }
    FOR_EACH(entry, json_object_get(result, "unchecked")) {
        if (flag_of(entry, "blocks_verdict"))
            json_array_append(gaps, json_object_get(entry, "message"));
    }
    if (json_array_size(gaps) == 0 && !verdict_saw_operations(result))
        json_array_append_new(gaps,
                              json_string("no process ran an operation on a tensor library that stridescope knows"));
    return gaps;
}

enum verdict verdict_decide(json_t *result, enum level fail_on)
{
    static const char *const names[] = {[VERDICT_PASS] = "pass", [VERDICT_FAIL] = "fail", [VERDICT_NONE] = "none"};
    json_t *gaps = find_gaps(result);
    enum verdict verdict = json_array_size(gaps) ? VERDICT_NONE : VERDICT_PASS;
    FOR_EACH(finding, json_object_get(result, "findings")) {
        bool fails = verdict_fails_on(finding, fail_on);
        json_object_set_new(finding, "fails", json_boolean(fails));
        if (fails)
            verdict = VERDICT_FAIL;
    }
    json_object_set_new(result, "verdict",
                        json_pack("{ss ss so}", "outcome", names[verdict], "fail_on",
                                  fail_on == LEVEL_COUNT ? "never" : level_name(fail_on), "gaps", gaps));
    return verdict;
}

json_t *verdict_gaps(const json_t *result)
{
    return json_object_get(json_object_get(result, "verdict"), "gaps");
}
