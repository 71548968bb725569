#include "tracer/record/definitions.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "tracer/process/settings.h"
#include "tracer/process/test_name.h"
#include "tracer/process/threads.h"
#include "tracer/record/frozen.h"
#include "tracer/record/trace.h"

_Alignas(4096) _Atomic uint64_t defined_ids[DEFINED_SLOTS], recent_ids[RECENT_SLOTS];
_Atomic uint64_t definitions_epoch = 1;

/* Only once the definition is in the stream may another thread rely on it. */
void mark_defined(uint64_t id)
{
    size_t slot = id % DEFINED_SLOTS;
    uint64_t displaced = atomic_exchange(&defined_ids[slot], id);
    if (displaced && displaced != id)
        defined_ids[slot ^ 1] = displaced;
}

static uint64_t host_id(const struct stridescope_host *host)
{
    return id_of_kind(RECORD_HOST, (uintptr_t)host);
}

atomic_bool has_several_hosts;

void define_host(const struct stridescope_host *host, const char *problem)
{
    static const char *_Atomic first_name;
    const char *first = NULL;
    if (!atomic_compare_exchange_strong(&first_name, &first, host->name) && first != host->name)
        has_several_hosts = true;
    struct host_record record = {host_id(host)};
    const char *texts[] = {host->name, host->version, host->function_prefix, problem, host->copy_function};
    debug("host %s %s%s%s", host->name, host->version ?: "", problem ? " is refused: " : "", problem ?: "");
    trace_append_texts(RECORD_HOST, &record, sizeof record, texts, sizeof texts / sizeof *texts);
    mark_defined(record.id);
}

void define_operator(uint64_t id, const struct stridescope_host *host, unsigned traits, const char *const *texts,
                     size_t parameter_count)
{
    if (!is_defined(host_id(host)))
        define_host(host, NULL);
    /* Every stream defines an operator before its first operation, and a process without one needs neither hook. */
    test_name_follow();
    threads_report();
    frozen_inherit();

    struct operator_record record = {id, host_id(host), traits, (uint32_t)parameter_count};
    trace_append_texts(RECORD_OPERATOR, &record, sizeof record, texts, 1 + parameter_count);
    mark_defined(id);
}

struct kept_record {
    struct kept_record *next;
    enum record_kind kind;
    size_t words;
    uint64_t body[]; /* it begins with the id */
};

__thread struct kept_record **kept_definitions;
static __thread bool has_kept_all;

bool definitions_keep(struct kept_record **list)
{
    kept_definitions = list;
    return has_kept_all |= list != NULL;
}

/* Returns the zeroed body to fill in, or NULL. */
static void *keep(enum record_kind kind, size_t bytes)
{
    size_t words = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    struct kept_record *record = calloc(1, sizeof *record + words * sizeof(uint64_t));
    has_kept_all &= record != NULL;
    if (!record)
        return NULL;
    *record = (struct kept_record){NULL, kind, words};
    *kept_definitions = record;
    kept_definitions = &record->next;
    return record->body;
}

void definitions_repeat(const struct kept_record *list)
{
    for (; list; list = list->next) {
        trace_append(list->kind, 0, list->body, list->words);
        mark_defined(list->body[0]);
    }
}

void define_frame(const struct frame_record *frame, const char *place, const char *detail)
{
    const char *texts[] = {place ?: "", detail ?: ""};
    trace_append_texts(RECORD_FRAME, frame, sizeof *frame, texts, 2);
    mark_defined(frame->id);
    char *copy = kept_definitions ? keep(RECORD_FRAME, sizeof *frame + strlen(texts[0]) + strlen(texts[1]) + 2) : NULL;
    if (copy)
        stpcpy(stpcpy(mempcpy(copy, frame, sizeof *frame), texts[0]) + 1, texts[1]);
}

void define_stack(const uint64_t *ids, size_t frame_count)
{
    trace_append(RECORD_STACK, 0, ids, 1 + frame_count);
    mark_defined(ids[0]);
    void *copy = kept_definitions ? keep(RECORD_STACK, (1 + frame_count) * sizeof *ids) : NULL;
    if (copy)
        memcpy(copy, ids, (1 + frame_count) * sizeof *ids);
    /* So that the analyzer can forget too. The cache could not hold many more anyway. */
    static _Atomic uint64_t count;
    if (++count % (DEFINED_SLOTS / 2) == 0) {
        forget_definitions();
        trace_append(RECORD_GENERATION, 0, ids, 0);
    }
}

/* Dropping the pages zeroes them without copying any. */
void forget_definitions(void)
{
    int saved_errno = errno;
    if (madvise((void *)defined_ids, sizeof defined_ids, MADV_DONTNEED))
        for (size_t slot = 0; slot < DEFINED_SLOTS; slot++)
            defined_ids[slot] = 0;
    for (size_t slot = 0; slot < RECENT_SLOTS; slot++)
        atomic_store_explicit(&recent_ids[slot], 0, memory_order_relaxed);
    definitions_epoch++;
    errno = saved_errno;
}
