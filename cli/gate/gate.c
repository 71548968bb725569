#include "cli/gate/gate.h"

#include "cli/gate/progress.h"
#include "cli/gate/report_files.h"
#include "cli/status.h"
#include "reports/formats/terminal.h"
#include "reports/formats/text.h"
#include "reports/gate/baseline.h"
#include "reports/gate/fingerprint.h"
#include "reports/gate/ignores.h"
#include "reports/gate/suppressions.h"
#include "reports/result/sources.h"
#include "trace/error.h"

#include <signal.h>

struct gate {
    struct settings settings;
    struct project project;
    struct report_files files;
    enum level fail_on;
    const char *analysis_option;
    Baseline *baseline;
    Suppressions *suppressions;
    /* For the findings that are judged while the program runs. */
    Quoter *quoter;
    json_t *sources;
    GHashTable *passed;    /* finding -> 1 + the level at which it passed */
    GHashTable *explained; /* the set of those that the user has been shown in full */
};

struct gate *gate_create(void)
{
    struct gate *gate = g_new(struct gate, 1);
    *gate = (struct gate){
        .sources = json_object(), .passed = g_hash_table_new(NULL, NULL), .explained = g_hash_table_new(NULL, NULL)};
    return gate;
}

void gate_destroy(struct gate *gate)
{
    if (!gate)
        return;
    settings_clear(&gate->settings);
    report_files_clear(&gate->files);
    g_clear_pointer(&gate->baseline, baseline_destroy);
    g_clear_pointer(&gate->suppressions, suppressions_destroy);
    g_clear_pointer(&gate->quoter, quoter_destroy);
    json_decref(gate->sources);
    g_hash_table_unref(gate->passed);
    g_hash_table_unref(gate->explained);
    g_free(gate);
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    struct gate *gate = state->input;
    return gate ? settings_parse_option(&gate->settings, key, value, state) : ARGP_ERR_UNKNOWN;
}

const struct argp gate_argp = {settings_options, parse_option};

bool gate_protect(const struct gate *gate, const char *path, GError **error)
{
    return report_files_spare(&gate->files, path, error);
}

static bool load_baseline(struct gate *gate, const char *path, GError **error)
{
    bool is_refreshed = report_files_replace(&gate->files, SETTING_WRITE_BASELINE, path);
    bool is_result = report_files_replace(&gate->files, SETTING_JSON, path);
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    if (!exists && (is_refreshed || is_result))
        return true;
    if (is_result)
        return fail(error, ERROR_CANNOT_WRITE,
                    "cannot write %s: it is also an input, the baseline; --write-baseline refreshes it", path);
    if (!is_refreshed && !gate_protect(gate, path, error))
        return false;
    if (!exists)
        return fail(error, ERROR_BAD_INPUT, "cannot read %s: there is no such baseline; --write-baseline makes one",
                    path);
    gate->baseline = baseline_load(path, error);
    return gate->baseline != NULL;
}

static bool load_suppressions(struct gate *gate, const char *path, GError **error)
{
    if (report_files_replace(&gate->files, SETTING_WRITE_SUPPRESSIONS, path))
        return !g_file_test(path, G_FILE_TEST_EXISTS) ||
               fail(error, ERROR_CANNOT_WRITE,
                    "cannot write %s: it is also an input, and its reasons would be lost; append the output of "
                    "`--write-suppressions -` to it",
                    path);
    if (gate_protect(gate, path, error))
        gate->suppressions = suppressions_load(path, project_file_name(&gate->project, path), error);
    return gate->suppressions != NULL;
}

static bool load_accepted(struct gate *gate, GError **error)
{
    const char *baseline = settings_get(&gate->settings, SETTING_BASELINE);
    const char *suppressions = settings_get(&gate->settings, SETTING_SUPPRESSIONS);
    return (!baseline || load_baseline(gate, baseline, error)) &&
           (!suppressions || load_suppressions(gate, suppressions, error));
}

bool gate_prepare(struct gate *gate, GError **error)
{
    struct settings *settings = &gate->settings;
    if (settings->values[SETTING_OWN] || settings->values[SETTING_FRAMEWORK])
        gate->analysis_option = settings->values[SETTING_FRAMEWORK] ? "--framework" : "--own";
    if (!settings_complete(settings, error))
        return false;
    gate->project = (struct project){settings_get(settings, SETTING_ROOT), settings->values[SETTING_OWN],
                                     settings->values[SETTING_FRAMEWORK]};
    gate->fail_on = level_from_name(settings_get(settings, SETTING_FAIL_ON) ?: "error");
    return report_files_prepare(&gate->files, settings, error) && load_accepted(gate, error);
}

const struct project *gate_project(const struct gate *gate)
{
    return &gate->project;
}

const char *gate_analysis_option(const struct gate *gate)
{
    return gate->analysis_option;
}

/* `document` gets the lines of the baseline and the suppressions that matched nothing, unless it is NULL. */
static void mark_accepted(const struct gate *gate, const GPtrArray *entries, const json_t *sources, json_t *document)
{
    json_auto_t *unused = document && gate->suppressions ? json_array() : NULL,
                *gone = document && gate->baseline ? json_array() : NULL;
    if (gate->suppressions)
        suppressions_apply(gate->suppressions, entries, unused);
    ignores_apply(entries, sources);
    if (gate->baseline)
        baseline_apply(gate->baseline, entries, sources, gone);
    json_object_set(document, "unused_suppressions", unused);
    json_object_set(document, "gone", gone);
}

