/*
 * Makes events with the tensor core, for bench/overheads.py. Usage: bench_events views|storages|allocations LIVE STEPS
 *
 * LIVE views of one storage, or LIVE storages, stay alive while each step makes a view of one at random, writes it and
 * drops it. For a heap profiler, a step can be one malloc and one free instead. Prints the number of events in the
 * steps, and the CPU seconds that they took.
 */
#include <stdlib.h>
#include <stridescope/core.h>
#include <string.h>
#include <time.h>

enum { WIDTH = 4 };

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* These return the number of events that they make. */

static __attribute__((noinline)) int step(const struct ss_tensor *row, const struct ss_tensor *one)
{
    SS_AUTO struct ss_tensor *half = ss_slice(row, 0, 0, WIDTH / 2, 1);
    ss_add_inplace(half, one);
    return 3;
}

static __attribute__((noinline)) int allocate(void)
{
    void *volatile block = malloc(WIDTH);
    free(block);
    return 2;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    bool shares_storage = strcmp(argv[1], "views") == 0, only_allocates = strcmp(argv[1], "allocations") == 0;
    long live = strtol(argv[2], NULL, 10), steps = strtol(argv[3], NULL, 10);
    SS_AUTO struct ss_tensor *table = ss_zeros(SS_FLOAT32, SS_DIMS(live, WIDTH)), *one = ss_scalar(SS_FLOAT32, 1);
    struct ss_tensor **rows = calloc((size_t)live, sizeof(void *));
    if (!rows)
        return EXIT_FAILURE;
    for (long i = 0; i < live; i++)
        rows[i] = shares_storage ? ss_select(table, 0, i) : ss_zeros(SS_FLOAT32, SS_DIMS(WIDTH));

    double start = thread_seconds();
    long events = 0;
    for (long i = 0; i < steps; i++)
        events += only_allocates ? allocate() : step(rows[lrand48() % live], one);
    printf("%ld %f\n", events, thread_seconds() - start);

    for (long i = 0; i < live; i++)
        ss_free(rows[i]);
    free((void *)rows);
    return ss_error_code() != SS_OK;
}
