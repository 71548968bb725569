#include "analyzer/model/stream_order.h"

#include "analyzer/model/captures.h"

/* Its clock is that of the sync object with the same id. */
struct event {
    struct stream *stream;
    uint64_t capture; /* 0, or a capture's number */
};

void stream_order_init(struct streams *streams)
{
    streams->timelines = timelines_create();
    streams->used = g_ptr_array_new();
    /* What the host does is over before it queues anything else, so it needs no epochs. */
    streams->host = (struct stream){timelines_get(streams->timelines, 0), .name = "the host"};
    streams->allocators = timelines_get(streams->timelines, UINT64_MAX);
}

static void free_stream(gpointer value)
{
    struct stream *stream = value;
    slots_clear(&stream->slots);
    capture_unref(stream->capture);
    g_free(stream);
}

void stream_order_clear(struct streams *streams)
{
    slots_clear(&streams->host.slots);
    id_table_clear(&streams->by_id, free_stream);
    id_table_clear(&streams->events, g_free);
    g_ptr_array_unref(streams->used);
    timelines_destroy(streams->timelines);
}

/* A new stream with the id of a destroyed one continues it. That only adds order. */
struct stream *stream_find(struct streams *streams, uint64_t id)
{
    struct stream *stream = id_table_find(&streams->by_id, id);
    if (!stream) {
        stream = g_new(struct stream, 1);
        *stream = (struct stream){.id = id};
        id_table_set(&streams->by_id, id, stream);
    }
    return stream;
}

static void note_end_of_epoch(const struct streams *streams, struct stream *stream)
{
    uint64_t time = streams->process->time;
    if (!stream->ended_count || stream->ended[(stream->ended_count - 1) % REMEMBERED_EPOCHS].time < time)
        stream->ended[stream->ended_count++ % REMEMBERED_EPOCHS] =
            (typeof(*stream->ended)){time, timeline_now(stream->timeline)};
}

struct epoch stream_epoch_at(const struct stream *stream, uint64_t time)
{
    struct epoch epoch = timeline_now(stream->timeline);
    for (unsigned back = 1; back <= MIN(stream->ended_count, REMEMBERED_EPOCHS); back++) {
        const typeof(*stream->ended) *ended = &stream->ended[(stream->ended_count - back) % REMEMBERED_EPOCHS];
        if (ended->time < time)
            break;
        epoch = ended->epoch;
    }
    return epoch;
}

static void follow(struct streams *streams, struct stream *later, struct stream *earlier)
{
    note_end_of_epoch(streams, earlier);
    timeline_wait(later->timeline, earlier->timeline);
    streams->host_waits += later == &streams->host;
}

static bool start(struct streams *streams, struct stream *stream)
{
    struct timeline *timeline = timelines_get(streams->timelines, stream->id);
    if (!timeline_start(streams->timelines, timeline, streams->host.timeline)) {
        timeline_end(streams->timelines, timeline);
        return false;
    }
    stream->timeline = timeline;
    if (!stream->name) {
        g_autofree char *name = g_strdup_printf("stream %u", ++streams->numbered);
        stream->name = g_intern_string(name);
    }
    g_ptr_array_add(streams->used, stream);
    return true;
}

static void follow_implicitly(struct streams *streams, struct stream *stream)
{
    unsigned partner = stream->flags & STREAM_IS_BARRIER ? STREAM_IS_BLOCKING : STREAM_IS_BARRIER;
    for (guint i = 0; i < streams->used->len; i++) {
        struct stream *other = streams->used->pdata[i];
        if (other->flags & partner && other->device == stream->device)
            follow(streams, stream, other);
    }
}

struct stream *stream_use(struct streams *streams, uint64_t id)
{
    struct stream *stream = stream_find(streams, id);
    if (!stream->timeline && !start(streams, stream))
        return NULL;
    if (stream->host_waits != streams->host_waits)
        timeline_wait(stream->timeline, streams->host.timeline);
    stream->host_waits = streams->host_waits;
    streams->has_blocking |= stream->flags & STREAM_IS_BLOCKING;
    if (streams->has_blocking && stream->flags & (STREAM_IS_BARRIER | STREAM_IS_BLOCKING))
        follow_implicitly(streams, stream);
    return stream;
}

void stream_forget_event(struct streams *streams, uint64_t event)
{
    sync_object_forget(streams->timelines, event);
    g_free(id_table_remove(&streams->events, event));
}

void stream_record_event(struct streams *streams, struct stream *stream, uint64_t event)
{
    stream_forget_event(streams, event);
    note_end_of_epoch(streams, stream);
    timeline_release(streams->timelines, stream->timeline, event);
    struct event recorded = {stream, stream->capture ? stream->capture->number : 0};
    id_table_set(&streams->events, event, g_memdup2(&recorded, sizeof recorded));
}

static void log_wait(struct streams *streams, struct stream_wait wait)
{
    if (wait.waiter != wait.source)
        streams->waits[streams->wait_count++ % REMEMBERED_WAITS] = wait;
}

struct capture *stream_wait_event(struct streams *streams, struct stream *waiter, uint64_t event,
                                  const struct moment *at)
{
    const struct event *found = id_table_find(&streams->events, event);
    if (!found)
        return NULL;
    timeline_acquire(streams->timelines, waiter->timeline, event);
    streams->host_waits += waiter == &streams->host;
    log_wait(streams, (struct stream_wait){waiter, found->stream, *at});
    struct capture *capture = found->stream->capture;
    return capture && capture->number == found->capture ? capture : NULL;
}

void stream_sync(struct streams *streams, struct stream *stream, const struct moment *at)
{
    follow(streams, &streams->host, stream);
    log_wait(streams, (struct stream_wait){&streams->host, stream, *at});
}

void stream_sync_device(struct streams *streams, uint16_t device)
{
    for (guint i = 0; i < streams->used->len; i++) {
        struct stream *stream = streams->used->pdata[i];
        /* A stream that was never defined may be of any device. */
        if (!device || !stream->device || stream->device == device)
            follow(streams, &streams->host, stream);
    }
}
