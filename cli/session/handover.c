#include "cli/session/handover.h"

#include <unistd.h>

#include "cli/gate/output.h"
#include "reports/result/json.h"
#include "reports/result/merge.h"

#define HANDOVER_SUFFIX ".result"

bool handover_give(const char *folder, const struct result *result, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/%d" HANDOVER_SUFFIX, folder, getpid());
    return output_write(path, json_render, result, error);
}

struct result *handover_collect(const char *folder, struct result *result)
{
    g_autoptr(Result) own = NULL;
    g_autoptr(Merge) merge = NULL;
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        if (!g_str_has_suffix(name, HANDOVER_SUFFIX))
            continue;
        if (!merge) {
            own = result;
            merge = merge_create(result = result_create());
            merge_add(merge, own);
        }
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(GError) error = NULL;
        g_autoptr(Result) inner = json_load_result(path, &error);
        if (inner)
            merge_add(merge, inner);
        else
            merge_add_gap(merge, error->message, "");
    }
    return result;
}
