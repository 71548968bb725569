/*
 * snapshot: a value that was put aside is overwritten, and then used as the old value.
 *
 * Where the program has variables that can be read, the tracer gathers the evidence from who holds a tensor. The rest
 * shows in the views alone, in any host: one operation gets the same elements through two views, and one of them was
 * taken before a write that went through the other.
 */
#include "analyzer/model/captures.h"
#include "analyzer/model/names.h"
#include "analyzer/rules/evidence.h"

/* ---- From holders ---- */

static void describe(struct finding *finding, const struct evidence *evidence)
{
    const char *holder = evidence->holder, *writer = evidence->writer, *write = moment_name(&evidence->write);
    const char *use = "it was read as if it still had the old values";
    finding_suggest(finding, "Put aside a `clone()` as `%s`, so that it keeps its values.%s", holder,
                    strstr(holder, "['") ? " For a whole dictionary, use `copy.deepcopy`." : "");
    switch (evidence->kind) {
    case EVIDENCE_READ_AS_TWO:
        finding_say(
            finding,
            "%s overwrites `%s`, which is later used beside `%s` as if they could differ: they are the same bytes",
            write, holder, evidence->other);
        use = "one statement read the same bytes under both names";
        break;
    case EVIDENCE_COLLECTED: {
        g_autofree char *list = *holder ? g_strdup_printf("`%s`", holder) : g_strdup("a list");
        g_autofree char *same = *writer ? g_strdup_printf(" as `%s`", writer) : g_strdup("");
        finding_say(finding, "%s overwrites what %s has collected: its entries are all the same bytes%s", write, list,
                    same);
        finding_suggest(finding, "Put a `clone()` into %s each time.", *holder ? list : "the list");
        use = "an earlier entry was read, and had the latest values";
        break;
    }
    case EVIDENCE_RESULT_REUSED:
        finding_say(finding, "%s overwrites `%s`, the result of an earlier call, to make the next result", write,
                    holder);
        finding_suggest(finding, "Return a `clone()` of `%s`, or take one as `%s`.", writer, holder);
        break;
    case EVIDENCE_ASSIGNMENT_LOST:
        finding_say(finding,
                    "%s assigns to `%s`, and so replaces what was assigned under another name: `%s` is the same tensor",
                    write, writer, holder);
        finding_advise(finding, "Give each name a `clone()` of its own.");
        break;
    case EVIDENCE_CONVERTED:
        finding_say(finding, "%s writes to `%s`, and so to `%s`: the cast that made one from the other did not copy",
                    write, writer, holder);
        finding_suggest(finding, "Make `%s` a `clone()`. If the write is meant for `%s`, write to that.", writer,
                        holder);
        break;
    case EVIDENCE_LOADED:
        finding_say(
            finding,
            "%s writes to `%s`, and so to `%s`, which was to be a copy: the copy or the load has shared this tensor",
            write, writer, holder);
        finding_advise(finding,
                       "Load a `copy.deepcopy` of the state, or have the copy take a `clone()` of each tensor.");
        break;
    case EVIDENCE_TAPPED:
        finding_say(finding, "%s overwrites `%s`, which a hook had kept before this layer worked on it in place", write,
                    holder);
        finding_advise(finding, "Have the hook keep a `clone()`, or give the layer `inplace=False`.");
        break;
    case EVIDENCE_COPIED:
        finding_say(finding, "%s writes to `%s`, and so to `%s`: the copy of the object has not copied this tensor",
                    write, writer, holder);
        finding_suggest(finding, "Give the copy a `clone()` of `%s`, or assign a new tensor to `%s`.", holder, writer);
        break;
    case EVIDENCE_CHOSEN:
        if (*evidence->details[0])
            finding_say(finding, "%s overwrites `%s`, which was put aside as the value that scored `%s`", write, holder,
                        evidence->details[0]);
        else
            finding_say(finding, "%s overwrites `%s`, which was put aside as the best value so far", write, holder);
        break;
    case EVIDENCE_RESTORED:
        finding_say(finding, "%s overwrites `%s`, which %s assigns back to `%s` as the old value: they are one tensor",
                    write, holder, evidence->details[0], writer);
        finding_suggest(finding, "Keep a `clone()` as `%s`, and have %s assign a `clone()` of that to `%s`.", holder,
                        evidence->details[0], writer);
        use = "the changed values were read";
        break;
    case EVIDENCE_FIRST_TERM:
        finding_say(finding, "%s adds to `%s`, and so to `%s`: the total began as that first term, without a copy",
                    write, writer, holder);
        finding_suggest(finding, "Begin `%s` with a `clone()` of the first term.", writer);
        break;
    case EVIDENCE_UPDATED_APART:
        finding_say(finding, "%s updates `%s`, and so `%s`, which has updates of its own: they are one tensor", write,
                    writer, holder);
        finding_advise(finding, "Give each name a `clone()` of its own.");
        use = "both were read, and had the same values";
        break;
    case EVIDENCE_KEPT_BY_MANY:

        finding_say(finding,
                    "%s overwrites `%s`, which several objects have kept, one as `%s`: they all have the last values",
                    write, writer, holder);
        finding_suggest(finding, "Give each object a `clone()` of `%s`.", writer);
        use = "two of the objects were read, and had the same values";
        break;
    case EVIDENCE_UPDATED_TWICE:

        finding_say(finding,
                    "%s updates the state of two objects: `%s` and the `%s` of another object are the same tensor",
                    write, holder, writer);
        finding_advise(finding, "Give each object a `clone()` of its own, or update only one of them.");
        use = "the other object updated it as its own";
        break;
    default:
        finding_say(finding, "%s assigns to `%s` over `%s`, a view that the next step still takes for the old values",
                    write, writer, holder);
        finding_suggest(finding,
                        "Make `%s` a `clone()`. If it is meant to have the new values, take it after the assignment.",
                        holder);
    }
    finding_evidence(finding, evidence, "put aside");
    if (evidence->kind == EVIDENCE_CONVERTED || evidence->kind == EVIDENCE_COPIED)
        finding_tell(finding, &evidence->taken, "`%s` was made from `%s`, without a copy", writer, holder);
    else if (evidence->taken.site)

        finding_tell(finding, &evidence->taken, "`%s` was put aside, without a copy", holder);
    else if (evidence->held)
        finding_origin(finding, evidence->held, "the tensor");
    finding_tell(finding, &evidence->earlier, "it was assigned its values");
    if (*writer)
        finding_tell(finding, &evidence->write, "its bytes were overwritten through `%s`", writer);
    else
        finding_step(finding, &evidence->write, "its bytes were overwritten");
    finding_step(finding, &evidence->use, use);
}

