#include "tracer/posix_sync.h"

#include <pthread.h>
#include <semaphore.h>

#include "tracer/threads.h"

/* Each takes the object first and at most three more words, and returns 0 on success. */
/* clang-format off */
#define ACQUIRING(X)                                                                                                 \
    X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_timedlock) X(pthread_mutex_clocklock)             \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_tryrdlock) X(pthread_rwlock_timedrdlock) X(pthread_rwlock_clockrdlock) \
    X(pthread_rwlock_wrlock) X(pthread_rwlock_trywrlock) X(pthread_rwlock_timedwrlock) X(pthread_rwlock_clockwrlock) \
    X(pthread_spin_lock) X(pthread_spin_trylock) X(sem_wait) X(sem_trywait) X(sem_timedwait) X(sem_clockwait)        \
    X(pthread_join) X(pthread_tryjoin_np) X(pthread_timedjoin_np) X(pthread_clockjoin_np)
/* clang-format on */
#define RELEASING(X) X(pthread_mutex_unlock) X(pthread_rwlock_unlock) X(pthread_spin_unlock) X(sem_post)
#define WAITING(X) X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait)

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
#define DEFINE_RELEASING(name) DEFINE_HOOK(name, release_with)
#define DEFINE_WAITING(name) DEFINE_HOOK(name, wait_with)

ACQUIRING(DEFINE_ACQUIRING)
RELEASING(DEFINE_RELEASING)
WAITING(DEFINE_WAITING)

static int on_pthread_barrier_wait(pthread_barrier_t *barrier)
{
    threads_release(barrier);
    int outcome = pthread_barrier_wait(barrier);
    threads_acquire(barrier);
    return outcome;
}

static __thread struct once {
    pthread_once_t *control;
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

#define REDIRECT(name) {#name, on_##name},

const struct redirect posix_sync_redirects[] = {
    ACQUIRING(REDIRECT) RELEASING(REDIRECT) WAITING(REDIRECT) REDIRECT(pthread_barrier_wait) REDIRECT(pthread_once){0},
};
