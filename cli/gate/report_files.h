/* The files that the settings ask for, one for each format. None may replace another, or an input. */
#pragma once

#include "analyzer/result/result.h"
#include "cli/gate/settings.h"

enum { FORMAT_COUNT = SETTING_LAST_REPORT + 1 };

struct report_files {
    char *paths[FORMAT_COUNT]; /* NULL for a format that was not asked for */
};

/* Fills in the placeholders, and finds out whether each file can be written. */
bool report_files_prepare(struct report_files *files, const struct settings *settings, GError **error);
void report_files_clear(struct report_files *files);

/* Whether the report in this format would replace the file at `path`. */
bool report_files_replace(const struct report_files *files, enum setting format, const char *path);

/* Fails if any would. `path` may be NULL. */
bool report_files_spare(const struct report_files *files, const char *path, GError **error);

/* Does nothing for a format that was not asked for. */
bool report_files_write(const struct report_files *files, enum setting format, const struct result *result,
                        GError **error);
