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

static bool same_line(const json_t *a, const json_t *b)
{
    return number_of(a, "line") && number_of(a, "line") == number_of(b, "line") &&
           g_str_equal(frame_path(a), frame_path(b));
}

/* A line is not quoted twice in a row. */
static void quote_source(struct page *page, const json_t *location, int indent, enum style style)
{
    const char *source = text_of(location, "source");
    source += strspn(source, " \t\f");
    if (!*source || same_line(location, page->last_quoted))
        return;
    page->last_quoted = location;
    bool cut = g_utf8_strlen(source, -1) > SOURCE_SHOWN;
    size_t length = cut ? (size_t)(g_utf8_offset_to_pointer(source, SOURCE_SHOWN) - source) : strlen(source);
    say(page, STYLE_FAINT, "%*" PRId64 " | ", indent + LABEL_WIDTH, number_of(location, "line"));
    say(page, style, "%.*s%s", (int)length, source, cut ? " ..." : "");
    end_line(page);
}

/* Ends a row with " by OPERATION at PLACE", and quotes that line unless it is the finding's own. */
static void end_with_origin(struct page *page, const char *operation, const json_t *location, const json_t *finding)
{
    if (*operation)
        say(page, STYLE_PLAIN, " by %s", operation);
    if (*frame_path(location)) {
        say(page, STYLE_PLAIN, " at ");
        say_place(page, STYLE_PLAIN, location);
    }
    end_line(page);
    if (!same_line(location, json_object_get(finding, "location")))
        quote_source(page, location, LABEL_WIDTH, STYLE_PLAIN);
}

static void origin_row(struct page *page, const char *verb, const json_t *thing, const json_t *finding)
{
    const json_t *location = json_object_get(thing, "made_at");
    if (!*text_of(thing, "made_by") && !*frame_path(location))
        return;
    begin_row(page, "");
    say(page, STYLE_PLAIN, "%s", verb);
    end_with_origin(page, text_of(thing, "made_by"), location, finding);
}

/* Sorted ranks as ranges: "0-3, 7". */
static void say_ranks(struct page *page, const json_t *ranks)
{
    size_t count = json_array_size(ranks);
    for (size_t first = 0, last; first < count; first = last + 1) {
        json_int_t from = json_integer_value(json_array_get(ranks, first)), to = from;
        for (last = first; json_integer_value(json_array_get(ranks, last + 1)) == to + 1; last++)
            to++;
        say(page, STYLE_PLAIN, "%s%lld", first ? ", " : count == 1 ? ", on rank " : ", on ranks ", from);
        if (to > from)
            say(page, STYLE_PLAIN, "-%lld", to);
    }
}

static void explain_operation(struct page *page, const json_t *finding)
{
    const char *operation = text_of(finding, "operation");
    begin_row(page, *operation ? "operation" : "seen");
    say(page, STYLE_PLAIN, "%s%s", operation, *operation ? ", " : "");
    if (number_of(finding, "count") == 1)
        say(page, STYLE_PLAIN, "once");
    else
        say_count(page, STYLE_PLAIN, number_of(finding, "count"), "time");
    say_ranks(page, json_object_get(finding, "ranks"));
    end_line(page);

    FOR_EACH(test, json_object_get(finding, "tests")) {
        text_row(page, test_index ? "" : "in test", test_index < TESTS_SHOWN ? json_string_value(test) : "and others");
        if (test_index == TESTS_SHOWN)
            break;
    }
}

static void explain_view(struct page *page, const json_t *view, const json_t *finding)
{
    const char *role = text_of(view, "role"), *name = text_of(view, "name"), *label = text_of(view, "label");
    begin_row(page, g_str_equal(role, "write") ? "writes" : g_str_equal(role, "read") ? "reads" : "view");
    say(page, STYLE_PLAIN, "%s", name);
    if (*label)
        say(page, STYLE_PLAIN, "%s\"%s\"", *name ? " " : "", label);
    if (*name || *label)
        say(page, STYLE_PLAIN, ": ");
    say_layout(page, view);
    if (length_of(finding, "storages") > 1)
        say(page, STYLE_PLAIN, ", in storage %" PRId64, number_of(view, "storage") + 1);
    end_line(page);
    origin_row(page, "made", view, finding);
}

/* Says so if storage `index` begins inside another. Of two that begin together, the second says it. */
static void say_twin(struct page *page, const json_t *storages, size_t index)
{
    const json_t *storage = json_array_get(storages, index);
    FOR_EACH(other, storages) {
        uint64_t distance = (uint64_t)number_of(storage, "start") - (uint64_t)number_of(other, "start");
        if (distance < (uint64_t)number_of(other, "bytes") && (distance || other_index < index) &&
            g_str_equal(text_of(storage, "device"), text_of(other, "device"))) {
            say(page, STYLE_PLAIN, ", at byte %" PRIu64 " of storage %zu", distance, other_index + 1);
            return;
        }
    }
}

static void explain_storages(struct page *page, const json_t *finding)
{
    FOR_EACH(storage, json_object_get(finding, "storages")) {
        g_autofree char *numbered = g_strdup_printf("storage %zu", storage_index + 1);
        g_autofree char *size = g_format_size_full(number_of(storage, "bytes"), G_FORMAT_SIZE_IEC_UNITS);
        begin_row(page, length_of(finding, "storages") > 1 ? numbered : "storage");
        say(page, STYLE_PLAIN, "%s on %s", size, text_of(storage, "device"));
        say_twin(page, json_object_get(finding, "storages"), storage_index);
        say(page, STYLE_PLAIN, ", %s", flag_of(storage, "borrowed") ? "borrowed" : "allocated");
        end_with_origin(page, text_of(storage, "made_by"), json_object_get(storage, "made_at"), finding);
    }
}

