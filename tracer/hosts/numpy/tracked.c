#include "tracer/hosts/numpy/tracked.h"

#include "tracer/record/operation.h"
#include "tracer/record/refcounts.h"

static const struct blind_spot no_memory = {"memory", "the tracer had no memory left to follow an array", ""};

struct tracked_objects tracked;

/* ---- Describing ---- */

static const uint8_t kinds[256] = {['b'] = STRIDESCOPE_BOOL,
                                   ['i'] = STRIDESCOPE_INT,
                                   ['u'] = STRIDESCOPE_UINT,
                                   ['f'] = STRIDESCOPE_FLOAT,
                                   ['c'] = STRIDESCOPE_COMPLEX};

static void set_storage(struct operand_record *operand, const struct array *root, struct ss_span bytes, unsigned flags)
{
    operand->storage = (uintptr_t)root;
    operand->data = (uint64_t)bytes.begin;
    operand->storage_bytes = (uint64_t)(bytes.end - bytes.begin);
    operand->storage_flags = (uint8_t)(STORAGE_COUNTED | STORAGE_EXPOSED | flags);
}

static OUT_OF_LINE void describe_borrowed(const struct array *root, unsigned flags, struct operand_record *operand)
{
    set_storage(operand, root, span_of(array_layout(root)), STORAGE_BORROWED | flags);
}

/* A view whose owner has moved away has only bytes that are gone. */
static OUT_OF_LINE void notice_left_behind(const struct array *array, struct operand_record *operand)
{
    struct ss_span own = span_of(array_layout(array));
    if (own.begin < own.end &&
        ((uint64_t)own.begin < operand->data || (uint64_t)own.end > operand->data + operand->storage_bytes))
        describe_borrowed(array, STORAGE_GONE, operand);
}

static void describe_storage(const struct array *array, struct operand_record *operand)
{
    const struct array *root = array_root(array);
    intptr_t data = (intptr_t)root->data;
    if (root->flags & ARRAY_OWNS_DATA)
        set_storage(operand, root, (struct ss_span){data, data + array_size(root) * dtype_itemsize(root->dtype)}, 0);
    else
        describe_borrowed(root, 0, operand);
    if (was_resized(root))
        notice_left_behind(array, operand);
}

void describe_array(const struct array *array, const struct part *part, struct operand_record *operand)
{
    struct part items = part ? *part : whole_of(array);
    struct ss_layout layout = items.layout;
    /* Items of no size are described as one byte, of which there are none. */
    if (__builtin_expect(!layout.itemsize, 0)) {
        static const int64_t zero;
        layout = (struct ss_layout){layout.offset, 1, 1, &zero, &zero};
    }
    *operand = (struct operand_record){.view = (uintptr_t)array,
                                       .itemsize = (uint32_t)layout.itemsize,
                                       .rank = (uint8_t)layout.rank,
                                       .kind = kinds[(uint8_t)items.kind]};
    for (int dim = 0; dim < layout.rank; dim++) {
        operand->dims[dim] = layout.sizes[dim];
        operand->dims[layout.rank + dim] = layout.strides[dim];
    }
    describe_storage(array, operand);
    operand->offset = layout.offset - (int64_t)operand->data;
}

/* ---- Tracking ---- */

struct tracked *track(const void *object)
{
    struct tracked *added = address_map_add(&tracked.map, object, sizeof *added);
    if (added)
        added->generation = tracked.generation;
    else
        report_unchecked(&no_memory, 0);
    return added;
}

struct tracked untrack(struct tracked *object)
{
    struct tracked last = *object;
    address_map_remove(&tracked.map, &object->entry);
    tracked.resized_count -= last.is_resized;
    if (last.is_large)
        refcounts_forget(last.entry.address);
    return last;
}

static uint32_t count_references(const void *array)
{
    return reference_count(array);
}

static bool has_references_counted(const struct operand_record *operand)
{
    return operand->storage_bytes >= REFCOUNTS_LEAST_BYTES && !(operand->storage_flags & STORAGE_BORROWED);
}

void notice_references(const struct array *array, const struct operand_record *operand)
{
    if (!has_references_counted(operand))
        return;
    if ((uintptr_t)array->base == operand->storage)
        refcounts_notice_view(operand);
    else if (operand->view != operand->storage) /* a subclass's view holds another view, so the count says nothing */
        refcounts_forget((const void *)operand->storage);
}

struct tracked *track_array(const struct array *array, const struct operand_record *whole)
{
    struct tracked *entry = track(array);
    if (entry && whole->view == whole->storage && has_references_counted(whole)) {
        entry->is_large = true;
        refcounts_notice_base(whole, count_references);
    }
    notice_references(array, whole);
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
    track_array(array, &buffer.operand);
}
