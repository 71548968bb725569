#include "tracer/pytorch/contents.h"

#include <pthread.h>
#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "tracer/definitions.h"
#include "tracer/operation.h"
#include "tracer/pytorch/tensors.h"

enum { FILTER_BITS = 14, SMALL_BYTES = 1 << 16, MOST_BYTES = 1 << 28, TENSOR_VERSION_COUNTER = 40 };

static struct followed {
    const char *storage;
    const void *counter; /* autograd notices a write through a tensor with this version counter */
    bool may_be_saved;   /* since it was last hashed */
    bool was_hashed;     /* before a write that a recall may have to be compared with */
    bool has_changed;    /* since it was last hashed */
    UT_hash_handle hh;
} * table;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Counts the followed storages by a hash of their address, so that most others are passed over without the lock. */
static _Atomic uint32_t filter[1 << FILTER_BITS];

/* Returns with the lock held, unless it returns NULL. */
static struct followed *find_and_lock(const char *storage)
{
    if (!atomic_load_explicit(&filter[address_slot(storage, FILTER_BITS)], memory_order_relaxed))
        return NULL;
    struct followed *followed;
    pthread_mutex_lock(&lock);
    HASH_FIND_PTR(table, &storage, followed);
    if (!followed)
        pthread_mutex_unlock(&lock);
    return followed;
}

static void lock_table(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_table(void)
{
    pthread_mutex_unlock(&lock);
}

static void survive_forks(void)
{
    pthread_atfork(lock_table, unlock_table, unlock_table);
}

void contents_follow(const char *tensor)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    union operand_buffer buffer;
    if (describe_tensor(tensor, &buffer.operand) != TENSOR_STRIDED || buffer.operand.device_type)
        return;
    pthread_once(&once, survive_forks);
    const char *storage = (const char *)buffer.operand.storage;
    struct followed *followed;
    lock_table();
    HASH_FIND_PTR(table, &storage, followed);
    if (!followed && (followed = malloc(sizeof *followed))) {
        *followed = (struct followed){storage, FIELD(void *, tensor, TENSOR_VERSION_COUNTER), .may_be_saved = true};
        HASH_ADD_PTR(table, storage, followed);
        filter[address_slot(storage, FILTER_BITS)]++;
    }
    unlock_table();
}

void contents_forget(const char *storage)
{
    struct followed *followed = find_and_lock(storage);
    if (!followed)
        return;
    HASH_DEL(table, followed);
    filter[address_slot(storage, FILTER_BITS)]--;
    unlock_table();
    free(followed);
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
    struct followed *followed = find_and_lock((const char *)saved->storage);
    if (followed) {
        followed->may_be_saved = true;
        unlock_table();
    }
}

void contents_notice_write(const struct operand_record *written)
{
    struct followed *followed = find_and_lock((const char *)written->storage);
    if (!followed)
        return;
    bool is_unnoticed = FIELD(void *, written->view, TENSOR_VERSION_COUNTER) != followed->counter;
    bool hashes = is_unnoticed && followed->may_be_saved;
    followed->may_be_saved = false;
    followed->was_hashed = hashes || (is_unnoticed && followed->was_hashed);
    followed->has_changed = true;
    unlock_table();
    if (hashes)
        report_contents(written);
}

void contents_notice_recall(const struct operand_record *saved)
{
    struct followed *followed = find_and_lock((const char *)saved->storage);
    if (!followed)
        return;
    bool hashes = followed->was_hashed && followed->has_changed;
    followed->has_changed = false;
    /* The graph may be retained and read again. Only for a small storage is it cheap to allow for that. */
    if (saved->storage_bytes > SMALL_BYTES)
        followed->may_be_saved = followed->was_hashed = false;
    unlock_table();
    if (hashes)
        report_contents(saved);
}
