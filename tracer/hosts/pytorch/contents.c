#include "tracer/hosts/pytorch/contents.h"

#include <sys/param.h>

#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/record/address_table.h"
#include "tracer/record/checksum.h"
#include "tracer/record/definitions.h"
#include "tracer/record/operation.h"

enum { TENSOR_VERSION_COUNTER = 40, MAX_REGION_RANK = 8, SHARED_STORAGES = 16, SAVED_FILTER_BITS = 14 };

enum {
    /* A write up to this size is followed even after backward, in case the graph was retained. */
    SMALL_WRITE_BYTES = 1 << 16,
    /* After each save, hashing stops at this many bytes plus a multiple of the storage: backward may never come. */
    BUDGET_BYTES = 1 << 24,
    BUDGET_STORAGES = 4,
    /* For a write to unknown elements, all that was saved is hashed, with gaps up to this multiple of it. */
    MOST_GAPS = 8,
    /* Backward never reads some of what a region reads. After this many saves and writes, that is taken as known. */
    MOST_UNREAD_ROUNDS = 64,
};

/* The bytes that were written last. Hashing them again can wait until the fingerprint is needed. */
struct region {
    int64_t offset, itemsize; /* no item size: no region */
    int rank;
    int64_t sizes[MAX_REGION_RANK], strides[MAX_REGION_RANK];
};

struct followed {
    struct address_entry entry; /* of the storage */
    const void *counter;        /* autograd notices a write through a tensor with this version counter */
    struct ss_span bounds;      /* of the storage, as the region found it */
    struct region region;
    uint64_t rest; /* the fingerprint, without checksum_lines() of the region */
    uint64_t hashed_bytes;
    struct ss_span saved_span; /* of what was saved since the last unpack; empty if nothing was */
    uint64_t saved_bytes;
    unsigned rounds; /* of a save and then a write */
    bool was_ever_saved, was_ever_unpacked;
    bool is_newly_saved; /* since the last write */
};

static struct address_table table;

/* False only for storages that have never been saved. */
static atomic_bool saved_filter[1 << SAVED_FILTER_BITS];

/* Only hints: the storage is looked at again under the table's lock. */
static struct shared {
    const char *_Atomic storage;
    _Atomic uint64_t begin, end;
} shared[SHARED_STORAGES];

static struct ss_span bounds_of(const struct operand_record *operand)
{
    return (struct ss_span){(int64_t)operand->data, (int64_t)(operand->data + operand->storage_bytes)};
}

static struct ss_layout layout_of(const struct region *region)
{
    return (struct ss_layout){region->offset, region->itemsize, region->rank, region->sizes, region->strides};
}

static void follow(const struct operand_record *operand, const void *counter, bool may_be_saved)
{
    struct followed followed = {{(const void *)operand->storage}, counter};
    if (may_be_saved) {
        followed.saved_span = bounds_of(operand);
        followed.saved_bytes = operand->storage_bytes;
        followed.was_ever_saved = followed.is_newly_saved = true;
    }
    if (!operand->device_type)
        address_table_add(&table, &followed.entry, sizeof followed);
}

static atomic_bool *saved_filter_of(const struct operand_record *operand)
{
    return &saved_filter[address_slot((const void *)operand->storage, SAVED_FILTER_BITS)];
}

static void follow_alias(const struct operand_record *operand)
{
    follow(operand, FIELD(void *, operand->view, TENSOR_VERSION_COUNTER), *saved_filter_of(operand));
}

static void follow_part(const char *tensor, struct operand_record *operand, void *is_wrapped)
{
    (void)tensor;
    if (is_wrapped)
        follow(operand, NULL, *saved_filter_of(operand));
    else
        follow_alias(operand);
}

void contents_follow_data(const char *tensor)
{
    for_each_part(tensor, follow_part, tensor_is_plain(tensor) ? NULL : (void *)tensor);
}

