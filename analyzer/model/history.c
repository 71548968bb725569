#include "analyzer/model/history.h"

#include <string.h>

void past_access_clear(struct past_access *past)
{
    view_unref(g_steal_pointer(&past->view));
    view_unref(g_steal_pointer(&past->source));
}

void past_access_set(struct past_access *target, const struct past_access *past)
{
    view_ref(past->view);
    view_ref(past->source);
    past_access_clear(target);
    *target = *past;
}

static void history_drop(struct history *history, unsigned index)
{
    past_access_clear(&history->entries[index]);
    if (index == --history->count)
        return;
    memmove(&history->entries[index], &history->entries[index + 1],
            (history->count - index) * sizeof *history->entries);
}

void history_add(struct history *history, unsigned limit, const struct past_access *past,
                 bool (*supersedes)(const struct past_access *later, const struct past_access *earlier))
{
    for (unsigned i = history->count; i-- > 0;) {
        if (supersedes(past, &history->entries[i])) {
            history_drop(history, i);
            break;
        }
    }
    if (history->count == limit) {
        history->complete_since = MAX(history->complete_since, history->entries[0].at.time);
        history_drop(history, 0);
    } else if (history->count == history->capacity) {
        history->capacity += MAX(history->capacity, 1);
        history->entries = g_renew(struct past_access, history->entries, history->capacity);
    }
    history->entries[history->count++] = *past;
    view_ref(past->view);
    view_ref(past->source);
}

void history_forget(struct history *history, const struct storage *storage)
{
    for (unsigned i = history->count; i-- > 0;)
        if (history->entries[i].view->storage == storage)
            history_drop(history, i);
}

void history_clear(struct history *history)
{
    while (history->count)
        past_access_clear(&history->entries[--history->count]);
    g_free(history->entries);
}
