#include "trace/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "trace/archive.h"
#include "trace/command.h"
#include "trace/deltas.h"
#include "trace/error.h"
#include "trace/file.h"

enum {
    BUFFER_WORDS = 4 * RECORD_MAX_WORDS,
    INPUT_BYTES = 1 << 16,
    HEADER_WORDS = TRACE_HEADER_BYTES / sizeof(uint64_t)
};

#define TRACE_IS_DAMAGED "its trace is damaged"
#define CUT_SHORT "its trace is cut short"

struct trace_reader {
    struct trace_header header;
    int fd;
    uint64_t file_bytes;
    ZSTD_DCtx *decompressor; /* NULL for a plain trace */
    ZSTD_inBuffer input;
    bool frame_is_whole;
    struct deltas deltas;
    uint64_t position, finished;
    const char *problem;
    size_t start, end; /* the bytes of `words` that are ready */
    uint64_t words[BUFFER_WORDS];
    char compressed[INPUT_BYTES];
};

static uint64_t *stop(struct trace_reader *reader, const char *problem)
{
    if (!reader->problem)
        reader->problem = problem;
    return NULL;
}

static size_t read_file(struct trace_reader *reader, void *buffer, size_t size)
{
    ssize_t length = read(reader->fd, buffer, size);
    if (length < 0)
        stop(reader, g_strerror(errno));
    reader->file_bytes += (size_t)MAX(length, 0);
    return (size_t)MAX(length, 0);
}

static size_t decompress(struct trace_reader *reader, void *buffer, size_t size)
{
    ZSTD_outBuffer output = {buffer, size};
    while (!output.pos) {
        ZSTD_inBuffer *input = &reader->input;
        if (input->pos == input->size)
            *input = (ZSTD_inBuffer){reader->compressed, read_file(reader, reader->compressed, INPUT_BYTES)};
        if (!input->size && reader->frame_is_whole)
            break;
        size_t hint = ZSTD_decompressStream(reader->decompressor, &output, input);
        reader->frame_is_whole = hint == 0;
        if (ZSTD_isError(hint))
            stop(reader, TRACE_IS_DAMAGED);
        if (ZSTD_isError(hint) || !input->size)
            break;
    }
    return output.pos;
}

/* False if the trace ends before that many bytes are ready. */
static bool refill(struct trace_reader *reader, size_t bytes)
{
    char *buffer = (char *)reader->words;
    memmove(buffer, buffer + reader->start, reader->end -= reader->start);
    reader->start = 0;
    for (size_t added = 1; added && reader->end < bytes; reader->end += added)
        added = (reader->decompressor ? decompress : read_file)(reader, buffer + reader->end,
                                                                sizeof reader->words - reader->end);
    return reader->end >= bytes;
}

/* The next words, or NULL if there are fewer. */
static inline uint64_t *take(struct trace_reader *reader, size_t words)
{
    size_t bytes = words * sizeof(uint64_t);
    if (reader->end - reader->start < bytes && !refill(reader, bytes))
        return NULL;
    uint64_t *taken = reader->words + reader->start / sizeof(uint64_t);
    reader->start += bytes;
    return taken;
}

void trace_reader_close(struct trace_reader *reader)
{
    close(reader->fd);
    ZSTD_freeDCtx(reader->decompressor);
    g_aligned_free(reader);
}

static const char *read_header(struct trace_reader *reader)
{
    if (reader->fd < 0)
        return g_strerror(errno);
    bool is_being_written = file_is_locked(reader->fd);
    const uint64_t *page = take(reader, HEADER_WORDS);
    if (!page)
        return reader->problem ? reader->problem : CUT_SHORT;
    memcpy(&reader->header, page, sizeof reader->header);
    if (is_being_written)
        stop(reader, "it was still running when its trace was read");
    if (reader->header.failure)
        stop(reader, "its trace could not grow: the disk was full, or a limit was reached");
    const char *problem = trace_header_problem(&reader->header);
    struct trace_identity *identity = &reader->header.identity;
    if (problem)
        return problem;
    if (!reader->decompressor && identity->ring_words)
        return "it is the scratch file of a run, which holds only the latest events";
    /* Version 1 recorded whole command lines. */
    if (identity->version == 1)
        command_cut(identity->command, sizeof identity->command, ' ');
    return NULL;
}

