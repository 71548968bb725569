#include "tracer/hosts/compiled/strides.h"

#include <sys/param.h>

#include "tracer/hosts/compiled/budget.h"

enum { MOST_TRIED_ELEMENTS = 1 << 14, MOST_LISTED_STRIDES = 16 };

enum packing packing_of(struct ss_layout layout)
{
    int64_t packed = layout.itemsize;
    bool is_row_major = true, has_negative = false;
    for (int dim = layout.rank - 1; dim >= 0; packed = saturated_product(packed, layout.sizes[dim--])) {
        is_row_major &= layout.sizes[dim] == 1 || layout.strides[dim] == packed;
        has_negative |= layout.sizes[dim] > 1 && layout.strides[dim] < 0;
    }
    if (is_row_major)
        return PACKING_ROW_MAJOR;
    struct ss_span span = span_of(layout);
    return !has_negative && span.end - span.begin == packed && strides_nest(&layout) ? PACKING_PERMUTED
                                                                                     : PACKING_STRIDED;
}

static int innermost_dim(struct ss_layout layout)
{
    int dim = layout.rank - 1;
    while (dim > 0 && layout.sizes[dim] == 1)
        dim--;
    return dim;
}

/* Code that is told the distance between rows often takes it for granted that each row is packed. */
static bool has_gaps_within_rows(struct ss_layout layout)
{
    int dim = innermost_dim(layout);
    return dim > 0 && layout.strides[dim] > layout.itemsize && layout_size(layout) > layout.sizes[dim];
}

static struct ss_layout assume(struct ss_layout layout, int assumption, int64_t *strides)
{
    int64_t packed = layout.itemsize;
    for (int dim = layout.rank - 1; dim >= 0; packed = saturated_product(packed, layout.sizes[dim--]))
        strides[dim] = assumption == ASSUMES_PACKED || dim >= innermost_dim(layout) ? packed : layout.strides[dim];
    layout.strides = strides;
    return layout;
}

struct ss_layout assumed_layout(const struct compiled_operand *operand, int64_t *strides)
{
    const struct operand_facts *facts = &operand->facts;
    struct ss_layout layout = assume(layout_of(operand), facts->assumed_layout, strides);
    for (int dim = 0; facts->assumed_strides && dim < layout.rank; dim++)
        strides[dim] = facts->assumed_strides[dim] / facts->assumed_itemsize * layout.itemsize;
    return layout;
}

/* What of an assumed layout lies in the storage. `room` must last as long as the result. */
static struct ss_layout readable_part(const struct compiled_operand *operand, int assumption, int64_t *room)
{
    const struct operand_record *record = &operand->buffer.operand;
    struct ss_layout layout = layout_of(operand);
    if (assumption == ASSUMES_PACKED_ROWS)
        return assume(layout, assumption, room);
    int64_t end = MIN(packed_span(layout).end, (int64_t)(record->data + record->storage_bytes));
    /* Borrowed memory is known only as far as the view reaches. */
    end = record->storage_flags & STORAGE_BORROWED ? MIN(end, span_of(layout).end) : end;
    room[0] = MIN(end - layout.offset, SNAPSHOT_BYTES) / MAX(layout.itemsize, 1);
    room[1] = layout.itemsize;
    return (struct ss_layout){layout.offset, layout.itemsize, 1, room, room + 1};
}

bool strides_take_snapshots(struct compiled_operand *operand)
{
    int64_t room[SS_MAX_RANK];
    for (int assumption = 0; assumption <= has_gaps_within_rows(layout_of(operand)); assumption++) {
        struct ss_layout part = readable_part(operand, assumption, room);
        if (operand_can_be_read(operand, part) && !snapshot_take(&operand->assumed[assumption], part))
            return false;
    }
    return true;
}

static bool some_operand_holds(const struct compiled_call *call, int64_t address)
{
    FOR_EACH_OPERAND(operand, call)
        if (!is_on_device(operand) && layout_holds(layout_of(operand), address))
            return true;
    return false;
}

static void note(struct compiled_operand *operand, enum stride_evidence evidence, int assumption, int64_t address)
{
    operand->facts.evidence = evidence;
    operand->facts.assumed_layout = assumption;
    operand->facts.stray_byte = address - layout_of(operand).offset;
}

