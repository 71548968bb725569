#include "tests/fuzz/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/gate/gate.h"
#include "cli/gate/output.h"
#include "reports/result/json.h"

static struct project project;

static void remove_root(void)
{
    rmdir(project.root);
}

const struct project *fuzz_project(void)
{
    if (!project.root) {
        project.root = g_dir_make_tmp("fuzz-XXXXXX", NULL);
        g_assert(project.root);
        atexit(remove_root);
    }
    return &project;
}

SavedFile *fuzz_save(const char *name, const void *data, size_t size)
{
    char *path = g_build_filename(fuzz_project()->root, name, NULL);
    g_assert(g_file_set_contents_full(path, size ? data : "", (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

void fuzz_remove(SavedFile *path)
{
    unlink(path);
    g_free(path);
}

void fuzz_conclude(struct result *result, char *option, char *value)
{
    char *arguments[] = {"fuzz",
                         "--json=/dev/null",
                         "--html=/dev/null",
                         "--sarif=/dev/null",
                         "--junit=/dev/null",
                         "--write-suppressions=/dev/null",
                         "--root",
                         (char *)fuzz_project()->root,
                         option,
                         value,
                         NULL};
    g_autoptr(Gate) gate = gate_create();
    argp_parse(&gate_argp, (int)g_strv_length(arguments), arguments, 0, NULL, gate);
    g_autoptr(GError) error = NULL;
    if (!gate_prepare(gate, &error))
        return;
    gate_conclude(gate, result, 0);
    g_autoptr(SavedFile) path = g_build_filename(fuzz_project()->root, "written.json", NULL);
    output_write(path, json_render, result, NULL);
    g_autoptr(Result) again = json_load_result(path, &error);
    if (!again)
        g_error("the result is not valid: %s", error->message);
}
