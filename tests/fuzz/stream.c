/* A stored stream. Its checksums are put right, so that a mutation gets past the reader. */
#include <string.h>
#include <zstd.h>

#include "analyzer/input/replay.h"
#include "reports/result/sources.h"
#include "tests/fuzz/support.h"
#include "trace/format.h"

static void repair(struct trace_header *header, uint64_t *words, size_t count)
{
    header->identity_check = XXH3_64bits(&header->identity, sizeof header->identity);
    for (size_t position = 0; position < count;) {
        union record_header record = {words[position]};
        if (record.words >= count - position)
            return;
        if (record.kind > RECORD_PENDING)
            record.check = record_check(record, words + position + 1, position);
        words[position] = record.word;
        position += 1 + record.words;
    }
}

/* Only the streams that `run` keeps say that they came from a ring. */
static SavedFile *save_trace(const uint8_t *data, size_t size)
{
    if (size < TRACE_HEADER_BYTES)
        return fuzz_save("1-1.events.zst", data, size);
    struct trace_header *header = memcpy(g_aligned_alloc(1, size, _Alignof(struct trace_header)), data, size);
    repair(header, (uint64_t *)((char *)header + TRACE_HEADER_BYTES), (size - TRACE_HEADER_BYTES) / sizeof(uint64_t));
    g_autofree void *packed = g_malloc(ZSTD_compressBound(size));
    SavedFile *path =
        header->identity.ring_words
            ? fuzz_save("1-1.events.zst", packed, ZSTD_compress(packed, ZSTD_compressBound(size), header, size, 1))
            : fuzz_save("1-1.events", header, size);
    g_aligned_free(header);
    return path;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(SavedFile) path G_GNUC_UNUSED = save_trace(data, size);
    g_autoptr(Result) result = replay_trace(fuzz_project()->root, fuzz_project(), NULL, NULL);
    if (result) {
        sources_quote(result, fuzz_project()->root);
        fuzz_conclude(result, NULL, NULL);
    }
    return 0;
}