/* Code that knows the strides may write around a view on purpose, but it would also reach the far end of the view. */
static void find_changed_gap(const struct compiled_call *call, struct compiled_operand *operand, int assumption)
{
    struct snapshot *snapshot = &operand->assumed[assumption];
    int64_t room[SS_MAX_RANK], itemsize = operand->buffer.operand.itemsize, tried = 0;
    if (snapshot->extent == SNAPSHOT_NONE ||
        !changes_lie_in(&operand->own.changes, itemsize, assume(layout_of(operand), assumption, room)))
        return;
    struct ss_layout part = readable_part(operand, assumption, room);
    if (!operand_can_be_read(operand, part))
        return;
    snapshot_compare(snapshot, part);
    const struct changes *changes = &snapshot->changes;
    for (const struct ss_span *run = changes->runs; run < changes->runs + changes->count; run++) {
        /* A long row of the view's own may come first. */
        for (int64_t at = run->begin, step = itemsize; at < run->end && tried++ < MOST_TRIED_ELEMENTS; at += step) {
            if (!some_operand_holds(call, at)) {
                note(operand, STRIDES_CHANGED_GAP, assumption, at);
                return;
            }
            struct ss_layout layout = layout_of(operand);
            int dim = innermost_dim(layout);
            if (at == layout.offset && layout.strides[dim] == itemsize)
                at += (layout.sizes[dim] - 1) * itemsize;
        }
    }
}

void strides_follow_access(struct stray_accesses *strays, struct ss_layout layout, int64_t address, bool is_store)
{
    int64_t room[SS_MAX_RANK];
    bool is_own = layout_holds(layout, address);
    for (int assumption = 0; assumption <= has_gaps_within_rows(layout); assumption++) {
        struct stray_access *stray = &strays->by_assumption[assumption];
        bool is_assumed = layout_holds(assume(layout, assumption, room), address);
        stray->is_refuted |= is_own && !is_assumed;
        if (is_assumed && !is_own && (!stray->address || (is_store && !stray->is_store)))
            *stray = (struct stray_access){address, is_store, stray->is_refuted};
    }
}

void strides_judge_accesses(struct compiled_operand *operand, const struct stray_accesses *strays)
{
    for (int assumption = 0; assumption < ASSUMED_LAYOUTS && !operand->facts.evidence; assumption++) {
        const struct stray_access *stray = &strays->by_assumption[assumption];
        if (stray->address && !stray->is_refuted)
            note(operand, stray->is_store ? STRIDES_STORES_GAP : STRIDES_LOADS_GAP, assumption, stray->address);
    }
}

void strides_note_same_offsets(struct compiled_operand *a, struct compiled_operand *b)
{
    struct ss_layout first = layout_of(a), second = layout_of(b);
    if (first.rank != second.rank || memcmp(first.sizes, second.sizes, (size_t)first.rank * sizeof *first.sizes) != 0 ||
        packing_of(first) == PACKING_STRIDED || packing_of(second) == PACKING_STRIDED)
        return;
    bool differ = false;
    for (int dim = 0; dim < first.rank; dim++)
        differ |= first.sizes[dim] > 1 && first.strides[dim] / first.itemsize != second.strides[dim] / second.itemsize;
    struct compiled_operand *odd = packing_of(first) == PACKING_PERMUTED ? a : b;
    if (!differ || odd->facts.evidence)
        return;
    odd->facts.evidence = STRIDES_OTHER_ORDER;
    odd->facts.assumed_strides = (odd == a ? second : first).strides;
    odd->facts.assumed_itemsize = (odd == a ? second : first).itemsize;
}

bool call_has_number(const struct compiled_call *call, int64_t number)
{
    for (int i = 0; i < call->facts.number_count; i++)
        if (call->numbers[i] == number)
            return true;
    return false;
}

static bool is_told_size(const struct compiled_call *call, struct ss_layout layout)
{
    bool has_each = true;
    for (int dim = 0; dim < layout.rank; dim++)
        has_each &= layout.sizes[dim] == 1 || call_has_number(call, layout.sizes[dim]);
    return has_each || call_has_number(call, layout_size(layout)) ||
           call_has_number(call, saturated_product(layout_size(layout), layout.itemsize));
}

