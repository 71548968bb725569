#include "cli/gate.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "cli/settings.h"
#include "reports/baseline.h"
#include "reports/failure.h"
#include "reports/fingerprint.h"
#include "reports/html/html.h"
#include "reports/ignores.h"
#include "reports/json.h"
#include "reports/junit.h"
#include "reports/sarif.h"
#include "reports/sources.h"
#include "reports/suppressions.h"
#include "reports/terminal.h"
#include "reports/text.h"
#include "reports/verdict.h"

#include <signal.h>

static GString *(*const renderers[])(const json_t *result) = {
    [SETTING_JSON] = json_report_render,
    [SETTING_HTML] = html_render,
    [SETTING_SARIF] = sarif_render,
    [SETTING_JUNIT] = junit_render,
    [SETTING_WRITE_SUPPRESSIONS] = suppressions_render,
    [SETTING_WRITE_BASELINE] = baseline_render,
};

enum { FORMAT_COUNT = G_N_ELEMENTS(renderers) };

struct gate {
    struct settings settings;
    struct project project;
    char *outputs[FORMAT_COUNT]; /* NULL for a format that was not asked for */
    enum level fail_on;
    const char *analysis_option;
    Baseline *baseline;
    Suppressions *suppressions;
};

struct gate *gate_create(void)
{
    return g_new0(struct gate, 1);
}

void gate_destroy(struct gate *gate)
{
    if (!gate)
        return;
    settings_clear(&gate->settings);
    for (size_t format = 0; format < FORMAT_COUNT; format++)
        g_free(gate->outputs[format]);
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
    for (size_t format = 0; path && format < FORMAT_COUNT; format++) {
        if (gate->outputs[format] && output_replaces(gate->outputs[format], path))
            return fail(error, STATUS_CANNOT_WRITE,
                        "cannot write %s: it is also an input or another report; choose another name",
                        gate->outputs[format]);
    }
    return true;
}

static bool prepare_outputs(struct gate *gate, GError **error)
{
    const struct settings *settings = &gate->settings;
    for (enum setting format = 0; format < (enum setting)FORMAT_COUNT; format++) {
        if (!settings_get(settings, format))
            continue;
        g_autofree char *path = output_expand(settings_get(settings, format), error);
        if (!path || !output_check(path, error) || !gate_protect(gate, path, error))
            return false;
        gate->outputs[format] = g_steal_pointer(&path);
    }
    return gate_protect(gate, settings_get(settings, SETTING_FILE), error);
}

static bool writes(const struct gate *gate, enum setting format, const char *path)
{
    return gate->outputs[format] && output_replaces(gate->outputs[format], path);
}

static bool load_baseline(struct gate *gate, const char *path, GError **error)
{
    bool is_refreshed = writes(gate, SETTING_WRITE_BASELINE, path), exists = g_file_test(path, G_FILE_TEST_EXISTS);
    if (!exists && (is_refreshed || writes(gate, SETTING_JSON, path)))
        return true;
    if (writes(gate, SETTING_JSON, path))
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
    if (writes(gate, SETTING_WRITE_SUPPRESSIONS, path))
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
    return prepare_outputs(gate, error) && load_accepted(gate, error);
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

/* One report that cannot be written does not cost the others. */
static bool write_reports(const struct gate *gate, const json_t *result)
{
    bool written = true;
    for (size_t format = 0; format < FORMAT_COUNT; format++) {
        if (!gate->outputs[format])
            continue;
        g_autoptr(GError) error = NULL;
        g_autoptr(GString) content = renderers[format](result);
        if (!output_write(gate->outputs[format], content, &error)) {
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
                                       .all = g_strcmp0(settings_get(&gate->settings, SETTING_ALL), "true") == 0};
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
