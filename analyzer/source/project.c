#include "analyzer/source/project.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

/* Where installed and generated code lies. A pattern is matched against the path below the root, if it is there. */
static const char *const installed_patterns[] = {
    "*/site-packages/*",   "*/dist-packages/*",          "*/lib/python3.[0-9]*/*",         "*/lib64/python3.[0-9]*/*",
    "*/torchinductor_*/*", "*/python/stridescope/_*.py", "*/python/pytest_stridescope.py", "*/.cache/*",
    "<frozen *",
};
static const char *const system_folders[] = {"/lib/",         "/lib64/",         "/usr/lib/",
                                             "/usr/lib64/",   "/usr/local/lib/", "/usr/local/include/",
                                             "/usr/include/", "/usr/share/"};

/* The rest of the path from its slash on, or NULL if the file is not below the root. */
static const char *below_root(const struct project *project, const char *file)
{
    size_t length = strcmp(project->root, "/") == 0 ? 0 : strlen(project->root);
    return strncmp(file, project->root, length) == 0 && file[length] == '/' ? file + length : NULL;
}

const char *project_file_name(const struct project *project, const char *file)
{
    const char *rest = below_root(project, file);
    return g_intern_string(rest ? rest + 1 : file);
}

static bool is_listed(const struct project *project, char **patterns, const char *file)
{
    for (; patterns && *patterns; patterns++) {
        g_autofree char *pattern = g_canonicalize_filename(*patterns, project->root);
        const char *rest = below_root(project, file), *relative = below_root(project, pattern);
        /* The root is no pattern, whatever characters it has. */
        if (strcmp(pattern, project->root) == 0 ? rest != NULL
            : relative                          ? rest && fnmatch(relative, rest, FNM_LEADING_DIR) == 0
                                                : fnmatch(pattern, file, FNM_LEADING_DIR) == 0)
            return true;
        if (**patterns == '*' && fnmatch(*patterns, file, FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

/* Such as the `pytest` of a virtual environment. */
static bool is_launcher_script(const char *file)
{
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *python = g_build_filename(folder, "python3", NULL);
    return g_str_has_suffix(folder, "/bin") && g_file_test(python, G_FILE_TEST_EXISTS);
}

/* Such as the libffi through which a conda environment's Python calls C. */
static bool is_conda_library(const char *file)
{
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *records = g_build_filename(folder, "..", "conda-meta", NULL);
    return g_str_has_suffix(folder, "/lib") && g_file_test(records, G_FILE_TEST_IS_DIR);
}

bool project_owns(const struct project *project, const char *file)
{
    if (is_listed(project, project->framework_paths, file))
        return false;
    if (is_listed(project, project->own_paths, file))
        return true;
    const char *rest = below_root(project, file);
    for (size_t i = 0; i < G_N_ELEMENTS(installed_patterns); i++)
        if (fnmatch(installed_patterns[i], rest ? rest : file, 0) == 0)
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(system_folders); i++)
        if (g_str_has_prefix(file, system_folders[i]) && !(rest && g_str_has_prefix(project->root, system_folders[i])))
            return false;
    return !is_launcher_script(file) && !is_conda_library(file);
}
