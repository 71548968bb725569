#include "analyzer/rules/streamrace_story.h"

#include "analyzer/rules/rule.h"

enum { MOST_WAITS_TOLD = 3, MOST_STEPS = 4 + 2 * (1 + MOST_WAITS_TOLD) };

struct step {
    struct moment at;
    int order; /* among steps of one time. A wait has the time of the operation before it. */
    const struct stream *stream, *waits_for;
    const char *event;
    char *text;
};

struct story {
    struct step steps[MOST_STEPS];
    size_t count;
};

static bool is_write(const struct stream_access *access)
{
    return access->use & STRIDESCOPE_WRITE;
}

/* Whether the allocator has given the earlier tensor's memory to another. */
static bool is_reuse(const struct stream_access *earlier, const struct stream_access *later)
{
    const struct storage *old = earlier->view->storage, *new = later->view->storage;
    bool has_lost_memory = !old->is_live || old->data + earlier->view->offset != earlier->address;
    return old != new &&has_lost_memory && !earlier->captured_at.op && !((old->flags | new->flags) & STORAGE_BORROWED);
}

static char *call_name(const struct stream *stream, enum stream_call call)
{
    return stream->calls[call] ? g_strdup_printf(", with `%s` or an event", stream->calls[call]) : g_strdup("");
}

static char *advice(const struct streams *streams, const struct stream_access *earlier,
                    const struct stream_access *later)
{
    const struct stream *source = earlier->stream;
    const char *keep = source->calls[STREAM_CALL_KEEP], *finish = source->calls[STREAM_CALL_FINISH];
    if (earlier->is_private && finish)
        return g_strdup_printf("Call `%s` on what %s returned before this line.", finish, moment_name(&earlier->at));
    bool is_host = later->stream == &streams->host;
    g_autofree char *call = call_name(source, is_host ? STREAM_CALL_SYNC : STREAM_CALL_WAIT);
    if (!is_reuse(earlier, later))
        return g_strdup_printf("Make %s wait for %s before this line%s.", later->stream->name, source->name, call);
    if (keep && !is_host)
        return g_strdup_printf("Call `%s` on the old tensor with %s before it is freed. Or make %s wait for %s before "
                               "this line%s.",
                               keep, source->name, later->stream->name, source->name, call);
    return g_strdup_printf("Keep the old tensor alive until %s is done with it.", source->name);
}

static void add_access(struct story *story, const struct stream_access *access, const char *remark)
{
    bool is_queued = access->stream->id;
    const char *verb = is_write(access) ? is_queued ? "was given a write of" : "wrote"
                       : is_queued      ? "was given a read of"
                                        : "read";
    story->steps[story->count++] =
        (struct step){access->at, 0, access->stream, .event = is_write(access) ? "write" : "read",
                      .text = g_strdup_printf("%s %s the bytes%s", access->stream->name, verb, remark)};
    if (access->captured_at.op)
        story->steps[story->count++] = (struct step){
            access->captured_at, .text = g_strdup_printf("the %s was captured", is_write(access) ? "write" : "read")};
}

/* A wait that is known to be too early for `earlier`, or that leads elsewhere. */
static void add_wait(struct story *story, const struct stream_wait *wait, int order,
                     const struct stream_access *earlier)
{
    bool is_early = wait->source == earlier->stream;
    bool is_after = wait->at.time >= earlier->at.time;
    story->steps[story->count++] = (struct step){
        wait->at,
        order,
        wait->waiter,
        wait->source,
        "wait",
        g_strdup_printf("%s waited for %s%s", wait->waiter->name, wait->source->name,
                        is_early && is_after ? ", but only for work from before that access" : ""),
    };
}

