#include "analyzer/input/ring.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analyzer/findings.h"
#include "analyzer/input/decoder.h"
#include "trace/archive.h"
#include "trace/file.h"

static const size_t FILE_BYTES = TRACE_HEADER_BYTES + RING_WORDS * sizeof(uint64_t);

/* Room is handed back in steps of this size, so that a writer that waits can go on early. */
enum { STEP_WORDS = RING_WORDS / 16, MASK = RING_WORDS - 1, PREFETCH_WORDS = 96 };

struct ring {
    char *path;
    int fd;
    struct trace_header *header;
    uint64_t *words;
    uint64_t position, returned;
    struct analysis *analysis;
    struct decoder *decoder;
    struct archive *archive;
    const struct ring_options *options;
    const char *problem;
};

static const char *map_file(struct ring *ring)
{
    struct stat status;
    ring->fd = open(ring->path, O_RDWR | O_CLOEXEC);
    if (ring->fd < 0 || fstat(ring->fd, &status))
        return g_strerror(errno);
    if ((size_t)status.st_size != FILE_BYTES)
        return "it has the wrong size";
    void *mapping = mmap(NULL, FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
    if (mapping == MAP_FAILED)
        return g_strerror(errno);
    ring->header = mapping;
    ring->words = (uint64_t *)((char *)mapping + TRACE_HEADER_BYTES);
    return trace_header_problem(ring->header);
}

static void wake_writers(struct ring *ring)
{
    syscall(SYS_futex, &ring->header->consumed, FUTEX_WAKE, INT32_MAX);
}

static void ring_free(struct ring *ring)
{
    unlink(ring->path);
    if (ring->header) {
        ring->header->abandoned = true;
        wake_writers(ring);
        munmap(ring->header, FILE_BYTES);
    }
    if (ring->fd >= 0)
        close(ring->fd);
    g_free(ring->path);
    g_free(ring);
}

struct ring *ring_open(struct analysis *analysis, const char *path, const struct ring_options *options)
{
    struct ring *ring = g_new(struct ring, 1);
    *ring = (struct ring){g_strdup(path), .analysis = analysis, .options = options};
    const char *failure = map_file(ring);
    if (failure) {
        g_autofree char *problem = g_strdup_printf("its events could not be read: %s", failure);
        analysis_add_lost_process(analysis, problem);
        ring_free(ring);
        return NULL;
    }
    ring->decoder = decoder_create(analysis, &ring->header->identity);
    g_autofree char *name = g_path_get_basename(path);
    if (options->keep_folder)
        ring->archive = archive_create(options->keep_folder, name, ring->header);
    return ring;
}

/* Writers rely on finding zeros. */
static void return_room(struct ring *ring)
{
    while (ring->returned < ring->position) {
        uint64_t start = ring->returned & MASK, count = MIN(ring->position - ring->returned, RING_WORDS - start);
        memset(ring->words + start, 0, count * sizeof(uint64_t));
        ring->returned += count;
    }
    atomic_store(&ring->header->consumed, ring->position);
    wake_writers(ring);
}

static bool apply_and_judge(struct ring *ring, union record_header header, const uint64_t *body)
{
    g_autoptr(GPtrArray) findings = g_ptr_array_new();
    findings_collect(ring->analysis->findings, findings);
    bool is_sound = decoder_apply(ring->decoder, header, body);
    findings_collect(ring->analysis->findings, NULL);
    for (guint i = 0; i < findings->len && ring->options->should_halt; i++) {
        if (ring->options->should_halt(findings_result(ring->analysis->findings), findings->pdata[i],
                                       ring->options->context)) {
            ring->header->halt_at = ring->position + 1 + header.words;
            break;
        }
    }
    return is_sound;
}

static bool consume(struct ring *ring, union record_header header)
{
    if (header.words > RECORD_MAX_WORDS)
        return false;
    uint64_t start = (ring->position + 1) & MASK, unwrapped[RECORD_MAX_WORDS];
    const uint64_t *body = ring->words + start;
    if (start + header.words > RING_WORDS) {
        for (uint64_t i = 0; i < header.words; i++)
            unwrapped[i] = ring->words[(start + i) & MASK];
        body = unwrapped;
    }
    for (uint64_t ahead = 0; ahead <= header.words; ahead += 8)
        __builtin_prefetch(&ring->words[(start + ahead + PREFETCH_WORDS) & MASK]);
    bool waits = header.kind == RECORD_BEGIN && header.flags & BEGIN_WAITS;
    bool is_sound = waits ? apply_and_judge(ring, header, body) : decoder_apply(ring->decoder, header, body);
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): a sound record has all the fields of its kind
    if (is_sound && ring->archive && !(header.kind == RECORD_SOURCE && ((const struct source_record *)body)->is_file))
        archive_add(ring->archive, header, body);
    return is_sound;
}

/* A writer that has died may have left records unfinished. What they announce had not happened yet. */
static void drain(struct ring *ring, bool skips_unfinished)
{
    uint64_t reserved = atomic_load(&ring->header->reserved), end = MIN(reserved, ring->position + RING_WORDS);
    while (ring->position < end && !ring->problem) {
        union record_header header = {
            atomic_load_explicit((_Atomic uint64_t *)&ring->words[ring->position & MASK], memory_order_acquire)};
        bool is_finished = header.kind > RECORD_PENDING;
        if (!is_finished && !skips_unfinished)
            break;
        if (is_finished && !consume(ring, header)) {
            ring->problem = header.words > RECORD_MAX_WORDS ? "its trace is damaged" : decoder_problem(ring->decoder);
            ring->header->abandoned = true;
            break;
        }
        ring->position += 1 + header.words;
        if (ring->position - ring->returned >= STEP_WORDS)
            return_room(ring);
    }
    if (ring->position > ring->returned)
        return_room(ring);
}

void ring_drain(struct ring *ring)
{
    drain(ring, false);
}

void ring_catch_up(struct ring *ring)
{
    enum { PAUSE_MICROSECONDS = 100, MOST_PAUSES = 10000 };
    uint64_t end = atomic_load(&ring->header->reserved);
    ring_drain(ring);
    for (int i = 0; i < MOST_PAUSES && ring->position < end && !ring->problem && ring_has_writer(ring); i++) {
        g_usleep(PAUSE_MICROSECONDS);
        ring_drain(ring);
    }
}

bool ring_has_writer(const struct ring *ring)
{
    return file_is_locked(ring->fd);
}

bool ring_close(struct ring *ring, GError **error)
{
    bool is_running = ring_has_writer(ring);
    drain(ring, !is_running);
    if (is_running && !ring->problem)
        ring->problem = "it was still running after the command had ended";
    if (ring->header->failure && !ring->problem)
        ring->problem = "it stopped recording, because a thread left an event unfinished";
    decoder_finish(ring->decoder, ring->problem);
    bool is_kept = !ring->archive || archive_finish(ring->archive, ring->problem, error);
    ring_free(ring);
    return is_kept;
}
