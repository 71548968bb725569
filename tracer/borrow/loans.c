#include "tracer/borrow/loans.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/single_threaded.h>

#include "core/support/address_slot.h"
#include "tracer/borrow/allocator.h"
#include "tracer/borrow/frames.h"
#include "tracer/record/operation.h"

/* Neighbouring pieces of memory have neighbouring buckets, so a block that is freed is looked up in one sweep. */
enum { PIECE_BITS = 10, BUCKET_COUNT = 1 << 14, GROUP_BUCKETS = 64, RECENT_BITS = 6 };

struct loan {
    struct loan *next;
    uint64_t storage, data, bytes;
    uint64_t serial;
    struct frame_mark frame;
    uint8_t flags; /* enum storage_flag */
    bool is_owned;
    bool is_lost; /* it stays until the storage ends, or it would begin again at its next use */
};

static struct {
    struct loan *_Atomic heads[BUCKET_COUNT];
    _Atomic uint32_t group_sizes[BUCKET_COUNT / GROUP_BUCKETS];
    atomic_bool locks[BUCKET_COUNT];
    _Atomic uint64_t serial;
    _Atomic uint64_t recently_owned[1 << RECENT_BITS]; /* the data of some owned loans, which need no further look */
} table;

static atomic_bool has_started;

/* Reporting may free memory, which is the tracer's own. */
static __thread bool is_inside;

static size_t bucket_of(uint64_t address)
{
    return (address >> PIECE_BITS) % BUCKET_COUNT;
}

/* The lock is held while a loss is reported, so that the loss comes before the storage's end in the trace. */
static void lock(size_t bucket)
{
    is_inside = true;
    while (!__libc_single_threaded && atomic_exchange_explicit(&table.locks[bucket], true, memory_order_acquire))
        sched_yield();
}

static void unlock(size_t bucket)
{
    atomic_store_explicit(&table.locks[bucket], false, memory_order_release);
    is_inside = false;
}

static _Atomic uint64_t *recent_place(uint64_t data)
{
    return &table.recently_owned[address_slot((const void *)data, RECENT_BITS)];
}

static void remove_loan(size_t bucket, struct loan *previous, struct loan *loan)
{
    atomic_store_explicit(recent_place(loan->data), 0, memory_order_relaxed);
    if (previous)
        previous->next = loan->next;
    else
        table.heads[bucket] = loan->next;
    table.group_sizes[bucket / GROUP_BUCKETS]--;
    free(loan);
}

static RARE void report_loss(struct loan *loan, enum release_kind kind, uint64_t stack)
{
    struct operand_record operand = {.storage = loan->storage,
                                     .data = loan->data,
                                     .storage_bytes = loan->bytes,
                                     .itemsize = 1,
                                     .storage_flags = loan->flags};
    loan->is_lost = true;
    report_mark(MARK_FREED, stack, kind, &operand, NULL);
}

static bool is_hit(const struct loan *loan, struct ss_span bytes, uint64_t before)
{
    return !loan->is_lost && (int64_t)loan->data >= bytes.begin && (int64_t)loan->data < bytes.end &&
           loan->serial < before;
}

static void release_in_bucket(size_t bucket, struct ss_span bytes, uint64_t before, struct caller caller)
{
    uint64_t stack = 0;
    lock(bucket);
    for (struct loan *previous = NULL, *loan = table.heads[bucket]; loan;) {
        if (!is_hit(loan, bytes, before)) {
            previous = loan;
        } else if (loan->is_owned) {
            report_storage_released((void *)loan->storage, (void *)loan->data);
            remove_loan(bucket, previous, loan);
        } else if (stack) {
            report_loss(loan, RELEASE_BY_CALL, stack);
        } else {
            /* Unwinding takes the loader's lock, whose holder may be about to free memory. */
            unlock(bucket);
            stack = native_stack(caller);
            lock(bucket);
            previous = NULL;
        }
        loan = previous ? previous->next : table.heads[bucket];
    }
    unlock(bucket);
}

