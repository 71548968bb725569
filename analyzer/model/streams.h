/*
 * Streams: which queued work is ordered after which. trace/streams.h describes the records.
 *
 * Each stream is a timeline, and all threads together are one more, the host. Work is queued after everything that the
 * host has waited for. The model turns operations, copies and replays into stream accesses, and observers hear of
 * those through `on_stream_access`. A process without stream records pays nothing for any of this.
 *
 * An operation can wait and record events itself, and the trace does not say where its work lies among those. So it
 * counts as coming after all its waits and before all its events. That can hide a race, but never invent one.
 */
#pragma once

#include "analyzer/model/model.h"
#include "trace/streams.h"

enum { REMEMBERED_EPOCHS = 16, REMEMBERED_WAITS = 64 };

struct stream {
    struct timeline *timeline; /* NULL until it is used */
    uint64_t id;
    const char *name;                     /* interned */
    const char *calls[STREAM_CALL_COUNT]; /* interned; NULL where the host has not said */
    uint16_t device, flags;
    bool is_defined;
    struct capture *capture; /* NULL unless its work is being captured */
    struct slot *slots;

    /* The rest is private. */
    uint64_t host_waits; /* how many the host had made when the stream last caught up with it */
    struct {
        uint64_t time;
        struct epoch epoch;
    } ended[REMEMBERED_EPOCHS]; /* a ring: the first epoch that ended at each time */
    unsigned ended_count;
};

/* `waiter` has waited for some of the work of `source`. */
struct stream_wait {
    const struct stream *waiter, *source;
    struct moment at;
};

struct streams {
    struct slot slot;
    struct stream host;
    struct timeline *allocators;                /* is after the work that allocators have found to be done */
    GPtrArray *used;                            /* of struct stream, without the host */
    const char *hidden_reason;                  /* NULL, or why waits may be missing; interned */
    struct stream_wait waits[REMEMBERED_WAITS]; /* a ring */
    uint64_t wait_count;

    /* The rest is private. */
    struct process *process;
    struct timelines *timelines;
    struct id_table by_id, events, graphs;
    GTree *pinned;      /* from the first address of each run to its end */
    GPtrArray *results; /* the new storages' views, of the operation that is about to be announced */
    uint64_t host_waits, capture_count;
    unsigned open_pools, numbered;
    bool has_blocking, is_replaying;
};

struct stream_access {
    struct stream *stream; /* may be the host */
    struct epoch epoch;
    struct view *view;
    int64_t address; /* of the view's first element. Its storage may have moved or ended since. */
    unsigned use;
    struct moment at;
    struct moment captured_at; /* in a replay; zeroed otherwise */
    uint64_t capture;          /* 0, or the number of the capture: it meets only the rest of that capture */
    uint64_t waits_before;     /* what `wait_count` was */
    bool is_private;           /* as STREAM_IS_PRIVATE */
    bool is_stale;             /* a replay uses memory that the storage no longer has */
};

static inline struct ss_layout stream_access_layout(const struct stream_access *access)
{
    return shape_at(access->view->shape, access->address);
}

static inline struct ss_span stream_access_span(const struct stream_access *access)
{
    struct ss_span span = access->view->shape->span;
    return (struct ss_span){access->address + span.begin, access->address + span.end};
}

/* Whether a later access goes to the same tensor's memory, and not to memory that has been allocated anew since. */
bool stream_accesses_share_allocation(const struct stream_access *earlier, const struct stream_access *later);

/* A key for a view's layout at an address. It is never 0. */
static inline uint64_t placement_hash(const struct view *view, int64_t address, uint64_t salt)
{
    const uint64_t words[] = {(uintptr_t)view->shape, (uint64_t)address, view->storage->device, salt};
    return XXH3_64bits(words, sizeof words) | 1;
}

/* Room for a copy of the view that lies where the access was, for a finding. */
struct placed_view {
    struct view view;
    struct storage storage;
};

/* The access's own view if its storage has not moved, and else such a copy. */
struct view *stream_access_view(const struct stream_access *access, struct placed_view *room);

extern const struct observer streams_observer;
