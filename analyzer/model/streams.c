#include "analyzer/model/streams.h"

#include "analyzer/analysis.h"
#include "analyzer/model/captures.h"
#include "analyzer/model/observer.h"
#include "analyzer/model/operations.h"
#include "analyzer/model/stream_order.h"

enum { MOST_DEVICES = 64, KEPT_USES = DATA_USES | STRIDESCOPE_PARTIAL | USE_OBSERVED };

/* Where the operation that a thread is about to end has run. */
struct placements {
    struct slot slot;
    uint64_t last_queued; /* the time at which the thread last queued anything */
    unsigned count;
    struct placement {
        struct stream *stream;
        uint16_t device, flags;
    } on[MOST_DEVICES];
};

static void clear_streams(void *slot)
{
    struct streams *streams = slot;
    stream_order_clear(streams);
    id_table_clear(&streams->graphs, (GDestroyNotify)capture_unref);
    g_tree_unref(streams->pinned);
    g_ptr_array_unref(streams->results);
}

static const struct slot_type streams_type = {sizeof(struct streams), clear_streams};
static const struct slot_type placements_type = {sizeof(struct placements)};
/* On a storage whose memory stays reserved for graphs. */
static const struct slot_type pooled_type = {sizeof(struct slot)};

struct last_move {
    struct slot slot;
    uint64_t time;
};

static const struct slot_type last_move_type = {sizeof(struct last_move)};

bool stream_accesses_share_allocation(const struct stream_access *earlier, const struct stream_access *later)
{
    const struct storage *storage = earlier->view->storage;
    const struct last_move *move = slot_find(storage->slots, &last_move_type);
    return storage->aliases && storage->aliases == later->view->storage->aliases &&
           !(move && move->time >= earlier->at.time);
}

struct view *stream_access_view(const struct stream_access *access, struct placed_view *room)
{
    struct view *view = access->view;
    int64_t data = access->address - view->offset, bytes = view->offset + view->shape->span.end;
    if (view->storage->data == data && view->storage->bytes >= bytes)
        return view;
    /* The graph must not come to refer to the copies. */
    *room = (struct placed_view){
        {.references = 1,
         .kind = view->kind,
         .storage = &room->storage,
         .shape = view->shape,
         .offset = view->offset,
         .origin = view->origin,
         .label = view->label},
        {.data = data,
         .bytes = bytes,
         .references = 1,
         .device = view->storage->device,
         .origin = view->storage->origin},
    };
    return &room->view;
}

/* ---- Accesses ---- */

/* Memory that was first seen in use may have come from a pool. */
static bool must_live(const struct storage *storage)
{
    return storage->device && storage->is_live && storage->origin.op && !(storage->flags & STORAGE_BORROWED) &&
           !slot_find(storage->slots, &pooled_type);
}

static void touch(struct streams *streams, struct stream_access *access, struct view *view, unsigned use)
{
    access->view = view;
    access->address = view->storage->data + view->offset;
    access->use = use & KEPT_USES;
    access->waits_before = streams->wait_count;
    struct capture *capture = access->stream->capture;
    access->capture = capture ? capture->number : 0;
    if (capture)
        capture_add(capture, &(struct captured_access){view, access->address, access->use, access->at,
                                                       must_live(view->storage)});
    NOTIFY(streams->process, on_stream_access, streams->process, streams, access);
}

static void run(struct streams *streams, const struct operation *operation, struct placement on)
{
    struct stream_access access = {on.stream, stream_epoch_at(on.stream, operation->at.time), .at = operation->at,
                                   .is_private = on.flags & STREAM_IS_PRIVATE};
    /* Code that is handed an address may queue work on it, and not touch it itself. */
    FOR_EACH_ACCESS(operand, operation)
        if (touches_bytes(operand) && !(operand->use & STRIDESCOPE_ESCAPES) &&
            operand->view->storage->device == on.device)
            touch(streams, &access, operand->view,
                  on.flags & STREAM_ONLY_READS ? (operand->use & ~DATA_USES) | STRIDESCOPE_READ : operand->use);
    for (guint i = 0; i < streams->results->len && !(on.flags & STREAM_ONLY_ALLOCATES); i++) {
        struct view *result = streams->results->pdata[i];
        if (result->storage->device == on.device)
            touch(streams, &access, result, STRIDESCOPE_WRITE);
    }
}

