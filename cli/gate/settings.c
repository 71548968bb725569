#include "cli/gate/settings.h"

#include "reports/textfile.h"
#include "trace/error.h"

#include <errno.h>
#include <stdlib.h>

/* Keys above the characters have no short form, and these stay clear of the commands' own. */
enum { FIRST_KEY = 0x1000 };

const struct argp_option settings_options[] = {
    {.doc = "Reports (FILE may hold {rank}, {host} and {pid}; - is standard output):", .group = 10},
    {"json", FIRST_KEY + SETTING_JSON, "FILE", 0, "Write the JSON result"},
    {"html", FIRST_KEY + SETTING_HTML, "FILE", 0, "Write the HTML report"},
    {"sarif", FIRST_KEY + SETTING_SARIF, "FILE", 0, "Write SARIF for code scanning"},
    {"junit", FIRST_KEY + SETTING_JUNIT, "FILE", 0, "Write JUnit XML"},
    {"write-suppressions", FIRST_KEY + SETTING_WRITE_SUPPRESSIONS, "FILE", 0,
     "Write a suppression for each open finding"},
    {"write-baseline", FIRST_KEY + SETTING_WRITE_BASELINE, "FILE", 0,
     "Make or refresh a baseline, small enough to commit"},
    {"all", FIRST_KEY + SETTING_ALL, NULL, 0, "Explain every finding, unlikely notes and accepted ones too"},
    {"color", FIRST_KEY + SETTING_COLOR, "WHEN", 0, "auto (default), always or never"},
    {.doc = "The gate:"},
    {"fail-on", FIRST_KEY + SETTING_FAIL_ON, "LEVEL", 0, "error (default), warning, note or never"},
    {"baseline", FIRST_KEY + SETTING_BASELINE, "FILE", 0, "Accept the findings of this JSON result"},
    {"suppressions", FIRST_KEY + SETTING_SUPPRESSIONS, "FILE", 0, "Accept the findings that this file describes"},
    {.doc = "The project:"},
    {"settings", FIRST_KEY + SETTING_FILE, "FILE", 0, "Read options from here, not from stridescope.conf"},
    {"root", FIRST_KEY + SETTING_ROOT, "DIR", 0, "Name files relative to DIR (default: the git top level, or here)"},
    {"own", FIRST_KEY + SETTING_OWN, "PATH", 0, "A folder or glob of your code (repeatable)"},
    {"framework", FIRST_KEY + SETTING_FRAMEWORK, "PATH", 0, "A folder or glob of others' code (repeatable)"},
    {0},
};

static const char *const *const choices[SETTING_COUNT] = {
    [SETTING_FAIL_ON] = (const char *const[]){"error", "warning", "note", "never", NULL},
    [SETTING_COLOR] = (const char *const[]){"auto", "always", "never", NULL},
    [SETTING_ALL] = (const char *const[]){"true", "false", NULL},
};

void settings_clear(struct settings *settings)
{
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        g_clear_pointer(&settings->values[setting], g_strfreev);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Settings, settings_clear)

static void append(struct settings *settings, enum setting setting, const char *value)
{
    char **values = settings->values[setting];
    size_t count = values ? g_strv_length(values) : 0;
    values = g_renew(char *, values, count + 2);
    values[count] = g_strdup(value);
    values[count + 1] = NULL;
    settings->values[setting] = values;
}

const char *settings_get(const struct settings *settings, enum setting setting)
{
    char **values = settings->values[setting];
    const char *last = values ? values[g_strv_length(values) - 1] : "";
    return *last ? last : NULL;
}

static bool add(struct settings *settings, enum setting setting, const char *value, GError **error)
{
    g_autofree char *word = choices[setting] ? g_ascii_strdown(value, -1) : NULL;
    if (word && !g_strv_contains(choices[setting], word)) {
        g_autofree char *allowed = g_strjoinv(", ", (char **)choices[setting]);
        return fail(error, ERROR_BAD_INPUT, "'%s' is not one of %s", value, allowed);
    }
    if (!*value && setting > SETTING_LAST_PATH)
        return fail(error, ERROR_BAD_INPUT, "a path cannot be empty");
    append(settings, setting, word ? word : value);
    return true;
}

error_t settings_parse_option(struct settings *settings, int key, const char *value, struct argp_state *state)
{
    if (key < FIRST_KEY || key >= FIRST_KEY + SETTING_COUNT)
        return ARGP_ERR_UNKNOWN;
    g_autoptr(GError) error = NULL;
    if (add(settings, key - FIRST_KEY, value ? value : "true", &error))
        return 0;
    argp_error(state, "%s", error->message);
    return EINVAL;
}

