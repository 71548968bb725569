#include "tracer/numpy/lifetimes.h"

#include <pthread.h>

#include "tracer/holders.h"
#include "tracer/numpy/describe.h"
#include "tracer/numpy/followed.h"
#include "tracer/numpy/hooks.h"
#include "tracer/numpy/streaks.h"
#include "tracer/numpy/unread.h"
#include "tracer/operation.h"
#include "tracer/python/events.h"
#include "tracer/python/marks.h"
#include "tracer/python/methods.h"
#include "tracer/python/slots.h"
#include "tracer/python/stack.h"

enum { MOST_WAITING = 8 };

static struct waiting_view {
    const struct array *view, *source;
    const struct numpy_operator *op;
    uint64_t stack;
    bool is_nameless;
} waiting[MOST_WAITING];
static int waiting_count;
static bool has_announced;

/* Since Python 3.14 a variable can be loaded without counting a reference. */
static int (*is_unique_temporary)(const void *object);

static uint32_t count_holders(const void *array)
{
    return (uint32_t)((const PyObject *)array)->references;
}

static __attribute__((noinline)) void notice_holders(const struct array *array, const struct operand_record *operand)
{
    if ((uintptr_t)array->base == operand->storage)
        holders_notice_view(operand);
    else if (operand->view != operand->storage) /* a subclass's view holds another view, so the count says nothing */
        holders_forget((const void *)operand->storage);
}

static bool has_holders_counted(const struct operand_record *operand)
{
    return operand->storage_bytes >= HOLDERS_LEAST_BYTES && !(operand->storage_flags & STORAGE_BORROWED);
}

/* `operand` describes all of the array. May return NULL. */
static struct followed *remember(const struct array *array, const struct operand_record *operand)
{
    struct followed *entry = follow(array);
    if (entry && has_holders_counted(operand)) {
        entry->is_large = operand->view == operand->storage;
        if (entry->is_large)
            holders_notice_base(operand, count_holders);
        else
            notice_holders(array, operand);
    }
    return entry;
}

/* For an array whose birth was not seen. Its root goes first: the analyzer takes the oldest view for the base. */
static __attribute__((noinline)) void introduce(const struct array *array, uint64_t stack)
{
    const struct array *root = array_root(array);
    if (root != array && !is_known(root))
        introduce(root, stack);
    union operand_buffer buffer;
    describe_array(array, NULL, &buffer.operand);
    report_mark(MARK_STORAGE_SEEN, stack, 0, &buffer.operand, NULL);
    remember(array, &buffer.operand);
}

static struct waiting_view *find_waiting(const struct array *view)
{
    for (struct waiting_view *entry = waiting + waiting_count; entry-- > waiting;)
        if (entry->view == view)
            return entry;
    return NULL;
}

static bool is_new(const struct array *array)
{
    return !is_known(array) && !find_waiting(array);
}

static __attribute__((noinline)) void introduce_here(const struct array *array)
{
    introduce(array, python_stack());
}

void describe_operand(const struct array *array, const struct part *part, bool may_be_nameless,
                      struct operand_record *operand)
{
    describe_array(array, part, operand);
    struct waiting_view *entry = may_be_nameless && count_holders(array) == 1 ? find_waiting(array) : NULL;
    if (entry && !(operand->storage_flags & STORAGE_GONE) && (!is_unique_temporary || is_unique_temporary(array))) {
        entry->is_nameless = true;
        operand->view = (uintptr_t)entry->source;
        operand->use = USE_CUT_FROM_VIEW;
    } else {
        operand->use = part ? USE_CUT_FROM_VIEW : 0;
        entry = NULL;
    }
    if (is_new((const struct array *)operand->view))
        introduce_here((const struct array *)operand->view);
    if (has_holders_counted(operand) && !entry)
        notice_holders(array, operand);
}

bool describe_result(const struct numpy_operator *op, const struct array *array, struct operand_record *operand)
{
    if (!is_new(array))
        return false;
    /* A reshaped copy is a view of an array that nobody has seen. That goes first. */
    const struct array *root = array_root(array);
    if (root != array && !is_known(root))
        array = root;
    /* One that something else holds is not new, such as an element of an array of objects. */
    if (count_holders(array) != 1)
        return false;
    describe_array(array, NULL, operand);
    operand->use = STRIDESCOPE_RESULT;
    struct followed *entry = remember(array, operand);
    if (entry && array == root && op->traits & STRIDESCOPE_LOOKS_LIKE_VIEW)
        entry->is_copy = note_copy(array);
    return true;
}

static __attribute__((noinline)) void announce(const struct waiting_view *entry)
{
    if (!is_known(entry->source))
        introduce(entry->source, entry->stack);
    struct batch batch;
    batch_init(&batch);
    describe_array(entry->source, NULL, batch_next(&batch));
    batch_add(&batch);
    struct operand_record *result = batch_next(&batch);
    describe_array(entry->view, NULL, result);
    result->use = STRIDESCOPE_RESULT;
    batch_add(&batch);
    operation_report(&batch, operator_id(entry->op, NULL), entry->stack);
    remember(entry->view, result);
}

