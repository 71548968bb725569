#include "reports/formats/explain.h"

#include <inttypes.h>

enum { LABEL_WIDTH = 9, SOURCE_SHOWN = 200, TESTS_SHOWN = 3, FRAMES_SHOWN = 8 };

/* Starts a line of the two-column body. An empty label continues the row above. */
static void begin_row(struct page *page, const char *label)
{
    say(page, *label ? STYLE_STRONG : STYLE_PLAIN, "  %-*s ", LABEL_WIDTH, label);
}

static void text_row(struct page *page, const char *label, const char *text)
{
    if (!*text)
        return;
    begin_row(page, label);
    say(page, STYLE_PLAIN, "%s", text);
    end_line(page);
}

static bool same_line(const struct location *a, const struct location *b)
{
    return a->line && b && a->line == b->line && g_str_equal(location_path(a), location_path(b));
}

/* A line is not quoted twice in a row. */
static void quote_source(struct page *page, const struct location *location, int indent, enum style style)
{
    const char *source = location->source + strspn(location->source, " \t\f");
    if (!*source || same_line(location, page->last_quoted))
        return;
    page->last_quoted = location;
    bool cut = g_utf8_strlen(source, -1) > SOURCE_SHOWN;
    size_t length = cut ? (size_t)(g_utf8_offset_to_pointer(source, SOURCE_SHOWN) - source) : strlen(source);
    say(page, STYLE_FAINT, "%*" PRId64 " | ", indent + LABEL_WIDTH, location->line);
    say(page, style, "%.*s%s", (int)length, source, cut ? " ..." : "");
    end_line(page);
}

/* Ends a row with " by OPERATION at PLACE", and quotes that line unless it is the finding's own. */
static void end_with_origin(struct page *page, const struct origin *origin, const struct finding *finding)
{
    if (*origin->operation)
        say(page, STYLE_PLAIN, " by %s", origin->operation);
    if (*location_path(origin->location)) {
        say(page, STYLE_PLAIN, " at ");
        say_place(page, STYLE_PLAIN, origin->location);
    }
    end_line(page);
    if (!same_line(origin->location, finding->id.location))
        quote_source(page, origin->location, LABEL_WIDTH, STYLE_PLAIN);
}

/* Sorted ranks as ranges: "0-3, 7". */
static void say_ranks(struct page *page, const GArray *list)
{
    const int64_t *ranks = (const void *)list->data;
    for (size_t first = 0, last; first < list->len; first = last + 1) {
        for (last = first; last + 1 < list->len && ranks[last + 1] == ranks[last] + 1;)
            last++;
        say(page, STYLE_PLAIN, "%s%" PRId64,
            first            ? ", "
            : list->len == 1 ? ", on rank "
                             : ", on ranks ",
            ranks[first]);
        if (last > first)
            say(page, STYLE_PLAIN, "-%" PRId64, ranks[last]);
    }
}

static void explain_operation(struct page *page, const struct finding *finding)
{
    const char *operation = finding_is_unchecked(finding) ? "" : finding->id.operation;
    begin_row(page, *operation ? "operation" : "seen");
    say(page, STYLE_PLAIN, "%s%s", operation, *operation ? ", " : "");
    if (finding->count == 1)
        say(page, STYLE_PLAIN, "once");
    else
        say_count(page, STYLE_PLAIN, finding->count, "time");
    say_ranks(page, finding->ranks);
    end_line(page);
    for (size_t i = 0; i < finding->tests->len && i <= TESTS_SHOWN; i++)
        text_row(page, i ? "" : "in test", i < TESTS_SHOWN ? g_array_index(finding->tests, char *, i) : "and others");
}

static void explain_view(struct page *page, const struct finding_view *view, const struct finding *finding)
{
    begin_row(page, g_str_equal(view->role, "write") ? "writes" : g_str_equal(view->role, "read") ? "reads" : "view");
    say(page, STYLE_PLAIN, "%s", view->name);
    if (*view->variable && !strstr(view->name, view->variable))
        say(page, STYLE_PLAIN, "%s`%s`", *view->name ? " " : "", view->variable);
    if (*view->label)
        say(page, STYLE_PLAIN, "%s\"%s\"", *view->name || *view->variable ? " " : "", view->label);
    if (*view->name || *view->variable || *view->label)
        say(page, STYLE_PLAIN, ": ");
    say_layout(page, view);
    if (finding->storages->len > 1)
        say(page, STYLE_PLAIN, ", in storage %" PRId64, view->storage + 1);
    end_line(page);
    if (*view->origin.operation || *location_path(view->origin.location)) {
        begin_row(page, "");
        say(page, STYLE_PLAIN, "made");
        end_with_origin(page, &view->origin, finding);
    }
}

/* Says so if the storage begins inside another. Of two that begin together, the second says it. */
static void say_enclosing(struct page *page, const GArray *storages, const struct finding_storage *storage)
{
    size_t number = 0;
    EACH(const struct finding_storage, other, storages) {
        uint64_t distance = (uint64_t)storage->start - (uint64_t)other->start;
        number++;
        if (distance < (uint64_t)other->bytes && (distance || other < storage) &&
            g_str_equal(storage->device, other->device)) {
            say(page, STYLE_PLAIN, ", at byte %" PRIu64 " of storage %zu", distance, number);
            return;
        }
    }
}