static void explain_story(struct page *page, const json_t *finding)
{
    FOR_EACH(step, json_object_get(finding, "story")) {
        const json_t *location = json_object_get(step, "location");
        const char *text = text_of(step, "text"), *operation = text_of(step, "operation");
        begin_row(page, step_index ? "" : "story");
        say(page, STYLE_PLAIN, "%zu. ", step_index + 1);
        say_place(page, STYLE_PLAIN, location);
        say(page, STYLE_PLAIN, ": %s", text);
        if (!strstr(text, operation))
            say(page, STYLE_FAINT, " (%s)", operation);
        if (json_object_get(step, "thread") && !strstr(text, "thread"))
            say(page, STYLE_FAINT, " (thread %" PRId64 ")", number_of(step, "thread"));
        end_line(page);
        quote_source(page, location, LABEL_WIDTH, STYLE_PLAIN);
    }
}

/* How many frames from `first` on are not the user's. */
static size_t framework_run(const json_t *stack, size_t first)
{
    size_t end = first;
    while (end < json_array_size(stack) && !flag_of(json_array_get(stack, end), "own"))
        end++;
    return end - first;
}

static void say_frame(struct page *page, enum style style, const json_t *frame)
{
    if (*text_of(frame, "function"))
        say(page, style, "%s at ", text_of(frame, "function"));
    say_place(page, style, frame);
}

/* Outside the user's outermost line there is only start-up code. */
static size_t useful_depth(const json_t *stack)
{
    size_t depth = json_array_size(stack);
    FOR_EACH(frame, stack) {
        if (flag_of(frame, "own") && number_of(frame, "line"))
            depth = frame_index + 1;
    }
    return depth;
}

static void explain_stack(struct page *page, const json_t *stack)
{
    size_t depth = useful_depth(stack);
    bool has_own = framework_run(stack, 0) < depth;
    for (size_t at = 0, rows = 0; at < depth; rows++) {
        size_t folded = has_own ? framework_run(stack, at) : 0;
        begin_row(page, at ? "" : "stack");
        if (rows == FRAMES_SHOWN && depth - at > 1) {
            say(page, STYLE_FAINT, "... %zu more frames", depth - at);
            at = depth;
        } else if (folded > 1) {
            /* The outermost frame of the run is what the user's code called. */
            at += folded;
            say(page, STYLE_FAINT, "... %zu framework frames, from ", folded);
            say_frame(page, STYLE_FAINT, json_array_get(stack, at - 1));
        } else {
            say_frame(page, folded ? STYLE_FAINT : STYLE_PLAIN, json_array_get(stack, at++));
        }
        end_line(page);
    }
}

static void explain_fix(struct page *page, const json_t *finding)
{
    const json_t *suppressed = json_object_get(finding, "suppressed");
    text_row(page, "fix", text_of(finding, "fix"));
    text_row(page, "comment", text_of(finding, "ignore_hint"));
    if (suppressed)
        text_row(page, "accepted", text_of(suppressed, "reason"));
    else if (flag_of(finding, "baselined"))
        text_row(page, "accepted", "in the baseline");
}

void explain_heading(struct page *page, const json_t *finding)
{
    enum style style = (enum style)finding_level(finding);
    say_place(page, STYLE_STRONG, json_object_get(finding, "location"));
    say(page, STYLE_PLAIN, ": ");
    say(page, style, "%s:", text_of(finding, "level"));
    say(page, STYLE_STRONG, " %s ", text_of(finding, "message"));
    say(page, style, "[%s]", text_of(finding, "rule"));
    end_line(page);
}

static void explain_opening(struct page *page, const json_t *finding)
{
    const json_t *location = json_object_get(finding, "location");
    explain_heading(page, finding);
    page->last_quoted = NULL;
    quote_source(page, location, 0, STYLE_STRONG);
    if (flag_of(location, "changed"))
        text_row(page, "source", "not quoted: the file has changed since it ran");
    else if (!*text_of(location, "file") && *text_of(location, "module"))
        text_row(page, "source", "unknown: build with -g, or install the debug information");
}

void explain_briefly(struct page *page, const json_t *finding)
{
    explain_opening(page, finding);
    explain_fix(page, finding);
}

void explain_fully(struct page *page, const json_t *finding)
{
    explain_opening(page, finding);
    explain_operation(page, finding);
    FOR_EACH(view, json_object_get(finding, "views")) {
        explain_view(page, view, finding);
    }
    explain_storages(page, finding);
    text_row(page, "witness", text_of(json_object_get(finding, "witness"), "text"));
    explain_story(page, finding);
    explain_stack(page, json_object_get(finding, "stack"));
    explain_fix(page, finding);
}

void explain_unchecked(struct page *page, const json_t *entry)
{
    const json_t *location = json_object_get(entry, "location");
    if (*frame_path(location)) {
        say_place(page, STYLE_STRONG, location);
        say(page, STYLE_PLAIN, ": ");
    }
    say(page, STYLE_PLAIN, "%s", text_of(entry, "message"));
    if (number_of(entry, "count") > 1) {
        say(page, STYLE_PLAIN, " (");
        say_count(page, STYLE_PLAIN, number_of(entry, "count"), "time");
        say(page, STYLE_PLAIN, ")");
    }
    if (*text_of(entry, "advice")) {
        end_line(page);
        say(page, STYLE_PLAIN, "  %s", text_of(entry, "advice"));
    }
}
