#include "tracer/threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/patch.h"
#include "tracer/posix_sync.h"
#include "tracer/python/api.h"
#include "tracer/python/locks.h"
#include "tracer/stream.h"

static atomic_bool following;
static atomic_bool has_spawned; /* until then there is nothing to order */
static __thread uint32_t last_spawned;

static void report(enum sync_kind kind, uint32_t thread, const void *object)
{
    union {
        struct sync_record sync;
        uint64_t words[2];
    } record = {{kind, thread, (uintptr_t)object}};
    stream_append(RECORD_SYNC, 0, record.words, 2);
}

void threads_release(const void *object)
{
    if (has_spawned)
        report(SYNC_RELEASE, 0, object);
}

void threads_acquire(const void *object)
{
    if (has_spawned)
        report(SYNC_ACQUIRE, 0, object);
}

void threads_bind(const void *object, uint32_t thread)
{
    if (has_spawned)
        report(SYNC_BIND, thread, object);
}

uint32_t threads_last_spawned(void)
{
    return last_spawned;
}

struct launch {
    void *(*routine)(void *);
    void *argument;
    uint32_t thread;
};

static void *run_thread(void *allocated)
{
    struct launch launch = *(struct launch *)allocated;
    free(allocated);
    stream_become_thread(launch.thread);
    return launch.routine(launch.argument);
}

static int on_pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                             void *argument)
{
    struct launch *launch = following ? malloc(sizeof *launch) : NULL;
    last_spawned = launch ? stream_new_thread() : 0;
    if (!launch)
        return pthread_create(handle, attributes, routine, argument);

    *launch = (struct launch){routine, argument, last_spawned};
    has_spawned = true;
    report(SYNC_SPAWN, last_spawned, NULL);
    int error = pthread_create(handle, attributes, run_thread, launch);
    if (error)
        free(launch);
    else
        threads_bind((void *)*handle, last_spawned);
    return error;
}

static bool is_visible_to_us(const struct dl_phdr_info *module)
{
    static const char *const runtimes[] = {"/libgomp", "/libomp",   "/libiomp", "/libtbb",
                                           "/libc.so", "/ld-linux", "san.so",   "malloc"};
    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++)
        if (strstr(module->dlpi_name, runtimes[i]))
            return false;
    return true;
}

void threads_follow(void)
{
    static const struct redirect spawning[] = {{"pthread_create", on_pthread_create}, {0}};
    if (atomic_exchange(&following, true))
        return;
    if (!python_is_loaded()) {
        redirect_imports(posix_sync_redirects, is_visible_to_us);
        redirect_imports(spawning, is_visible_to_us);
    } else if (python_locks_are_followed()) {
        redirect_imports(spawning, python_is_interpreter);
    }
    report(SYNC_SPAWN, stream_thread(), NULL);
}

static void start_over(void)
{
    following = false;
    has_spawned = false;
}

__attribute__((constructor(101))) static void follow_forks(void)
{
    pthread_atfork(NULL, NULL, start_over);
}
