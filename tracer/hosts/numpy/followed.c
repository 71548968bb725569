#include "tracer/hosts/numpy/followed.h"

#include "tracer/hosts/numpy/describe.h"
#include "tracer/record/operation.h"
#include "tracer/record/refcounts.h"

static const struct blind_spot no_memory = {"memory", "the tracer had no memory left to follow an array", "", true};

struct followed_objects followed;

struct followed *follow(const void *object)
{
    struct followed *added = address_map_add(&followed.map, object, sizeof *added);
    if (added)
        added->stream = followed.stream;
    else
        report_unchecked(&no_memory, 0);
    return added;
}

struct followed unfollow(struct followed *object)
{
    struct followed last = *object;
    address_map_remove(&followed.map, &object->entry);
    followed.resized_count -= last.is_resized;
    if (last.is_large)
        refcounts_forget(last.entry.address);
    return last;
}

static uint32_t count_holders(const void *array)
{
    return reference_count(array);
}

static bool has_holders_counted(const struct operand_record *operand)
{
    return operand->storage_bytes >= REFCOUNTS_LEAST_BYTES && !(operand->storage_flags & STORAGE_BORROWED);
}

void notice_holders(const struct array *array, const struct operand_record *operand)
{
    if (!has_holders_counted(operand))
        return;
    if ((uintptr_t)array->base == operand->storage)
        refcounts_notice_view(operand);
    else if (operand->view != operand->storage) /* a subclass's view holds another view, so the count says nothing */
        refcounts_forget((const void *)operand->storage);
}

struct followed *follow_array(const struct array *array, const struct operand_record *whole)
{
    struct followed *entry = follow(array);
    if (entry && whole->view == whole->storage && has_holders_counted(whole)) {
        entry->is_large = true;
        refcounts_notice_base(whole, count_holders);
    }
    notice_holders(array, whole);
    return entry;
}

/* Its root goes first: the analyzer takes the oldest view for the base. */
OUT_OF_LINE void introduce(const struct array *array, uint64_t stack)
{
    const struct array *root = array_root(array);
    if (root != array && !is_known(root))
        introduce(root, stack);
    union operand_buffer buffer;
    describe_array(array, NULL, &buffer.operand);
    report_mark(MARK_STORAGE_SEEN, stack, 0, &buffer.operand, NULL);
    follow_array(array, &buffer.operand);
}