/* An operation that has device memory, or has queued work, touches its host memory through that work if at all. */
static bool is_on_host(const struct operation *operation, const struct placements *placements)
{
    if (placements && placements->last_queued >= operation->at.time)
        return false;
    FOR_EACH_ACCESS(operand, operation)
        if (operand->view->storage->device)
            return false;
    return true;
}

static void on_operation(const struct operation *operation)
{
    struct streams *streams = slot_find(operation->process->slots, &streams_type);
    struct placements *placements = slot_find(operation->thread->slots, &placements_type);
    if (streams->is_replaying)
        return;
    if (placements && placements->count) {
        for (unsigned i = 0; i < placements->count; i++)
            run(streams, operation, placements->on[i]);
        placements->count = 0;
        placements->last_queued = operation->process->time;
    } else if (is_on_host(operation, placements)) {
        run(streams, operation, (struct placement){&streams->host, .flags = STREAM_ONLY_ALLOCATES});
    }
    if (streams->results->len)
        g_ptr_array_set_size(streams->results, 0);
}

static void on_view_made(const struct operation *operation, struct view *view)
{
    const struct storage *storage = view->storage;
    struct streams *streams = slot_find(operation->process->slots, &streams_type);
    if (!view->parent && view->shape->bytes && storage->origin.op && storage->origin.time == operation->at.time &&
        !(storage->flags & STORAGE_BORROWED))
        g_ptr_array_add(streams->results, view_ref(view));
}

static void on_new_memory(struct process *process, struct storage *storage)
{
    const struct streams *streams = slot_find(process->slots, &streams_type);
    if (streams->open_pools && storage->device)
        slot_ensure(&storage->slots, &pooled_type);
}

static void on_storage_moved(struct process *process, struct storage *storage)
{
    ((struct last_move *)slot_ensure(&storage->slots, &last_move_type))->time = process->time;
    on_new_memory(process, storage);
}

/* ---- Copies ---- */

static gint compare_addresses(gconstpointer a, gconstpointer b)
{
    return (a > b) - (a < b);
}

static bool is_pinned(const struct streams *streams, uint64_t address)
{
    GTreeNode *above = g_tree_upper_bound(streams->pinned, GSIZE_TO_POINTER(address));
    GTreeNode *run = above ? g_tree_node_previous(above) : g_tree_node_last(streams->pinned);
    return run && address < GPOINTER_TO_SIZE(g_tree_node_value(run));
}

/* A new reference: the operand that is being copied, if it is one, and else just those bytes. */
static struct view *copied_view(struct process *process, const struct operation *operation,
                                const struct stream_record *copy, const struct moment *at)
{
    for (size_t i = 0; operation && i < MIN(operation->access_count, OPERATOR_MAX_PARAMETERS); i++) {
        struct view *view = operation->accesses[i].view;
        struct ss_span span = view_span(view);
        if (!view->storage->device && (uint64_t)span.begin == copy->object &&
            (uint64_t)(span.end - span.begin) == copy->value && (uint64_t)view->shape->bytes == copy->value)
            return view_ref(view);
    }
    union {
        struct operand_record operand;
        uint64_t words[sizeof(struct operand_record) / sizeof(uint64_t) + 2];
    } bytes = {{.data = copy->object, .storage_bytes = copy->value, .itemsize = 1, .rank = 1}};
    bytes.operand.dims[0] = (int64_t)copy->value;
    bytes.operand.dims[1] = 1;
    return view_see(process, &bytes.operand, at, NULL);
}

static struct moment own_moment(const struct observed_record *record, const char *name, const char *copy_function)
{
    static const char *const parameters[] = {"tensor"};
    struct moment at = record->at;
    at.op = analysis_operator(record->process->analysis, name, copy_function, 0, parameters, 1);
    at.time = ++record->process->time;
    return at;
}

static void copy(struct streams *streams, struct stream *stream, const struct observed_record *record)
{
    const struct stream_record *body = record->body;
    if (!is_pinned(streams, body->object)) {
        if (body->action == STREAM_COPY_TO)
            stream_sync(streams, stream, &record->at);
        return;
    }
    const struct operation *operation = calls_innermost(record->thread);
    struct stream_access access = {stream, timeline_now(stream->timeline),
                                   .at = operation ? operation->at : own_moment(record, "asynchronous copy", "")};
    struct placements *placements = slot_ensure(&record->thread->slots, &placements_type);
    placements->last_queued = record->process->time;
    struct view *view = body->value ? copied_view(record->process, operation, body, &access.at) : NULL;
    if (view)
        touch(streams, &access, view, body->action == STREAM_COPY_TO ? STRIDESCOPE_WRITE : STRIDESCOPE_READ);
    view_unref(view);
}