static void on_record(const struct observed_record *record)
{
    g_auto(Evidence) evidence = {0};
    if (!evidence_read(record, EVIDENCE_READ_AS_TWO, EVIDENCE_UPDATED_TWICE, &evidence))
        return;
    struct finding *finding =
        finding_count_with(record->process, RULE_SNAPSHOT, &evidence.write, LEVEL_ERROR, evidence_victim(&evidence));
    if (finding_is_new(finding))
        describe(finding, &evidence);
}

/* ---- From views ---- */

static bool descends_from(const struct view *view, const struct view *ancestor)
{
    while (view && view != ancestor)
        view = view->parent;
    return view;
}

static bool have_one_span(const struct view *a, const struct view *b)
{
    return view_span(a).begin == view_span(b).begin && view_span(a).end == view_span(b).end &&
           a->shape->bytes == b->shape->bytes;
}

/* An operation often gets a fresh view of the one that the program has kept. This is the kept one, or NULL. */
static struct view *kept_view(struct view *view, const struct view *other)
{
    struct view *kept = NULL;
    for (struct view *each = view; each && have_one_span(each, view) && !descends_from(other, each);
         each = each->parent)
        kept = each->id && each->origin.op ? each : kept;
    return kept;
}

/* The latest write to its bytes since it was taken, if that went through another view. */
static const struct past_access *write_behind(const struct view *kept)
{
    const struct history *history = &kept->storage->aliases->writes;
    for (const struct past_access *write = history->entries + history->count; write-- > history->entries;)
        if (write->at.time > kept->origin.time && views_meet(write->view, kept, NULL) == SS_OVERLAP)
            return descends_from(write->view, kept) || write->use & USE_BOOKKEEPING ? NULL : write;
    return NULL;
}

/* Whether the write went through the view, or through the one of the same bytes that it was made from. */
static bool has_written(const struct view *view, const struct past_access *write)
{
    for (const struct view *each = view; each; each = each->parent)
        if (descends_from(write->view, each) && (have_one_span(each, view) || each == write->view))
            return true;
    return false;
}

enum pairing { RESTORE, COLLECTION, COMBINATION };