bool gate_minds(const struct gate *gate, enum level level)
{
    return verdict_minds(level, gate->fail_on);
}

struct finding *gate_judge_early(struct gate *gate, const struct result *so_far, const struct finding *finding)
{
    gpointer level = GUINT_TO_POINTER(1 + finding->level);
    if (!gate_minds(gate, finding->level) || finding_is_accepted(finding) ||
        g_hash_table_lookup(gate->passed, finding) == level)
        return NULL;
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func((GDestroyNotify)finding_destroy);
    g_ptr_array_add(copies, finding_copy(finding));
    /* The baseline tells equal lines of a file apart by comparing them, so it needs the file's other findings too. */
    EACH_FINDING(other, so_far->findings) {
        if (gate->baseline && other != finding &&
            location_path(other->id.location) == location_path(finding->id.location))
            g_ptr_array_add(copies, finding_copy(other));
    }
    if (!gate->quoter)
        gate->quoter = quoter_create(gate->project.root, so_far->texts, gate->sources);
    EACH_FINDING(copy, copies) {
        quoter_quote(gate->quoter, copy);
    }
    mark_accepted(gate, copies, gate->sources, NULL);
    if (!finding_is_accepted(copies->pdata[0]))
        return g_ptr_array_steal_index(copies, 0);
    g_hash_table_insert(gate->passed, (gpointer)finding, level);
    return NULL;
}

void gate_note_explained(struct gate *gate, const struct finding *finding)
{
    g_hash_table_add(gate->explained, (gpointer)finding);
}

enum verdict gate_judge(const struct gate *gate, struct result *result)
{
    json_t *document = result->document;
    json_object_set_new(document, "tool", json_pack("{ss ss}", "name", "stridescope", "version", STRIDESCOPE_VERSION));
    json_object_update_missing_new(document, json_pack("{s{} s{s[]}}", "sources", "graph", "storages"));
    g_ptr_array_sort(result->findings, findings_by_urgency);
    g_autoptr(GPtrArray) entries = result_entries(result);
    fingerprints_assign(entries);
    mark_accepted(gate, entries, json_object_get(document, "sources"), document);
    /* This is how a baseline is started, and it accepts the places that it lists. */
    if (gate->fail_on == LEVEL_COUNT && gate->files.paths[SETTING_WRITE_BASELINE]) {
        EACH_FINDING(place, result->unchecked) {
            place->acceptance.is_baselined = finding_can_be_accepted(place);
        }
    }
    return verdict_decide(result, gate->fail_on);
}

/* One report that cannot be written does not cost the others. */
static bool write_reports(const struct gate *gate, const struct result *result)
{
    bool written = true;
    for (enum setting format = 0; format <= SETTING_LAST_REPORT; format++) {
        g_autoptr(GError) error = NULL;
        if (!report_files_write(&gate->files, format, result, &error)) {
            gate_complain(error);
            written = false;
        }
    }
    return written;
}

static bool wants_colour(const struct settings *settings)
{
    const char *when = settings_get(settings, SETTING_COLOR) ?: "auto";
    if (!g_str_equal(when, "auto"))
        return g_str_equal(when, "always");
    return stderr_is_terminal() && !*(g_getenv("NO_COLOR") ?: "");
}

int gate_conclude(struct gate *gate, struct result *result, int command_status)
{
    static const int statuses[] = {[VERDICT_FAIL] = STATUS_FINDINGS, [VERDICT_NONE] = STATUS_NO_VERDICT};
    enum verdict verdict = gate_judge(gate, result);

    /* A reader that has gone, or a limit on file sizes, is a failed write and not the end of us. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    bool written = write_reports(gate, result);
    struct terminal_options options = {.colour = wants_colour(&gate->settings),
                                       .all = g_strcmp0(settings_get(&gate->settings, SETTING_ALL), "true") == 0,
                                       .explained = gate->explained};
    terminal_render(stderr, result, options);

    /* A halt is our doing, not a failure of the command's own. */
    if (command_status && !flag_of(result->document, "halted"))
        return command_status;
    return written ? statuses[verdict] : STATUS_CANNOT_WRITE;
}

int gate_complain(const GError *error)
{
    g_autoptr(GString) line = g_string_new("stridescope: ");
    say(&(struct page){line}, STYLE_PLAIN, "%s", error->message);
    fprintf(stderr, "%s\n", line->str);
    static const int statuses[] = {[ERROR_USAGE] = STATUS_USAGE,
                                   [ERROR_BAD_INPUT] = STATUS_BAD_INPUT,
                                   [ERROR_CANNOT_WRITE] = STATUS_CANNOT_WRITE,
                                   [ERROR_CANNOT_RUN] = STATUS_CANNOT_RUN,
                                   [ERROR_NOT_FOUND] = STATUS_NOT_FOUND,
                                   [ERROR_NO_VERDICT] = STATUS_NO_VERDICT};
    return error->domain == STRIDESCOPE_ERROR ? statuses[error->code] : STATUS_BAD_INPUT;
}
