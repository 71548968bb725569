/*
 * Watchpoints: an observer asks to hear of writes that may hit the bytes of one view, through any alias.
 *
 * They are indexed by address, so a write costs the same however many there are. An observer embeds a watchpoint in its
 * own state, and finds that again with CONTAINER_OF().
 */
#pragma once

#include "analyzer/model/model.h"

struct watchpoint {
    struct index_entry entry;
    GList link;
    struct watchpoint_list *list;
    struct view *view;  /* a reference */
    uint64_t found_for; /* the number of the last write that found it */
    bool is_paused;
};

struct watchpoint_type {
    /* The write may hit the view: accesses_surely_meet() tells. It may pause or remove this watchpoint, and no other.
     */
    void (*on_write)(struct watchpoint *watchpoint, const struct operation *operation, const struct access *written);
    /* The bytes are gone. It must call watchpoint_remove(). */
    void (*on_end)(struct watchpoint *watchpoint);
    bool follows_moves; /* otherwise it ends when the view's storage moves */
};

/* The view's storage must have an alias set. */
void watchpoint_add(struct watchpoint *watchpoint, const struct watchpoint_type *type, struct view *view);
void watchpoint_remove(struct watchpoint *watchpoint);

/* No write finds a paused watchpoint. */
void watchpoint_pause(struct watchpoint *watchpoint);
void watchpoint_resume(struct watchpoint *watchpoint);

/* Whether the view may share a byte with a watchpoint of this type. Among very many, the answer is yes. */
bool watchpoints_may_meet(struct process *process, const struct watchpoint_type *type, const struct view *view);

/* One of this type that has the view's layout and is not paused, or NULL. */
struct watchpoint *watchpoints_find(struct process *process, const struct watchpoint_type *type,
                                    const struct view *view);

/* ---- For the model ---- */

/* Calls `on_write` once for each watchpoint that the write may hit. */
OUT_OF_LINE void watchpoints_notify(const struct operation *operation, const struct access *written);

/* For a storage that is about to move: ends its watchpoints, or hands them back for watchpoints_adopt(). */
GSList *watchpoints_evict(const struct storage *storage);
void watchpoints_adopt(struct alias_set *set, GSList *evicted);

void watchpoints_merge(struct alias_set *set, struct alias_set *other);
void watchpoints_clear(struct alias_set *set);
