#include "cli/gate/gate.h"

#include "cli/gate/progress.h"
#include "cli/gate/report_files.h"
#include "reports/failure.h"
#include "reports/formats/terminal.h"
#include "reports/formats/text.h"
#include "reports/gate/baseline.h"
#include "reports/gate/fingerprint.h"
#include "reports/gate/ignores.h"
#include "reports/gate/suppressions.h"
#include "reports/gate/verdict.h"
#include "reports/result/sources.h"

#include <signal.h>

struct gate {
    struct settings settings;
    struct project project;
    struct report_files files;
    enum level fail_on;
    const char *analysis_option;
    Baseline *baseline;
    Suppressions *suppressions;
    json_t *explained; /* the set of finding_identity() that the user has been shown in full */
};

struct gate *gate_create(void)
{
    struct gate *gate = g_new(struct gate, 1);
    *gate = (struct gate){.explained = json_object()};
    return gate;
}

void gate_destroy(struct gate *gate)
{
    if (!gate)
        return;
    settings_clear(&gate->settings);
    report_files_clear(&gate->files);
    json_decref(gate->explained);
    baseline_destroy(gate->baseline);
    suppressions_destroy(gate->suppressions);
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
        return fail(error, STATUS_CANNOT_WRITE,
                    "cannot write %s: it is also an input, the baseline; --write-baseline refreshes it", path);
    if (!is_refreshed && !gate_protect(gate, path, error))
        return false;
    if (!exists)
        return fail(error, STATUS_BAD_INPUT, "cannot read %s: there is no such baseline; --write-baseline makes one",
                    path);
    gate->baseline = baseline_load(path, error);
    return gate->baseline != NULL;
}

static bool load_suppressions(struct gate *gate, const char *path, GError **error)
{
    if (report_files_replace(&gate->files, SETTING_WRITE_SUPPRESSIONS, path))
        return !g_file_test(path, G_FILE_TEST_EXISTS) ||
               fail(error, STATUS_CANNOT_WRITE,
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

static void apply_suppressions(const struct gate *gate, json_t *result)
{
    if (gate->suppressions)
        suppressions_apply(gate->suppressions, result);
    ignores_apply(result);
}

bool gate_would_fail(struct gate *gate, json_t *finding)
{
    json_t *copy = json_deep_copy(finding);
    json_auto_t *result = json_pack("{s[o]}", "findings", copy);
    sources_quote(result, gate->project.root);
    apply_suppressions(gate, result);
    return verdict_fails_on(copy, gate->fail_on) && !(gate->baseline && baseline_admit(gate->baseline, copy));
}

static void record_command(json_t *result, char *const *command, int status)
{
    json_t *words = json_array();
    for (; *command; command++)
        json_array_append_new(words, text_from_bytes(*command));
    json_object_update_new(result, json_pack("{so si}", "command", words, "exit_status", status));
}

static enum verdict judge(const struct gate *gate, json_t *result)
{
    json_object_set_new(result, "tool", json_pack("{ss ss}", "name", "stridescope", "version", STRIDESCOPE_VERSION));
    json_object_update_missing_new(result, json_pack("{s[] s{} s{s[]}}", "unchecked", "sources", "graph", "storages"));
    json_t *findings = json_object_get(result, "findings");
    findings_sort(findings);
    fingerprints_assign(findings);
    apply_suppressions(gate, result);
    if (gate->baseline)
        baseline_apply(gate->baseline, result);
    return verdict_decide(result, gate->fail_on);
}

bool gate_minds(const struct gate *gate, enum level level)
{
    return verdict_minds(level, gate->fail_on);
}

void gate_judge_early(const struct gate *gate, json_t *findings)
{
    json_auto_t *result = json_pack("{sO}", "findings", findings);
    sources_quote(result, gate->project.root);
    judge(gate, result);
}

void gate_note_explained(struct gate *gate, const json_t *finding)
{
    g_autofree char *identity = finding_identity(finding);
    json_object_set_new(gate->explained, identity, json_true());
}

/* One report that cannot be written does not cost the others. */
static bool write_reports(const struct gate *gate, const json_t *result)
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

int gate_conclude(struct gate *gate, json_t *result, char *const *command, int command_status)
{
    static const int statuses[] = {[VERDICT_FAIL] = STATUS_FINDINGS, [VERDICT_NONE] = STATUS_NO_VERDICT};
    if (command) {
        record_command(result, command, command_status);
        sources_quote(result, gate->project.root);
    }
    enum verdict verdict = judge(gate, result);

    /* A reader that has gone, or a limit on file sizes, is a failed write and not the end of us. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    bool written = write_reports(gate, result);
    struct terminal_options options = {.colour = wants_colour(&gate->settings),
                                       .all = g_strcmp0(settings_get(&gate->settings, SETTING_ALL), "true") == 0,
                                       .explained = gate->explained};
    g_autoptr(GString) text = terminal_render(result, options);
    fputs(text->str, stderr);

    /* A halt is our doing, not a failure of the command's own. */
    if (command_status && !flag_of(result, "halted"))
        return command_status;
    return written ? statuses[verdict] : STATUS_CANNOT_WRITE;
}

int gate_complain(const GError *error)
{
    g_autoptr(GString) line = g_string_new("stridescope: ");
    say(&(struct page){line}, STYLE_PLAIN, "%s", error->message);
    fprintf(stderr, "%s\n", line->str);
    return error->domain == STRIDESCOPE_ERROR ? error->code : STATUS_BAD_INPUT;
}