/* In elements or bytes, as the product of two numbers, or as the padding between rows. */
static bool is_told_stride(const struct compiled_call *call, struct ss_layout layout, int dim)
{
    int64_t bytes = layout.strides[dim], elements = bytes / MAX(layout.itemsize, 1);
    if (call_has_number(call, bytes) || call_has_number(call, elements) ||
        (dim + 1 < layout.rank && call_has_number(call, elements - layout.sizes[dim + 1])))
        return true;
    for (int i = 0; dim + 2 < layout.rank && i < call->facts.number_count; i++)
        if (call->numbers[i] > 1 && elements % call->numbers[i] == 0 &&
            call_has_number(call, elements / call->numbers[i]))
            return true;
    return false;
}

/* Whether the dimension just continues the items, or another dimension. */
static bool stride_follows_from_sizes(struct ss_layout layout, int dim)
{
    for (int other = 0; other < layout.rank; other++)
        if (other != dim && layout.sizes[other] > 1 && layout.strides[other] &&
            layout.strides[dim] == saturated_product(layout.strides[other], layout.sizes[other]))
            return true;
    return layout.strides[dim] == layout.itemsize;
}

bool strides_are_untold(const struct compiled_call *call, const struct compiled_operand *operand)
{
    struct ss_layout layout = layout_of(operand);
    for (int dim = 0; dim < layout.rank; dim++)
        if (layout.sizes[dim] > 1 && !stride_follows_from_sizes(layout, dim) && !is_told_stride(call, layout, dim))
            return is_told_size(call, layout);
    return false;
}

static bool may_get_strides_otherwise(const struct compiled_call *call)
{
    FOR_EACH_OPERAND(operand, call) {
        unsigned kind = operand->buffer.operand.kind;
        if ((kind == STRIDESCOPE_INT || kind == STRIDESCOPE_UINT) && operand->buffer.operand.itemsize >= 4 &&
            packing_of(layout_of(operand)) == PACKING_ROW_MAJOR &&
            layout_size(layout_of(operand)) <= MOST_LISTED_STRIDES)
            return true;
    }
    return call->facts.has_unknown_arguments || call->facts.site->knows_strides;
}

bool strides_are_partly_told(const struct compiled_call *call, struct ss_layout layout)
{
    for (int dim = 0; dim < layout.rank; dim++)
        if (layout.sizes[dim] > 1 && layout.strides[dim] != layout.itemsize && is_told_stride(call, layout, dim))
            return true;
    return false;
}

/* An operation on one flat length cannot know the order of either. */
static void find_other_order(const struct compiled_call *call, struct compiled_operand *operand)
{
    struct ss_layout layout = layout_of(operand);
    if (!is_told_size(call, layout) || strides_are_partly_told(call, layout))
        return;
    FOR_EACH_OPERAND(other, call)
        if (other != operand && other->facts.is_bare_address && !other->facts.is_guess &&
            !strides_are_partly_told(call, layout_of(other)))
            strides_note_same_offsets(operand, other);
}

static void judge_by_arguments(struct compiled_call *call, struct compiled_operand *operand, enum packing packing)
{
    /* Such code has its strides built in. */
    const struct changes *changes = &operand->own.changes;
    struct ss_span packed = packed_span(layout_of(operand));
    if (changes->count && (changes->runs->begin < packed.begin || changes->last >= packed.end))
        call->facts.site->knows_strides = true;
    if (may_get_strides_otherwise(call))
        return;
    if (packing == PACKING_PERMUTED)
        find_other_order(call, operand);
    else if (strides_are_untold(call, operand))
        operand->facts.evidence = STRIDES_UNTOLD;
}

void strides_find_evidence(struct compiled_call *call)
{
    FOR_EACH_OPERAND(operand, call) {
        const struct operand_facts *facts = &operand->facts;
        enum packing packing = packing_of(layout_of(operand));
        if (packing == PACKING_ROW_MAJOR || facts->is_guess || facts->is_gone)
            continue;
        for (int assumption = 0; assumption < ASSUMED_LAYOUTS && !facts->evidence; assumption++)
            if (!call->facts.is_crowded && !facts->has_busy_gaps)
                find_changed_gap(call, operand, assumption);
        if (facts->is_bare_address && !facts->evidence)
            judge_by_arguments(call, operand, packing);
    }
}
