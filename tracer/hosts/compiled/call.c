#include "tracer/hosts/compiled/call.h"

#include <errno.h>

#include "tracer/hosts/compiled/attribution.h"
#include "tracer/hosts/compiled/budget.h"
#include "tracer/hosts/compiled/lifelines.h"
#include "tracer/hosts/compiled/nesting.h"
#include "tracer/hosts/compiled/strides.h"
#include "tracer/process/test_name.h"
#include "tracer/python/marks.h"
#include "tracer/python/stack.h"
#include "tracer/record/checksum.h"
#include "tracer/record/definitions.h"

/* A larger operand is often a mapped file, which must not be read ahead of the program. */
enum { MOST_COMPARED_BYTES = 1 << 30 };
enum { FIRST_CAPACITY = 8, BYTES_PER_PROBE = 1 << 12 };

static const struct blind_spot no_memory = {"memory", "there was no memory to check a call into compiled code", ""};
static const struct blind_spot on_device = {
    "compiled", "compiled code got the address of device memory, and what it wrote there is not known",
    "Register it as a custom operator, whose schema says what it writes, or run the code once on the CPU."};
static const struct blind_spot too_large = {"compiled", "compiled code got an operand that was too large to compare",
                                            "Run the code once on operands of at most 1 GiB."};
static const struct blind_spot unreadable = {
    "compiled", "compiled code got an operand of which a part cannot be read, so it was not compared",
    "Pass a slice that leaves out what is protected, unmapped or past the end of its file."};

/* Most threads make one call at a time, so one is kept for the next. */
static struct compiled_call *_Atomic spare;

struct compiled_call *compiled_call_create(uint64_t identity, call_namer *find_names, const void *callee)
{
    struct compiled_call *call = atomic_exchange(&spare, NULL) ?: calloc(1, sizeof *call);
    if (call)
        call->facts = (struct call_facts){identity, find_names, callee};
    else
        report_unchecked(&no_memory, python_stack());
    return call;
}

static void drop_snapshots(struct compiled_operand *operand)
{
    snapshot_free(&operand->own);
    for (int i = 0; i < ASSUMED_LAYOUTS; i++)
        snapshot_free(&operand->assumed[i]);
}

void compiled_call_free(struct compiled_call *call)
{
    FOR_EACH_OPERAND(operand, call) {
        if (operand->own.extent == SNAPSHOT_WHOLE)
            drop_snapshots(operand);
        if (operand->facts.owns_object)
            py.Py_DecRef(operand->object);
    }
    struct compiled_call *surplus = atomic_exchange(&spare, call);
    if (surplus) {
        free(surplus->operands);
        free(surplus);
    }
}

/* It counts once `count` is raised. */
static struct compiled_operand *next_operand(struct compiled_call *call, const struct array_type *type)
{
    if (call->facts.count == MOST_OPERANDS)
        return NULL;
    if (call->facts.count == call->capacity) {
        int capacity = call->capacity ? 2 * call->capacity : FIRST_CAPACITY;
        struct compiled_operand *grown = realloc(call->operands, (size_t)capacity * sizeof *grown);
        if (!grown) {
            report_unchecked(&no_memory, python_stack());
            return NULL;
        }
        call->operands = grown;
        call->capacity = capacity;
    }
    struct compiled_operand *operand = &call->operands[call->facts.count];
    operand->type = type;
    operand->object = NULL;
    operand->facts = (struct operand_facts){.position = -1};
    snapshot_init(&operand->own);
    for (int i = 0; i < ASSUMED_LAYOUTS; i++)
        snapshot_init(&operand->assumed[i]);
    return operand;
}

struct compiled_operand *compiled_call_add(struct compiled_call *call, const struct array_type *type, PyObject *object)
{
    struct compiled_operand *operand = next_operand(call, type);
    if (!operand || !type->describe(object, &operand->buffer.operand) || !layout_size(layout_of(operand)))
        return NULL;
    operand->object = object;
    call->facts.count++;
    return operand;
}

struct compiled_operand *compiled_call_add_known(struct compiled_call *call, const struct array_type *type,
                                                 const struct operand_record *record)
{
    struct compiled_operand *operand = layout_size(operand_layout(record)) ? next_operand(call, type) : NULL;
    if (!operand)
        return NULL;
    operand_copy(&operand->buffer.operand, record);
    call->facts.count++;
    return operand;
}

static bool is_in_host_memory(const struct compiled_operand *operand)
{
    const struct operand_record *record = &operand->buffer.operand;
    struct ss_span span = span_of(layout_of(operand));
    return !record->device_type && !(record->storage_flags & STORAGE_GONE) && span.begin < span.end &&
           (uint64_t)span.begin >= record->data && (uint64_t)span.end <= record->data + record->storage_bytes;
}

static bool is_borrowed(const struct compiled_operand *operand)
{
    return operand->buffer.operand.storage_flags & STORAGE_BORROWED;
}

bool operand_can_be_read(const struct compiled_operand *operand, struct ss_layout part)
{
    return !is_borrowed(operand) || layout_is_readable(part);
}

/* A call is new if it is the first to have an operand that is not packed, or two that may overlap. */
static uint64_t kind_of_layouts(const struct compiled_call *call)
{
    uint64_t kind = 0;
    FOR_EACH_OPERAND(operand, call) {
        kind = id_mix(kind, 1 + packing_of(layout_of(operand)));
        for (const struct compiled_operand *other = call->operands; other < operand; other++)
            if ((other->buffer.operand.storage == operand->buffer.operand.storage || is_borrowed(operand) ||
                 is_borrowed(other)) &&
                operands_may_meet(operand, other))
                kind = id_mix(kind, (uint64_t)(other - call->operands) << 8 |
                                        (layouts_are_identical(layout_of(operand), layout_of(other)) ? 16 : 32));
    }
    return kind;
}