static enum setting setting_named(const char *name)
{
    for (const struct argp_option *option = settings_options; option->name || option->doc; option++) {
        if (option->name && g_ascii_strcasecmp(option->name, name) == 0)
            return option->key - FIRST_KEY;
    }
    return SETTING_COUNT;
}

struct settings_file {
    struct settings *settings;
    const char *folder;
};

static bool parse_line(const char *line, int number G_GNUC_UNUSED, void *context, GError **error)
{
    const struct settings_file *file = context;
    g_auto(GStrv) parts = g_strsplit(line, "=", 2), words = NULL;
    if (!parts[1])
        return fail(error, ERROR_BAD_INPUT, "expected NAME = VALUE, not '%s'", line);
    enum setting setting = setting_named(g_strdelimit(g_strstrip(parts[0]), "_", '-'));
    if (setting == SETTING_COUNT || setting == SETTING_FILE)
        return fail(error, ERROR_BAD_INPUT, "unknown setting '%s'; `stridescope report --help` lists them", parts[0]);
    if (setting == SETTING_WRITE_BASELINE)
        return fail(error, ERROR_BAD_INPUT, "%s would make every run accept its findings; give it as an option",
                    parts[0]);
    bool is_list = setting == SETTING_OWN || setting == SETTING_FRAMEWORK;
    if (!is_list && file->settings->values[setting])
        return fail(error, ERROR_BAD_INPUT, "%s is set twice", parts[0]);
    if (!g_shell_parse_argv(parts[1], NULL, &words, NULL))
        return fail(error, ERROR_BAD_INPUT, "%s has no value, or a quote is not closed", parts[0]);
    if (words[1])
        return fail(error, ERROR_BAD_INPUT, "%s takes one value a line; quote one that has spaces", parts[0]);

    const char *value = words[0];
    bool is_relative = setting <= SETTING_LAST_PATH && *value && !g_path_is_absolute(value) && !g_str_equal(value, "-");
    g_autofree char *path = is_relative ? g_build_filename(file->folder, value, NULL) : NULL;
    return add(file->settings, setting, path ? path : value, error);
}

static bool read_file(struct settings *settings, const char *path, GError **error)
{
    g_auto(Settings) from_file = {0};
    g_autofree char *folder = g_path_get_dirname(path);
    if (!textfile_parse(path, parse_line, &(struct settings_file){&from_file, folder}, error))
        return false;
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (!settings->values[setting])
            settings->values[setting] = g_steal_pointer(&from_file.values[setting]);
    }
    return true;
}

/* The nearest folder from `start` upwards that holds `name`, going no higher than `last`. */
static char *folder_holding(const char *name, const char *start, const char *last)
{
    g_autofree char *path = g_build_filename(start, name, NULL), *parent = g_path_get_dirname(start);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_strdup(start);
    return g_str_equal(start, last) || g_str_equal(start, parent) ? NULL : folder_holding(name, parent, last);
}

static char *resolve_folder(const char *path, GError **error)
{
    g_autofree char *inside = g_strconcat(path, "/", NULL);
    char *resolved = realpath(inside, NULL);
    if (!resolved)
        fail(error, ERROR_USAGE, "cannot use %s as the project's root: %s", path, g_strerror(errno));
    return resolved;
}

bool settings_complete(struct settings *settings, GError **error)
{
    static const char file_name[] = "stridescope.conf";
    const char *given_root = settings_get(settings, SETTING_ROOT);
    g_autofree char *start = resolve_folder(given_root ? given_root : ".", error);
    if (!start)
        return false;
    g_autofree char *top_level = given_root ? NULL : folder_holding(".git", start, "/");
    const char *default_root = top_level ? top_level : start;

    g_autofree char *folder = folder_holding(file_name, start, default_root);
    if (folder && !settings->values[SETTING_FILE]) {
        g_autofree char *path = g_build_filename(folder, file_name, NULL);
        append(settings, SETTING_FILE, path);
    }
    const char *file = settings_get(settings, SETTING_FILE);
    if (file && !read_file(settings, file, error))
        return false;

    g_autofree char *root = resolve_folder(settings_get(settings, SETTING_ROOT) ?: default_root, error);
    if (root)
        append(settings, SETTING_ROOT, root);
    return root != NULL;
}
