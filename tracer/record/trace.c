#include "tracer/record/trace.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "tracer/process/threads.h"
#include "tracer/record/trace_file.h"

enum state { UNOPENED, OPEN, STOPPED };

/* The analyzer is woken at this interval, long before the ring is full. */
static const uint64_t WAKE_WORDS = RING_WORDS / 4;
static const uint64_t PREFETCH_WORDS = 128, FEW_WORDS = 4;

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

static __attribute__((noinline)) bool open_trace(void)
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
        stream.state = created ? OPEN : STOPPED;
    }
    unlock_file(&signals);
    return stream.state == OPEN;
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

static __attribute__((noinline)) bool make_room(uint64_t end)
{
    SHELTERED();
    bool made = stream.mask == UINT64_MAX ? make_room_in_file(end) : make_room_in_ring(end);
    if (!made)
        stream.state = STOPPED;
    return made;
}

void (*_Atomic trace_flush_deferred)(void);

uint64_t trace_append(enum record_kind kind, unsigned flags, const void *body, size_t words)
{
    void (*flush)(void) = atomic_load_explicit(&trace_flush_deferred, memory_order_acquire);
    if (__builtin_expect(flush != NULL, 0))
        flush();
    if (__builtin_expect(stream.state != OPEN, 0) && !open_trace())
        return 0;
    uint64_t position = atomic_fetch_add_explicit(&stream.file.header->reserved, words + 1, memory_order_relaxed);
    uint64_t end = position + words + 1;
    if (__builtin_expect(end > stream.limit, 0) && !make_room(end))
        return 0;

    /* The length goes first, so that a reader can step over the record if the process dies inside it. */
    _Atomic uint64_t *slot = (_Atomic uint64_t *)&stream.words[position & stream.mask];
    union record_header header = {.kind = RECORD_PENDING, .flags = flags, .words = words, .thread = trace_thread()};
    atomic_store_explicit(slot, header.word, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);

    const uint64_t *source = body;
    uint64_t *ring = stream.words, mask = stream.mask;
    if (words > FEW_WORDS && (position & mask) + words <= mask)
        memcpy(&ring[(position & mask) + 1], source, words * sizeof *source);
    else
        for (size_t i = 0; i < words; i++)
            ring[(position + 1 + i) & mask] = source[i];
    header.kind = kind;
    if (mask == UINT64_MAX)
        header.check = record_check(header, body, position);
    atomic_store_explicit(slot, header.word, memory_order_release);
    if (mask == UINT64_MAX)
        atomic_fetch_add_explicit(&stream.file.header->finished, 1, memory_order_release);

    /* The analyzer's core touched these lines last, and the next reservation would wait for them. */
    for (uint64_t ahead = position; ahead < end; ahead += 8)
        __builtin_prefetch(&ring[(ahead + PREFETCH_WORDS) & mask], 1);
    return end;
}

__attribute__((noinline)) void trace_append_texts(enum record_kind kind, const void *fixed, size_t fixed_bytes,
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
    return stream.state == OPEN;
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
