#include "tracer/process/posix_sync.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include "tracer/process/threads.h"

/* Each takes the object first and at most three more words, and returns 0 on success. */
/* clang-format off */
#define ACQUIRING(X)                                                                                                 \
    X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_timedlock) X(pthread_mutex_clocklock)             \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_tryrdlock) X(pthread_rwlock_timedrdlock) X(pthread_rwlock_clockrdlock) \
    X(pthread_spin_lock) X(pthread_spin_trylock) X(sem_wait) X(sem_trywait) X(sem_timedwait) X(sem_clockwait)        \
    X(pthread_join) X(pthread_tryjoin_np) X(pthread_timedjoin_np) X(pthread_clockjoin_np)                            \
    X(mtx_lock) X(mtx_trylock) X(mtx_timedlock) X(thrd_join)
#define EXCLUDING_READERS(X) \
    X(pthread_rwlock_wrlock) X(pthread_rwlock_trywrlock) X(pthread_rwlock_timedwrlock) X(pthread_rwlock_clockwrlock)
#define RELEASING(X) X(pthread_mutex_unlock) X(pthread_spin_unlock) X(sem_post) X(mtx_unlock)
#define WAITING(X) X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait) X(cnd_wait) X(cnd_timedwait)
/* These have hooks of their own. */
#define OTHERS(X) X(pthread_rwlock_unlock) X(pthread_barrier_wait) X(pthread_once) X(call_once) X(syscall)
/* clang-format on */

_Static_assert(thrd_success == 0, "C11's functions share the hooks of POSIX's");

typedef int primitive(void *, void *, void *, void *);

/* No function's address may be taken: in a position-dependent program it can be a stub that leads back to the hook. */
#define DIRECT static inline __attribute__((always_inline))

DIRECT int acquire_with(void *function, void *object, void *b, void *c, void *d)
{
    int error = ((primitive *)function)(object, b, c, d);
    if (!error)
        threads_acquire(object);
    return error;
}

/* Readers do not order one another, so they release a second object, which only writers acquire. */
static const void *readers_of(const void *rwlock)
{
    return (const char *)rwlock + 1;
}

DIRECT int exclude_readers_with(void *function, void *rwlock, void *b, void *c, void *d)
{
    int error = acquire_with(function, rwlock, b, c, d);
    if (!error)
        threads_acquire(readers_of(rwlock));
    return error;
}

DIRECT int release_with(void *function, void *object, void *b, void *c, void *d)
{
    threads_release(object);
    return ((primitive *)function)(object, b, c, d);
}

DIRECT int wait_with(void *function, void *condition, void *mutex, void *c, void *d)
{
    threads_release(mutex);
    int error = ((primitive *)function)(condition, mutex, c, d);
    threads_acquire(mutex);
    return error;
}

#define DEFINE_HOOK(name, how)                               \
    static int on_##name(void *a, void *b, void *c, void *d) \
    {                                                        \
        return how((void *)(name), a, b, c, d);              \
    }
#define DEFINE_ACQUIRING(name) DEFINE_HOOK(name, acquire_with)
#define DEFINE_EXCLUDING_READERS(name) DEFINE_HOOK(name, exclude_readers_with)
#define DEFINE_RELEASING(name) DEFINE_HOOK(name, release_with)
#define DEFINE_WAITING(name) DEFINE_HOOK(name, wait_with)

ACQUIRING(DEFINE_ACQUIRING)
EXCLUDING_READERS(DEFINE_EXCLUDING_READERS)
RELEASING(DEFINE_RELEASING)
WAITING(DEFINE_WAITING)

static int on_pthread_rwlock_unlock(pthread_rwlock_t *rwlock)
{
    bool is_writer = __atomic_load_n(&rwlock->__data.__cur_writer, __ATOMIC_RELAXED);
    threads_release(is_writer ? rwlock : readers_of(rwlock));
    return pthread_rwlock_unlock(rwlock);
}

static int on_pthread_barrier_wait(pthread_barrier_t *barrier)
{
    threads_release(barrier);
    int outcome = pthread_barrier_wait(barrier);
    threads_acquire(barrier);
    return outcome;
}

static __thread struct once {
    const void *control;
    void (*routine)(void);
} pending_once;

static void run_once(void)
{
    struct once once = pending_once;
    once.routine();
    threads_release(once.control);
}

static int on_pthread_once(pthread_once_t *control, void (*routine)(void))
{
    pending_once = (struct once){control, routine};
    int error = pthread_once(control, run_once);
    threads_acquire(control);
    return error;
}

static void on_call_once(once_flag *control, void (*routine)(void))
{
    pending_once = (struct once){control, routine};
    call_once(control, run_once);
    threads_acquire(control);
}

/* C++'s futures, latches and semaphores come here, but only if a thread has to sleep. Otherwise they are inline. */
static long on_syscall(long number, void *word, long operation, long c, long d, long e, long f)
{
    if (number != SYS_futex)
        return syscall(number, word, operation, c, d, e, f);
    int command = (int)operation & FUTEX_CMD_MASK;
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
        threads_release(word);
    long outcome = syscall(number, word, operation, c, d, e, f);
    if ((command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET) && (outcome == 0 || errno == EAGAIN))
        threads_acquire(word);
    return outcome;
}

#define HOOK(name) {#name, on_##name},

const struct import_hook posix_sync_hooks[] = {
    ACQUIRING(HOOK) EXCLUDING_READERS(HOOK) RELEASING(HOOK) WAITING(HOOK) OTHERS(HOOK){0},
};