/* The last wait that would have helped had it come later, and the last few of the two streams in between. */
static void add_waits(struct story *story, const struct streams *streams, const struct stream_access *earlier,
                      const struct stream_access *later)
{
    bool has_near_miss = false;
    int others = 0;
    for (int back = 1; back <= (int)MIN(streams->wait_count, REMEMBERED_WAITS); back++) {
        const struct stream_wait *wait = &streams->waits[(streams->wait_count - (uint64_t)back) % REMEMBERED_WAITS];
        bool is_near_miss = wait->waiter == later->stream && wait->source == earlier->stream;
        bool is_between =
            (wait->waiter == later->stream || wait->waiter == earlier->stream) && wait->at.time + 1 >= earlier->at.time;
        if (is_near_miss ? has_near_miss : !is_between || others++ >= MOST_WAITS_TOLD)
            continue;
        has_near_miss |= is_near_miss;
        /* The waits of the later operation come before its work, and so do those that hand work to a private stream. */
        bool is_inside = wait->at.time == later->at.time ||
                         (earlier->is_private && wait->at.time == earlier->at.time && wait->waiter == earlier->stream);
        add_wait(story, wait, is_inside ? -back : REMEMBERED_WAITS + 1 - back, earlier);
    }
}

static int compare_steps(const void *first, const void *second)
{
    const struct step *a = first, *b = second;
    return a->at.time != b->at.time ? (a->at.time > b->at.time ? 1 : -1) : a->order - b->order;
}

static void add_allocation(struct story *story, const struct stream_access *access, const char *text)
{
    const struct moment *origin = &access->view->storage->origin;
    if (origin->op)
        story->steps[story->count++] = (struct step){*origin, -REMEMBERED_WAITS - 1, .text = g_strdup(text)};
}

static void tell(struct finding *finding, const struct streams *streams, const struct stream_access *earlier,
                 const struct stream_access *later)
{
    struct story story = {0};
    add_allocation(&story, earlier, "the memory was allocated");
    if (is_reuse(earlier, later))
        add_allocation(&story, later, "that tensor had been freed, and its memory went to a new one");
    add_access(&story, earlier, "");
    g_autofree char *remark = g_strdup_printf(", without having waited for that work of %s", earlier->stream->name);
    add_access(&story, later, remark);
    add_waits(&story, streams, earlier, later);
    qsort(story.steps, story.count, sizeof *story.steps, compare_steps);
    for (const struct step *step = story.steps; step < story.steps + story.count; step++) {
        finding_step(finding, &step->at, step->text);
        if (step->stream && step->at.site)
            finding_step_on(finding, step->stream->name, step->event, step->waits_for ? step->waits_for->name : "");
        g_free(step->text);
    }
}

void streamrace_report(struct process *process, const struct streams *streams, const struct stream_access *earlier,
                       const struct stream_access *later, int64_t byte)
{
    struct finding *finding = finding_count(process, RULE_STREAMRACE, &later->at);
    if (!finding_is_new(finding))
        return;
    finding_say(finding, "%s %s bytes on %s that %s may still be %s on %s%s", moment_name(&later->at),
                is_write(later) ? "writes" : "reads", later->stream->name, moment_name(&earlier->at),
                is_write(earlier) ? "writing" : "reading", earlier->stream->name,
                is_reuse(earlier, later) ? ", for a tensor that has been freed" : "");
    struct placed_view rooms[2];
    struct view *now = stream_access_view(later, &rooms[0]), *before = stream_access_view(earlier, &rooms[1]);
    g_autofree char *now_name = g_strdup_printf("on %s", later->stream->name);
    g_autofree char *before_name = g_strdup_printf("on %s", earlier->stream->name);
    finding_view(finding, now, is_write(later) ? "write" : "read", now_name);
    finding_view(finding, before, is_write(earlier) ? "write" : "read", before_name);
    g_autofree char *now_view = g_strconcat("the view ", now_name, NULL);
    g_autofree char *before_view = g_strconcat("the view ", before_name, NULL);
    finding_witness_at(finding, now, before, byte, now_view, before_view, "");
    g_autofree char *fix = advice(streams, earlier, later);
    finding_advise(finding, fix);
    tell(finding, streams, earlier, later);
}
