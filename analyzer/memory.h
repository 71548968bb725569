/*
 * A memory is the run of bytes under one storage, or under several that cover the same bytes. It holds the history that
 * the rules need, so that what is done through one storage is seen from its twins.
 */
#pragma once

#include "analyzer/model.h"

enum { LOGGED_WRITES = 8, LOGGED_TOUCHES = 16 };

/* Something done to a view's bytes. Holds references. */
struct deed {
    struct view *view;
    struct view *source; /* if it was a plain copy */
    struct moment at;
    unsigned use;
    int slot; /* where the thread's clock stood, for the `race` rule */
    uint32_t epoch;
    bool is_error; /* it has been reported as one */
};

/* The latest deeds, oldest first. */
struct log {
    struct deed *deeds;
    uint8_t count, capacity;
    uint64_t complete_since; /* nothing later than this has been forgotten */
};

/* The first write to a kept view after one keeping. */
struct overwrite {
    struct deed write;
    int64_t byte;
    struct moment kept;
    uint64_t ticket;
};

/* A wish to hear of writes to a view's bytes. */
struct watch {
    struct span_entry entry;
    GList link;
    struct memory *memory;
    struct view *view; /* a reference */
    struct moment since;
    bool is_frozen;
    /* Otherwise the host has kept the view. */
    uint64_t ticket;
    bool tickets_compare;
    struct overwrite latest, last_change; /* the second is the latest before it that is known to have changed a byte */
    GArray *contents;                     /* what it held for each ticket from `contents_from` on; may be NULL */
    uint64_t contents_from;
};

struct memory {
    struct span_entry entry;
    uint16_t device;
    GQueue storages;
    uint64_t first_write, last_write;
    struct log writes, touches;
    GQueue watches;
    struct span_index watch_index;
};

/* Gives the storage a memory: that of the storages whose bytes it shares, if `may_share`, or else a new one. */
void memory_enter(struct process *process, struct storage *storage, bool may_share);
void memory_leave(struct process *process, struct storage *storage);

/* For a storage whose bytes have moved. Frozen views stay frozen; other history is dropped. */
void memory_move(struct process *process, struct storage *storage, int64_t data, int64_t bytes);

/* A live storage that holds all of `span`, or NULL. */
struct storage *memory_find_storage(struct process *process, uint16_t device, struct ss_span span);

struct watch *memory_watch(struct view *view, const struct moment *since);
void memory_unwatch(struct watch *watch);

/* Adds references to the deed's views. It takes the place of one that it makes redundant, if any, or of the oldest. */
void log_add(struct log *log, unsigned limit, const struct deed *deed,
             bool (*supersedes)(const struct deed *later, const struct deed *earlier));

void deed_set(struct deed *target, const struct deed *deed);
void deed_clear(struct deed *deed);
