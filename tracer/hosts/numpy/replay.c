#include "tracer/hosts/numpy/replay.h"

#include <sys/param.h>

#include "tracer/python/stack.h"
#include "tracer/record/operation.h"

static const struct blind_spot no_memory = {"memory", "there was no memory to check an overlapping assignment", ""};

/* ---- The shadow bitmap ---- */

void shadow_free(struct shadow *shadow)
{
    free(shadow->bits);
}

/* Only the bytes that both sides may have matter to one copy. */
static struct ss_span common_span(struct ss_layout to, struct ss_layout from)
{
    struct ss_span a = span_of(to), b = span_of(from);
    return (struct ss_span){MAX(a.begin, b.begin), MIN(a.end, b.end)};
}

/* The bytes of an element, counted from the start of the shadow. */
static struct ss_span clip(const struct shadow *shadow, int64_t address, int64_t bytes)
{
    int64_t begin = address - shadow->span.begin;
    return (struct ss_span){MAX(begin, 0), MIN(begin + bytes, shadow->span.end - shadow->span.begin)};
}

/* The bits of `part` that lie in the same byte of the bitmap as its first. */
static uint8_t first_bits(struct ss_span part)
{
    return (uint8_t)(((1U << MIN(part.end - part.begin, 8)) - 1) << (part.begin & 7));
}

static bool is_overwritten(const struct shadow *shadow, int64_t address, int64_t bytes)
{
    for (struct ss_span part = clip(shadow, address, bytes); shadow->bits && part.begin < part.end;
         part.begin = (part.begin | 7) + 1)
        if (shadow->bits[part.begin >> 3] & first_bits(part))
            return true;
    return false;
}

static void overwrite(struct shadow *shadow, int64_t address, int64_t bytes)
{
    struct ss_span part = clip(shadow, address, bytes);
    if (part.begin < part.end && !shadow->bits &&
        !(shadow->bits = calloc((size_t)(shadow->span.end - shadow->span.begin) / 8 + 1, 1))) {
        report_unchecked(&no_memory, python_stack());
        shadow->span.end = shadow->span.begin;
        return;
    }
    for (; part.begin < part.end; part.begin = (part.begin | 7) + 1)
        shadow->bits[part.begin >> 3] |= first_bits(part);
}

static void end_run(struct shadow *shadow)
{
    overwrite(shadow, shadow->run.begin, shadow->run.end - shadow->run.begin);
    shadow->run.begin = shadow->run.end;
}

void replay_fill(struct shadow *shadow, struct ss_layout to)
{
    struct layout_iterator targets;
    iterator_start(&targets, to);
    for (int64_t left = layout_size(to); left > 0; left--)
        overwrite(shadow, iterator_next(&targets), to.itemsize);
}

static bool replay(struct shadow *shadow, struct ss_layout to, struct layout_iterator *from, bool alike,
                   struct layout_iterator *mask)
{
    struct layout_iterator targets;
    iterator_start(&targets, to);
    for (int64_t left = layout_size(to); left > 0; left--) {
        int64_t target = iterator_next(&targets), source = iterator_next(from);
        if (mask && !*(const char *)iterator_next(mask))
            continue;
        if (!shadow->has_runs || target != shadow->run.end || source != shadow->run_source_end) {
            end_run(shadow);
            shadow->run.begin = target;
        }
        shadow->run.end = target + to.itemsize;
        shadow->run_source_end = source + to.itemsize;
        if (target == source && alike)
            shadow->run.begin = shadow->run.end;
        if (is_overwritten(shadow, source, from->layout.itemsize))
            return true;
    }
    if (!shadow->has_runs)
        end_run(shadow);
    return false;
}

/* ---- Assignments ---- */

/* NumPy copies the value unless both sides are lines that run the same way. With equal strides it picks a safe end. */
static bool is_unguarded(struct ss_layout to, struct ss_layout from)
{
    if (to.rank != 1 || !from.rank || to.sizes[0] < 2)
        return false;
    int64_t write_step = to.strides[0], read_step = from.strides[from.rank - 1];
    return ((write_step < 0) == (read_step < 0) || !write_step || !read_step) &&
           (write_step != read_step || to.itemsize != from.itemsize) && layouts_may_meet(to, from);
}

/* The destination, the value and the mask of an unguarded assignment, in the direction that NumPy picks. */
enum { TO, FROM, MASK, LINE_COUNT };

struct lines {
    int64_t strides[LINE_COUNT];
    struct ss_layout layouts[LINE_COUNT];
};

static void reverse(struct lines *lines)
{
    for (int i = 0; i < LINE_COUNT; i++) {
        lines->layouts[i].offset += (lines->layouts[i].sizes[0] - 1) * lines->strides[i];
        lines->strides[i] = -lines->strides[i];
    }
}

/* It runs up the destination's addresses, unless the value begins below that and reaches past it. */
static bool find_lines(struct ss_layout to, struct ss_layout from, struct ss_layout mask, struct lines *ret)
{
    const struct ss_layout *given[] = {&to, &from, &mask}, *layouts = ret->layouts;
    for (int i = 0; i < LINE_COUNT; i++)
        if (!layout_broadcast(given[i], &to, &ret->strides[i], &ret->layouts[i]))
            return false;
    if (ret->strides[TO] < 0)
        reverse(ret);
    if (layouts[FROM].offset < layouts[TO].offset &&
        layouts[FROM].offset + to.sizes[0] * ret->strides[FROM] > layouts[TO].offset)
        reverse(ret);
    return true;
}

