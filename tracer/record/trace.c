#include "tracer/record/trace.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>

#include "tracer/arch/arch.h"
#include "tracer/process/threads.h"
#include "tracer/record/trace_file.h"

enum state { UNOPENED, STOPPED, RING, GROWING };

/* The analyzer is woken at this interval: before the ring is full, and seldom, since that costs the program. */
static const uint64_t WAKE_WORDS = RING_WORDS / 2;
static const uint64_t PREFETCH_WORDS = 128, LINE_WORDS = 8;

static struct {
    _Atomic enum state state;
    _Atomic uint64_t limit; /* a record that ends beyond this takes the slow path */
    uint64_t *words;
    uint64_t mask;
    struct trace_file file;
} stream;

static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint32_t thread_count;
static __thread uint32_t this_thread;

uint32_t trace_thread_count(void)
{
    return thread_count;
}

uint32_t trace_new_thread(void)
{
    return atomic_fetch_add(&thread_count, 1) % ((1 << 24) - 1) + 1;
}

void trace_become_thread(uint32_t number)
{
    this_thread = number;
}

uint32_t trace_thread(void)
{
    if (__builtin_expect(!this_thread, 0)) {
        this_thread = trace_new_thread();
        threads_await_end();
    }
    return this_thread;
}

/* Slow paths make system calls, which must neither change errno nor be where the thread is cancelled. */
struct shelter {
    int saved_errno, cancel_state;
};

static struct shelter enter_shelter(void)
{
    struct shelter shelter = {errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &shelter.cancel_state);
    return shelter;
}

static void leave_shelter(const struct shelter *shelter)
{
    pthread_setcancelstate(shelter->cancel_state, NULL);
    errno = shelter->saved_errno;
}

#define SHELTERED() struct shelter shelter __attribute__((cleanup(leave_shelter), unused)) = enter_shelter()

/* A signal handler may append too, if only through sem_post(), and must not find the lock held by its own thread. */
static sigset_t lock_file(void)
{
    sigset_t all, original;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &original);
    pthread_mutex_lock(&file_lock);
    return original;
}

static void unlock_file(const sigset_t *original)
{
    pthread_mutex_unlock(&file_lock);
    pthread_sigmask(SIG_SETMASK, original, NULL);
}

static RARE bool open_trace(void)
{
    if (stream.state == STOPPED)
        return false;
    SHELTERED();
    sigset_t signals = lock_file();
    if (stream.state == UNOPENED) {
        bool created = trace_file_create(&stream.file);
        if (created) {
            stream.words = (uint64_t *)((char *)stream.file.header + TRACE_HEADER_BYTES);
            stream.mask = stream.file.header->identity.ring_words ? RING_WORDS - 1 : UINT64_MAX;
            stream.limit = 0;
        }
        stream.state = !created ? STOPPED : stream.mask == UINT64_MAX ? GROWING : RING;
    }
    unlock_file(&signals);
    return trace_is_open();
}

static bool make_room_in_ring(uint64_t end)
{
    if (end > RING_WORDS && !trace_file_await(&stream.file, end - RING_WORDS))
        return false;
    if (stream.limit)
        trace_file_wake_analyzer(&stream.file);
    uint64_t room = atomic_load(&stream.file.header->consumed) + RING_WORDS;
    stream.limit = end + WAKE_WORDS < room ? end + WAKE_WORDS : room;
    return true;
}

static bool make_room_in_file(uint64_t end)
{
    sigset_t signals = lock_file();
    int error = trace_file_grow(&stream.file, end);
    stream.limit = stream.file.allocated_words;
    unlock_file(&signals);
    if (error)
        stream.file.header->failure = (uint32_t)error;
    return !error;
}

static RARE bool make_room(uint64_t end)
{
    SHELTERED();
    bool made = stream.mask == UINT64_MAX ? make_room_in_file(end) : make_room_in_ring(end);
    if (!made)
        stream.state = STOPPED;
    return made;
}

void (*_Atomic trace_flush_deferred)(void);

static inline uint64_t reserve(size_t words)
{
    _Atomic uint64_t *reserved = &stream.file.header->reserved;
    return __libc_single_threaded ? fetch_add_on_one_thread(reserved, 1 + words)
                                  : atomic_fetch_add_explicit(reserved, 1 + words, memory_order_relaxed);
}

