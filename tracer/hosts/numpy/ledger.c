#include "tracer/hosts/numpy/ledger.h"

#include <stdlib.h>

#include "tracer/hosts/numpy/tolerances.h"
#include "tracer/python/stack.h"
#include "tracer/record/operation.h"

static const struct blind_spot no_memory = {"memory", "there was no memory to check an overlapping assignment", "",
                                            true};

void ledger_free(struct ledger *ledger)
{
    free(ledger->bits);
}

/* The bytes of an element, counted from the start of the ledger. */
static struct ss_span clip(const struct ledger *ledger, int64_t address, int64_t bytes)
{
    int64_t begin = address - ledger->span.begin, length = ledger->span.end - ledger->span.begin;
    return (struct ss_span){begin > 0 ? begin : 0, begin + bytes < length ? begin + bytes : length};
}

static bool is_overwritten(const struct ledger *ledger, int64_t address, int64_t bytes)
{
    struct ss_span part = clip(ledger, address, bytes);
    for (int64_t byte = part.begin; ledger->bits && byte < part.end; byte++)
        if (ledger->bits[byte >> 3] >> (byte & 7) & 1)
            return true;
    return false;
}

static void overwrite(struct ledger *ledger, int64_t address, int64_t bytes)
{
    struct ss_span part = clip(ledger, address, bytes);
    if (part.begin < part.end && !ledger->bits &&
        !(ledger->bits = calloc((size_t)(ledger->span.end - ledger->span.begin) / 8 + 1, 1))) {
        report_unchecked(&no_memory, python_stack());
        ledger->span.end = ledger->span.begin;
        return;
    }
    for (int64_t byte = part.begin; byte < part.end; byte++)
        ledger->bits[byte >> 3] |= (uint8_t)(1 << (byte & 7));
}

static void end_run(struct ledger *ledger)
{
    overwrite(ledger, ledger->run.begin, ledger->run.end - ledger->run.begin);
    ledger->run.begin = ledger->run.end;
}

void ledger_fill(struct ledger *ledger, struct ss_layout to)
{
    struct walk targets;
    walk_start(&targets, to);
    for (int64_t left = layout_size(to); left > 0; left--)
        overwrite(ledger, walk_next(&targets), to.itemsize);
}

/* An element that is copied onto itself stays as it was. */
static bool replay(struct ledger *ledger, struct ss_layout to, struct walk *from, bool alike, struct walk *mask)
{
    struct walk targets;
    walk_start(&targets, to);
    for (int64_t left = layout_size(to); left > 0; left--) {
        int64_t target = walk_next(&targets), source = walk_next(from);
        if (mask && !*(const char *)walk_next(mask))
            continue;
        if (!ledger->has_runs || target != ledger->run.end || source != ledger->run_source_end) {
            end_run(ledger);
            ledger->run.begin = target;
        }
        ledger->run.end = target + to.itemsize;
        ledger->run_source_end = source + to.itemsize;
        if (target == source && alike)
            ledger->run.begin = ledger->run.end;
        if (is_overwritten(ledger, source, from->layout.itemsize))
            return true;
    }
    if (!ledger->has_runs)
        end_run(ledger);
    return false;
}

static bool is_line(struct ss_layout to, struct ss_layout from)
{
    return to.rank == 1 && (!from.rank || (to.strides[0] < 0) == (from.strides[from.rank - 1] < 0) || !to.strides[0] ||
                            !from.strides[from.rank - 1]);
}

/* Whether each element is read before the writes get to it, in the direction that NumPy picks. */
static bool reads_keep_ahead(struct ss_layout to, struct ss_layout from)
{
    int64_t write_step = to.strides[0], read_step = from.strides[from.rank - 1];
    if (to.itemsize != from.itemsize || write_step == read_step)
        return to.itemsize == from.itemsize;
    if (write_step < to.itemsize || read_step < to.itemsize || from.sizes[from.rank - 1] == 1)
        return false;
    return from.offset >= to.offset ? read_step > write_step : read_step < write_step;
}