static void report(const struct operation *operation, struct view *kept, struct view *other,
                   const struct past_access *write, enum pairing pairing)
{
    static const char *const uses[] = {
        [RESTORE] = "is copied back onto", [COLLECTION] = "is listed with", [COMBINATION] = "is combined with"};
    struct finding *finding =
        finding_count_with(operation->process, RULE_SNAPSHOT, &write->at, LEVEL_ERROR, kept->origin.site);
    if (!finding_is_new(finding))
        return;
    const char *kept_name = kept->label ? kept->label : view_variable(kept);
    const char *other_name = other->label ? other->label : view_variable(other);
    g_autofree char *old = kept_name ? g_strdup_printf("`%s`", kept_name) : g_strdup("a view that was put aside");
    g_autofree char *new = other_name ? g_strdup_printf("`%s`", other_name) : g_strdup("the current value");
    finding_say(finding, "%s overwrites %s, which later %s %s as if they could differ: they are the same bytes",
                moment_name(&write->at), old, uses[pairing], new);
    finding_view(finding, write->view, "write", "");
    finding_view(finding, kept, "read", "put aside");
    struct ss_witness witness;
    if (views_meet(write->view, kept, &witness) == SS_OVERLAP)
        finding_witness(finding, &witness, "what is written", old, "");
    finding_tell(finding, &kept->origin, "%s was put aside, without a copy", kept_name ? old : "the view");
    finding_step(finding, &write->at, "its bytes were overwritten");
    finding_step(finding, &operation->at, "it was used as if it still had the old values");
    finding_advise_about(finding, kept);
}

static bool check_pair(const struct operation *operation, struct view *view, struct view *other, enum pairing pairing)
{
    struct view *kept = kept_view(view, other);
    const struct past_access *write = kept && !kept->was_written ? write_behind(kept) : NULL;
    if (!write)
        return false;
    const struct view *later = pairing == COLLECTION ? kept_view(other, view) : NULL;
    if (pairing == COLLECTION ? !later || later->writes_before <= kept->writes_before : !has_written(other, write))
        return false;
    report(operation, kept, other, write, pairing);
    return true;
}

/* ---- From graph replays ---- */

/*
 * No variable leads from a replay to its output. But a list that has the output once for each replay, where no replay's
 * result was ever read, was meant to hold those results.
 */
static void check_replayed_list(const struct operation *operation, const struct access *first)
{
    const struct unread_replays *replays = storage_unread_replays(first->view->storage);
    const struct access *end = first, *last = operation->accesses + operation->access_count;
    while (replays && end < last && end->view == first->view && end->item == end - first + 1)
        end++;
    if (!replays || (size_t)(end - first) != replays->count)
        return;
    struct finding *finding = finding_count(operation->process, RULE_SNAPSHOT, &replays->last);
    if (!finding_is_new(finding))
        return;
    finding_say(finding,
                "a graph replay overwrites the output of the one before, which was collected without a copy: "
                "%s gets the same bytes for each replay",
                moment_name(&operation->at));
    finding_view(finding, first->view, "write", "the graph's output");
    finding_origin(finding, first->view, "the output");
    finding_step(finding, &replays->first, "a replay wrote it");
    finding_step(finding, &replays->last, "a later replay overwrote it, before anything had read it");
    finding_step(finding, &operation->at, "it was read once for each replay, and had the last values each time");
    finding_advise(finding, "Collect a `clone()` of the output after each replay.");
}

static void on_operation(const struct operation *operation)
{
    for (size_t i = 1; i < operation->access_count; i++) {
        const struct access *first = &operation->accesses[i - 1], *second = first + 1;
        const struct alias_set *set = first->view->storage->aliases;
        if (first->view == second->view && first->item == 1 && second->item && first->use & STRIDESCOPE_READ)
            check_replayed_list(operation, first);
        if (!set || set != second->view->storage->aliases || !set->last_write || first->view == second->view ||
            !first->view->shape->bytes || !views_are_identical(first->view, second->view))
            continue;
        bool is_found = false;
        if (operation->is_self_copy) {
            const struct access *source = first->use & STRIDESCOPE_READ ? first : second;
            is_found = check_pair(operation, source->view, (source == first ? second : first)->view, RESTORE);
        } else if (!(first->use & second->use & STRIDESCOPE_READ)) {
            continue;
        } else if (first->item && first->parameter == second->parameter) {
            is_found = check_pair(operation, first->view, second->view, COLLECTION);
        } else if (!site_has_variables(operation->at.site)) {
            /* Where variables can be read, the tracer tells a deliberate check of a view from a mistake. */
            is_found = check_pair(operation, first->view, second->view, COMBINATION) ||
                       check_pair(operation, second->view, first->view, COMBINATION);
        }
        if (is_found)
            return;
    }
}

const struct observer snapshot_rule = {.on_operation = on_operation,
                                       .operation_facts = OPERATION_READS_WRITTEN,
                                       .on_record = on_record,
                                       .record_kinds = RECORD_BIT(RECORD_EVIDENCE)};
