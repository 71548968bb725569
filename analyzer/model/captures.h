/*
 * A capture is the work of a graph: what its operations touch, in memory that is fixed from then on. A replay runs as a
 * whole on one stream, so each run of bytes is kept once, however many operations touch it.
 */
#pragma once

#include "analyzer/model/streams.h"

struct captured_access {
    struct view *view; /* a reference */
    int64_t address;
    unsigned use;
    struct moment at;
    bool must_live; /* its memory can go to another tensor once the storage ends */
};

struct capture {
    uint64_t number;
    GArray *accesses;
    GArray *waits, *records; /* the ids of events that each replay waits for first, and records last */
    struct id_table positions;
    unsigned references;
};

struct capture *capture_create(uint64_t number);
struct capture *capture_ref(struct capture *capture);
void capture_unref(struct capture *capture);

void capture_add(struct capture *capture, const struct captured_access *access);

/* Whether the storage no longer has the bytes that were captured. */
bool captured_access_is_adrift(const struct captured_access *access);

/* Tells the other rules of a replay, as one operation that writes the storages that are still there. */
void capture_announce(const struct capture *capture, struct process *process, struct thread *thread,
                      const struct moment *at);

/* Replays that wrote a storage one after another, with no read in between. */
struct unread_replays {
    struct slot slot;
    size_t count;
    struct moment first, last;
};

/* Those since the storage was last read or written in another way, or NULL. */
const struct unread_replays *storage_unread_replays(const struct storage *storage);
