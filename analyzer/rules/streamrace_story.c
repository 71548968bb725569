#include "analyzer/rules/streamrace_story.h"

#include "analyzer/rules/rule.h"

enum { MOST_WAITS_TOLD = 3, MOST_STEPS = 2 + 2 * 2 + 1 + MOST_WAITS_TOLD };

struct step {
    struct moment at;
    uint64_t order; /* among steps of one time: a wait has the time of the last operation that began */
    char *text;
    const struct stream *stream; /* may be NULL */
    const char *action;
    const struct stream *waits_for;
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
    const char *action = is_write(access) ? "write" : "read", *name = access->stream->name;
    char *text = access->stream->id
                     ? g_strdup_printf("a %s of the bytes was queued on %s%s", action, name, remark)
                     : g_strdup_printf("%s %s them%s", name, is_write(access) ? "wrote" : "read", remark);
    story->steps[story->count++] =
        (struct step){access->at, 2 * access->waits_before + 1, text, access->stream, action};
    if (access->captured_at.op)
        story->steps[story->count++] =
            (struct step){access->captured_at, 0, g_strdup_printf("the %s was captured", action)};
}

/* The last wait that would have helped had it come later, and the last few that the two have made in between. */
static void add_waits(struct story *story, const struct streams *streams, const struct stream_access *earlier,
                      const struct stream_access *later)
{
    bool has_near_miss = false;
    int others = 0;
    for (uint64_t number = streams->wait_count; number && number + REMEMBERED_WAITS > streams->wait_count; number--) {
        const struct stream_wait *wait = &streams->waits[(number - 1) % REMEMBERED_WAITS];
        bool is_near_miss = wait->waiter == later->stream && wait->source == earlier->stream;
        bool is_after = number > earlier->waits_before;
        bool is_between = (wait->waiter == later->stream || wait->waiter == earlier->stream) &&
                          (is_after || wait->at.time + 1 >= earlier->at.time);
        if (wait->at.time < earlier->view->storage->origin.time ||
            (is_near_miss ? has_near_miss : !is_between || others++ >= MOST_WAITS_TOLD))
            continue;
        has_near_miss |= is_near_miss;
        char *text = g_strdup_printf("%s waited for %s%s", wait->waiter->name, wait->source->name,
                                     is_near_miss && is_after ? ", but only for earlier work" : "");
        story->steps[story->count++] = (struct step){wait->at, 2 * number, text, wait->waiter, "wait", wait->source};
    }
}

static int compare_steps(const void *first, const void *second)
{
    const struct step *a = first, *b = second;
    if (a->at.time != b->at.time)
        return a->at.time > b->at.time ? 1 : -1;
    return (a->order > b->order) - (a->order < b->order);
}

static void add_allocation(struct story *story, const struct stream_access *access, const char *text)
{
    const struct moment *origin = &access->view->storage->origin;
    if (origin->op)
        story->steps[story->count++] = (struct step){*origin, 0, g_strdup(text)};
}

static void tell(struct finding *finding, const struct streams *streams, const struct stream_access *earlier,
                 const struct stream_access *later)
{
    struct story story = {0};
    add_allocation(&story, earlier, "the memory was allocated");
    if (is_reuse(earlier, later))
        add_allocation(&story, later, "that tensor had been freed, and its memory went to a new one");
    add_access(&story, earlier, "");
    add_access(&story, later, ", with no wait for that");
    add_waits(&story, streams, earlier, later);
    qsort(story.steps, story.count, sizeof *story.steps, compare_steps);
    for (const struct step *step = story.steps; step < story.steps + story.count; step++) {
        finding_step(finding, &step->at, step->text);
        if (step->stream && step->at.site)
            finding_step_on(finding, step->stream->name, step->action, step->waits_for ? step->waits_for->name : "");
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
    /* A copy into a new tensor knew only its bytes. */
    struct ss_span first = stream_access_span(earlier), second = stream_access_span(later);
    if (!before->storage->id && first.begin == second.begin && first.end == second.end &&
        now->shape->bytes == before->shape->bytes)
        before = now;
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
