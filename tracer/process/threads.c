#include "tracer/process/threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#include "tracer/hook/patch.h"
#include "tracer/process/posix_sync.h"
#include "tracer/process/sanitizers.h"
#include "tracer/python/api.h"
#include "tracer/python/locks.h"
#include "tracer/record/operation.h"
#include "tracer/record/trace.h"

static const struct blind_spot hidden_locks = {
    "threads", "threads were not checked for races: a sanitizer that is linked into the program hides its locks",
    "Link with -shared-libsan, or run a build without the sanitizer as well.", false};

static atomic_bool following, follows_posix;
static atomic_bool has_spawned; /* until then there is nothing to order */
static __thread uint32_t last_spawned;

static void report(enum sync_kind kind, uint32_t thread, const void *object)
{
    union {
        struct sync_record sync;
        uint64_t words[2];
    } record = {{kind, thread, (uintptr_t)object}};
    trace_append(RECORD_SYNC, 0, record.words, 2);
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
    union {
        void *(*posix_routine)(void *);
        thrd_start_t c11_routine;
    };
    void *argument;
    uint32_t thread;
};

static struct launch enter_thread(struct launch *allocated)
{
    struct launch launch = *allocated;
    free(allocated);
    trace_become_thread(launch.thread);
    return launch;
}

static void *run_posix_thread(void *allocated)
{
    struct launch launch = enter_thread(allocated);
    return launch.posix_routine(launch.argument);
}

static int run_c11_thread(void *allocated)
{
    struct launch launch = enter_thread(allocated);
    return launch.c11_routine(launch.argument);
}

/* What to hand to the new thread, or NULL if it is not followed. */
static struct launch *announce_thread(struct launch wanted)
{
    struct launch *launch = following ? malloc(sizeof *launch) : NULL;
    wanted.thread = last_spawned = launch ? trace_new_thread() : 0;
    if (!launch)
        return NULL;
    if (follows_posix)
        modules_catch_up();
    *launch = wanted;
    has_spawned = true;
    report(SYNC_SPAWN, last_spawned, NULL);
    return launch;
}

/* A thrd_t is a pthread_t. */
static int finish_spawn(int error, struct launch *launch, const pthread_t *handle)
{
    if (error)
        free(launch);
    else
        threads_bind((void *)*handle, last_spawned);
    return error;
}

static int on_pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                             void *argument)
{
    struct launch *launch = announce_thread((struct launch){.posix_routine = routine, .argument = argument});
    if (!launch)
        return pthread_create(handle, attributes, routine, argument);
    return finish_spawn(pthread_create(handle, attributes, run_posix_thread, launch), launch, handle);
}

static int on_thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    struct launch *launch = announce_thread((struct launch){.c11_routine = routine, .argument = argument});
    if (!launch)
        return thrd_create(handle, routine, argument);
    return finish_spawn(thrd_create(handle, run_c11_thread, launch), launch, handle);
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

static const struct import_hook spawning[] = {
    {"pthread_create", on_pthread_create}, {"thrd_create", on_thrd_create}, {0}};
static struct import_table posix_sync = {posix_sync_hooks, .accepts = is_visible_to_us};
static struct import_table posix_spawning = {spawning, .accepts = is_visible_to_us};
static struct import_table python_spawning = {spawning, .accepts = python_is_interpreter};

void threads_follow(void)
{
    /* A host that cannot follow Python's locks may come before one that does. */
    static atomic_bool follows_python;
    if (python_locks_are_followed() && !atomic_exchange(&follows_python, true) && !sanitizer_hides_locks())
        hook_imports(&python_spawning);
    if (atomic_exchange(&following, true))
        return;
    if (sanitizer_hides_locks()) {
        report_unchecked(&hidden_locks, 0);
    } else if (!python_is_loaded()) {
        follows_posix = true;
        hook_imports(&posix_sync);
        hook_imports(&posix_spawning);
    }
    report(SYNC_SPAWN, trace_thread(), NULL);
}

void threads_after_fork(void)
{
    following = false;
    has_spawned = false;
}
