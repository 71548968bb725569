/* The options that `run` and `report` share. Each can also stand in the project's stridescope.conf, as `name = value`.
 * The command line wins, and an empty value there undoes the file's.
 */
#pragma once

#include <argp.h>
#include <glib.h>
#include <stdbool.h>

enum setting {
    SETTING_JSON,
    SETTING_HTML,
    SETTING_SARIF,
    SETTING_JUNIT,
    SETTING_WRITE_SUPPRESSIONS,
    SETTING_WRITE_BASELINE,
    SETTING_LAST_REPORT = SETTING_WRITE_BASELINE,
    SETTING_BASELINE,
    SETTING_SUPPRESSIONS,
    SETTING_ROOT,
    SETTING_FILE,
    SETTING_LAST_PATH = SETTING_FILE,
    SETTING_FAIL_ON,
    SETTING_COLOR,
    SETTING_ALL,
    SETTING_OWN,
    SETTING_FRAMEWORK,
    SETTING_COUNT,
};

typedef struct settings {
    char **values[SETTING_COUNT]; /* in the order given; NULL if never */
} Settings;

extern const struct argp_option settings_options[];

void settings_clear(struct settings *settings);

/* The body of an argp parser for settings_options. */
error_t settings_parse_option(struct settings *settings, int key, const char *value, struct argp_state *state);

/* Adds what the settings file says, and settles SETTING_ROOT as an absolute path without links. */
bool settings_complete(struct settings *settings, GError **error);

/* The last value given, or NULL if there is none or it is empty. */
const char *settings_get(const struct settings *settings, enum setting setting);
