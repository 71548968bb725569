/*
 * streamrace: two streams, or a stream and the host, touch the same bytes, one writes, and nothing orders them.
 *
 * Each stream has the accesses that may still be pending: those that the host has not seen finish. They are kept by
 * address and outlive their storage, so a block that an allocator hands on too early is a race like any other.
 */
#include "analyzer/model/streams.h"
#include "analyzer/rules/rule.h"
#include "analyzer/rules/streamrace_story.h"

/* In each stream, for a host that never waits. A loop touches the same addresses again, and so stays far below this. */
enum { MOST_PENDING = 1 << 14 };

struct pending {
    struct index_entry entry;
    GList link;
    uint64_t key;
    struct region_set *set;
    const struct stream *reported_for; /* one wait mends all that this stream does to the bytes */
    struct stream_access access;       /* holds a reference to its view */
};

/* Host memory is indexed apart, so that the host's own accesses never search a device's. */
struct backlog {
    struct slot slot;
    GQueue queue; /* oldest first */
    struct id_table by_key;
    struct region_set {
        struct footprint_index index;
        struct epoch latest;
    } on_host, on_device;
};

static struct region_set *region_set_of(struct backlog *backlog, const struct stream_access *access)
{
    return access->view->storage->device ? &backlog->on_device : &backlog->on_host;
}

static void drop(struct backlog *backlog, struct pending *pending)
{
    index_remove(&pending->set->index, &pending->entry);
    g_queue_unlink(&backlog->queue, &pending->link);
    id_table_remove(&backlog->by_key, pending->key);
    view_unref(pending->access.view);
    g_free(pending);
}

static void clear_backlog(void *slot)
{
    struct backlog *backlog = slot;
    while (backlog->queue.head)
        drop(backlog, backlog->queue.head->data);
    id_table_clear(&backlog->by_key, NULL);
}

static const struct slot_type backlog_type = {sizeof(struct backlog), clear_backlog};

static void drop_finished(struct backlog *backlog, const struct streams *streams)
{
    for (struct pending *oldest; (oldest = g_queue_peek_head(&backlog->queue));) {
        if (backlog->queue.length <= MOST_PENDING && !timeline_is_after(streams->host.timeline, oldest->access.epoch))
            break;
        drop(backlog, oldest);
    }
}

/* Whatever races with an access also races with a later one of the same kind, so the later takes its place. */
static void remember(const struct streams *streams, const struct stream_access *access)
{
    struct backlog *backlog = slot_ensure(&access->stream->slots, &backlog_type);
    struct region_set *set = region_set_of(backlog, access);
    uint64_t kind = access->capture << 16 | (access->use & (STRIDESCOPE_WRITE | STRIDESCOPE_PARTIAL));
    uint64_t key = placement_hash(access->view, access->address, kind);
    struct pending *pending = id_table_find(&backlog->by_key, key);
    if (pending && (pending->access.address != access->address || pending->access.view->shape != access->view->shape))
        drop(backlog, g_steal_pointer(&pending));
    view_ref(access->view);
    if (pending) {
        g_queue_unlink(&backlog->queue, &pending->link);
        view_unref(pending->access.view);
    } else {
        pending = g_new(struct pending, 1);
        *pending = (struct pending){{{stream_access_span(access), &access->view->shape->layout}}, {pending}, key, set};
        index_add(&set->index, &pending->entry);
        id_table_set(&backlog->by_key, key, pending);
    }
    pending->access = *access;
    pending->reported_for = NULL;
    g_queue_push_tail_link(&backlog->queue, &pending->link);
    if (access->epoch.number > set->latest.number)
        set->latest = access->epoch;
    drop_finished(backlog, streams);
}

static bool covers(const struct stream_access *outer, const struct stream_access *inner)
{
    struct ss_layout big = stream_access_layout(outer), small = stream_access_layout(inner);
    struct ss_span whole = stream_access_span(outer), part = stream_access_span(inner);
    bool is_dense = outer->view->shape->bytes == whole.end - whole.begin && shape_never_repeats(outer->view->shape);
    return !(outer->use & STRIDESCOPE_PARTIAL) &&
           (ss_layouts_are_identical(&big, &small) || (is_dense && whole.begin <= part.begin && part.end <= whole.end));
}

