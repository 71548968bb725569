#include "cli/gate/report_files.h"

#include "cli/gate/output.h"
#include "reports/formats/junit.h"
#include "reports/formats/sarif.h"
#include "reports/gate/baseline.h"
#include "reports/gate/suppressions.h"
#include "reports/html/html.h"
#include "reports/result/json.h"
#include "trace/error.h"

static output_writer *const renderers[FORMAT_COUNT] = {
    [SETTING_JSON] = json_render,
    [SETTING_HTML] = html_render,
    [SETTING_SARIF] = sarif_render,
    [SETTING_JUNIT] = junit_render,
    [SETTING_WRITE_SUPPRESSIONS] = suppressions_render,
    [SETTING_WRITE_BASELINE] = baseline_render,
};

bool report_files_prepare(struct report_files *files, const struct settings *settings, GError **error)
{
    for (enum setting format = 0; format <= SETTING_LAST_REPORT; format++) {
        if (!settings_get(settings, format))
            continue;
        g_autofree char *path = output_expand(settings_get(settings, format), error);
        if (!path || !output_check(path, error) || !report_files_spare(files, path, error))
            return false;
        files->paths[format] = g_steal_pointer(&path);
    }
    return report_files_spare(files, settings_get(settings, SETTING_FILE), error);
}

void report_files_clear(struct report_files *files)
{
    for (enum setting format = 0; format <= SETTING_LAST_REPORT; format++)
        g_clear_pointer(&files->paths[format], g_free);
}

bool report_files_replace(const struct report_files *files, enum setting format, const char *path)
{
    return files->paths[format] && output_replaces(files->paths[format], path);
}

bool report_files_spare(const struct report_files *files, const char *path, GError **error)
{
    for (enum setting format = 0; path && format <= SETTING_LAST_REPORT; format++) {
        if (report_files_replace(files, format, path))
            return fail(error, ERROR_CANNOT_WRITE,
                        "cannot write %s: it is also an input or another report; choose another name",
                        files->paths[format]);
    }
    return true;
}

bool report_files_write(const struct report_files *files, enum setting format, const struct result *result,
                        GError **error)
{
    return !files->paths[format] || output_write(files->paths[format], renderers[format], result, error);
}