/* Only loans that began `before` that serial number are meant. */
static void release(struct ss_span bytes, uint64_t before, struct caller caller)
{
    if (bytes.begin == bytes.end || is_inside)
        return;
    uint64_t first = (uint64_t)bytes.begin >> PIECE_BITS;
    uint64_t end = MIN((((uint64_t)bytes.end - 1) >> PIECE_BITS) + 1, first + BUCKET_COUNT);
    for (uint64_t piece = first; piece < end; piece++) {
        size_t bucket = piece % BUCKET_COUNT;
        if (!atomic_load_explicit(&table.group_sizes[bucket / GROUP_BUCKETS], memory_order_relaxed))
            piece |= GROUP_BUCKETS - 1;
        else if (atomic_load_explicit(&table.heads[bucket], memory_order_relaxed))
            release_in_bucket(bucket, bytes, before, caller);
    }
}

static void on_released(struct ss_span bytes, struct caller caller)
{
    release(bytes, UINT64_MAX, caller);
}

static uint64_t on_moving(struct ss_span bytes, struct caller caller)
{
    (void)bytes, (void)caller;
    return table.serial;
}

static void on_moved(struct ss_span bytes, struct ss_span lost, uint64_t serial, struct caller caller)
{
    (void)bytes;
    release(lost, serial, caller);
}

static void start(void)
{
    static const struct release_listener listener = {on_released, on_moving, on_moved};
    allocator_listen(&listener);
    has_started = true;
}

enum loan_state { LOAN_NEW, LOAN_PASSED_OVER, LOAN_RUNS, LOAN_LOST };

/* This is where the end of a frame is noticed. */
static OUT_OF_LINE enum loan_state state_of(const struct operand_record *operand)
{
    if (!operand->storage || !operand->storage_bytes || operand->device_type || is_inside)
        return LOAN_PASSED_OVER;
    size_t bucket = bucket_of(operand->data);
    lock(bucket);
    struct loan *loan = table.heads[bucket];
    while (loan && (loan->storage != operand->storage || loan->data != operand->data))
        loan = loan->next;
    if (loan && !loan->is_lost && frame_has_ended(&loan->frame))
        report_loss(loan, RELEASE_BY_RETURN, loan->frame.stack);
    if (loan && loan->is_owned)
        atomic_store_explicit(recent_place(loan->data), loan->data, memory_order_relaxed);
    enum loan_state state = !loan ? LOAN_NEW : loan->is_lost ? LOAN_LOST : LOAN_RUNS;
    unlock(bucket);
    return state;
}

static OUT_OF_LINE void begin(const struct operand_record *operand, struct frame_mark frame, bool is_owned)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    int saved_errno = errno;
    struct loan *loan = malloc(sizeof *loan);
    errno = saved_errno;
    if (!loan)
        return;
    size_t bucket = bucket_of(operand->data);
    lock(bucket);
    *loan = (struct loan){table.heads[bucket],    operand->storage, operand->data,
                          operand->storage_bytes, table.serial++,   frame,
                          operand->storage_flags, is_owned};
    table.heads[bucket] = loan;
    table.group_sizes[bucket / GROUP_BUCKETS]++;
    unlock(bucket);
}

bool loan_see(const struct operand_record *operand, struct caller caller)
{
    enum loan_state state = state_of(operand);
    if (state == LOAN_NEW)
        begin(operand, frame_mark_at((const void *)operand->data, caller), false);
    return state == LOAN_LOST;
}

void loan_see_owned(const struct operand_record *operand)
{
    if (atomic_load_explicit(recent_place(operand->data), memory_order_relaxed) != operand->data &&
        state_of(operand) == LOAN_NEW)
        begin(operand, (struct frame_mark){0}, true);
}

void loan_end(const void *id, const void *data)
{
    size_t bucket = bucket_of((uintptr_t)data);
    if (!has_started || !atomic_load_explicit(&table.heads[bucket], memory_order_relaxed) || is_inside)
        return;
    lock(bucket);
    /* Two threads that see a storage first at the same time each begin a loan. */
    for (struct loan *previous = NULL, *loan = table.heads[bucket]; loan;
         loan = previous ? previous->next : table.heads[bucket]) {
        if (loan->storage == (uintptr_t)id)
            remove_loan(bucket, previous, loan);
        else
            previous = loan;
    }
    unlock(bucket);
}

/* Another thread may have been changing the table, so the child starts afresh, as its trace does. */
void loans_after_fork(void)
{
    if (has_started)
        memset(&table, 0, sizeof table);
}