/* The length goes first, so that a reader can step over the record if the process dies inside it. */
static inline _Atomic uint64_t *start_record(union record_header header, uint64_t position)
{
    _Atomic uint64_t *slot = (_Atomic uint64_t *)&stream.words[position & stream.mask];
    header.kind = RECORD_PENDING;
    atomic_store_explicit(slot, header.word, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return slot;
}

/* For a record that needs room, goes round the end of the ring, or needs a checksum. */
static OUT_OF_LINE uint64_t write_anywhere(union record_header header, const uint64_t *body, uint64_t position)
{
    uint64_t end = position + 1 + header.words;
    if (end > stream.limit && !make_room(end))
        return 0;
    _Atomic uint64_t *slot = start_record(header, position);
    for (size_t i = 0; i < header.words; i++)
        stream.words[(position + 1 + i) & stream.mask] = body[i];
    if (stream.mask == UINT64_MAX)
        header.check = record_check(header, body, position);
    atomic_store_explicit(slot, header.word, memory_order_release);
    if (stream.mask == UINT64_MAX)
        atomic_fetch_add_explicit(&stream.file.header->finished, 1, memory_order_release);
    return end;
}

static OUT_OF_LINE uint64_t prepare_and_append(enum record_kind kind, unsigned flags, const void *body, size_t words)
{
    void (*flush)(void) = atomic_load_explicit(&trace_flush_deferred, memory_order_acquire);
    if (flush)
        flush();
    if (!trace_is_open() && !open_trace())
        return 0;
    trace_thread();
    return write_anywhere(record_header(kind, flags, words, this_thread), body, reserve(words));
}

HOT_PATH OUT_OF_LINE uint64_t trace_append(enum record_kind kind, unsigned flags, const void *body, size_t words)
{
    if (atomic_load_explicit(&trace_flush_deferred, memory_order_acquire) || stream.state != RING || !this_thread)
        return prepare_and_append(kind, flags, body, words);
    union record_header header = record_header(kind, flags, words, this_thread);
    uint64_t position = reserve(words), end = position + 1 + words;
    if (end > stream.limit || position % RING_WORDS + words + PREFETCH_WORDS >= RING_WORDS)
        return write_anywhere(header, body, position);

    _Atomic uint64_t *slot = start_record(header, position);
    uint64_t *copy = (uint64_t *)slot + 1;
    /* The analyzer's core touched these lines last, and later records would wait for them. */
    for (size_t ahead = 0; ahead <= words; ahead += LINE_WORDS)
        __builtin_prefetch(copy + ahead + PREFETCH_WORDS - 1, 1);
    if (words > 2) {
        memcpy(copy, body, words * sizeof *copy);
    } else if (words) {
        copy[0] = ((const uint64_t *)body)[0];
        copy[words - 1] = ((const uint64_t *)body)[words - 1];
    }
    atomic_store_explicit(slot, header.word, memory_order_release);
    return end;
}

OUT_OF_LINE void trace_append_texts(enum record_kind kind, const void *fixed, size_t fixed_bytes,
                                    const char *const *texts, size_t count)
{
    size_t longest = (RECORD_MAX_WORDS * sizeof(uint64_t) - fixed_bytes) / count - 1, bytes = fixed_bytes;
    longest = longest < PATH_MAX ? longest : PATH_MAX;
    for (size_t i = 0; i < count; i++)
        bytes += (texts[i] ? strnlen(texts[i], longest) : 0) + 1;

    size_t words = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    uint64_t body[words];
    memset(body, 0, sizeof body);
    char *cursor = fixed ? mempcpy(body, fixed, fixed_bytes) : (char *)body;
    for (size_t i = 0; i < count; i++, cursor++)
        if (texts[i])
            cursor = mempcpy(cursor, texts[i], strnlen(texts[i], longest));
    trace_append(kind, 0, body, words);
}

bool trace_is_open(void)
{
    return stream.state >= RING;
}

uint64_t trace_position(void)
{
    return trace_is_open() ? atomic_load_explicit(&stream.file.header->reserved, memory_order_relaxed) : 0;
}

bool trace_halts(void)
{
    return stream.file.halts;
}

bool trace_verdict_is_halt(uint64_t position)
{
    SHELTERED();
    return position && trace_file_await(&stream.file, position) && stream.file.header->halt_at == position;
}

/* The child gets a stream of its own. Unmapping also lets go of the lock that says the parent is alive. */
void trace_after_fork(void)
{
    if (stream.file.header)
        munmap(stream.file.header, stream.file.mapped_bytes);
    stream.file.header = NULL;
    stream.state = UNOPENED;
    pthread_mutex_init(&file_lock, NULL);
}