void contents_follow_unchecked(const struct operand_record *saved)
{
    struct followed *followed = address_table_lock(&table, (const void *)saved->storage);
    if (followed) {
        followed->counter = NULL;
        address_table_unlock();
    } else {
        follow(saved, NULL, *saved_filter_of(saved));
    }
}

void contents_forget(const char *storage)
{
    address_table_remove(&table, storage);
}

/* Gives the fingerprint a value that it never had. */
static void assume_change(struct followed *followed)
{
    static _Atomic uint64_t changes;
    followed->rest = id_mix(id_mix(0, ++changes), followed->rest);
    followed->region.itemsize = 0;
}

/* Returns the region's part of the fingerprint, and leaves no region. */
static uint64_t settle(struct followed *followed)
{
    struct ss_layout layout = layout_of(&followed->region);
    uint64_t sum = layout.itemsize ? checksum_lines(&layout, followed->bounds) : 0;
    followed->rest += sum;
    followed->region.itemsize = 0;
    return sum;
}

/* The region's bytes can only be read while the storage still has them. */
static bool check_bounds(struct followed *followed, const struct operand_record *storage)
{
    struct ss_span bounds = bounds_of(storage);
    bool is_gone = storage->storage_flags & STORAGE_GONE;
    if (followed->region.itemsize &&
        (is_gone || bounds.begin != followed->bounds.begin || bounds.end != followed->bounds.end))
        assume_change(followed);
    followed->bounds = bounds;
    return !is_gone;
}

/* What to hash for a write. False if the write is not worth following. */
static bool choose_region(const struct followed *followed, const struct operand_record *written, struct region *ret)
{
    struct ss_layout layout = operand_layout(written);
    struct ss_span span, saved = followed->saved_span;
    if (!followed->was_ever_saved || !ss_layout_span(&layout, &span))
        return false;
    bool is_small = checksum_cost(&layout) <= SMALL_WRITE_BYTES;
    bool is_never_read = !followed->counter && !followed->was_ever_unpacked && followed->rounds > MOST_UNREAD_ROUNDS;
    if (!is_small && (is_never_read || !ss_spans_meet(span, saved)))
        return false;
    if (!is_small && written->use & STRIDESCOPE_PARTIAL) {
        int64_t begin = MAX(span.begin, saved.begin);
        *ret = (struct region){begin, MIN(span.end, saved.end) - begin};
        /* Borrowed memory may be a mapped file, which must not be read ahead of the program. */
        return (uint64_t)ret->itemsize <= SMALL_WRITE_BYTES + MOST_GAPS * followed->saved_bytes &&
               (ret->itemsize <= BUDGET_BYTES || !(written->storage_flags & STORAGE_BORROWED));
    }
    *ret = (struct region){layout.offset, layout.itemsize, layout.rank};
    if (layout.rank > MAX_REGION_RANK)
        *ret = (struct region){span.begin, span.end - span.begin};
    memcpy(ret->sizes, layout.sizes, (size_t)ret->rank * sizeof *ret->sizes);
    memcpy(ret->strides, layout.strides, (size_t)ret->rank * sizeof *ret->strides);
    return true;
}

static OUT_OF_LINE void follow_write(struct followed *followed, const struct operand_record *storage,
                                     const struct operand_record *written)
{
    struct region region;
    bool is_newly_saved = followed->is_newly_saved;
    followed->is_newly_saved = false;
    followed->rounds += is_newly_saved;
    if (!check_bounds(followed, storage) || !choose_region(followed, written, &region) ||
        followed->hashed_bytes > BUDGET_BYTES + BUDGET_STORAGES * storage->storage_bytes) {
        assume_change(followed);
        return;
    }
    struct ss_layout layout = layout_of(&region), last = layout_of(&followed->region);
    bool is_repeated = ss_layouts_are_identical(&layout, &last);
    if (is_repeated && !is_newly_saved)
        return;
    uint64_t last_sum = settle(followed);
    report_mark(MARK_CONTENTS, 0, followed->rest, storage, NULL);
    followed->rest -= is_repeated ? last_sum : checksum_lines(&layout, followed->bounds);
    followed->region = region;
    followed->hashed_bytes += checksum_cost(&layout);
}

