#include "cli/session/attribution.h"

#include <stdio.h>

#include "analyzer/findings.h"
#include "reports/formats/explain.h"

enum { FULL_FINDINGS = 5, LISTED_FINDINGS = 20, MOST_GENERATIONS = 64 };

struct test {
    const char *name; /* interned */
    pid_t runner;
    unsigned allowed;
    char *reason;
    GArray *charges; /* NULL once it has ended */
};

/* A finding as one test caused it. */
struct charge {
    struct finding *finding;
    struct site *site;
    bool is_first; /* the finding's description is of this test */
    int64_t count;
};

struct blame {
    struct analysis *analysis;
    struct gate *gate;
    pid_t command;
    GPtrArray *tests;
    GHashTable *by_name, *by_runner; /* the latest test of each */
    GHashTable *runner_by_process;
    GHashTable *accepted; /* findings that have passed the gate before */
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
static pid_t find_runner(const struct blame *blame, const struct trace_identity *identity, const struct test *named)
{
    pid_t ancestor = (pid_t)identity->parent;
    for (int i = 0; ancestor > 1 && i < MOST_GENERATIONS; i++, ancestor = parent_of(ancestor))
        if (lookup_pid(blame->by_runner, ancestor))
            return ancestor;
    return named ? named->runner : blame->command;
}

static struct test *test_to_blame(struct blame *blame, const struct process *process, enum rule rule,
                                  const struct moment *at)
{
    struct test *named = g_hash_table_lookup(blame->by_name, at->test);
    struct test *own = lookup_pid(blame->by_runner, (pid_t)process->identity.pid);
    /* An error shows as it happens. A lesser finding may show only when a later test frees the memory. */
    if (own)
        return rule_catalog[rule].level == LEVEL_ERROR || own->name == at->test ? own : named;

    gpointer pid = GUINT_TO_POINTER(process->identity.pid);
    if (!g_hash_table_contains(blame->runner_by_process, pid))
        g_hash_table_insert(blame->runner_by_process, pid,
                            GINT_TO_POINTER(find_runner(blame, &process->identity, named)));
    struct test *latest = g_hash_table_lookup(blame->by_runner, g_hash_table_lookup(blame->runner_by_process, pid));
    return latest && latest->charges ? latest : named;
}

static void add_charge(GArray *charges, struct finding *finding, struct site *site)
{
    for (guint i = 0; i < charges->len; i++) {
        struct charge *charge = &g_array_index(charges, struct charge, i);
        if (charge->finding == finding) {
            charge->count++;
            return;
        }
    }
    struct charge charge = {finding, site, finding_is_new(finding), 1};
    g_array_append_val(charges, charge);
}

/* A finding stays accepted for as long as only tests that allow it cause it. */
static void on_finding(struct finding *finding, const struct process *process, enum rule rule, const struct moment *at,
                       void *context)
{
    struct blame *blame = context;
    const struct test *test = test_to_blame(blame, process, rule, at);
    bool is_over = test && !test->charges && rule_catalog[rule].level == LEVEL_ERROR && test->name != at->test;
    if (test && !is_over && test->allowed & 1U << rule) {
        if (finding_is_new(finding))
            json_object_set_new(finding_json(finding), "suppressed",
                                json_pack("{ss ss}", "by", "test", "reason", test->reason));
        return;
    }
    json_object_del(finding_json(finding), "suppressed");
    if (test && test->charges && gate_minds(blame->gate, rule_catalog[rule].level) &&
        !g_hash_table_contains(blame->accepted, finding))
        add_charge(test->charges, finding, at->site);
}

static void free_test(gpointer value)
{
    struct test *test = value;
    g_clear_pointer(&test->charges, g_array_unref);
    g_free(test->reason);
    g_free(test);
}

struct blame *blame_create(struct analysis *analysis, struct gate *gate, pid_t command)
{
    struct blame *blame = g_new(struct blame, 1);
    *blame = (struct blame){
        analysis,
        gate,
        command,
        .tests = g_ptr_array_new_with_free_func(free_test),
        .by_name = g_hash_table_new(NULL, NULL),
        .by_runner = g_hash_table_new(NULL, NULL),
        .runner_by_process = g_hash_table_new(NULL, NULL),
        .accepted = g_hash_table_new(NULL, NULL),
    };
    return blame;
}

void blame_destroy(struct blame *blame)
{
    findings_watch(blame->analysis->findings, NULL, NULL);
    g_hash_table_destroy(blame->by_name);
    g_hash_table_destroy(blame->by_runner);
    g_hash_table_destroy(blame->runner_by_process);
    g_hash_table_destroy(blame->accepted);
    g_ptr_array_unref(blame->tests);
    g_free(blame);
}

void blame_begin_test(struct blame *blame, pid_t runner, const char *name, unsigned allowed, const char *reason)
{
    g_autofree char *as_traced = g_strndup(name, TEST_NAME_BYTES - 1);
    struct test *test = g_new(struct test, 1);
    *test = (struct test){g_intern_string(as_traced), runner, allowed, allowed ? g_strdup(reason) : NULL,
                          g_array_new(false, false, sizeof(struct charge))};
    g_ptr_array_add(blame->tests, test);
    g_hash_table_insert(blame->by_name, (gpointer)test->name, test);
    g_hash_table_insert(blame->by_runner, GINT_TO_POINTER(runner), test);
    findings_watch(blame->analysis->findings, on_finding, blame);
}

/* The baseline tells equal lines of a file apart by comparing them, so it needs all the file's findings at once. */
static json_t *judge_among_others(const struct blame *blame, struct finding *finding)
{
    json_auto_t *all = findings_json(blame->analysis->findings), *neighbours = json_array();
    json_t *own = json_deep_copy(finding_json(finding));
    json_array_append(neighbours, own);
    const char *file = frame_path(json_object_get(own, "location"));
    FOR_EACH(other, all) {
        if (other != finding_json(finding) && g_str_equal(frame_path(json_object_get(other, "location")), file))
            json_array_append_new(neighbours, json_deep_copy(other));
    }
    gate_judge_early(blame->gate, neighbours);
    return own;
}

static void explain_charge(struct page *page, json_t *finding, const struct charge *charge)
{
    json_object_del(finding, "tests");
    json_object_set(finding, "stack", site_stack_json(charge->site));
    json_object_set_new(finding, "count", json_integer(charge->count));
    explain_fully(page, finding);
    page->last_quoted = NULL;
    if (!charge->is_first) {
        say(page, STYLE_PLAIN, "  This line did the same before this test. The views above are from that first time.");
        end_line(page);
    }
    end_line(page);
}

GString *blame_end_test(struct blame *blame, pid_t runner)
{
    struct page page = {g_string_new(NULL)};
    struct test *test = lookup_pid(blame->by_runner, runner);
    g_autoptr(GArray) charges = test ? g_steal_pointer(&test->charges) : NULL;
    for (guint i = 0, failing = 0; charges && i < charges->len && failing < LISTED_FINDINGS; i++) {
        const struct charge *charge = &g_array_index(charges, struct charge, i);
        json_auto_t *finding = judge_among_others(blame, charge->finding);
        if (!flag_of(finding, "fails")) {
            g_hash_table_add(blame->accepted, charge->finding);
        } else if (failing++ < FULL_FINDINGS) {
            explain_charge(&page, finding, charge);
            gate_note_explained(blame->gate, finding);
        } else {
            explain_heading(&page, finding);
        }
    }
    return page.text;
}
