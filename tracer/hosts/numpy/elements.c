#include "tracer/hosts/numpy/elements.h"

#include <sched.h>

#include "tracer/hosts/numpy/deferred.h"
#include "tracer/hosts/numpy/index.h"
#include "tracer/hosts/numpy/tracked.h"
#include "tracer/python/stack.h"
#include "tracer/record/operation.h"
#include "tracer/record/selection_writer.h"
#include "tracer/record/trace.h"

enum { MOST_RUNS = 32, RUN_LENGTH = 256 };

/* Who holds an array is looked at only for accesses that are reported at once, and shows in how a loop's rounds differ.
 */
enum { ROUNDS_ALONE = 2 };

struct element_run {
    uint64_t stack;
    const struct array *array;
    const PyObject *dtype;
    const struct numpy_operator *op;
    unsigned use;
    bool is_ready; /* `operator_id` and `whole` are set, which waits until the line comes round again */
    int rounds, count;
    uint64_t operator_id;
    struct pending *pending;
};

static struct pending {
    union operand_buffer whole;
    int64_t addresses[RUN_LENGTH];
} pending[MOST_RUNS];

static struct {
    uint64_t position; /* of the trace, when the runs last wrote to it. Any other record closes them. */
    uint32_t thread;
    int count, latest;
    uint64_t missed_stack; /* of the last elements_find() */
    struct element_run runs[MOST_RUNS];
} loop;

/* The thread that has the runs. Another may flush them, which it does without the GIL. */
static _Atomic uint32_t holder;

/* False if this thread has them already, and so is flushing or in a signal handler. */
static bool lock(uint32_t thread)
{
    for (uint32_t seen = 0; !atomic_compare_exchange_weak(&holder, &seen, thread); seen = 0) {
        if (seen == thread)
            return false;
        sched_yield();
    }
    return true;
}

static void unlock(void)
{
    atomic_store_explicit(&holder, 0, memory_order_release);
}

static bool is_evenly_spaced(const int64_t *addresses, int count)
{
    for (int i = 2; i < count; i++)
        if (addresses[i] - addresses[i - 1] != addresses[1] - addresses[0])
            return false;
    return true;
}

static void report_run(struct element_run *run)
{
    struct batch batch;
    batch_init(&batch);
    const struct operand_record *whole = &run->pending->whole.operand;
    struct operand_record *operand = operand_copy(batch_next(&batch), whole);
    const int64_t *addresses = run->pending->addresses;
    if (is_evenly_spaced(addresses, run->count)) {
        operand->use = (uint16_t)(run->use | USE_CUT_FROM_VIEW);
        operand->offset = addresses[0] - (int64_t)operand->data;
        operand->rank = run->count > 1 && addresses[1] != addresses[0];
        operand->dims[0] = run->count;
        operand->dims[1] = addresses[1] - addresses[0];
    } else {
        operand->use = (uint16_t)(run->use | STRIDESCOPE_PARTIAL);
        struct selection_writer writer;
        selection_writer_start(&writer, operand, (struct ss_layout){0});
        for (int i = 0; i < run->count; i++)
            selection_writer_add(&writer, addresses[i] - operand_layout(whole).offset);
        selection_writer_flush(&writer);
    }
    batch_add(&batch);
    /* The frames that made these accesses have moved on. */
    batch.is_noticed = true;
    operation_report(&batch, run->operator_id, run->stack);
    run->count = 0;
}

static void flush(void)
{
    static __thread bool is_flushing;
    uint32_t thread = trace_thread();
    if (is_flushing || !lock(thread))
        return;
    is_flushing = true;
    trace_become_thread(loop.thread);
    for (struct element_run *run = loop.runs; run < loop.runs + loop.count; run++)
        if (run->count)
            report_run(run);
    trace_become_thread(thread);
    atomic_store_explicit(&trace_flush_deferred, NULL, memory_order_release);
    is_flushing = false;
    unlock();
}