static bool is_source(const struct array *array)
{
    for (int i = 0; i < waiting_count; i++)
        if (waiting[i].source == array)
            return true;
    return false;
}

void announce_views(void)
{
    int kept = 0;
    for (int i = 0; i < waiting_count; i++) {
        if (waiting[i].is_nameless && !is_source(waiting[i].view)) {
            waiting[kept] = waiting[i];
            waiting[kept++].is_nameless = false;
        } else {
            announce(&waiting[i]);
        }
    }
    waiting_count = kept;
}

__attribute__((noinline)) void announce_all_views(void)
{
    for (int i = 0; i < waiting_count; i++)
        announce(&waiting[i]);
    waiting_count = 0;
}

void note_view(const struct numpy_operator *op, const struct array *source, const struct array *view)
{
    /* A subclass's __array_finalize__ may have used it already. */
    if (view->head.type != numpy.array_type ? !is_new(view) : find_waiting(view) != NULL)
        return;
    if (waiting_count == MOST_WAITING)
        announce_all_views();
    waiting[waiting_count++] = (struct waiting_view){view, source, op, python_stack_from(python_running_frame())};
    /* A reinterpretation is worth a note however briefly it lives, and a program must not look as if it did nothing. */
    if (view->dtype != source->dtype || !has_announced) {
        has_announced = true;
        announce_all_views();
    }
}

static void mark_storage(enum mark_kind kind, const struct array *array, const char *text)
{
    union operand_buffer buffer;
    describe_array(array, NULL, &buffer.operand);
    report_mark(kind, python_stack(), 0, &buffer.operand, text);
}

static void leave_waiting(struct waiting_view *entry)
{
    const struct array *view = entry->view, *source = entry->source;
    for (waiting_count--; entry < waiting + waiting_count; entry++) {
        entry[0] = entry[1];
        if (entry->source == view)
            entry->source = source;
    }
}

static __attribute__((noinline)) void release(const struct array *array, struct followed *entry)
{
    struct followed was = *entry;
    address_map_remove(&followed.map, &entry->entry);
    bool is_lost = was.is_copy && copy_ends_unread(array);
    if (was.stream == followed.stream) {
        if (is_lost)
            mark_storage(MARK_UNREAD, array, NULL);
        report_view_released(array);
        bool is_root = array_root(array) == array;
        /* A view that was left behind is a storage of its own. */
        if (is_root || followed.resized_count)
            report_storage_released(array, array->data);
        if (is_root)
            streak_end();
    }
    if (was.is_large)
        holders_forget(array);
    followed.resized_count -= was.is_resized;
}

static void (*real_dealloc)(struct array *array);

static HOT_PATH void on_dealloc(struct array *array)
{
    struct waiting_view *view = find_waiting(array);
    if (view) {
        leave_waiting(view);
    } else {
        if (is_source(array))
            announce_all_views();
        struct followed *entry = followed_find(array);
        if (entry)
            release(array, entry);
    }
    real_dealloc(array);
}

static bool describe_object(PyObject *object, struct operand_record *operand)
{
    const struct array *array = as_array(object);
    if (!array)
        return false;
    announce_all_views();
    describe_operand(array, NULL, false, operand);
    return true;
}

/* Seeing it before as well proves that what it leaves behind was still its own. */
static PyObject *on_resize(const struct method_call *call)
{
    const struct array *array = (const struct array *)call->self;
    if (!(array->flags & ARRAY_OWNS_DATA) || !array_size(array) || !numpy_is_in_use())
        return method_forward(call);
    announce_all_views();
    if (is_new(array))
        introduce_here(array);
    mark_storage(MARK_STORAGE_SEEN, array, NULL);
    PyObject *result = method_forward(call);
    struct followed *entry = result ? followed_find(array) : NULL;
    if (entry) {
        followed.resized_count += !entry->is_resized;
        entry->is_resized = true;
        mark_storage(MARK_STORAGE_SEEN, array, call->hook->context);
    }
    return result;
}

static void before_exit(void)
{
    announce_all_views();
    holders_poll();
}

/* The child has a stream of its own, in which no stack has been defined. */
static void start_over(void)
{
    waiting_count = 0;
    has_announced = false;
    followed.stream++;
    streak_end();
}

bool hook_array_lifetimes(void)
{
    is_unique_temporary = find_symbol("PyUnstable_Object_IsUniqueReferencedTemporary");
    pthread_atfork(NULL, NULL, start_over);
    python_add_describer(describe_object);
    python_before_exit(before_exit);
    return hook_slot(numpy.array_type, SLOT_DEALLOC, on_dealloc, &real_dealloc) &&
           hook_method(numpy.array_type, "resize", on_resize, "ndarray.resize") &&
           hook_method(numpy.array_type, "__setstate__", on_resize, "ndarray.__setstate__");
}
