#include "tracer/record/frozen.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>

#include "core/support/address_map.h"
#include "tracer/record/definitions.h"
#include "tracer/record/operation.h"
#include "tracer/record/trace.h"

struct kept_stack {
    struct address_entry entry; /* by its id */
    uint64_t id;
    struct kept_record *definitions;
};

struct mark {
    struct mark *prev, *next;
    const struct kept_stack *stack;
    char *label;
    bool is_released; /* the view has ended, but its bytes stay frozen */
    uint64_t operand[];
};

/* All the marks of a storage, or the one of a view. */
struct marks {
    struct address_entry entry;
    struct mark *first;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct address_map stacks, by_storage, by_view;
static atomic_bool has_marks, must_inherit;

static const struct blind_spot no_memory = {"memory",
                                            "there was no memory to remember a frozen tensor for forked children", ""};

static struct operand_record *operand_of(struct mark *mark)
{
    return (struct operand_record *)mark->operand;
}

static struct marks *marks_of(const struct address_map *map, uint64_t id)
{
    return address_map_find(map, (const void *)id);
}

static void detach_view(struct mark *mark)
{
    struct marks *view = mark->is_released ? NULL : marks_of(&by_view, operand_of(mark)->view);
    if (view)
        address_map_remove(&by_view, &view->entry);
    mark->is_released = true;
}

static void drop(struct mark *mark)
{
    struct marks *storage = marks_of(&by_storage, operand_of(mark)->storage);
    detach_view(mark);
    DL_DELETE(storage->first, mark);
    if (!storage->first)
        address_map_remove(&by_storage, &storage->entry);
    free(mark->label);
    free(mark);
    has_marks = by_storage.entries;
}

static uint64_t stack_of(struct caller caller)
{
    return caller.return_slot ? native_stack(caller) : current_stack();
}

static const struct kept_stack *keep_stack(uint64_t id, struct caller caller)
{
    struct kept_stack *stack = address_map_add(&stacks, (const void *)id, sizeof *stack);
    if (stack && !stack->definitions) {
        definitions_keep(&stack->definitions);
        stack->id = stack_of(caller);
        if (!definitions_keep(NULL))
            stack->id = 0;
    }
    return stack;
}

static bool remember(const struct operand_record *operand, const struct kept_stack *stack, const char *label)
{
    size_t bytes = operand_bytes(operand);
    struct mark *mark = stack ? calloc(1, sizeof *mark + bytes) : NULL;
    struct marks *storage = mark ? address_map_add(&by_storage, (const void *)operand->storage, sizeof *storage) : NULL;
    if (!storage) {
        free(mark);
        return false;
    }
    struct marks *view = operand->view ? address_map_add(&by_view, (const void *)operand->view, sizeof *view) : NULL;
    *mark = (struct mark){.stack = stack, .label = label ? strdup(label) : NULL, .is_released = !view};
    memcpy(mark->operand, operand, bytes);
    if (view)
        view->first = mark;
    DL_APPEND(storage->first, mark);
    has_marks = true;
    return true;
}

static bool have_one_layout(const struct operand_record *a, const struct operand_record *b)
{
    return a->offset == b->offset && a->itemsize == b->itemsize && a->rank == b->rank &&
           memcmp(a->dims, b->dims, 2 * sizeof *a->dims * a->rank) == 0;
}

/* As for the analyzer, views of one storage with one layout are frozen and thawed as one. */
static struct mark *find_mark(const struct operand_record *operand)
{
    const struct marks *storage = marks_of(&by_storage, operand->storage);
    for (struct mark *mark = storage ? storage->first : NULL; mark; mark = mark->next)
        if (have_one_layout(operand_of(mark), operand))
            return mark;
    return NULL;
}

void report_user_mark(enum mark_kind kind, struct caller caller, const struct operand_record *operand,
                      const char *label)
{
    int saved_errno = errno;
    frozen_inherit();
    uint64_t stack = stack_of(caller);
    report_mark(kind, stack, 0, operand, label);
    pthread_mutex_lock(&lock);
    struct mark *known = find_mark(operand);
    if (kind == MARK_THAWED && known)
        drop(known);
    if (kind == MARK_FROZEN && !known && operand->storage && !remember(operand, keep_stack(stack, caller), label))
        report_unchecked(&no_memory, stack);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

void frozen_notice_storage(const struct operand_record *operand)
{
    if (!has_marks)
        return;
    pthread_mutex_lock(&lock);
    const struct marks *storage = marks_of(&by_storage, operand->storage);
    for (struct mark *mark = storage ? storage->first : NULL; mark; mark = mark->next) {
        operand_of(mark)->data = operand->data;
        operand_of(mark)->storage_bytes = operand->storage_bytes;
        operand_of(mark)->storage_flags = operand->storage_flags;
    }
    pthread_mutex_unlock(&lock);
}

static RARE void forget_view(const void *id)
{
    pthread_mutex_lock(&lock);
    const struct marks *view = marks_of(&by_view, (uintptr_t)id);
    if (view)
        detach_view(view->first);
    pthread_mutex_unlock(&lock);
}

static RARE void forget_storage(const void *id)
{
    pthread_mutex_lock(&lock);
    for (const struct marks *storage; (storage = marks_of(&by_storage, (uintptr_t)id)) && storage->first;)
        drop(storage->first);
    pthread_mutex_unlock(&lock);
}

void frozen_forget_view(const void *id)
{
    if (has_marks)
        forget_view(id);
}

void frozen_forget_storage(const void *id)
{
    if (has_marks)
        forget_storage(id);
}

static void repeat(struct mark *mark)
{
    if (mark->stack->id && !is_defined(mark->stack->id))
        definitions_repeat(mark->stack->definitions);
    /* The address of a view that has ended may be another's by now. */
    uint64_t view = operand_of(mark)->view = mark->is_released ? (uintptr_t)mark : operand_of(mark)->view;
    report_mark(MARK_FROZEN, mark->stack->id, 0, operand_of(mark), mark->label);
    if (mark->is_released)
        trace_append(RECORD_VIEW_RELEASED, 0, &view, 1);
}

void frozen_inherit(void)
{
    if (!must_inherit)
        return;
    pthread_mutex_lock(&lock);
    for (const struct address_entry *storage = must_inherit ? by_storage.entries : NULL; storage;
         storage = storage->hh.next)
        for (struct mark *mark = ((const struct marks *)storage)->first; mark; mark = mark->next)
            repeat(mark);
    must_inherit = false;
    pthread_mutex_unlock(&lock);
}

void frozen_before_fork(void)
{
    pthread_mutex_lock(&lock);
}

void frozen_after_fork(bool is_child)
{
    if (is_child)
        must_inherit = true;
    pthread_mutex_unlock(&lock);
}
