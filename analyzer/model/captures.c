#include "analyzer/model/captures.h"

#include "analyzer/model/alias_sets.h"
#include "analyzer/model/announce.h"

struct capture *capture_create(uint64_t number)
{
    struct capture *capture = g_new(struct capture, 1);
    *capture = (struct capture){number, g_array_new(FALSE, FALSE, sizeof(struct captured_access)),
                                g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                                g_array_new(FALSE, FALSE, sizeof(uint64_t)), .references = 1};
    return capture;
}

struct capture *capture_ref(struct capture *capture)
{
    capture->references++;
    return capture;
}

void capture_unref(struct capture *capture)
{
    if (!capture || --capture->references)
        return;
    for (guint i = 0; i < capture->accesses->len; i++)
        view_unref(g_array_index(capture->accesses, struct captured_access, i).view);
    g_array_unref(capture->accesses);
    g_array_unref(capture->waits);
    g_array_unref(capture->records);
    id_table_clear(&capture->positions, NULL);
    g_free(capture);
}

void capture_add(struct capture *capture, const struct captured_access *access)
{
    uint64_t key = placement_hash(access->view, access->address, access->use & STRIDESCOPE_PARTIAL);
    size_t position = GPOINTER_TO_SIZE(id_table_find(&capture->positions, key));
    struct captured_access *known =
        position ? &g_array_index(capture->accesses, struct captured_access, position - 1) : NULL;
    view_ref(access->view);
    if (!known || known->address != access->address || known->view->shape != access->view->shape) {
        g_array_append_vals(capture->accesses, access, 1);
        id_table_set(&capture->positions, key, GSIZE_TO_POINTER(capture->accesses->len));
        return;
    }
    /* What the graph reads after it has written it is its own. The last tensor in a place is the one that stays. */
    unsigned use = known->use & STRIDESCOPE_WRITE ? known->use : known->use | access->use;
    struct view *unused = access->view;
    if (access->use & STRIDESCOPE_WRITE || access->view->storage != known->view->storage) {
        unused = known->view;
        *known = *access;
    }
    known->use = use;
    view_unref(unused);
}

bool captured_access_is_adrift(const struct captured_access *access)
{
    const struct view *view = access->view;
    return !view->storage->is_live || view->storage->data + view->offset != access->address ||
           view->offset + view->shape->span.end > view->storage->bytes;
}

static const struct slot_type unread_type = {sizeof(struct unread_replays)};

const struct unread_replays *storage_unread_replays(const struct storage *storage)
{
    const struct unread_replays *replays = slot_find(storage->slots, &unread_type);
    bool is_current = replays && storage->last_read < replays->last.time && storage->aliases &&
                      storage->aliases->last_write <= replays->last.time;
    return is_current ? replays : NULL;
}

static void count_replay(struct storage *storage, const struct moment *at)
{
    bool continues = storage_unread_replays(storage);
    struct unread_replays *replays = slot_ensure(&storage->slots, &unread_type);
    if (!continues) {
        replays->count = 0;
        replays->first = *at;
    }
    replays->count += replays->last.time != at->time;
    replays->last = *at;
}

void capture_announce(const struct capture *capture, struct process *process, struct thread *thread,
                      const struct moment *at)
{
    g_autofree struct access *accesses = g_new(struct access, capture->accesses->len);
    /* Its operations were checked one by one when they were captured. */
    struct operation replay = {*at, process, thread, accesses, .writes = true, .pre_write_checked = true};
    for (guint i = 0; i < capture->accesses->len; i++) {
        const struct captured_access *access = &g_array_index(capture->accesses, struct captured_access, i);
        if (access->use & STRIDESCOPE_WRITE && !captured_access_is_adrift(access))
            accesses[replay.access_count++] = (struct access){access->view, .use = access->use};
    }
    FOR_EACH_ACCESS(access, &replay)
        count_replay(access->view->storage, at);
    announce_operation(&replay);
}
