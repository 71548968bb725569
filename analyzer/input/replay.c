#include "analyzer/input/replay.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "analyzer/input/decoder.h"
#include "analyzer/input/ending.h"
#include "analyzer/input/static_hosts.h"
#include "analyzer/input/untraced.h"
#include "trace/archive.h"
#include "trace/error.h"
#include "trace/reader.h"

enum { RECORDS_PER_PROGRESS = 1 << 16 };

struct replay {
    struct analysis *analysis;
    void (*progress)(uint64_t done, uint64_t total);
    json_t *ending;
    uint64_t done_bytes, total_bytes;
};

static void replay_file(struct replay *replay, struct trace_reader *reader)
{
    struct decoder *decoder = decoder_create(replay->analysis, trace_reader_identity(reader));
    bool is_sound = true;
    union record_header header;
    const uint64_t *body;
    for (uint64_t count = 0; is_sound && (body = trace_reader_next(reader, &header)); count++) {
        /* Nothing waits for a stored trace. */
        header.flags &= header.kind == RECORD_BEGIN ? ~(unsigned)BEGIN_WAITS : ~0U;
        is_sound = decoder_apply(decoder, header, body);
        if (replay->progress && count % RECORDS_PER_PROGRESS == 0)
            replay->progress(replay->done_bytes + trace_reader_bytes(reader), replay->total_bytes);
    }
    const char *problem = trace_reader_problem(reader);
    decoder_finish(decoder, problem || is_sound ? problem : TRACE_IS_DAMAGED);
    replay->done_bytes += trace_reader_bytes(reader);
}

static gint by_path(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* In the order in which their processes began. */
static GPtrArray *list_traces(struct replay *replay, const char *folder, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    if (!dir) {
        g_set_error(error, STRIDESCOPE_ERROR, ERROR_BAD_INPUT, "cannot read %s: %s", folder, g_strerror(errno));
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        GStatBuf status;
        if (g_str_has_suffix(name, LOST_SUFFIX))
            analysis_add_lost_process(replay->analysis, "it could not make its event file");
        if (g_str_has_suffix(name, UNTRACED_SUFFIX))
            untraced_add(replay->analysis, path, NULL);
        if (g_str_has_suffix(name, ENDING_SUFFIX) && !ending_read(path, replay->ending))
            analysis_add_lost_process(replay->analysis, "the note of how it failed is damaged");
        if (!g_str_has_suffix(name, TRACE_SUFFIX) && !g_str_has_suffix(name, ARCHIVE_SUFFIX))
            continue;
        replay->total_bytes += g_stat(path, &status) ? 0 : (uint64_t)status.st_size;
        g_ptr_array_add(paths, g_steal_pointer(&path));
    }
    g_ptr_array_sort(paths, by_path);
    return paths;
}

/* Names begin with the time, which unlike a file's own survives copying. */
static int64_t start_of(const char *path)
{
    return g_ascii_strtoll(strrchr(path, '/') + 1, NULL, 10);
}

struct result *replay_trace(const char *folder, const struct project *project,
                            void (*progress)(uint64_t done, uint64_t total), GError **error)
{
    struct project as_traced = *project;
    g_autoptr(Analysis) analysis = analysis_create(&as_traced);
    json_auto_t *ending = json_object();
    struct replay replay = {analysis, progress, ending, .total_bytes = 1};
    g_autoptr(GPtrArray) paths = list_traces(&replay, folder, error);
    if (!paths)
        return NULL;
    as_traced.traced_at = paths->len ? start_of(paths->pdata[paths->len - 1]) : 0;
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(TraceReader) reader = trace_reader_open(paths->pdata[i], &failure);
        if (reader) {
            replay_file(&replay, reader);
        } else if (paths->len > 1) {
            analysis_add_lost_process(analysis, failure->message);
        } else {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
    }
    g_autoptr(StaticHosts) static_hosts = static_hosts_create(analysis, folder, false, NULL);
    static_hosts_update(static_hosts);
    struct result *result = analysis_result(analysis);
    json_object_update(result->document, ending);
    return result;
}
