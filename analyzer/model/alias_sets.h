/*
 * A memory is the run of bytes under one storage, or under several that cover the same bytes. It holds the history that
 * the rules need, so that what is done through one storage is seen from its twins.
 */
#pragma once

#include "analyzer/model/watchpoints.h"

enum { LOGGED_WRITES = 8, LOGGED_TOUCHES = 16 };

struct memory {
    struct index_entry entry;
    uint16_t device;
    int16_t birth_slot; /* where the clock of the thread that allocated it stood; see clocks.h */
    uint32_t birth_epoch;
    GQueue storages;
    uint64_t first_write, last_write;
    struct log writes, touches;
    struct watches *watches; /* may be NULL */
};

/* Gives the storage a memory: that of the storages whose bytes it shares, if `may_share`, or else a new one. */
void memory_enter(struct process *process, struct storage *storage, bool may_share);
void memory_leave(struct process *process, struct storage *storage);

/* For a storage whose bytes have moved. Frozen views stay frozen; other history is dropped. */
void memory_move(struct process *process, struct storage *storage, int64_t data, int64_t bytes);

/* A live storage that holds all of `span`, or NULL. */
struct storage *memory_find_storage(struct process *process, uint16_t device, struct ss_span span);
