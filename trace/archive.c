#include "trace/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <zstd.h>

#include "trace/deltas.h"
#include "trace/error.h"
#include "trace/file.h"
#include "trace/renumber.h"

/* A training step's events repeat those of the last, megabytes back. */
enum { COMPRESSION_LEVEL = 9, WINDOW_LOG = 23, BUFFER_BYTES = 1 << 16 };

struct archive {
    char *path;
    FILE *file;
    ZSTD_CCtx *compressor;
    struct renumbering *renumbering;
    struct deltas deltas;
    const char *failure;
    size_t waiting_words;
    uint64_t waiting[2 * RECORD_MAX_WORDS]; /* a call of the compressor costs more than a record does */
};

static void remove_if_finished(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0 && !file_is_locked(fd))
        g_remove(path);
    if (fd >= 0)
        close(fd);
}

bool archive_prepare_folder(const char *folder, GError **error)
{
    g_autoptr(GDir) dir = NULL;
    if (g_mkdir_with_parents(folder, 0700) || access(folder, W_OK | X_OK) || !(dir = g_dir_open(folder, 0, NULL))) {
        g_set_error(error, STRIDESCOPE_ERROR, ERROR_CANNOT_WRITE, "cannot keep the trace in %s: %s", folder,
                    g_strerror(errno));
        return false;
    }
    for (const char *name; (name = g_dir_read_name(dir));)
        if (g_regex_match_simple("^[0-9]+-[0-9]+\\.(events(\\.zst)?|lost|untraced|failed)$", name, 0, 0))
            remove_if_finished(folder, name);
    return true;
}

static void compress(struct archive *archive, const void *data, size_t bytes, ZSTD_EndDirective directive)
{
    ZSTD_inBuffer input = {data, bytes};
    for (bool is_done = false; !is_done && !archive->failure;) {
        char buffer[BUFFER_BYTES];
        ZSTD_outBuffer output = {buffer, sizeof buffer};
        size_t left = ZSTD_compressStream2(archive->compressor, &output, &input, directive);
        if (ZSTD_isError(left))
            archive->failure = ZSTD_getErrorName(left);
        else if (fwrite(buffer, 1, output.pos, archive->file) != output.pos)
            archive->failure = g_strerror(errno);
        is_done = directive == ZSTD_e_end ? !left : input.pos == input.size;
    }
}

static void compress_waiting(struct archive *archive)
{
    compress(archive, archive->waiting, archive->waiting_words * sizeof(uint64_t), ZSTD_e_continue);
    archive->waiting_words = 0;
}

void archive_add(struct archive *archive, union record_header header, const uint64_t *body)
{
    if (archive->waiting_words + 1 + header.words > G_N_ELEMENTS(archive->waiting))
        compress_waiting(archive);
    uint64_t *record = archive->waiting + archive->waiting_words;
    record[0] = header.word;
    memcpy(record + 1, body, header.words * sizeof *body);
    if (!renumber_record(archive->renumbering, header, record + 1))
        return;
    deltas_apply(&archive->deltas, TO_DELTAS, header, record + 1);
    archive->waiting_words += 1 + header.words;
}

FILE *trace_open_private(const char *path, int flags)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
    FILE *file = fd < 0 ? NULL : fdopen(fd, flags & O_APPEND ? "a" : "w");
    if (fd >= 0 && !file)
        close(fd);
    return file;
}

struct archive *archive_create(const char *folder, const char *trace_name, const struct trace_header *header)
{
    struct archive *archive = g_new0(struct archive, 1);
    archive->path = g_strconcat(folder, "/", trace_name, ".zst", NULL);
    archive->file = trace_open_private(archive->path, O_EXCL);
    if (archive->file)
        flock(fileno(archive->file), LOCK_EX);
    else
        archive->failure = g_strerror(errno);
    archive->renumbering = renumbering_create();
    archive->compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(archive->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(archive->compressor, ZSTD_c_windowLog, WINDOW_LOG);
    ZSTD_CCtx_setParameter(archive->compressor, ZSTD_c_checksumFlag, 1);

    char page[TRACE_HEADER_BYTES] = {0};
    memcpy(page, header, offsetof(struct trace_header, reserved));
    compress(archive, page, sizeof page, ZSTD_e_continue);
    return archive;
}

bool archive_finish(struct archive *archive, const char *problem, GError **error)
{
    struct {
        union record_header header;
        char text[256];
    } finish = {{.kind = RECORD_FINISH, .words = sizeof finish.text / sizeof(uint64_t)}};
    g_strlcpy(finish.text, problem ? problem : "", sizeof finish.text);
    compress_waiting(archive);
    compress(archive, &finish, sizeof finish, ZSTD_e_end);
    if (archive->file && fclose(archive->file) && !archive->failure)
        archive->failure = g_strerror(errno);
    bool is_whole = !archive->failure;
    if (!is_whole)
        g_set_error(error, STRIDESCOPE_ERROR, ERROR_CANNOT_WRITE, "cannot write %s: %s", archive->path,
                    archive->failure);
    renumbering_destroy(archive->renumbering);
    ZSTD_freeCCtx(archive->compressor);
    g_free(archive->path);
    g_free(archive);
    return is_whole;
}