/* ---- Graphs ---- */

/* Takes the reference over. `capture` may be NULL. */
static void set_graph(struct streams *streams, uint64_t id, struct capture *capture)
{
    capture_unref(id_table_remove(&streams->graphs, id));
    if (capture && id)
        id_table_set(&streams->graphs, id, capture);
    else
        capture_unref(capture);
}

static void end_capture(struct streams *streams, struct stream *origin, uint64_t graph)
{
    struct capture *capture = g_steal_pointer(&origin->capture);
    if (!capture)
        return;
    streams->open_pools -= streams->open_pools > 0;
    for (guint i = 0; i < streams->used->len; i++) {
        struct stream *stream = streams->used->pdata[i];
        if (stream->capture == capture)
            capture_unref(g_steal_pointer(&stream->capture));
    }
    set_graph(streams, graph, capture);
    /* Hosts queue work to prepare a capture, such as seeds for random numbers, and take it for done by the replay. */
    stream_sync_device(streams, origin->device);
}

static void record_event(struct streams *streams, struct stream *stream, uint64_t event, unsigned flags)
{
    if (stream->capture && flags & STREAM_IS_EXTERNAL)
        g_array_append_val(stream->capture->records, event);
    stream_record_event(streams, stream, event);
}

static void wait_event(struct streams *streams, struct stream *stream, uint64_t event, unsigned flags,
                       const struct moment *at)
{
    struct capture *joined = stream_wait_event(streams, stream, event, at);
    if (stream->capture && flags & STREAM_IS_EXTERNAL)
        g_array_append_val(stream->capture->waits, event);
    else if (joined && !stream->capture && !(flags & STREAM_IS_EXTERNAL))
        stream->capture = capture_ref(joined);
}

static void replay_accesses(struct streams *streams, struct stream *stream, const struct capture *capture,
                            const struct observed_record *record)
{
    const struct captured_access *each = (const void *)capture->accesses->data, *end = each + capture->accesses->len;
    struct stream_access access = {stream, timeline_now(stream->timeline),
                                   .at = own_moment(record, "graph replay", each->at.op->copy_function),
                                   .waits_before = streams->wait_count};
    for (; each < end; each++) {
        if (stream->capture) {
            capture_add(stream->capture, each);
            continue;
        }
        access.view = each->view;
        access.address = each->address;
        access.use = each->use;
        access.captured_at = each->at;
        access.is_stale = each->must_live && captured_access_is_adrift(each);
        NOTIFY(streams->process, on_stream_access, streams->process, streams, &access);
    }
    streams->is_replaying = true;
    if (!stream->capture)
        capture_announce(capture, record->process, record->thread, &access.at);
    streams->is_replaying = false;
}

static void replay(struct streams *streams, struct stream *stream, const struct observed_record *record)
{
    const struct stream_record *body = record->body;
    const struct capture *capture = id_table_find(&streams->graphs, body->object);
    if (!capture)
        return;
    for (guint i = 0; i < capture->waits->len; i++)
        wait_event(streams, stream, g_array_index(capture->waits, uint64_t, i), STREAM_IS_EXTERNAL, &record->at);
    if (capture->accesses->len)
        replay_accesses(streams, stream, capture, record);
    for (guint i = 0; i < capture->records->len; i++)
        record_event(streams, stream, g_array_index(capture->records, uint64_t, i), STREAM_IS_EXTERNAL);
}

/* ---- Records ---- */

static void hide_waits(struct streams *streams, const char *reason)
{
    if (!streams->hidden_reason)
        streams->hidden_reason = g_intern_string(reason);
}

static void define(struct streams *streams, const struct stream_record *body, struct record_parts parts)
{
    struct stream *stream = stream_find(streams, body->stream);
    stream->is_defined = true;
    if (body->device) {
        stream->device = body->device;
        stream->flags = body->flags;
    }
    const char *text = record_next_text(&parts);
    if (text && *text)
        stream->name = g_intern_string(text);
    for (int call = 0; call < STREAM_CALL_COUNT && (text = record_next_text(&parts)); call++)
        stream->calls[call] = *text ? g_intern_string(text) : NULL;
}

