/*
 * An alias set is the storages that cover the same bytes: nearly always one, but more where one borrows from another,
 * as a tensor made from a NumPy array does. What is remembered about bytes is kept here, so that what is done through
 * one storage is seen from the others.
 */
#pragma once

#include "analyzer/model/history.h"

enum { REMEMBERED_WRITES = 8 };

struct alias_set {
    struct index_entry entry;
    uint16_t device;
    uint32_t write_count;
    GQueue storages;
    uint64_t first_write, last_write; /* times; 0 if it was never written */
    struct history writes;
    struct watchpoint_list *watchpoints;
    struct slot *slots; /* when two sets merge, those of the smaller are removed */
};

/* Puts the storage into the set of those whose bytes it shares, if `may_share`, or else into a new one. */
void alias_set_join(struct process *process, struct storage *storage, bool may_share);
void alias_set_leave(struct process *process, struct storage *storage);

/* For a storage whose bytes have moved. Its history is dropped. */
void alias_set_move(struct process *process, struct storage *storage, int64_t data, int64_t bytes);

/* A live storage that holds all of `span`, or NULL. */
struct storage *alias_sets_find_storage(struct process *process, uint16_t device, struct ss_span span);
