/* stridescope preload: the tracer's path, for use without `run`. */
#include <argp.h>

#include "cli/commands.h"
#include "cli/gate/gate.h"
#include "cli/gate/output.h"
#include "cli/session/tracer_path.h"

static const struct argp parser = {
    .doc = "Print the tracer's path."
           "\vLD_PRELOAD=$(stridescope preload) STRIDESCOPE_TRACE=DIR ./program; stridescope report DIR",
};

int command_preload(int argc, char **argv)
{
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *real = tracer_path(&error);
    if (!real)
        return gate_complain(error);
    /* If the path needs a stand-in, each installation gets its own. */
    g_autofree char *installation = g_compute_checksum_for_string(G_CHECKSUM_SHA1, real, -1);
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "stridescope", installation, NULL);
    g_autofree char *path = tracer_preload_path(folder, &error);
    if (!path)
        return gate_complain(error);
    g_autoptr(GString) line = g_string_append_c(g_string_new(path), '\n');
    return output_print(line->str, &error) ? 0 : gate_complain(error);
}