static bool may_conflict(const struct streams *streams, const struct stream_access *earlier,
                         const struct stream_access *later)
{
    if (!((earlier->use | later->use) & STRIDESCOPE_WRITE) || earlier->capture != later->capture ||
        earlier->view->storage->device != later->view->storage->device ||
        timeline_is_after(later->stream->timeline, earlier->epoch))
        return false;
    /* Had the device been slower, the allocator would have given out other memory. Nothing else would have changed. */
    if (timeline_is_after(streams->allocators, earlier->epoch) && !stream_accesses_share_allocation(earlier, later))
        return false;
    /* Host memory that was seen to change may have been changed by the stream. */
    if (later->use & USE_OBSERVED && !later->view->storage->device && earlier->use & STRIDESCOPE_WRITE)
        return false;
    /* Which elements a partial access touches depends on device memory. It surely meets only one that covers it. */
    return (!(earlier->use & STRIDESCOPE_PARTIAL) || covers(later, earlier)) &&
           (!(later->use & STRIDESCOPE_PARTIAL) || covers(earlier, later));
}

/* The latest access that `later` races with: `rival`, which may be NULL, or one in the set. */
static const struct stream_access *find_rival(struct process *process, const struct streams *streams,
                                              struct region_set *set, const struct stream_access *later,
                                              const struct stream_access *rival, int64_t *byte)
{
    struct ss_layout layout = stream_access_layout(later);
    index_find_meeting(&set->index, (struct region){stream_access_span(later), &layout}, process->found);
    for (guint i = 0; i < process->found->len; i++) {
        struct pending *pending = CONTAINER_OF(process->found->pdata[i], struct pending, entry);
        const struct stream_access *earlier = &pending->access;
        if (pending->reported_for == later->stream || !may_conflict(streams, earlier, later))
            continue;
        struct ss_layout other = stream_access_layout(earlier);
        struct ss_witness witness;
        enum ss_verdict verdict = ss_overlap(&layout, &other, SS_DEFAULT_WORK, &witness);
        if (!is_proven(&(struct operation){later->at, process}, verdict))
            continue;
        pending->reported_for = later->stream;
        if (!rival || rival->at.time < earlier->at.time) {
            rival = earlier;
            *byte = witness.byte;
        }
    }
    return rival;
}

static void admit_doubt(struct process *process, const struct streams *streams, const struct stream_access *later)
{
    g_autofree char *message = g_strdup_printf("streams were not checked: %s", streams->hidden_reason);
    struct blind_spot spot = {"streams", g_intern_string(message),
                              "No wait that was seen orders this line after another stream's use of the same bytes. "
                              "Check that an unseen one does."};
    analysis_unchecked(process, later->at.site, &spot);
}

static void on_stream_access(struct process *process, const struct streams *streams, const struct stream_access *access)
{
    /* The `stale` rule has that. */
    if (access->is_stale)
        return;
    const struct stream_access *rival = NULL;
    int64_t byte = 0;
    for (guint i = 0; i < streams->used->len; i++) {
        const struct stream *other = streams->used->pdata[i];
        struct backlog *backlog = other == access->stream ? NULL : slot_find(other->slots, &backlog_type);
        if (!backlog)
            continue;
        drop_finished(backlog, streams);
        if (!timeline_is_after(access->stream->timeline, region_set_of(backlog, access)->latest))
            rival = find_rival(process, streams, region_set_of(backlog, access), access, rival, &byte);
    }
    if (rival && streams->hidden_reason)
        admit_doubt(process, streams, access);
    else if (rival)
        streamrace_report(process, streams, rival, access, byte);
    if (access->stream != &streams->host)
        remember(streams, access);
}

const struct observer streamrace_rule = {.on_stream_access = on_stream_access};
