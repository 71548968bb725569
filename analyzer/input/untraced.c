#include "analyzer/input/untraced.h"

#include <limits.h>
#include <sys/stat.h>

struct obstacle untraced_obstacle(unsigned flags)
{
    if (flags & UNTRACED_PRIVILEGED)
        return (struct obstacle){"it gains privileges when it starts",
                                 "Run a plain copy of it, or run stridescope as its owner."};
    if (flags & UNTRACED_FOREIGN)
        return (struct obstacle){"it is not an x86-64 program", "Build it for x86-64."};
    return (struct obstacle){"it is statically linked", "Link it without -static; static libraries in it are fine."};
}

static void describe(struct analysis *analysis, unsigned flags, const char *program)
{
    struct obstacle obstacle = untraced_obstacle(flags);
    g_autofree char *message = g_strdup_printf("%s ran without the tracer: %s", program, obstacle.cause);
    /* Other programs have no tensors themselves, and pass the tracer on to their children. */
    if (flags & (UNTRACED_HAS_HOST | UNTRACED_PRIVILEGED))
        analysis_add_untraced(analysis, message, obstacle.advice);
}

void untraced_add(struct analysis *analysis, const char *path, const char *keep_folder)
{
    g_autofree char *note = NULL;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= PATH_MAX)
        g_file_get_contents(path, &note, NULL, NULL);
    if (note && g_ascii_isdigit(*note))
        describe(analysis, (unsigned)g_ascii_digit_value(*note), note + 1);
    else
        analysis_add_lost_process(analysis, "it ran without the tracer");
    if (keep_folder) {
        g_autofree char *name = g_path_get_basename(path), *copy = g_build_filename(keep_folder, name, NULL);
        g_file_set_contents_full(copy, note ? note : "", -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    }
}
