#include "analyzer/live.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "analyzer/archive.h"
#include "analyzer/error.h"

/* Writers wake us through the folder. Without inotify, whose instances are limited, only this timeout does. */
enum { IDLE_MILLISECONDS = 100, UNWATCHED_MILLISECONDS = 2 };

#define LOST_PROBLEM "it could not make its event file: the scratch folder (TMPDIR) may be full"

struct live {
    struct analysis *analysis;
    const struct ring_options *options;
    char *folder;
    int lock_fd, watch_fd;
    GHashTable *rings; /* by file name */
    GError *keep_error;
};

static int create_file(const struct live *live, const char *name)
{
    g_autofree char *path = g_build_filename(live->folder, name, NULL);
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

static bool create_folder(struct live *live)
{
    g_autofree char *scratch = g_canonicalize_filename(g_get_tmp_dir(), NULL);
    live->folder = g_build_filename(scratch, "stridescope-XXXXXX", NULL);
    if (!g_mkdtemp(live->folder) || (live->lock_fd = create_file(live, ANALYZER_FILE)) < 0 ||
        flock(live->lock_fd, LOCK_EX))
        return false;
    return !live->options->should_halt || close(create_file(live, HALT_FILE)) == 0;
}

struct live *live_create(struct analysis *analysis, const struct ring_options *options, GError **error)
{
    if (options->keep_folder && !archive_prepare_folder(options->keep_folder, error))
        return NULL;
    g_autoptr(Live) live = g_new(struct live, 1);
    *live = (struct live){analysis,
                          options,
                          NULL,
                          -1,
                          inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (!create_folder(live)) {
        g_set_error(error, STRIDESCOPE_ERROR, STATUS_CANNOT_WRITE,
                    "cannot make a scratch folder in %s: %s (set TMPDIR)", g_get_tmp_dir(), g_strerror(errno));
        return NULL;
    }
    if (inotify_add_watch(live->watch_fd, live->folder, IN_MOVED_TO | IN_ATTRIB | IN_CLOSE_WRITE) < 0) {
        close(live->watch_fd);
        live->watch_fd = -1;
    }
    return g_steal_pointer(&live);
}

void live_destroy(struct live *live)
{
    g_autoptr(GDir) dir = g_dir_open(live->folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(live->folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(live->folder);
    close(live->lock_fd);
    close(live->watch_fd);
    g_hash_table_destroy(live->rings);
    g_clear_error(&live->keep_error);
    g_free(live->folder);
    g_free(live);
}

const char *live_folder(const struct live *live)
{
    return live->folder;
}

bool live_has_processes(const struct live *live)
{
    return g_hash_table_size(live->rings);
}

static void close_ring(struct live *live, struct ring *ring)
{
    ring_close(ring, live->keep_error ? NULL : &live->keep_error);
}

static void open_new_rings(struct live *live)
{
    g_autoptr(GDir) dir = g_dir_open(live->folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        if (!g_str_has_suffix(name, STREAM_SUFFIX) || g_hash_table_contains(live->rings, name))
            continue;
        g_autofree char *path = g_build_filename(live->folder, name, NULL);
        struct ring *ring = ring_open(live->analysis, path, live->options);
        if (ring && ring_has_writer(ring))
            g_hash_table_insert(live->rings, g_strdup(name), ring);
        else if (ring)
            close_ring(live, ring);
    }
}

static void drain_rings(struct live *live, bool closes_all)
{
    GHashTableIter rings;
    g_hash_table_iter_init(&rings, live->rings);
    for (gpointer ring; g_hash_table_iter_next(&rings, NULL, &ring);) {
        ring_drain(ring);
        if (closes_all || !ring_has_writer(ring)) {
            close_ring(live, ring);
            g_hash_table_iter_remove(&rings);
        }
    }
}

void live_step(struct live *live, int fd)
{
    struct pollfd waited[] = {{live->watch_fd, POLLIN}, {fd, POLLIN}};
    poll(waited, G_N_ELEMENTS(waited), live->watch_fd < 0 ? UNWATCHED_MILLISECONDS : IDLE_MILLISECONDS);
    char changes[4096];
    while (read(live->watch_fd, changes, sizeof changes) > 0)
        continue;
    open_new_rings(live);
    drain_rings(live, false);
}

void live_catch_up(struct live *live)
{
    open_new_rings(live);
    g_autoptr(GList) rings = g_hash_table_get_values(live->rings);
    for (const GList *link = rings; link; link = link->next)
        ring_catch_up(link->data);
    drain_rings(live, false);
}

static void add_lost_process(struct live *live, const char *problem)
{
    analysis_add_lost_process(live->analysis, problem);
    if (!live->options->keep_folder)
        return;
    g_autofree char *name = g_strdup_printf("0-%d" LOST_SUFFIX, getpid());
    g_autofree char *marker = g_build_filename(live->options->keep_folder, name, NULL);
    g_mkdir(marker, 0777);
}

bool live_finish(struct live *live, GError **error)
{
    open_new_rings(live);
    drain_rings(live, true);
    struct stat status;
    if (fstat(live->lock_fd, &status) || !status.st_nlink)
        add_lost_process(live, "the scratch folder was removed while the command ran");
    else if (!(status.st_mode & S_IWUSR))
        add_lost_process(live, LOST_PROBLEM);
    if (!live->keep_error)
        return true;
    g_propagate_error(error, g_steal_pointer(&live->keep_error));
    return false;
}