void contents_notice_write(const struct operand_record *written)
{
    struct followed *followed = address_table_lock(&table, (const void *)written->storage);
    if (!followed)
        return;
    if (followed->counter && written->view && FIELD(void *, written->view, TENSOR_VERSION_COUNTER) == followed->counter)
        assume_change(followed);
    else
        follow_write(followed, written, written);
    address_table_unlock();
}

/* This thread holds no reference to the storage, so only the table's lock keeps it alive. */
static void notice_write_by_array(const char *storage, const struct operand_record *array)
{
    struct followed *followed = address_table_lock(&table, storage);
    if (!followed)
        return;
    union operand_buffer buffer;
    struct operand_record *whole = &buffer.operand;
    if (followed->was_ever_saved && describe_storage(storage, whole)) {
        /* Borrowed bytes are surely there only if the array holds them all. */
        bool is_held = whole->data >= array->data && bounds_of(whole).end <= bounds_of(array).end;
        if (array->storage_flags & STORAGE_GONE || (whole->storage_flags & STORAGE_BORROWED && !is_held))
            assume_change(followed);
        else
            follow_write(followed, whole, array);
    }
    address_table_unlock();
}

static void on_shared_write(const struct operand_record *array)
{
    for (const struct shared *each = shared; each < shared + SHARED_STORAGES; each++)
        if (each->begin < array->data + array->storage_bytes && array->data < each->end)
            notice_write_by_array(each->storage, array);
}

static void share(const struct operand_record *operand)
{
    static atomic_uint count;
    struct shared *slot = shared;
    while (slot < shared + SHARED_STORAGES && (uintptr_t)slot->storage != operand->storage)
        slot++;
    if (slot == shared + SHARED_STORAGES)
        slot = &shared[count++ % SHARED_STORAGES];
    slot->storage = (const char *)operand->storage;
    slot->begin = operand->data;
    slot->end = operand->data + operand->storage_bytes;
    before_shared_write = on_shared_write;
}

void contents_share(const char *tensor)
{
    union operand_buffer buffer;
    if (describe_tensor(tensor, &buffer.operand) == TENSOR_STRIDED && !buffer.operand.device_type) {
        follow_alias(&buffer.operand);
        share(&buffer.operand);
    }
}

void contents_notice_save(const struct operand_record *saved)
{
    if (saved->storage_flags & STORAGE_BORROWED && saved->view && !saved->device_type) {
        follow_alias(saved);
        share(saved);
    }
    atomic_store_explicit(saved_filter_of(saved), true, memory_order_relaxed);
    struct followed *followed = address_table_lock(&table, (const void *)saved->storage);
    if (!followed)
        return;
    struct ss_layout layout = operand_layout(saved);
    struct ss_span span, *all = &followed->saved_span;
    if (ss_layout_span(&layout, &span))
        *all = all->begin == all->end ? span : (struct ss_span){MIN(all->begin, span.begin), MAX(all->end, span.end)};
    followed->saved_bytes = MIN(followed->saved_bytes + checksum_cost(&layout), saved->storage_bytes);
    followed->was_ever_saved = followed->is_newly_saved = true;
    followed->hashed_bytes = 0;
    address_table_unlock();
}

void contents_notice_unpack(const struct operand_record *saved)
{
    struct followed *followed = address_table_lock(&table, (const void *)saved->storage);
    if (!followed)
        return;
    followed->saved_span = (struct ss_span){0};
    followed->saved_bytes = 0;
    followed->was_ever_unpacked = true;
    if (check_bounds(followed, saved) && followed->region.itemsize) {
        settle(followed);
        report_mark(MARK_CONTENTS, 0, followed->rest, saved, NULL);
    }
    address_table_unlock();
}
