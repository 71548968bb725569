#include "analyzer/input/live.h"

#include <glib/gstdio.h>
#include <poll.h>
#include <sys/inotify.h>

#include "analyzer/input/scratch.h"
#include "analyzer/input/static_hosts.h"
#include "analyzer/input/untraced.h"
#include "trace/archive.h"

/* Writers wake us through the folder. Without inotify, whose instances are limited, only this timeout does. */
enum { IDLE_MILLISECONDS = 100, UNWATCHED_MILLISECONDS = 2 };

struct live {
    struct analysis *analysis;
    const struct ring_options *options;
    struct scratch scratch;
    int watch_fd;
    GHashTable *rings; /* by file name */
    GError *keep_error;
    struct static_hosts *static_hosts;
};

struct live *live_create(struct analysis *analysis, const struct ring_options *options, GError **error)
{
    if (options->keep_folder && !archive_prepare_folder(options->keep_folder, error))
        return NULL;
    g_autoptr(Live) live = g_new(struct live, 1);
    *live = (struct live){analysis, options, .watch_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
                          .rings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (!scratch_create(&live->scratch, options->should_halt, error))
        return NULL;
    live->static_hosts = static_hosts_create(analysis, live->scratch.folder, true, options->keep_folder);
    if (inotify_add_watch(live->watch_fd, live->scratch.folder, IN_MOVED_TO | IN_ATTRIB | IN_CLOSE_WRITE) < 0) {
        close(live->watch_fd);
        live->watch_fd = -1;
    }
    return g_steal_pointer(&live);
}

void live_destroy(struct live *live)
{
    scratch_remove(&live->scratch);
    close(live->watch_fd);
    g_hash_table_destroy(live->rings);
    g_clear_pointer(&live->static_hosts, static_hosts_destroy);
    g_clear_error(&live->keep_error);
    g_free(live);
}

const char *live_folder(const struct live *live)
{
    return live->scratch.folder;
}

void live_examine_program(struct live *live, const char *name)
{
    g_autofree char *path = g_find_program_in_path(name);
    if (path)
        static_hosts_examine(live->static_hosts, path);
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
    g_autoptr(GDir) dir = g_dir_open(live->scratch.folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        if (!g_str_has_suffix(name, TRACE_SUFFIX) || g_hash_table_contains(live->rings, name))
            continue;
        g_autofree char *path = g_build_filename(live->scratch.folder, name, NULL);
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
    static_hosts_update(live->static_hosts);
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
    g_mkdir(marker, 0700);
}

static void add_untraced_programs(struct live *live)
{
    g_autoptr(GDir) dir = g_dir_open(live->scratch.folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(live->scratch.folder, name, NULL);
        if (g_str_has_suffix(name, UNTRACED_SUFFIX))
            untraced_add(live->analysis, path, live->options->keep_folder);
    }
}

bool live_finish(struct live *live, GError **error)
{
    open_new_rings(live);
    drain_rings(live, true);
    static_hosts_update(live->static_hosts);
    add_untraced_programs(live);
    const char *loss = scratch_loss(&live->scratch);
    if (loss)
        add_lost_process(live, loss);
    if (!live->keep_error)
        return true;
    g_propagate_error(error, g_steal_pointer(&live->keep_error));
    return false;
}
