#include "analyzer/input/replay.h"

#include <glib/gstdio.h>
#include <string.h>

#include "analyzer/input/decoder.h"
#include "analyzer/input/ending.h"
#include "analyzer/input/static_hosts.h"
#include "analyzer/input/untraced.h"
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
    const char *problem = NULL;
    union record_header header;
    const uint64_t *body;
    for (uint64_t count = 0; !problem && (body = trace_reader_next(reader, &header)); count++) {
        /* Nothing waits for a stored trace. */
        header.flags &= header.kind == RECORD_BEGIN ? ~(unsigned)BEGIN_WAITS : ~0U;
        if (!decoder_apply(decoder, header, body))
            problem = decoder_problem(decoder);
        if (replay->progress && count % RECORDS_PER_PROGRESS == 0)
            replay->progress(replay->done_bytes + trace_reader_bytes(reader), replay->total_bytes);
    }
    decoder_finish(decoder, trace_reader_problem(reader) ? trace_reader_problem(reader) : problem);
    replay->done_bytes += trace_reader_bytes(reader);
}

/* Everything in the folder that is not a trace. */
static void read_notes(struct replay *replay, const char *folder)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_str_has_suffix(name, LOST_SUFFIX))
            analysis_add_lost_process(replay->analysis, "it could not make its event file");
        if (g_str_has_suffix(name, UNTRACED_SUFFIX))
            untraced_add(replay->analysis, path, NULL);
        if (g_str_has_suffix(name, ENDING_SUFFIX) && !ending_read(path, replay->ending))
            analysis_add_lost_process(replay->analysis, "the note of how it failed is damaged");
    }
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
    g_autoptr(GPtrArray) paths = trace_list(folder, error);
    if (!paths)
        return NULL;
    read_notes(&replay, folder);
    for (guint i = 0; i < paths->len; i++) {
        GStatBuf status;
        replay.total_bytes += g_stat(paths->pdata[i], &status) ? 0 : (uint64_t)status.st_size;
    }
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
