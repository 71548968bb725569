#include "tracer/hosts/compiled/budget.h"

#include <sys/param.h>

#include "tracer/record/definitions.h"
#include "tracer/record/trace.h"

enum {
    NEW_CALLS = 4,             /* a context counts as new for this many calls */
    BYTES_FOR_NEW = 1 << 26,   /* for all the new calls of a site; the last may overdraw it */
    LEAST_NEW_BYTES = 1 << 16, /* what a new call is charged at least */
    FIRST_CREDIT = 1 << 20,
    CREDIT_PER_CALL = 64,
    LEAST_BYTES = 1 << 10,
};

enum { SITE_SETS = 1024, WAYS = 4, CONTEXTS = 1 << 13, REPEATS = 64 };

/* Custom operators run without the GIL. A race on these tables costs at most one comparison more or less. */
static struct call_site sites[SITE_SETS][WAYS];
static struct count {
    uint64_t key, count;
} contexts[CONTEXTS], repeats[REPEATS];

struct call_site *budget_site(uint64_t key)
{
    static unsigned victim;
    struct call_site *set = sites[key % SITE_SETS];
    for (int way = 0; way < WAYS; way++)
        if (set[way].key == key)
            return &set[way];
    struct call_site *site = &set[victim++ % WAYS];
    *site = (struct call_site){key, FIRST_CREDIT};
    return site;
}

/* Returns how often it has been counted before. */
static uint64_t count_once_more(struct count *entry, uint64_t key)
{
    if (entry->key != key)
        *entry = (struct count){key};
    return entry->count++;
}

bool budget_allows(struct call_site *site, uint64_t context, uint64_t bytes)
{
    uint64_t key = id_mix(site->key, context);
    int64_t cost = (int64_t)MAX(bytes, LEAST_BYTES);
    site->credit += CREDIT_PER_CALL;
    if (site->spent < BYTES_FOR_NEW && count_once_more(&contexts[key % CONTEXTS], key) < NEW_CALLS) {
        site->spent += MAX(cost, LEAST_NEW_BYTES);
        return true;
    }
    if (site->credit < cost)
        return false;
    site->credit -= cost;
    return true;
}

static uint64_t position_after_last, epoch;

uint64_t budget_count_repeat(uint64_t signature)
{
    uint64_t position = trace_position();
    epoch += position != position_after_last;
    position_after_last = position;
    return count_once_more(&repeats[signature % REPEATS], id_mix(signature, epoch));
}

void budget_note_recorded(void)
{
    position_after_last = trace_position();
}