bool assignment_is_unguarded(struct ss_layout to, struct ss_layout from)
{
    return is_line(to, from) && from.rank && to.sizes[0] > 1 && !reads_keep_ahead(to, from) &&
           is_unguarded(LOOP_LINE) && layouts_may_meet(to, from);
}

static void turn_round(struct grid *lines, int count)
{
    for (struct grid *line = lines; line < lines + count; line++) {
        line->offset += (line->sizes[0] - 1) * line->strides[0];
        line->strides[0] = -line->strides[0];
    }
}

/* The input was copied first, so only earlier assignments can have changed it. */
static bool assign_guarded(struct ledger *ledger, struct ss_layout to, struct ss_layout from, bool alike)
{
    struct walk targets, sources;
    walk_start(&targets, to);
    walk_start(&sources, from);
    bool may_be_changed = ledger->bits && ss_spans_meet(ledger->span, span_of(from));
    for (int64_t left = may_be_changed ? layout_size(to) : 0; left > 0; left--)
        if (is_overwritten(ledger, walk_next(&sources), from.itemsize))
            return true;
    for (int64_t left = ss_spans_meet(ledger->span, span_of(to)) ? layout_size(to) : 0; left > 0; left--) {
        int64_t target = walk_next(&targets);
        if (target != walk_next(&sources) || !alike)
            overwrite(ledger, target, to.itemsize);
    }
    return false;
}

OUT_OF_LINE bool ledger_assign(struct ledger *ledger, struct ss_layout to, struct ss_layout from, bool alike,
                               const struct ss_layout *mask)
{
    enum { TO, FROM, MASK };
    struct grid lines[3];
    if (!grid_broadcast(to, to, &lines[TO]) || !grid_broadcast(from, to, &lines[FROM]) ||
        !grid_broadcast(mask ? *mask : to, to, &lines[MASK]))
        return false;
    if (!assignment_is_unguarded(to, from))
        return assign_guarded(ledger, to, grid_layout(&lines[FROM]), alike);

    /* It runs up the destination's addresses, unless the source begins below that and reaches past it. */
    if (lines[TO].strides[0] < 0)
        turn_round(lines, 3);
    if (lines[FROM].offset < lines[TO].offset &&
        lines[FROM].offset + to.sizes[0] * lines[FROM].strides[0] > lines[TO].offset)
        turn_round(lines, 3);
    struct walk sources, entries;
    walk_start(&sources, grid_layout(&lines[FROM]));
    walk_start(&entries, grid_layout(&lines[MASK]));
    return replay(ledger, grid_layout(&lines[TO]), &sources, alike, mask ? &entries : NULL);
}

bool ledger_scatter(struct ledger *ledger, const struct picks *to, struct ss_layout from, bool alike, enum pace pace)
{
    struct walk sources, again;
    walk_start(&sources, from);
    walk_start(&again, from);
    struct ss_layout piece = to->piece;
    ledger->has_runs = pace == IN_RUNS && alike;
    bool goes_wrong = false;
    for (size_t i = 0; i < to->count && layout_size(from) && !goes_wrong; i++) {
        piece.offset = to->piece.offset + to->offsets[i];
        /* A second pass meets all that the first has written. */
        goes_wrong = replay(ledger, piece, &sources, alike, NULL) ||
                     (pace == IN_ANY_ORDER && replay(ledger, piece, &again, alike, NULL));
    }
    end_run(ledger);
    ledger->has_runs = false;
    return goes_wrong;
}

bool ledger_follow_mask(struct ledger *ledger, struct ss_layout to, struct ss_layout mask)
{
    struct walk targets, entries;
    walk_start(&targets, to);
    walk_start(&entries, mask);
    for (int64_t left = layout_size(to) == layout_size(mask) ? layout_size(to) : 0; left > 0; left--) {
        int64_t target = walk_next(&targets), entry = walk_next(&entries);
        if (is_overwritten(ledger, entry, 1))
            return true;
        if (*(const char *)entry)
            overwrite(ledger, target, to.itemsize);
    }
    return false;
}
