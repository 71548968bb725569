#include "tracer/process/threads.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <utlist.h>

#include "tracer/process/posix_sync.h"
#include "tracer/process/sanitizers.h"
#include "tracer/python/locks.h"
#include "tracer/record/operation.h"
#include "tracer/record/trace.h"

/* The tracer's hooks run on the program's stacks, so a small one gets this much more. */
enum { SMALL_STACK_BYTES = 1 << 20, TRACER_STACK_BYTES = 256 << 10 };

static const struct blind_spot hidden_locks = {
    "threads", "threads were not checked for races: a sanitizer that is linked into the program hides its locks",
    "Link with -shared-libsan, or run a build without the sanitizer as well."};

/* A followed thread that is alive. */
struct thread {
    struct thread *prev, *next;
    uint32_t number;
    const void *bound; /* as for threads_bind(), if that came too early to be reported */
    union {
        void *(*posix_routine)(void *);
        thrd_start_t c11_routine;
    };
    void *argument;
};

/* Guards the list, and the moment at which reporting begins. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct thread *threads, first_thread;
static atomic_bool is_reporting, has_several; /* the second: there is something to order, and it is reported */

static __thread struct thread *self;
static __thread uint32_t last_spawned;
static pthread_key_t end_key;
static atomic_bool has_started;

static void report(enum sync_kind kind, uint32_t thread, const void *object)
{
    union {
        struct sync_record sync;
        uint64_t words[2];
    } record = {{kind, thread, (uintptr_t)object}};
    trace_append(RECORD_SYNC, 0, record.words, 2);
}

bool threads_are_ordered(void)
{
    return has_several;
}

void threads_release(const void *object)
{
    if (has_several)
        report(SYNC_RELEASE, 0, object);
}

void threads_acquire(const void *object)
{
    if (has_several)
        report(SYNC_ACQUIRE, 0, object);
}

void threads_bind(const void *object, uint32_t number)
{
    pthread_mutex_lock(&lock);
    if (has_several)
        report(SYNC_BIND, number, object);
    for (struct thread *thread = is_reporting ? NULL : threads; thread; thread = thread->next) {
        if (thread->number == number) {
            thread->bound = object;
            break;
        }
    }
    pthread_mutex_unlock(&lock);
}

uint32_t threads_last_spawned(void)
{
    return last_spawned;
}

static bool has_visible_locks(const struct dl_phdr_info *module);
static struct import_table posix_sync = {posix_sync_hooks, .accepts = has_visible_locks};

void threads_report(void)
{
    if (is_reporting)
        return;
    /* The program may take the address of a lock's function long before it starts a thread. */
    if (!python_is_loaded() && !sanitizer_hides_locks())
        hook_imports(&posix_sync);
    pthread_mutex_lock(&lock);
    if (!is_reporting) {
        has_several = threads && threads->next;
        for (const struct thread *thread = threads; thread; thread = thread->next) {
            report(SYNC_SPAWN, thread->number, NULL);
            if (thread->bound)
                report(SYNC_BIND, thread->number, thread->bound);
        }
    }
    is_reporting = true;
    pthread_mutex_unlock(&lock);
}

/* Such a sanitizer also hides the start of a thread, so a second one shows only in having taken a number. */
void threads_admit_hidden_locks(void)
{
    if (is_reporting && trace_thread_count() > 1 && sanitizer_hides_locks())
        report_unchecked(&hidden_locks, 0);
}

static void forget(struct thread *thread)
{
    pthread_mutex_lock(&lock);
    DL_DELETE(threads, thread);
    pthread_mutex_unlock(&lock);
    if (thread != &first_thread)
        free(thread);
}

/* Other destructors may still free tensors, so this waits some rounds. The very last one is the sanitizers'. */
static void on_thread_end(void *round)
{
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
        pthread_setspecific(end_key, (void *)((uintptr_t)round + 1));
        return;
    }
    if (self) {
        /* Whoever joins the thread acquires its handle. */
        threads_release((void *)pthread_self());
        forget(self);
        self = NULL;
    }
    if (trace_is_open())
        trace_append(RECORD_THREAD_ENDED, 0, "", 0);
}

void threads_await_end(void)
{
    if (has_started)
        pthread_setspecific(end_key, (void *)1);
}

static void enter(struct thread *thread)
{
    self = thread;
    trace_become_thread(thread->number);
    threads_await_end();
}

static void *run_posix_thread(void *thread)
{
    enter(thread);
    return self->posix_routine(self->argument);
}

static int run_c11_thread(void *thread)
{
    enter(thread);
    return self->c11_routine(self->argument);
}

