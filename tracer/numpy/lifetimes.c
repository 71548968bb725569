#include "tracer/numpy/lifetimes.h"

#include <pthread.h>
#include <string.h>

#include "tracer/holders.h"
#include "tracer/numpy/address_set.h"
#include "tracer/numpy/describe.h"
#include "tracer/numpy/hooks.h"
#include "tracer/operation.h"
#include "tracer/python/events.h"
#include "tracer/python/instructions.h"
#include "tracer/python/marks.h"
#include "tracer/python/methods.h"
#include "tracer/python/slots.h"
#include "tracer/python/stack.h"

enum { MOST_WAITING = 8 };

static const struct blind_spot no_memory = {"memory", "the tracer had no memory left to follow an array", "", true};

static struct address_set known;
struct address_set resized_arrays;

static struct waiting_view {
    const struct array *view, *source;
    const struct numpy_operator *op;
    uint64_t stack;
    bool is_nameless;
} waiting[MOST_WAITING];
static int waiting_count;

static struct {
    const struct array *root;
    struct python_place place;
    bool is_item_assignment;
} last_write;

/* Since Python 3.14 a variable can be loaded without counting a reference. */
static int (*is_unique_temporary)(const void *object);

static uint32_t count_holders(const void *array)
{
    return (uint32_t)((const PyObject *)array)->references;
}

static void notice_holders(const struct array *array, const struct operand_record *operand, bool is_new)
{
    if (operand->storage_bytes < HOLDERS_LEAST_BYTES || operand->storage_flags & STORAGE_BORROWED)
        return;
    if (operand->view == operand->storage && is_new)
        holders_notice_base(operand, count_holders);
    else if ((uintptr_t)array->base == operand->storage)
        holders_notice_view(operand);
    else if (operand->view != operand->storage) /* a subclass's view holds another view, so the count says nothing */
        holders_forget((const void *)operand->storage);
}

static void remember(const struct array *array)
{
    if (!address_set_add(&known, array))
        report_unchecked(&no_memory, 0);
}

/* For an array whose birth was not seen. Its root goes first: the analyzer takes the oldest view for the base. */
static __attribute__((noinline)) void introduce(const struct array *array, uint64_t stack)
{
    const struct array *root = array_root(array);
    if (root != array && !address_set_has(&known, root))
        introduce(root, stack);
    union operand_buffer buffer;
    describe_array(array, &buffer.operand);
    remember(array);
    report_mark(MARK_STORAGE_SEEN, stack, 0, &buffer.operand, NULL);
    notice_holders(array, &buffer.operand, true);
}

static struct waiting_view *find_waiting(const struct array *view)
{
    for (struct waiting_view *entry = waiting + waiting_count; entry-- > waiting;)
        if (entry->view == view)
            return entry;
    return NULL;
}

static inline void make_known(const struct array *array)
{
    if (!address_set_has(&known, array) && !find_waiting(array))
        introduce(array, python_stack());
}

void describe_operand(const struct array *array, const struct ss_layout *part, bool may_be_nameless,
                      struct operand_record *operand)
{
    struct waiting_view *entry = may_be_nameless && (uint32_t)array->head.references == 1 ? find_waiting(array) : NULL;
    describe_part(array, part ? *part : array_layout(array), operand);
    if (entry && !(operand->storage_flags & STORAGE_GONE) && (!is_unique_temporary || is_unique_temporary(array))) {
        entry->is_nameless = true;
        make_known(entry->source);
        operand->view = (uintptr_t)entry->source;
        operand->use = USE_CUT_FROM_VIEW;
        return;
    }
    make_known(array);
    if (part)
        operand->use = USE_CUT_FROM_VIEW;
    notice_holders(array, operand, false);
}

bool describe_result(const struct array *array, struct operand_record *operand)
{
    if (address_set_has(&known, array) || find_waiting(array))
        return false;
    /* A reshaped copy is a view of an array that nobody has seen. That goes first. */
    if (!address_set_has(&known, array_root(array)))
        array = array_root(array);
    /* One that something else holds is not new, such as an element of an array of objects. */
    if (count_holders(array) != 1)
        return false;
    describe_array(array, operand);
    operand->use = STRIDESCOPE_RESULT;
    remember(array);
    notice_holders(array, operand, true);
    return true;
}

