#include "tracer/hosts/pytorch/contents.h"

#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/record/address_table.h"
#include "tracer/record/operation.h"

enum { SMALL_BYTES = 1 << 16, MOST_BYTES = 1 << 28, TENSOR_VERSION_COUNTER = 40 };
enum { SHARED_STORAGES = 16, MOST_SHARED_BYTES = 1 << 20 };

struct followed {
    struct address_entry entry; /* of the storage */
    const void *counter;        /* autograd notices a write through a tensor with this version counter */
    bool may_be_saved;          /* since it was last hashed */
    bool was_hashed;            /* before a write that a recall may have to be compared with */
    bool has_changed;           /* since it was last hashed */
    bool is_vouched_for;        /* it is borrowed, but its owner has been seen to hold all of it */
};

static struct address_table table;

/* Only hints: the storage is looked at again under the table's lock. */
static struct shared {
    const char *_Atomic storage;
    _Atomic uint64_t begin, end;
} shared[SHARED_STORAGES];

void contents_follow(const char *tensor)
{
    union operand_buffer buffer;
    if (describe_tensor(tensor, &buffer.operand) != TENSOR_STRIDED || buffer.operand.device_type)
        return;
    struct followed followed = {
        {(const void *)buffer.operand.storage}, FIELD(void *, tensor, TENSOR_VERSION_COUNTER), .may_be_saved = true};
    address_table_add(&table, &followed.entry, sizeof followed);
}

void contents_forget(const char *storage)
{
    address_table_remove(&table, storage);
}

static void report_contents(const struct operand_record *operand, bool is_vouched_for)
{
    /* Borrowed memory may be gone, or be a mapped file that must not be read ahead of the program. */
    if (operand->device_type || operand->storage_flags & (is_vouched_for ? STORAGE_GONE : STORAGE_BORROWED) ||
        operand->storage_bytes > MOST_BYTES)
        return;
    uint64_t hash = XXH3_64bits((const void *)operand->data, operand->storage_bytes);
    report_mark(MARK_CONTENTS, 0, hash, operand, NULL);
}

/* Whether the storage must be hashed first. */
static bool note_write(struct followed *followed, bool is_unnoticed)
{
    bool hashes = is_unnoticed && followed->may_be_saved;
    followed->may_be_saved = false;
    followed->was_hashed = hashes || (is_unnoticed && followed->was_hashed);
    followed->has_changed = true;
    return hashes;
}

void contents_notice_write(const struct operand_record *written)
{
    struct followed *followed = address_table_lock(&table, (const void *)written->storage);
    if (!followed)
        return;
    bool hashes = note_write(followed, FIELD(void *, written->view, TENSOR_VERSION_COUNTER) != followed->counter);
    address_table_unlock();
    if (hashes)
        report_contents(written, false);
}

static void notice_write_by_array(const char *storage, const struct operand_record *array)
{
    struct followed *followed = address_table_lock(&table, storage);
    if (!followed)
        return;
    union operand_buffer buffer;
    const struct operand_record *whole = &buffer.operand;
    if (describe_storage(storage, &buffer.operand) && note_write(followed, true)) {
        followed->is_vouched_for = !(array->storage_flags & STORAGE_GONE) && whole->data >= array->data &&
                                   whole->data + whole->storage_bytes <= array->data + array->storage_bytes;
        /* Under the lock, since this thread holds no reference to the storage. */
        report_contents(whole, followed->is_vouched_for);
    }
    address_table_unlock();
}

static void on_shared_write(const struct operand_record *array)
{
    for (const struct shared *each = shared; each < shared + SHARED_STORAGES; each++)
        if (each->begin < array->data + array->storage_bytes && array->data < each->end)
            notice_write_by_array(each->storage, array);
}

void contents_share(const char *tensor)
{
    static atomic_uint count;
    union operand_buffer buffer;
    const struct operand_record *operand = &buffer.operand;
    if (describe_tensor(tensor, &buffer.operand) != TENSOR_STRIDED || operand->storage_bytes > MOST_SHARED_BYTES)
        return;
    contents_follow(tensor);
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

void contents_notice_save(const struct operand_record *saved)
{
    if (saved->storage_flags & STORAGE_BORROWED)
        contents_share((const char *)saved->view);
    struct followed *followed = address_table_lock(&table, (const void *)saved->storage);
    if (followed) {
        followed->may_be_saved = true;
        address_table_unlock();
    }
}

void contents_notice_recall(const struct operand_record *saved)
{
    struct followed *followed = address_table_lock(&table, (const void *)saved->storage);
    if (!followed)
        return;
    bool hashes = followed->was_hashed && followed->has_changed, is_vouched_for = followed->is_vouched_for;
    followed->has_changed = false;
    /* The graph may be retained and read again. Only for a small storage is it cheap to allow for that. */
    if (saved->storage_bytes > SMALL_BYTES)
        followed->may_be_saved = followed->was_hashed = false;
    address_table_unlock();
    if (hashes)
        report_contents(saved, is_vouched_for);
}
