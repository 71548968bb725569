/* The views of one memory that are frozen or kept, indexed so that a write finds those that it may hit. */
#pragma once

#include "analyzer/model/history.h"

/* The first write to a kept view after one keeping. */
struct overwrite {
    struct deed write;
    int64_t byte;
    struct moment kept;
    uint64_t ticket;
    bool may_change_nothing;
};

/* A wish to hear of writes to a view's bytes. */
struct watch {
    struct index_entry entry;
    GList link;
    struct memory *memory;
    struct view *view; /* a reference */
    struct moment since;
    uint64_t found_for; /* the number of the last write that found it */
    bool is_paused, is_frozen;
    /* Otherwise the host has kept the view. */
    uint64_t ticket;
    bool tickets_compare;
    struct overwrite latest, last_change; /* the second is the latest before it that is known to have changed a byte */
    GArray *contents;                     /* what it held for each ticket from `contents_from` on; may be NULL */
    uint64_t contents_from;
};

struct watch *memory_watch(struct view *view, const struct moment *since, bool is_frozen);
void memory_unwatch(struct watch *watch);

/* No write finds a paused watch. */
void watch_pause(struct watch *watch);
void watch_resume(struct watch *watch);

/* Calls `visit` once with each watch that the write may surely meet. */
void watches_visit(const struct operation *operation, const struct access *written,
                   void (*visit)(const struct operation *operation, const struct access *written, struct watch *watch));

/* Whether the view may share a byte with a frozen one. Among very many watches, any frozen one counts. */
bool watches_may_meet_frozen(struct process *process, const struct view *view);

/* The one that froze this layout, or NULL. */
struct watch *watches_find_frozen(struct process *process, const struct view *view);

/* For a storage that is about to move: ends its watches, but hands back the frozen ones for watches_adopt(). */
GSList *watches_evict(const struct storage *storage);
void watches_adopt(struct memory *memory, GSList *evicted);

void watches_merge(struct memory *memory, struct memory *other);
void watches_clear(struct memory *memory);