char *element_address(const struct array *array, PyObject *key)
{
    struct python_items entries = tuple_or_single(&key);
    char *address = entries.count == array->rank && dtype_kind(array->dtype) != 'V' ? array->data : NULL;
    for (int dim = 0; address && dim < array->rank; dim++) {
        int64_t position;
        if (entries.items[dim]->type == py.PySlice_Type || !integer_of(entries.items[dim], &position))
            return NULL;
        position += position < 0 ? array->sizes[dim] : 0;
        address = position >= 0 && position < array->sizes[dim] ? address + position * array->strides[dim] : NULL;
    }
    return address;
}

char *flat_element_address(const struct array *array, PyObject *key)
{
    int64_t position, size = array_size(array);
    if (dtype_kind(array->dtype) == 'V' || !integer_of(key, &position) || position < -size || position >= size)
        return NULL;
    return (char *)layout_address_at(array_layout(array), position < 0 ? position + size : position);
}

/* Runs are flushed one after the other, so no two of them may depend on each other's order through different views. */
static bool has_alias(const struct element_run *run)
{
    for (const struct element_run *other = loop.runs; other < loop.runs + loop.count; other++)
        if (other->is_ready && other->array != run->array && (other->use | run->use) & STRIDESCOPE_WRITE &&
            layouts_may_meet(operand_layout(&other->pending->whole.operand), array_layout(run->array)))
            return true;
    return false;
}

static OUT_OF_LINE bool make_ready(struct element_run *run)
{
    if (has_alias(run))
        return false;
    describe_array(run->array, NULL, &run->pending->whole.operand);
    run->operator_id = operator_id(run->op, NULL);
    return run->is_ready = !(run->pending->whole.operand.storage_flags & STORAGE_GONE);
}

struct element_run *elements_find(const struct array *array, const struct numpy_operator *op)
{
    uint64_t stack = loop.missed_stack = python_stack_from(python_running_frame());
    if (trace_position() != loop.position || trace_thread() != loop.thread) {
        if (trace_flush_deferred)
            flush();
        loop.count = 0;
        loop.thread = trace_thread();
        return NULL;
    }
    const struct array *named = name_of_operand(array);
    /* Lines come round in order, so the search starts after the latest. */
    for (int left = loop.count, at = loop.latest; left > 0; left--) {
        struct element_run *run = &loop.runs[at = at + 1 < loop.count ? at + 1 : 0];
        if (run->stack == stack && run->array == named && run->op == op && run->dtype == array->dtype) {
            loop.latest = at;
            loop.missed_stack = 0;
            return run->is_ready || (++run->rounds > ROUNDS_ALONE && make_ready(run)) ? run : NULL;
        }
    }
    return NULL;
}

bool elements_are_open(const struct element_run *run, const struct array *array, const struct numpy_operator *op)
{
    return run < loop.runs + loop.count && run->is_ready && run->array == name_of_operand(array) && run->op == op &&
           trace_thread() == loop.thread;
}

void elements_add(struct element_run *run, const char *address)
{
    lock(loop.thread);
    run->pending->addresses[run->count++] = (intptr_t)address;
    atomic_store_explicit(&trace_flush_deferred, flush, memory_order_relaxed);
    bool is_full = run->count == RUN_LENGTH;
    unlock();
    if (is_full) {
        flush();
        loop.position = trace_position();
    }
}

/* The usual report has flushed every run, so they can be changed without the lock. */
void elements_start(const struct array *array, const struct numpy_operator *op, unsigned use)
{
    const struct array *named = name_of_operand(array);
    loop.position = trace_position();
    if (!loop.missed_stack || named->dtype != array->dtype || !dtype_itemsize(array->dtype) || trace_flush_deferred)
        return;
    loop.latest = loop.count < MOST_RUNS ? loop.count : 0;
    loop.count = loop.latest + 1;
    loop.runs[loop.latest] =
        (struct element_run){loop.missed_stack, named, array->dtype, op, use, .pending = &pending[loop.latest]};
}

void elements_after_fork(void)
{
    loop.count = 0;
    holder = 0;
    trace_flush_deferred = NULL;
}