static void place(struct streams *streams, struct stream *stream, const struct observed_record *record)
{
    const struct stream_record *body = record->body;
    struct placements *placements = slot_ensure(&record->thread->slots, &placements_type);
    if (body->flags & STREAM_MUST_BE_DEFINED && !stream->is_defined)
        hide_waits(streams, "a stream was made by code whose calls are not seen");
    if (placements->count < MOST_DEVICES)
        placements->on[placements->count++] = (struct placement){stream, body->device, body->flags};
}

static void act_on_stream(struct streams *streams, const struct observed_record *record)
{
    static const struct blind_spot too_many = {"streams", "work on further streams was not checked",
                                               "At most 1024 streams are followed in a process."};
    const struct stream_record *body = record->body;
    struct stream *stream = stream_use(streams, body->stream);
    if (!stream) {
        hide_waits(streams, "there are too many streams");
        analysis_unchecked(record->process, record->at.site, &too_many);
        return;
    }
    switch (body->action) {
    case STREAM_QUEUE:
        place(streams, stream, record);
        break;
    case STREAM_COPY_FROM:
    case STREAM_COPY_TO:
        copy(streams, stream, record);
        break;
    case STREAM_RECORD_EVENT:
        record_event(streams, stream, body->object, body->flags);
        break;
    case STREAM_WAIT_EVENT:
        wait_event(streams, stream, body->object, body->flags, &record->at);
        break;
    case STREAM_SYNC_STREAM:
        stream_sync(streams, stream, &record->at);
        break;
    case STREAM_BEGIN_CAPTURE:
        streams->open_pools += !stream->capture;
        capture_unref(stream->capture);
        stream->capture = capture_create(++streams->capture_count);
        break;
    case STREAM_END_CAPTURE:
        end_capture(streams, stream, body->object);
        break;
    case STREAM_REPLAY:
        replay(streams, stream, record);
        break;
    default:
        break;
    }
}

static struct streams *streams_of(struct process *process)
{
    static const struct observer operations = {.on_operation = on_operation,
                                               .on_view_made = on_view_made,
                                               .on_storage_seen = on_new_memory,
                                               .on_storage_moved = on_storage_moved};
    struct streams *streams = slot_ensure(&process->slots, &streams_type);
    if (!streams->process) {
        streams->process = process;
        streams->pinned = g_tree_new(compare_addresses);
        streams->results = g_ptr_array_new_with_free_func((GDestroyNotify)view_unref);
        stream_order_init(streams);
        process_subscribe(process, &operations);
    }
    return streams;
}

static void on_record(const struct observed_record *record)
{
    struct streams *streams = streams_of(record->process);
    const struct stream_record *body = record->body;
    switch (body->action) {
    case STREAM_DEFINE:
        define(streams, body, record->parts);
        break;
    case STREAM_HIDE:
        hide_waits(streams, record->parts.texts ?: "");
        break;
    case STREAM_PIN:
        g_tree_insert(streams->pinned, GSIZE_TO_POINTER(body->object), GSIZE_TO_POINTER(body->object + body->value));
        break;
    case STREAM_UNPIN:
        g_tree_remove(streams->pinned, GSIZE_TO_POINTER(body->object));
        break;
    case STREAM_FORGET_EVENT:
        stream_forget_event(streams, body->object);
        break;
    case STREAM_SYNC_EVENT:
        if (body->flags & STREAM_BY_ALLOCATOR)
            timeline_acquire(streams->timelines, streams->allocators, body->object);
        else
            stream_wait_event(streams, &streams->host, body->object, &record->at);
        break;
    case STREAM_SYNC_DEVICE:
        stream_sync_device(streams, body->device);
        break;
    case STREAM_COPY_GRAPH: {
        struct capture *capture = id_table_find(&streams->graphs, body->value);
        set_graph(streams, body->object, capture ? capture_ref(capture) : NULL);
        break;
    }
    case STREAM_FORGET_GRAPH:
        set_graph(streams, body->object, NULL);
        break;
    case STREAM_BEGIN_POOL:
        streams->open_pools++;
        break;
    case STREAM_END_POOL:
        streams->open_pools -= streams->open_pools > 0;
        break;
    default:
        if (body->stream && body->stream != UINT64_MAX)
            act_on_stream(streams, record);
    }
}

const struct observer streams_observer = {.on_record = on_record,
                                          .record_kinds = RECORD_BIT(RECORD_STREAM) | RECORD_BIT(RECORD_STREAM_TEXT)};
