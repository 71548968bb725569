/* What is remembered of past operations: the latest few accesses to an alias set. */
#pragma once

#include "analyzer/model/model.h"

/* A read or write that has happened. Holds references. */
struct past_access {
    struct view *view;
    struct view *source; /* if it was a plain copy */
    struct moment at;
    unsigned use;
    struct epoch epoch; /* set only by observers that need it */
    bool is_error;      /* it has been reported as one */
    bool is_inexact;    /* it hit some elements of the view, and it is unknown which */
};

/* The latest accesses, oldest first. A zeroed one is empty. */
struct history {
    struct past_access *entries;
    uint8_t count, capacity;
    uint64_t complete_since; /* nothing later than this time has been forgotten */
};

void past_access_set(struct past_access *target, const struct past_access *past);
void past_access_clear(struct past_access *past);

/* Adds references to its views. It takes the place of one that it makes redundant, if any, or of the oldest. */
void history_add(struct history *history, unsigned limit, const struct past_access *past,
                 bool (*supersedes)(const struct past_access *later, const struct past_access *earlier));

/* Drops the accesses that were made through one storage. */
void history_forget(struct history *history, const struct storage *storage);

void history_clear(struct history *history);