static void announce(const struct waiting_view *entry)
{
    if (!address_set_has(&known, entry->source))
        introduce(entry->source, entry->stack);
    struct batch batch;
    batch_init(&batch);
    describe_array(entry->source, batch_next(&batch));
    batch_add(&batch);
    struct operand_record *result = batch_next(&batch);
    describe_array(entry->view, result);
    result->use = STRIDESCOPE_RESULT;
    batch_add(&batch);
    remember(entry->view);
    operation_report(&batch, operator_id(entry->op, NULL), entry->stack);
    notice_holders(entry->view, result, true);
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
            waiting[i].is_nameless = false;
            waiting[kept++] = waiting[i];
        } else {
            announce(&waiting[i]);
        }
    }
    waiting_count = kept;
}

void note_view(const struct numpy_operator *op, const struct array *source, const struct array *view)
{
    /* A subclass's __array_finalize__ may have used it already. */
    if (view->head.type != numpy.array_type && address_set_has(&known, view))
        return;
    if (find_waiting(view))
        return;
    while (waiting_count == MOST_WAITING)
        announce_views();
    waiting[waiting_count++] = (struct waiting_view){view, source, op, python_stack()};
    /* A reinterpretation is worth a note however briefly it lives, and a program must not look as if it did nothing. */
    if (view->dtype != source->dtype || !known.count)
        announce_views();
}

/* Before 1.25, most functions are entered through generated code. */
static bool is_numpys(const char *file)
{
    return strncmp(file, numpy.folder, strlen(numpy.folder)) == 0 ||
           strcmp(file, "<__array_function__ internals>") == 0;
}

void note_write(const struct array *array, bool is_item_assignment)
{
    /* A write in a function such as fill_diagonal counts as its caller's. */
    const void *frame = python_frame(python_thread()), *caller = python_frame_outside(frame, is_numpys);
    last_write.root = array_root(array);
    last_write.place = python_place(caller);
    last_write.is_item_assignment = is_item_assignment && caller == frame;
}

/* Whether the array ends in the statement that wrote it, before any other code could look at it. */
static bool ends_unread(void)
{
    struct python_place now = python_place(python_frame(python_thread())), then = last_write.place;
    if (last_write.is_item_assignment)
        return now.code == then.code && now.offset == then.offset && python_is_storing(now);
    return python_drops_result(then, now);
}

static void mark_storage(enum mark_kind kind, const struct array *array, const char *text)
{
    union operand_buffer buffer;
    describe_array(array, &buffer.operand);
    report_mark(kind, python_stack(), 0, &buffer.operand, text);
}

/* Returns whether it was one of them. */
static bool leave_waiting(const struct array *array)
{
    struct waiting_view *entry = find_waiting(array);
    if (!entry) {
        while (is_source(array))
            announce_views();
        return false;
    }
    const struct array *source = entry->source;
    for (waiting_count--; entry < waiting + waiting_count; entry++) {
        entry[0] = entry[1];
        if (entry->source == array)
            entry->source = source;
    }
    return true;
}

static void release(const struct array *array)
{
    if (array == last_write.root) {
        last_write.root = NULL;
        if (ends_unread())
            mark_storage(MARK_UNREAD, array, NULL);
    }
    report_view_released(array);
    if (array_root(array) == array || resized_arrays.count)
        report_storage_released(array, array->data);
}

static void (*real_dealloc)(struct array *array);

static void on_dealloc(struct array *array)
{
    if (!leave_waiting(array) && address_set_remove(&known, array))
        release(array);
    /* A forked child also has these of arrays that it does not know. */
    holders_forget(array);
    if (resized_arrays.count)
        address_set_remove(&resized_arrays, array);
    real_dealloc(array);
}

static bool describe_object(PyObject *object, struct operand_record *operand)
{
    const struct array *array = as_array(object);
    if (!array)
        return false;
    announce_views();
    describe_operand(array, NULL, false, operand);
    return true;
}

/* Seeing it before as well proves that what it leaves behind was still its own. */
static PyObject *on_resize(const struct method_call *call)
{
    const struct array *array = (const struct array *)call->self;
    if (!(array->flags & ARRAY_OWNS_DATA) || !array_size(array) || !numpy_is_in_use())
        return method_forward(call);
    announce_views();
    make_known(array);
    mark_storage(MARK_STORAGE_SEEN, array, NULL);
    PyObject *result = method_forward(call);
    if (result && address_set_add(&resized_arrays, array))
        mark_storage(MARK_STORAGE_SEEN, array, call->hook->context);
    return result;
}

static void before_exit(void)
{
    announce_views();
    holders_poll();
}

/* The child has a stream of its own, in which no stack has been defined. Writing zeros would copy the set's pages. */
static void start_over(void)
{
    known = (struct address_set){0};
    waiting_count = 0;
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
