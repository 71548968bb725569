/* Threads, and forks among them. */
#include "scene.h"

#include <dlfcn.h>
#include <link.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/time.h>

/* OpenBLAS takes 60 KiB of each stack for its thread-local variables. */
enum { THREADS = 64, SMALL_STACK_BYTES = 80 << 10 };

static pthread_barrier_t start_line;

static void *work_with_hazards(void *unused)
{
    pthread_barrier_wait(&start_line);
    for (int i = 0; i < 10; i++) {
        work(200);
        hazard();
    }
    return unused;
}

SCENE(many_threads)
{
    pthread_t threads[THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SMALL_STACK_BYTES);
    pthread_barrier_init(&start_line, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        assert(pthread_create(&threads[i], &small, work_with_hazards, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *work_for_ever(void *unused)
{
    for (;;)
        work(100);
    return unused;
}

static void hazard_or_time_out(void)
{
    alarm(60);
    hazard();
}

/* The process ends while its threads are still at work. */
SCENE(fork_among_threads)
{
    for (int i = 0; i < 3; i++)
        start_thread(work_for_ever);
    for (int i = 0; i < 20; i++)
        in_child(hazard_or_time_out);
}

static sem_t holding, forked;

static int hold(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    sem_post(&holding);
    sem_wait(&forked);
    return 1;
}

static void *hold_loader_lock(void *unused)
{
    dl_iterate_phdr(hold, NULL);
    return unused;
}

SCENE(fork_under_loader_lock)
{
    pthread_t thread = start_thread(hold_loader_lock);
    sem_wait(&holding);
    in_child(hazard_or_time_out);
    sem_post(&forked);
    pthread_join(thread, NULL);
}

static void post(int number)
{
    (void)number;
    sem_post(&holding);
}

static void *nothing(void *unused)
{
    return unused;
}

SCENE(post_from_signal_handler)
{
    work(1);
    pthread_join(start_thread(nothing), NULL);
    signal(SIGALRM, post);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    work(SEVERAL_RINGS);
    hazard();
}

static struct ss_tensor *shared;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *fill_under_lock(void *unused)
{
    pthread_mutex_lock(&lock);
    ss_fill(shared, 1);
    pthread_mutex_unlock(&lock);
    return unused;
}

/* It takes a lock function's address, which in a position-dependent program is a stub of the program's own. */
SCENE(share_under_lock)
{
    shared = ss_zeros(SS_FLOAT32, SS_DIMS(4));
    int (*volatile unlock)(pthread_mutex_t *) = pthread_mutex_unlock;
    pthread_t thread = start_thread(fill_under_lock);
    pthread_mutex_lock(&lock);
    ss_fill(shared, 2);
    unlock(&lock);
    pthread_join(thread, NULL);
    ss_free(shared);
    hazard();
}

static void (*under_plugins_lock)(void (*)(void));

static void fill(void)
{
    ss_fill(shared, 1);
}

static void *fill_through_plugin(void *unused)
{
    pthread_barrier_wait(&start_line);
    under_plugins_lock(fill);
    return unused;
}

/* The plug-in is loaded while the other thread is running. */
SCENE(share_under_lock_of_plugin)
{
    shared = ss_zeros(SS_FLOAT32, SS_DIMS(4));
    pthread_barrier_init(&start_line, NULL, 2);
    pthread_t thread = start_thread(fill_through_plugin);
    under_plugins_lock = dlsym(dlopen(detail, RTLD_NOW), "under_lock");
    fill_through_plugin(NULL);
    pthread_join(thread, NULL);
}

static void *fill_when_told(void *unused)
{
    pthread_barrier_wait(&start_line);
    fill();
    return unused;
}

/* The thread is older than the first tensor. */
SCENE(share_with_early_thread)
{
    pthread_barrier_init(&start_line, NULL, 2);
    pthread_t thread = start_thread(fill_when_told);
    shared = ss_zeros(SS_FLOAT32, SS_DIMS(4));
    fill();
    pthread_barrier_wait(&start_line);
    if (detail_is("racing"))
        fill();
    pthread_join(thread, NULL);
    fill();
}

static void *unmap_own_handle(void *handle)
{
    pthread_detach(pthread_self());
    munmap(handle, sizeof(pthread_t));
    sem_post(&holding);
    return NULL;
}

/* On one core, a child often runs before pthread_create() returns. */
SCENE(threads_free_their_handles)
{
    hazard();
    cpu_set_t one_core = {0};
    CPU_SET(sched_getcpu(), &one_core);
    sched_setaffinity(0, sizeof one_core, &one_core);
    for (int i = 0; i < 3000; i++) {
        pthread_t *handle = mmap(NULL, sizeof *handle, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert(pthread_create(handle, NULL, unmap_own_handle, handle) == 0);
        sem_wait(&holding);
    }
}