bool compiled_call_is_due(struct compiled_call *call, uint64_t cost)
{
    const void *frame = python_frame(python_thread());
    uint64_t line = id_mix(id_mix(0, call->facts.identity), frame ? python_frame_key(frame) : 0);
    call->facts.stack_hash = python_stack_hash(frame);
    uint64_t context = id_mix(call->facts.stack_hash, freeze_count);
    FOR_EACH_OPERAND(operand, call)
        context = id_mix(context, operand->buffer.operand.data);
    call->facts.site = budget_site(id_mix(id_mix(line, kind_of_layouts(call)), test_changes));
    return budget_allows(call->facts.site, context, cost);
}

static uint64_t cost_of_comparing(const struct compiled_call *call)
{
    uint64_t cost = 0;
    FOR_EACH_OPERAND(operand, call) {
        struct ss_layout layout = layout_of(operand);
        int64_t bytes = saturated_product(layout_size(layout), layout.itemsize);
        if (bytes > (int64_t)operand->buffer.operand.storage_bytes)
            bytes = (int64_t)operand->buffer.operand.storage_bytes;
        if (!is_on_device(operand) && bytes <= MOST_COMPARED_BYTES)
            cost += (uint64_t)bytes + (is_borrowed(operand) ? (uint64_t)bytes + BYTES_PER_PROBE : 0);
    }
    return cost;
}

static bool is_too_large(const struct compiled_operand *operand)
{
    struct ss_layout layout = layout_of(operand);
    return checksum_cost(&layout) > MOST_COMPARED_BYTES;
}

static __attribute__((noinline)) void take_snapshots(struct compiled_operand *operand)
{
    operand->facts.is_readonly |=
        operand->object && operand->type->is_readonly && operand->type->is_readonly(operand->object);
    if (is_too_large(operand) || !is_in_host_memory(operand))
        return;
    /* What a schema declares as written need be compared only for the sake of the gaps. */
    bool is_strided = packing_of(layout_of(operand)) == PACKING_STRIDED;
    if (operand->facts.declared & STRIDESCOPE_WRITE && !is_strided)
        return;
    operand->facts.is_unreadable = !operand_can_be_read(operand, layout_of(operand));
    if (operand->facts.is_unreadable)
        return;
    if (!snapshot_take(&operand->own, layout_of(operand)) || (is_strided && !strides_take_snapshots(operand)))
        report_unchecked(&no_memory, python_stack());
}

void compiled_call_begin(struct compiled_call *call)
{
    int saved_errno = errno;
    nesting_enter(call);
    call->facts.is_compared = compiled_call_is_due(call, cost_of_comparing(call));
    FOR_EACH_OPERAND(operand, call) {
        if (call->facts.is_compared)
            take_snapshots(operand);
        else if (!is_borrowed(operand) && is_in_host_memory(operand))
            snapshot_take_ends(&operand->own, layout_of(operand));
    }
    errno = saved_errno;
}

/* The call may have resized an operand or let it end. */
static bool is_where_it_was(struct compiled_operand *operand)
{
    struct operand_record *record = &operand->buffer.operand;
    union operand_buffer buffer;
    const struct operand_record *now = &buffer.operand;
    if (operand->object) {
        operand->facts.is_gone = !operand->type->describe(operand->object, &buffer.operand);
    } else {
        operand->facts.is_gone = !lifeline_holds(operand->storage_lifeline) ||
                                 !operand->type->describe_storage((const void *)record->storage, &buffer.operand) ||
                                 now->data != record->data || now->storage_bytes != record->storage_bytes;
        if (!lifeline_holds(operand->view_lifeline))
            record->view = 0;
    }
    return !operand->facts.is_gone && now->data == record->data && now->storage_bytes == record->storage_bytes &&
           !(now->storage_flags & STORAGE_GONE) &&
           (!operand->object || layouts_are_identical(operand_layout(now), layout_of(operand)));
}

static const struct blind_spot *find_blind_spot(const struct compiled_call *call,
                                                const struct compiled_operand *operand)
{
    if (operand->facts.declared || call->facts.is_generated)
        return NULL;
    if (is_on_device(operand))
        return operand->facts.is_bare_address || operand->facts.has_escaped ? &on_device : NULL;
    if (!call->facts.is_compared || operand->facts.is_readonly)
        return NULL;
    return is_too_large(operand) ? &too_large : operand->facts.is_unreadable ? &unreadable : NULL;
}

bool compiled_call_end(struct compiled_call *call, bool has_succeeded)
{
    int saved_errno = errno;
    const struct blind_spot *blind_spot = NULL;
    bool has_changes = false, is_idle = false;
    FOR_EACH_OPERAND(operand, call) {
        /* The call may also have freed or unmapped borrowed memory, which its array does not notice. */
        if (!is_where_it_was(operand) ||
            (operand->own.extent == SNAPSHOT_WHOLE && !operand_can_be_read(operand, layout_of(operand))))
            drop_snapshots(operand);
        snapshot_compare(&operand->own, layout_of(operand));
        has_changes |= operand->own.changes.is_any;
        blind_spot = blind_spot ?: find_blind_spot(call, operand);
    }
    nesting_leave(call);
    if (has_succeeded || has_changes) {
        attribute_changes(call);
        if (call->facts.is_compared && !call->facts.is_generated)
            strides_find_evidence(call);
        is_idle = !compiled_call_report(call) && !call->facts.is_compared;
        if (blind_spot)
            report_unchecked(blind_spot, python_stack());
    }
    compiled_call_free(call);
    errno = saved_errno;
    return is_idle;
}
