#include "cli/gate/output.h"

#include "trace/error.h"
#include "trace/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char *placeholder_value(const char *name, GError **error)
{
    static const char *const rank_variables[] = {RANK_VARIABLES, NULL};
    if (g_str_equal(name, "pid"))
        return g_strdup_printf("%d", getpid());
    if (g_str_equal(name, "host"))
        return g_strdup(g_get_host_name());
    if (!g_str_equal(name, "rank")) {
        fail(error, ERROR_USAGE, "unknown placeholder {%s}; there are {rank}, {host} and {pid}", name);
        return NULL;
    }
    for (const char *const *variable = rank_variables; *variable; variable++) {
        const char *rank = g_getenv(*variable);
        if (rank && g_ascii_string_to_unsigned(rank, 10, 0, G_MAXINT, NULL, NULL))
            return g_strdup(rank);
    }
    /* A default would let the ranks of an unknown launcher overwrite each other's findings. */
    g_autofree char *variables = g_strjoinv(", ", (char **)rank_variables);
    fail(error, ERROR_USAGE, "{rank} needs a number in one of %s; without a launcher, use {pid}", variables);
    return NULL;
}

char *output_expand(const char *pattern, GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        size_t length = *at == '{' ? strspn(at + 1, G_CSET_a_2_z G_CSET_A_2_Z) : 0;
        if (!length || at[length + 1] != '}') {
            g_string_append_c(path, *at);
            continue;
        }
        g_autofree char *name = g_strndup(at + 1, length), *value = placeholder_value(name, error);
        if (!value)
            return NULL;
        g_string_append(path, value);
        at += length + 1;
    }
    return g_strdup(path->str);
}

static bool cannot_write(const char *path, GError **error)
{
    const char *name = g_str_equal(path, "-") ? "to standard output" : path;
    return fail(error, ERROR_CANNOT_WRITE, "cannot write %s: %s", name, g_strerror(errno));
}

/* Standard output or error, if that is what `path` names. */
static FILE *standard_stream(const char *path)
{
    if (g_str_equal(path, "-"))
        return stdout;
    FILE *streams[] = {stdout, stderr};
    struct stat named, opened;
    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++) {
        if (stat(path, &named) == 0 && fstat(fileno(streams[i]), &opened) == 0 && named.st_dev == opened.st_dev &&
            named.st_ino == opened.st_ino)
            return streams[i];
    }
    return NULL;
}

static bool is_replaced(const char *path)
{
    struct stat status;
    return !standard_stream(path) && (stat(path, &status) != 0 || S_ISREG(status.st_mode));
}

/* The absolute path at the end of any links, where there need be no file yet. NULL sets errno. */
static char *final_target(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved || errno != ENOENT || g_str_has_suffix(path, "/"))
        return resolved;
    g_autofree char *parent = g_path_get_dirname(path), *name = g_path_get_basename(path);
    g_autofree char *link = g_file_read_link(path, NULL), *folder = realpath(parent, NULL);
    if (!folder)
        return NULL;
    if (!link)
        return g_build_filename(folder, name, NULL);
    g_autofree char *next = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, NULL);
    return final_target(next);
}

bool output_check(const char *path, GError **error)
{
    if (standard_stream(path))
        return true;
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_CANNOT_WRITE, "cannot write %s: it is a folder", path);
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return cannot_write(path, error);
    if (!is_replaced(path))
        return true;

    /* Only making a file like the one that the atomic write needs tells for sure. */
    g_autofree char *target = final_target(path);
    g_autofree char *probe = target ? g_strconcat(target, ".XXXXXX", NULL) : NULL;
    int descriptor = probe ? g_mkstemp(probe) : -1;
    if (descriptor < 0)
        return cannot_write(path, error);
    close(descriptor);
    unlink(probe);
    return true;
}

bool output_replaces(const char *path, const char *other)
{
    g_autofree char *target = final_target(path), *other_target = final_target(other);
    return is_replaced(path) && target && g_strcmp0(target, other_target) == 0;
}

bool output_print(const char *text, GError **error)
{
    return (fputs(text, stdout) >= 0 && fflush(stdout) == 0) || cannot_write("-", error);
}

static bool append(const char *path, output_writer *write, const struct result *result, GError **error)
{
    FILE *standard = standard_stream(path), *stream = standard ? standard : fopen(path, "ae");
    if (!stream)
        return cannot_write(path, error);
    write(stream, result);
    bool written = fflush(stream) == 0 && !ferror(stream);
    written &= standard || fclose(stream) == 0;
    return written || cannot_write(path, error);
}

bool output_write(const char *path, output_writer *write, const struct result *result, GError **error)
{
    if (!is_replaced(path))
        return append(path, write, result, error);
    g_autofree char *target = final_target(path);
    g_autofree char *draft = target ? g_strconcat(target, ".XXXXXX", NULL) : NULL;
    struct stat old;
    bool has_old = target && stat(target, &old) == 0;
    int descriptor =
        draft ? g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, has_old ? (int)(old.st_mode & ACCESSPERMS) : DEFFILEMODE)
              : -1;
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!stream)
        return cannot_write(path, error);
    write(stream, result);
    /* Waiting for the disk is worth it only if there is an old file to lose. */
    bool written = fflush(stream) == 0 && !ferror(stream) && (!has_old || fsync(descriptor) == 0);
    written = (fclose(stream) == 0 && written && rename(draft, target) == 0) || cannot_write(path, error);
    if (!written)
        unlink(draft);
    return written;
}