static bool replay_lines(struct shadow *shadow, const struct lines *lines, bool alike, bool has_mask)
{
    struct layout_iterator sources, entries;
    iterator_start(&sources, lines->layouts[FROM]);
    iterator_start(&entries, lines->layouts[MASK]);
    return replay(shadow, lines->layouts[TO], &sources, alike, has_mask ? &entries : NULL);
}

static bool may_read_after_write(struct ss_layout to, struct ss_layout from)
{
    return layout_reads_after_write(&to, &from, SHALLOW_WORK, NULL) != SS_DISJOINT;
}

static OUT_OF_LINE bool line_goes_wrong(struct ss_layout to, struct ss_layout from, bool alike,
                                        const struct ss_layout *mask)
{
    enum { SHORT_LINE = 64 }; /* is replayed sooner than solved */
    struct lines lines;
    if (!may_share_bytes(to, from) || !find_lines(to, from, mask ? *mask : to, &lines))
        return false;
    /* A copy that spreads one of its own elements leaves that one as it was. */
    if (alike && !lines.strides[FROM] && lines.strides[TO] % to.itemsize == 0 &&
        (from.offset - to.offset) % to.itemsize == 0)
        return false;
    if (to.sizes[0] > SHORT_LINE && !may_read_after_write(lines.layouts[TO], lines.layouts[FROM]))
        return false;
    SHADOW(shadow, common_span(to, from));
    return replay_lines(&shadow, &lines, alike, mask);
}

bool assignment_goes_wrong(struct ss_layout to, struct ss_layout from, bool alike, const struct ss_layout *mask)
{
    return is_unguarded(to, from) && line_goes_wrong(to, from, alike, mask);
}

bool replay_assignment(struct shadow *shadow, struct ss_layout to, struct ss_layout from, bool alike)
{
    struct lines lines;
    if (is_unguarded(to, from))
        return find_lines(to, from, to, &lines) && replay_lines(shadow, &lines, alike, false);

    /* The value is copied first, so only earlier assignments can have changed it. */
    int64_t strides[SS_MAX_RANK];
    if (!layout_broadcast(&from, &to, strides, &from))
        return false;
    struct layout_iterator targets, sources;
    iterator_start(&targets, to);
    iterator_start(&sources, from);
    bool may_be_changed = shadow->bits && ss_spans_meet(shadow->span, span_of(from));
    for (int64_t left = may_be_changed ? layout_size(to) : 0; left > 0; left--)
        if (is_overwritten(shadow, iterator_next(&sources), from.itemsize))
            return true;
    for (int64_t left = layout_size(to); left > 0; left--) {
        int64_t target = iterator_next(&targets);
        if (target != iterator_next(&sources) || !alike)
            overwrite(shadow, target, to.itemsize);
    }
    return false;
}

bool replay_flattening(struct shadow *shadow, struct ss_layout to, struct ss_layout from, bool alike)
{
    struct layout_iterator sources;
    iterator_start(&sources, from);
    shadow->has_runs = alike;
    bool goes_wrong = replay(shadow, to, &sources, alike, NULL);
    end_run(shadow);
    shadow->has_runs = false;
    return goes_wrong;
}

/* ---- Other loops ---- */

bool scatter_goes_wrong(struct ss_layout whole, struct selection *to, struct ss_layout from, bool alike,
                        enum copy_order order)
{
    SHADOW(shadow, common_span(whole, from));
    shadow.has_runs = order == IN_RUNS && alike;
    struct layout_iterator sources, again;
    iterator_start(&sources, from);
    iterator_start(&again, from);
    struct ss_layout piece = to->piece;
    for (int64_t position = 0, offset; position < to->set.count && layout_size(from); position++) {
        if (!index_set_offset(&to->set, position, &offset))
            return false; /* NumPy refuses the call */
        piece.offset = to->piece.offset + offset;
        /* A second pass meets all that the first has written. */
        if (replay(&shadow, piece, &sources, alike, NULL) ||
            (order == IN_ANY_ORDER && replay(&shadow, piece, &again, alike, NULL)))
            return true;
    }
    return false;
}

bool mask_goes_wrong(struct ss_layout to, struct ss_layout mask)
{
    if (layout_size(to) != layout_size(mask) || layouts_are_identical(to, mask) || !may_share_bytes(to, mask) ||
        (to.rank == 1 && mask.rank == 1 && !may_read_after_write(to, mask)))
        return false;
    SHADOW(shadow, common_span(to, mask));
    struct layout_iterator targets, entries;
    iterator_start(&targets, to);
    iterator_start(&entries, mask);
    for (int64_t left = layout_size(to); left > 0; left--) {
        int64_t target = iterator_next(&targets), entry = iterator_next(&entries);
        if (is_overwritten(&shadow, entry, 1))
            return true;
        if (*(const char *)entry)
            overwrite(&shadow, target, to.itemsize);
    }
    return false;
}

static bool is_row_major(struct ss_layout layout)
{
    int64_t outer = INT64_MAX;
    for (int dim = 0; dim < layout.rank; dim++) {
        if (layout.sizes[dim] > 1 && labs(layout.strides[dim]) > outer)
            return false;
        outer = layout.sizes[dim] > 1 ? labs(layout.strides[dim]) : outer;
    }
    return true;
}

bool loop_goes_wrong(struct ss_layout to, struct ss_layout from)
{
    int64_t strides[SS_MAX_RANK];
    if (!may_share_bytes(to, from) || !layout_broadcast(&from, &to, strides, &from) ||
        (is_row_major(to) && !may_read_after_write(to, from)))
        return false;
    SHADOW(shadow, common_span(to, from));
    struct layout_iterator sources;
    iterator_start(&sources, from);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the analyzer does not know the cleanup attribute
    return replay(&shadow, to, &sources, false, NULL);
}
