#include "analyzer/model/history.h"

#include <string.h>

void deed_clear(struct deed *deed)
{
    view_unref(g_steal_pointer(&deed->view));
    view_unref(g_steal_pointer(&deed->source));
}

void deed_set(struct deed *target, const struct deed *deed)
{
    view_ref(deed->view);
    view_ref(deed->source);
    deed_clear(target);
    *target = *deed;
}

static void log_drop(struct log *log, unsigned index)
{
    deed_clear(&log->deeds[index]);
    memmove(&log->deeds[index], &log->deeds[index + 1], (--log->count - index) * sizeof *log->deeds);
}

void log_add(struct log *log, unsigned limit, const struct deed *deed,
             bool (*supersedes)(const struct deed *later, const struct deed *earlier))
{
    for (unsigned i = log->count; i-- > 0;) {
        if (supersedes(deed, &log->deeds[i])) {
            log_drop(log, i);
            break;
        }
    }
    if (log->count == limit) {
        log->complete_since = MAX(log->complete_since, log->deeds[0].at.time);
        log_drop(log, 0);
    } else if (log->count == log->capacity) {
        log->capacity += MAX(log->capacity, 1);
        log->deeds = g_renew(struct deed, log->deeds, log->capacity);
    }
    log->deeds[log->count++] = *deed;
    view_ref(deed->view);
    view_ref(deed->source);
}

void log_forget(struct log *log, const struct storage *storage)
{
    for (unsigned i = log->count; i-- > 0;)
        if (log->deeds[i].view->storage == storage)
            log_drop(log, i);
}

void log_clear(struct log *log)
{
    while (log->count)
        deed_clear(&log->deeds[--log->count]);
    g_free(log->deeds);
}