/* Not runtimes whose pools spin, the interpreter with its GIL, or an allocator, whose locks would order everything. */
static bool has_visible_locks(const struct dl_phdr_info *module)
{
    static const char *const runtimes[] = {"libgomp", "libomp", "libiomp", "libtbb"};
    for (size_t i = 0; i < sizeof runtimes / sizeof *runtimes; i++) {
        const char *name = module_file_name(module);
        size_t length = strlen(runtimes[i]);
        if (strncmp(name, runtimes[i], length) == 0 && strchr(".-_5", name[length]))
            return false;
    }
    return !python_is_interpreter(module) && !(*module->dlpi_name && module_export(module, "malloc"));
}

/* Whether a thread that `caller` starts can be followed. If so, the hooks for that are in place. */
static bool prepare_to_follow(const void *caller)
{
    struct dl_phdr_info module;
    if (sanitizer_hides_locks())
        return false;
    if (python_is_loaded())
        return python_contains(caller) && python_locks_before_spawn();
    if (!find_module_at(caller, &module) || !has_visible_locks(&module))
        return false;
    modules_catch_up();
    return hook_imports(&posix_sync);
}

/* What to hand to the new thread, or NULL if it is not followed. */
static struct thread *announce(struct thread wanted, const void *caller)
{
    int saved_errno = errno;
    last_spawned = trace_new_thread();
    wanted.number = last_spawned;
    struct thread *thread = prepare_to_follow(caller) ? malloc(sizeof *thread) : NULL;
    if (thread) {
        *thread = wanted;
        pthread_mutex_lock(&lock);
        DL_PREPEND(threads, thread);
        has_several = is_reporting;
        if (is_reporting)
            report(SYNC_SPAWN, thread->number, NULL);
        pthread_mutex_unlock(&lock);
        if (python_is_loaded())
            python_locks_notice_spawn();
    }
    errno = saved_errno;
    return thread;
}

/* The copy shares what the original points to, so it is never destroyed. */
static const pthread_attr_t *with_room_for_tracer(const pthread_attr_t *attributes, pthread_attr_t *copy)
{
    void *low;
    size_t given, bytes;
    if (!attributes || pthread_attr_getstack(attributes, &low, &given) || pthread_attr_getstacksize(attributes, &bytes))
        return attributes;
    bool is_programs_memory = low && (uintptr_t)low + given != 0;
    *copy = *attributes;
    if (!is_programs_memory && bytes < SMALL_STACK_BYTES)
        pthread_attr_setstacksize(copy, bytes + TRACER_STACK_BYTES);
    return copy;
}

/* Once the thread runs it may free `handle`, so that is never read. */
static int on_pthread_create(pthread_t *handle, const pthread_attr_t *attributes, void *(*routine)(void *),
                             void *argument)
{
    pthread_attr_t copy;
    attributes = with_room_for_tracer(attributes, &copy);
    struct thread *thread =
        announce((struct thread){.posix_routine = routine, .argument = argument}, __builtin_return_address(0));
    int error = pthread_create(handle, attributes, thread ? run_posix_thread : routine, thread ?: argument);
    if (error && thread)
        forget(thread);
    return error;
}

static int on_thrd_create(thrd_t *handle, thrd_start_t routine, void *argument)
{
    struct thread *thread =
        announce((struct thread){.c11_routine = routine, .argument = argument}, __builtin_return_address(0));
    int error = thrd_create(handle, thread ? run_c11_thread : routine, thread ?: argument);
    if (error && thread)
        forget(thread);
    return error;
}

static bool is_spawning(const char *symbol)
{
    return strcmp(symbol, "pthread_create") == 0 || strcmp(symbol, "thrd_create") == 0;
}

static bool may_spawn(const struct dl_phdr_info *module)
{
    return module_may_import(module, is_spawning);
}

static void become_first_thread(void)
{
    first_thread = (struct thread){&first_thread, .number = trace_thread()};
    threads = &first_thread;
    enter(&first_thread);
}

void threads_start(void)
{
    static const struct import_hook hooks[] = {
        {"pthread_create", on_pthread_create}, {"thrd_create", on_thrd_create}, {0}};
    static struct import_table spawning = {hooks, .accepts = may_spawn};
    has_started = pthread_key_create(&end_key, on_thread_end) == 0;
    become_first_thread();
    /* A library's constructor may have used a host already. */
    if (is_reporting)
        report(SYNC_SPAWN, first_thread.number, NULL);
    hook_imports(&spawning);
}

void threads_after_fork(void)
{
    pthread_mutex_init(&lock, NULL);
    is_reporting = has_several = false;
    become_first_thread();
}
