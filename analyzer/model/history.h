/* Deeds are what rules remember of past operations, and a log holds the latest few. */
#pragma once

#include "analyzer/model/model.h"

/* Something done to a view's bytes. Holds references. */
struct deed {
    struct view *view;
    struct view *source; /* if it was a plain copy */
    struct moment at;
    unsigned use;
    int slot; /* where the thread's clock stood, for the `race` rule */
    uint32_t epoch;
    bool is_error; /* it has been reported as one */
    bool is_vague; /* it hit some elements of the view, and it is unknown which */
};

/* The latest deeds, oldest first. */
struct log {
    struct deed *deeds;
    uint8_t count, capacity;
    uint64_t complete_since; /* nothing later than this has been forgotten */
};

void deed_set(struct deed *target, const struct deed *deed);
void deed_clear(struct deed *deed);

/* Adds references to the deed's views. It takes the place of one that it makes redundant, if any, or of the oldest. */
void log_add(struct log *log, unsigned limit, const struct deed *deed,
             bool (*supersedes)(const struct deed *later, const struct deed *earlier));

/* Drops the deeds that were done through one storage. */
void log_forget(struct log *log, const struct storage *storage);

void log_clear(struct log *log);
