#include "tracer/record/checksum.h"

#include <string.h>
#include <sys/param.h>

#include "trace/format.h"
#include "tracer/record/runs.h"

enum { LINE_BYTES = 64, GATHERED_BYTES = 1024 };

uint64_t checksum_cost(const struct ss_layout *layout)
{
    struct runs runs;
    if (!first_run(layout, &runs))
        return 0;
    uint64_t bytes = (uint64_t)runs.bytes;
    for (int dim = 0; dim < runs.rank; dim++)
        if (__builtin_mul_overflow(bytes, runs.axes[dim].size, &bytes))
            return UINT64_MAX;
    return bytes;
}

/* Hashing has a cost for each call, so short runs are gathered first. */
static uint64_t checksum_short_runs(struct runs *runs)
{
    char gathered[GATHERED_BYTES];
    size_t used = 0, bytes = (size_t)runs->bytes;
    uint64_t hash = 0;
    for (bool more = true; more;) {
        memcpy(gathered + used, (const void *)runs->address, bytes);
        used += bytes;
        more = next_run(runs);
        if (!more || used + bytes > sizeof gathered) {
            hash = XXH3_64bits_withSeed(gathered, used, hash);
            used = 0;
        }
    }
    return hash;
}

uint64_t checksum_layout(const struct ss_layout *layout)
{
    struct runs runs;
    if (!first_run(layout, &runs))
        return 0;
    if (runs.rank && runs.bytes < LINE_BYTES)
        return checksum_short_runs(&runs);
    uint64_t hash = 0;
    do
        hash = XXH3_64bits_withSeed((const void *)runs.address, (size_t)runs.bytes, hash);
    while (next_run(&runs));
    return hash;
}

static inline uint64_t checksum_line(int64_t line, struct ss_span bounds)
{
    int64_t begin = MAX(line, bounds.begin), end = MIN(line + LINE_BYTES, bounds.end);
    if (end - begin == LINE_BYTES)
        return XXH3_64bits_withSeed((const void *)line, LINE_BYTES, (uint64_t)line);
    return begin < end ? XXH3_64bits_withSeed((const void *)begin, (size_t)(end - begin), (uint64_t)line) : 0;
}

uint64_t checksum_lines(const struct ss_layout *layout, struct ss_span bounds)
{
    struct runs runs;
    if (!first_run(layout, &runs))
        return 0;
    uint64_t sum = 0;
    int64_t last_line = -1;
    do {
        for (int64_t line = runs.address & -LINE_BYTES; line < runs.address + runs.bytes; line += LINE_BYTES) {
            if (line != last_line)
                sum += checksum_line(line, bounds);
            last_line = line;
        }
    } while (next_run(&runs));
    return sum;
}
