#include "cli/session/attribution.h"

#include <stdio.h>

#include "analyzer/findings.h"
#include "reports/formats/explain.h"

enum { FULL_FINDINGS = 5, LISTED_FINDINGS = 20, MOST_GENERATIONS = 64 };

struct test {
    const char *name; /* interned */
    pid_t runner;
    char **allowed;     /* names of rules */
    const char *reason; /* interned */
    GArray *charges;    /* NULL once it has ended */
};

/* A finding as one test caused it. */
struct charge {
    const struct finding *finding;
    const struct stack *stack;
    bool is_first; /* the finding's description is of this test */
    int64_t count;
};

struct attribution {
    struct analysis *analysis;
    struct gate *gate;
    pid_t command;
    GPtrArray *tests;
    GHashTable *by_name, *by_runner; /* the latest test of each */
    GHashTable *runner_by_process;
};

static gpointer lookup_pid(GHashTable *table, pid_t pid)
{
    return g_hash_table_lookup(table, GINT_TO_POINTER(pid));
}

static pid_t parent_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid), *status = NULL;
    const char *line = g_file_get_contents(path, &status, NULL, NULL) ? strstr(status, "\nPPid:") : NULL;
    return line ? (pid_t)g_ascii_strtoll(line + strlen("\nPPid:"), NULL, 10) : 0;
}

/* Where the line of ancestors is broken, the test's name that the process inherited still tells. */
static pid_t find_runner(const struct attribution *attribution, const struct trace_identity *identity,
                         const struct test *named)
{
    pid_t ancestor = (pid_t)identity->parent;
    for (int i = 0; ancestor > 1 && i < MOST_GENERATIONS; i++, ancestor = parent_of(ancestor))
        if (lookup_pid(attribution->by_runner, ancestor))
            return ancestor;
    return named ? named->runner : attribution->command;
}

static struct test *responsible_test(struct attribution *attribution, const struct process *process, bool shows_at_once,
                                     const char *name)
{
    struct test *named = g_hash_table_lookup(attribution->by_name, name);
    struct test *own = lookup_pid(attribution->by_runner, (pid_t)process->identity.pid);
    if (own)
        return shows_at_once || own->name == name ? own : named;

    gpointer pid = GUINT_TO_POINTER(process->identity.pid);
    if (!g_hash_table_contains(attribution->runner_by_process, pid))
        g_hash_table_insert(attribution->runner_by_process, pid,
                            GINT_TO_POINTER(find_runner(attribution, &process->identity, named)));
    struct test *latest =
        g_hash_table_lookup(attribution->by_runner, g_hash_table_lookup(attribution->runner_by_process, pid));
    return latest && latest->charges ? latest : named;
}

static void add_charge(GArray *charges, const struct finding *finding, const struct finding *occurrence)
{
    bool is_first = finding_is_outranked(finding, occurrence->level);
    EACH(struct charge, charge, charges) {
        if (charge->finding == finding) {
            charge->count += occurrence->count;
            charge->is_first |= is_first;
            return;
        }
    }
    g_array_append_vals(charges, &(struct charge){finding, occurrence->stack, is_first, 1}, 1);
}

/* An unchecked place fails no test: it costs the whole run its verdict, unless its tests allow it. */
static const char *on_occurrence(const struct finding *finding, const struct finding *occurrence,
                                 const struct process *process, const char *name, void *context)
{
    struct attribution *attribution = context;
    /* An error shows as it happens. A lesser finding may show only when a later test frees the memory. */
    bool shows_at_once = occurrence->level == LEVEL_ERROR || finding_is_unchecked(finding);
    const struct test *test = responsible_test(attribution, process, shows_at_once, name);
    if (!test || (!test->charges && shows_at_once && test->name != name))
        return NULL;
    if (g_strv_contains((const char *const *)test->allowed, finding->id.rule))
        return test->reason;
    if (test->charges && !finding_is_unchecked(finding) && gate_minds(attribution->gate, occurrence->level))
        add_charge(test->charges, finding, occurrence);
    return NULL;
}

static void free_test(gpointer value)
{
    struct test *test = value;
    g_clear_pointer(&test->charges, g_array_unref);
    g_strfreev(test->allowed);
    g_free(test);
}

struct attribution *attribution_create(struct analysis *analysis, struct gate *gate, pid_t command)
{
    struct attribution *attribution = g_new(struct attribution, 1);
    *attribution = (struct attribution){
        analysis,
        gate,
        command,
        .tests = g_ptr_array_new_with_free_func(free_test),
        .by_name = g_hash_table_new(NULL, NULL),
        .by_runner = g_hash_table_new(NULL, NULL),
        .runner_by_process = g_hash_table_new(NULL, NULL),
    };
    return attribution;
}

void attribution_destroy(struct attribution *attribution)
{
    findings_watch(attribution->analysis->findings, NULL, NULL);
    g_hash_table_destroy(attribution->by_name);
    g_hash_table_destroy(attribution->by_runner);
    g_hash_table_destroy(attribution->runner_by_process);
    g_ptr_array_unref(attribution->tests);
    g_free(attribution);
}

void attribution_begin_test(struct attribution *attribution, pid_t runner, const char *name, char **allowed,
                            const char *reason)
{
    g_autofree char *as_traced = g_strndup(name, TEST_NAME_BYTES - 1);
    struct test *test = g_new(struct test, 1);
    *test = (struct test){g_intern_string(as_traced), runner, g_strdupv(allowed), intern_text(reason),
                          g_array_new(false, false, sizeof(struct charge))};
    g_ptr_array_add(attribution->tests, test);
    g_hash_table_insert(attribution->by_name, (gpointer)test->name, test);
    g_hash_table_insert(attribution->by_runner, GINT_TO_POINTER(runner), test);
    findings_watch(attribution->analysis->findings, on_occurrence, attribution);
}

static void explain_charge(struct page *page, struct finding *copy, const struct charge *charge)
{
    g_array_set_size(copy->tests, 0);
    copy->stack = charge->stack;
    copy->count = charge->count;
    explain_fully(page, copy);
    page->last_quoted = NULL;
    if (!charge->is_first) {
        say(page, STYLE_PLAIN, "  This line did the same before this test. The views above are from that first time.");
        end_line(page);
    }
    end_line(page);
}

GString *attribution_end_test(struct attribution *attribution, pid_t runner)
{
    struct page page = {g_string_new(NULL)};
    struct test *test = lookup_pid(attribution->by_runner, runner);
    g_autoptr(GArray) charges = test ? g_steal_pointer(&test->charges) : NULL;
    for (guint i = 0, failing = 0; charges && i < charges->len && failing < LISTED_FINDINGS; i++) {
        const struct charge *charge = &g_array_index(charges, struct charge, i);
        g_autoptr(Finding) copy =
            gate_judge_early(attribution->gate, findings_result(attribution->analysis->findings), charge->finding);
        if (copy && failing++ < FULL_FINDINGS) {
            explain_charge(&page, copy, charge);
            gate_note_explained(attribution->gate, charge->finding);
        } else if (copy) {
            explain_heading(&page, copy);
        }
    }
    return page.text;
}
