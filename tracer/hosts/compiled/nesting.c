#include "tracer/hosts/compiled/nesting.h"

#include "core/layout/order.h"
#include "tracer/hosts/compiled/strides.h"

/* An event is the start of a call, or a write during one. Those of other threads are the difference. */
static _Atomic uint64_t all_events;
static __thread uint64_t own_events;

static _Atomic int all_calls;
static __thread int own_calls;
static __thread struct compiled_call *innermost;

static uint64_t count_event(void)
{
    return ++all_events - ++own_events;
}

static void note_access(struct compiled_operand *operand, const struct operand_record *access)
{
    struct operand_facts *facts = &operand->facts;
    struct ss_layout own = layout_of(operand), other = operand_layout(access);
    if (access->device_type != operand->buffer.operand.device_type)
        return;
    /* A library such as BLAS gets plain addresses, and works for the compiled code. */
    bool is_hosts = access->storage != 0, writes = access->use & STRIDESCOPE_WRITE;
    if (writes && is_hosts && ss_spans_meet(packed_span(own), span_of(other)) && !layouts_are_identical(own, other))
        facts->has_busy_gaps = true;
    if (!layouts_may_meet(own, other) || ss_overlap(&own, &other, SHALLOW_WORK, NULL) == SS_DISJOINT)
        return;
    facts->is_written_by_host |= writes && is_hosts;
    facts->is_written_by_library |= writes && !is_hosts;
    facts->is_read_by_host |= is_hosts && access->use & (STRIDESCOPE_READ | USE_READ_IF_COPIED);
    facts->has_escaped |= (access->use & STRIDESCOPE_ESCAPES) != 0;
}

static void on_operation(const struct batch *batch)
{
    if (!atomic_load_explicit(&all_calls, memory_order_relaxed))
        return;
    batch_for_each(access, batch) {
        if (access->use & STRIDESCOPE_WRITE)
            count_event();
        for (struct compiled_call *call = innermost; call; call = call->facts.outer)
            if (!call->facts.ignores_nested)
                FOR_EACH_OPERAND(operand, call)
                    note_access(operand, access);
    }
}

void nesting_enter(struct compiled_call *call)
{
    if (!atomic_load_explicit(&operation_listener, memory_order_relaxed))
        operation_listener = on_operation;
    call->facts.foreign_events = count_event();
    call->facts.is_crowded = ++all_calls > ++own_calls;
    call->facts.outer = innermost;
    innermost = call;
}

void nesting_leave(struct compiled_call *call)
{
    call->facts.is_crowded |= all_events - own_events != call->facts.foreign_events;
    all_calls--;
    own_calls--;
    /* Greenlets end their calls in any order. */
    struct compiled_call **link = &innermost;
    while (*link && *link != call)
        link = &(*link)->facts.outer;
    if (*link)
        *link = call->facts.outer;
}

void nesting_after_fork(void)
{
    all_calls = own_calls;
}
