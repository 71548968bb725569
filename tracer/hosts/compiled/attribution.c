#include "tracer/hosts/compiled/attribution.h"

#include "tracer/hosts/compiled/strides.h"

/* The code has the operand's address, and nothing shows which elements it reads. */
enum { MAY_READ = STRIDESCOPE_READ | STRIDESCOPE_PARTIAL | STRIDESCOPE_MAY_OVERLAP | STRIDESCOPE_ESCAPES };

bool have_same_mapping(struct ss_layout a, struct ss_layout b)
{
    if (a.offset != b.offset || a.itemsize != b.itemsize)
        return false;
    if (packing_of(a) == PACKING_ROW_MAJOR && packing_of(b) == PACKING_ROW_MAJOR && layout_size(a) == layout_size(b))
        return true;
    return layouts_are_identical(a, b) ||
           (a.rank == b.rank && memcmp(a.strides, b.strides, (size_t)a.rank * sizeof *a.strides) == 0);
}

/* A host's own operation has been reported, with all that is known of it. */
static bool was_changed_by_code(const struct compiled_operand *operand)
{
    return operand->own.changes.is_any && !operand->facts.is_written_by_host;
}

static bool is_named_like_output(const char *name)
{
    static const char *const beginnings[] = {"out", "dst", "dest", "target", "result"};
    for (size_t i = 0; i < sizeof beginnings / sizeof *beginnings; i++)
        if (strncmp(name, beginnings[i], strlen(beginnings[i])) == 0)
            return true;
    return strcmp(name, "to") == 0;
}

/* For two that both cover all the changes. This decides only how a finding is worded. */
static bool is_likelier_output(struct compiled_call *call, const struct compiled_operand *a,
                               const struct compiled_operand *b)
{
    if (a->facts.is_readonly != b->facts.is_readonly)
        return b->facts.is_readonly;
    if (a->own.bytes != b->own.bytes && call->facts.is_compared)
        return a->own.bytes < b->own.bytes;
    if (!have_same_mapping(layout_of(a), layout_of(b))) {
        compiled_call_name(call);
        if (is_named_like_output(a->name) != is_named_like_output(b->name))
            return is_named_like_output(a->name);
    }
    return a > b;
}

static bool covers_changes_of(const struct compiled_operand *cover, const struct compiled_operand *changed)
{
    return layouts_are_identical(layout_of(cover), layout_of(changed)) ||
           changes_lie_in(&changed->own.changes, changed->buffer.operand.itemsize, layout_of(cover));
}

static bool is_writer(struct compiled_call *call, const struct compiled_operand *operand)
{
    if (!was_changed_by_code(operand))
        return false;
    FOR_EACH_OPERAND(other, call)
        if (was_changed_by_code(other) && operands_may_meet(operand, other) && covers_changes_of(other, operand) &&
            (!covers_changes_of(operand, other) || is_likelier_output(call, other, operand)))
            return false;
    return true;
}

static bool meets_writer(const struct compiled_call *call, const struct compiled_operand *operand)
{
    FOR_EACH_OPERAND(other, call)
        if (other->facts.is_writer && operands_may_meet(operand, other))
            return true;
    return false;
}

/* Generated code is believed where its bytes have not been compared. */
static bool is_presumed_written(const struct compiled_call *call, const struct compiled_operand *operand)
{
    return call->facts.is_generated && operand->own.extent != SNAPSHOT_WHOLE;
}

static unsigned use_of_writer(const struct compiled_call *call, struct compiled_operand *operand)
{
    const struct changes *changes = &operand->own.changes;
    struct ss_layout layout = layout_of(operand);
    bool is_crowded = call->facts.is_crowded;
    if (is_presumed_written(call, operand))
        return STRIDESCOPE_READ | STRIDESCOPE_WRITE | STRIDESCOPE_PARTIAL | STRIDESCOPE_MAY_REPEAT;
    unsigned use = STRIDESCOPE_READ | STRIDESCOPE_WRITE | STRIDESCOPE_ESCAPES | USE_OBSERVED |
                   (snapshot_is_zero(&operand->own) ? USE_WAS_ZERO : 0);
    if (!strides_nest(&layout) && (is_crowded || !call->facts.is_compared || elements_are_all_equal(layout)))
        use |= STRIDESCOPE_MAY_REPEAT;
    if (changes->is_all && !is_crowded)
        return use;
    /* Two outputs that overlap must not be accused over elements that neither has changed. */
    operand->facts.lists_changes = (!is_crowded && (changes->is_complete || !call->facts.is_compared)) ||
                                   (changes->count && meets_writer(call, operand));
    return use | STRIDESCOPE_PARTIAL;
}

static bool differ_only_in_offset(struct ss_layout a, struct ss_layout b)
{
    a.offset = b.offset;
    return layouts_are_identical(a, b);
}

/*
 * A shift is harmless if the output has become just what the input was, or if the code is known to read ahead. Where
 * the two could not be told apart, the writer may really be the input.
 */
static bool is_harmless_shift(const struct compiled_call *call, const struct compiled_operand *input,
                              const struct compiled_operand *writer)
{
    struct ss_layout read = layout_of(input), written = layout_of(writer);
    return differ_only_in_offset(read, written) && writer->own.extent != SNAPSHOT_NONE &&
           ((call->facts.may_read_ahead && call->facts.may_read_ahead(call, read.offset - written.offset)) ||
            snapshot_is_now_at(&input->own, written) || snapshot_is_now_at(&writer->own, read));
}

static bool is_overwritten(const struct compiled_call *call, const struct compiled_operand *input)
{
    FOR_EACH_OPERAND(other, call)
        if (other->facts.is_writer && operands_may_meet(input, other) && !other->facts.is_read_by_host &&
            !have_same_mapping(layout_of(input), layout_of(other)) && !is_harmless_shift(call, input, other))
            return true;
    return false;
}

static unsigned use_of_reader(const struct compiled_call *call, const struct compiled_operand *operand)
{
    const struct operand_facts *facts = &operand->facts;
    /* An operand that a host has read may have been copied, and a library is judged by its own tolerances. */
    bool is_exposed = was_changed_by_code(operand) && !call->facts.tolerates_overlap && !call->facts.is_crowded &&
                      !facts->is_read_by_host && !facts->is_written_by_library && !facts->is_guess &&
                      is_overwritten(call, operand);
    return is_exposed ? STRIDESCOPE_READ | STRIDESCOPE_ESCAPES : MAY_READ;
}

static bool breaks_schema(const struct compiled_call *call, const struct compiled_operand *operand)
{
    if (operand->facts.declared & STRIDESCOPE_WRITE)
        return false;
    FOR_EACH_OPERAND(other, call)
        if (other->facts.declared & STRIDESCOPE_WRITE && operands_may_meet(operand, other))
            return false;
    bool is_changed = operand->own.changes.is_any;
    return operand->facts.is_written_by_host ? is_changed || is_on_device(operand)
                                             : is_changed && !call->facts.is_crowded;
}

void attribute_changes(struct compiled_call *call)
{
    FOR_EACH_OPERAND(operand, call) {
        struct operand_facts *facts = &operand->facts;
        bool is_surprise = facts->declared && breaks_schema(call, operand);
        facts->is_undeclared_write = is_surprise && call->facts.has_binding_schema;
        facts->is_writer =
            is_presumed_written(call, operand) || ((!facts->declared || is_surprise) && is_writer(call, operand));
    }
    FOR_EACH_OPERAND(operand, call)
        operand->buffer.operand.use =
            (uint16_t)(operand->facts.is_writer ? use_of_writer(call, operand) : use_of_reader(call, operand));
}