struct trace_reader *trace_reader_open(const char *path, GError **error)
{
    g_autoptr(TraceReader) reader = g_aligned_alloc0(1, sizeof *reader, _Alignof(struct trace_reader));
    reader->decompressor = g_str_has_suffix(path, ARCHIVE_SUFFIX) ? ZSTD_createDCtx() : NULL;
    reader->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const char *problem = read_header(reader);
    if (!problem)
        return g_steal_pointer(&reader);
    g_set_error(error, STRIDESCOPE_ERROR, ERROR_BAD_INPUT, "cannot read %s: %s", path, problem);
    return NULL;
}

const struct trace_identity *trace_reader_identity(const struct trace_reader *reader)
{
    return &reader->header.identity;
}

static uint64_t *take_body(struct trace_reader *reader, union record_header *header, uint64_t word)
{
    header->word = word;
    if (header->words > RECORD_MAX_WORDS)
        return stop(reader, TRACE_IS_DAMAGED);
    uint64_t *body = take(reader, header->words);
    return body ? body : stop(reader, CUT_SHORT);
}

/* The frame's checksum covers the records. */
static const uint64_t *next_compressed(struct trace_reader *reader, union record_header *header)
{
    const uint64_t *word = take(reader, 1);
    uint64_t *body = word ? take_body(reader, header, *word) : stop(reader, CUT_SHORT);
    if (body)
        deltas_apply(&reader->deltas, FROM_DELTAS, *header, body);
    if (!body || header->kind != RECORD_FINISH)
        return body;
    g_autofree char *problem = g_strndup((const char *)body, header->words * sizeof(uint64_t));
    if (take(reader, 1) || !reader->frame_is_whole)
        stop(reader, TRACE_IS_DAMAGED);
    return stop(reader, *problem ? g_intern_string(problem) : NULL);
}

/* A process can end while its threads are inside records. The header's count tells such holes from lost records. */
static const uint64_t *next_plain(struct trace_reader *reader, union record_header *header)
{
    for (const uint64_t *word; (word = take(reader, 1));) {
        uint64_t position = reader->position++;
        if (!*word)
            continue;
        const uint64_t *body = take_body(reader, header, *word);
        if (!body)
            return NULL;
        reader->position += header->words;
        bool is_finished = header->kind != RECORD_PENDING;
        if (reader->position > reader->header.reserved ||
            header->check != (is_finished ? record_check(*header, body, position) : 0))
            return stop(reader, TRACE_IS_DAMAGED);
        reader->finished += is_finished;
        if (is_finished)
            return body;
    }
    if (reader->finished >= reader->header.finished)
        return NULL;
    return stop(reader, reader->position < reader->header.reserved ? CUT_SHORT : TRACE_IS_DAMAGED);
}

const uint64_t *trace_reader_next(struct trace_reader *reader, union record_header *header)
{
    return reader->decompressor ? next_compressed(reader, header) : next_plain(reader, header);
}

const char *trace_reader_problem(const struct trace_reader *reader)
{
    return reader->problem;
}

uint64_t trace_reader_bytes(const struct trace_reader *reader)
{
    return reader->file_bytes;
}

static gint by_path(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *trace_list(const char *folder, GError **error)
{
    g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
    if (!dir) {
        g_set_error(error, STRIDESCOPE_ERROR, ERROR_BAD_INPUT, "cannot read %s: %s", folder, g_strerror(errno));
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(dir));)
        if (g_str_has_suffix(name, TRACE_SUFFIX) || g_str_has_suffix(name, ARCHIVE_SUFFIX))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, by_path);
    return paths;
}