static void explain_storages(struct page *page, const struct finding *finding)
{
    size_t number = 0;
    EACH(const struct finding_storage, storage, finding->storages) {
        g_autofree char *numbered = g_strdup_printf("storage %zu", ++number);
        g_autofree char *size = g_format_size_full(storage->bytes, G_FORMAT_SIZE_IEC_UNITS);
        begin_row(page, finding->storages->len > 1 ? numbered : "storage");
        say(page, STYLE_PLAIN, "%s on %s", size, storage->device);
        say_enclosing(page, finding->storages, storage);
        say(page, STYLE_PLAIN, ", %s", storage->is_borrowed ? "borrowed" : "allocated");
        end_with_origin(page, &storage->origin, finding);
    }
}

static void explain_story(struct page *page, const struct finding *finding)
{
    size_t number = 0;
    EACH(const struct story_step, step, finding->story) {
        begin_row(page, number++ ? "" : "story");
        say(page, STYLE_PLAIN, "%zu. ", number);
        say_place(page, STYLE_PLAIN, step->location);
        say(page, STYLE_PLAIN, ": %s", step->text);
        if (!strstr(step->text, step->operation))
            say(page, STYLE_FAINT, " (%s)", step->operation);
        if (step->thread != NO_INDEX && !strstr(step->text, "thread"))
            say(page, STYLE_FAINT, " (thread %" PRId64 ")", step->thread);
        end_line(page);
        quote_source(page, step->location, LABEL_WIDTH, STYLE_PLAIN);
    }
}

static void say_frame(struct page *page, enum style style, const struct location *frame)
{
    if (*frame->function)
        say(page, style, "%s at ", frame->function);
    say_place(page, style, frame);
}

/* How many of the outermost frames are only start-up code: those outside the user's outermost line. */
static size_t start_up_depth(const struct stack *stack)
{
    size_t depth = 0;
    EACH_FRAME(at, stack) {
        if (at->frame->is_own && at->frame->line)
            depth = at->depth - 1;
    }
    return depth;
}

/* The outermost of the frames that follow each other from `first` on and are not the user's. */
static const struct stack *end_of_framework(const struct stack *first)
{
    while (!first->frame->is_own && first->caller->depth && !first->caller->frame->is_own)
        first = first->caller;
    return first;
}

static void explain_stack(struct page *page, const struct stack *stack)
{
    size_t hidden = start_up_depth(stack), rows = 0;
    bool has_own = stack->depth && (stack->frame->is_own || end_of_framework(stack)->depth > 1);
    for (const struct stack *at = stack; at->depth > hidden; at = at->caller) {
        begin_row(page, rows ? "" : "stack");
        if (rows++ == FRAMES_SHOWN && at->depth - hidden > 1) {
            say(page, STYLE_FAINT, "... %zu more frames", at->depth - hidden);
            end_line(page);
            return;
        }
        /* The outermost frame of a framework is what the user's code called. */
        const struct stack *last = has_own ? end_of_framework(at) : at;
        if (last != at)
            say(page, STYLE_FAINT, "... %zu framework frames, from ", at->depth - last->depth + 1);
        say_frame(page, has_own && !last->frame->is_own ? STYLE_FAINT : STYLE_PLAIN, last->frame);
        end_line(page);
        at = last;
    }
}

const char *explain_acceptance(const struct finding *finding)
{
    return finding_is_suppressed(finding)     ? finding->acceptance.suppressed.reason
           : finding->acceptance.is_baselined ? "in the baseline"
                                              : "";
}

static void explain_fix(struct page *page, const struct finding *finding)
{
    text_row(page, "fix", finding->advice);
    text_row(page, "comment", finding->ignore_hint);
    text_row(page, "accepted", explain_acceptance(finding));
}

void explain_heading(struct page *page, const struct finding *finding)
{
    enum style style = (enum style)finding->level;
    bool is_unchecked = finding_is_unchecked(finding);
    if (!is_unchecked || *location_path(finding->id.location)) {
        say_place(page, STYLE_STRONG, finding->id.location);
        say(page, STYLE_PLAIN, ": ");
    }
    say(page, style, "%s:", is_unchecked ? UNCHECKED_RULE : level_name(finding->level));
    say(page, STYLE_STRONG, " %s ", finding->message);
    say(page, style, "[%s]", is_unchecked ? finding->id.operation : finding->id.rule);
    end_line(page);
}

static void explain_opening(struct page *page, const struct finding *finding)
{
    const struct location *location = finding->id.location, *inside = finding->id.inside;
    explain_heading(page, finding);
    page->last_quoted = NULL;
    quote_source(page, location, 0, STYLE_STRONG);
    if (location->is_changed)
        text_row(page, "source", "not quoted: the file has changed since it ran");
    else if (!*location->file && *location->module)
        text_row(page, "source", "unknown: build with -g, or install the debug information");
    if (inside != &location_none) {
        begin_row(page, "inside");
        say(page, STYLE_PLAIN, "the dependency %s: ", finding->dependency);
        say_frame(page, STYLE_PLAIN, inside);
        end_line(page);
        quote_source(page, inside, LABEL_WIDTH, STYLE_PLAIN);
    }
}

void explain_briefly(struct page *page, const struct finding *finding)
{
    explain_opening(page, finding);
    explain_fix(page, finding);
}

void explain_fully(struct page *page, const struct finding *finding)
{
    explain_opening(page, finding);
    explain_operation(page, finding);
    EACH(const struct finding_view, view, finding->views) {
        explain_view(page, view, finding);
    }
    explain_storages(page, finding);
    text_row(page, "witness", finding->witness.text);
    explain_story(page, finding);
    explain_stack(page, finding->stack);
    explain_fix(page, finding);
}
