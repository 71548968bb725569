#include "cli/session/tracer_path.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "trace/error.h"

#define PRELOAD_SEPARATORS " :"

char *tracer_path(GError **error)
{
    static const char *const folders[] = {TRACER_FROM_INSTALLED_COMMAND, "../tracer"};
    g_autofree char *command = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *base = g_path_get_dirname(command ? command : "/");
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *relative = g_build_filename(folders[i], TRACER_FILE_NAME, NULL);
        g_autofree char *path = g_canonicalize_filename(relative, base);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    g_set_error(error, STRIDESCOPE_ERROR, ERROR_NO_VERDICT, "the installation is incomplete: %s/%s/%s is missing", base,
                folders[0], TRACER_FILE_NAME);
    return NULL;
}

char *tracer_preload_path(const char *folder, GError **error)
{
    g_autofree char *path = tracer_path(error);
    if (!path || !strpbrk(path, PRELOAD_SEPARATORS))
        return g_steal_pointer(&path);
    g_autofree char *link = g_build_filename(folder, TRACER_FILE_NAME, NULL);
    g_autofree char *target = g_file_read_link(link, NULL);
    errno = EINVAL;
    if (!strpbrk(link, PRELOAD_SEPARATORS) &&
        (g_strcmp0(target, path) == 0 || (g_mkdir_with_parents(folder, 0700) == 0 && symlink(path, link) == 0)))
        return g_steal_pointer(&link);
    g_set_error(error, STRIDESCOPE_ERROR, ERROR_CANNOT_WRITE,
                "LD_PRELOAD cannot name %s, which has a space or a colon, and %s cannot stand in for it: %s", path,
                link, g_strerror(errno));
    return NULL;
}
