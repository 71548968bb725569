#include "tracer/pytorch/contents.h"

#include "tracer/address_table.h"
#include "tracer/operation.h"
#include "tracer/pytorch/tensors.h"

enum { SMALL_BYTES = 1 << 16, MOST_BYTES = 1 << 28, TENSOR_VERSION_COUNTER = 40 };

struct followed {
    struct address_entry entry; /* of the storage */
    const void *counter;        /* autograd notices a write through a tensor with this version counter */
    bool may_be_saved;          /* since it was last hashed */
    bool was_hashed;            /* before a write that a recall may have to be compared with */
    bool has_changed;           /* since it was last hashed */
};

static struct address_table table;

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

static void report_contents(const struct operand_record *operand)
{
    /* Borrowed memory may be gone, or be a mapped file that must not be read ahead of the program. */
    if (operand->device_type || operand->storage_flags & STORAGE_BORROWED || operand->storage_bytes > MOST_BYTES)
        return;
    uint64_t hash = XXH3_64bits((const void *)operand->data, operand->storage_bytes);
    report_mark(MARK_CONTENTS, 0, hash, operand, NULL);
}

void contents_notice_save(const struct operand_record *saved)
{
    struct followed *followed = address_table_lock(&table, (const void *)saved->storage);
    if (followed) {
        followed->may_be_saved = true;
        address_table_unlock();
    }
}

void contents_notice_write(const struct operand_record *written)
{
    struct followed *followed = address_table_lock(&table, (const void *)written->storage);
    if (!followed)
        return;
    bool is_unnoticed = FIELD(void *, written->view, TENSOR_VERSION_COUNTER) != followed->counter;
    bool hashes = is_unnoticed && followed->may_be_saved;
    followed->may_be_saved = false;
    followed->was_hashed = hashes || (is_unnoticed && followed->was_hashed);
    followed->has_changed = true;
    address_table_unlock();
    if (hashes)
        report_contents(written);
}

void contents_notice_recall(const struct operand_record *saved)
{
    struct followed *followed = address_table_lock(&table, (const void *)saved->storage);
    if (!followed)
        return;
    bool hashes = followed->was_hashed && followed->has_changed;
    followed->has_changed = false;
    /* The graph may be retained and read again. Only for a small storage is it cheap to allow for that. */
    if (saved->storage_bytes > SMALL_BYTES)
        followed->may_be_saved = followed->was_hashed = false;
    address_table_unlock();
    if (hashes)
        report_contents(saved);
}
