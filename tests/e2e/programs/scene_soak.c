/* Rounds of a million operations, a thousandth of them hazards, in threads and in workers forked among them. */
#include "scene.h"

enum { THREADS = 3, WORKERS = 2, BATCHES = 200, HAZARD_OPERATIONS = 4, BATCH_OPERATIONS = 1000 };

/* ThreadSanitizer's malloc can be left locked in a child. */
#ifdef __SANITIZE_THREAD__
#define CAN_FORK_AMONG_MALLOCS false
#else
#define CAN_FORK_AMONG_MALLOCS true
#endif

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct ss_tensor *total;

/* Four operations, with two storages and three views that come and go. */
static void churn(int64_t size)
{
    SS_AUTO struct ss_tensor *fresh = ss_arange(SS_FLOAT32, size), *part = ss_slice(fresh, 0, 1, SS_END, 2);
    SS_AUTO struct ss_tensor *copy = ss_clone(part);
    ss_mul_inplace(part, copy);
}

static void run_batches(bool shares)
{
    for (int batch = 0; batch < BATCHES; batch++) {
        for (int i = 0; i < 100; i++)
            churn(2 + i);
        work(BATCH_OPERATIONS - 400 - HAZARD_OPERATIONS);
        hazard();
        if (shares) {
            pthread_mutex_lock(&lock);
            ss_fill(total, batch);
            pthread_mutex_unlock(&lock);
        }
    }
}

static void *run_thread(void *unused)
{
    run_batches(true);
    return unused;
}

static void run_worker(void)
{
    run_batches(false);
}

SCENE(soak)
{
    total = ss_zeros(SS_FLOAT32, SS_DIMS(4));
    for (int round = atoi(detail); round > 0; round--) {
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            threads[i] = start_thread(run_thread);
        for (int i = 0; i < WORKERS && CAN_FORK_AMONG_MALLOCS; i++)
            in_child(run_worker);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        for (int i = 0; i < WORKERS && !CAN_FORK_AMONG_MALLOCS; i++)
            in_child(run_worker);
        meet_test();
    }
}
