/*
 * Makes events with the tensor core, for bench/overheads.py. Usage: bench_events SCENE LIVE STEPS
 *
 * LIVE tensors stay alive while each step works on one at random. Prints the number of events in the steps, and the CPU
 * seconds that they took.
 */
#include <stdlib.h>
#include <stridescope/core.h>
#include <string.h>
#include <time.h>

enum { WIDTH = 4, TILES_ACROSS = 1000 };

static long live;
static struct ss_tensor **tensors, *one;
static struct ss_tensor *buffer; /* room for twice as many as there are */
static float *elements;          /* to be borrowed */

static struct ss_tensor *row(long index)
{
    return ss_as_strided(buffer, SS_DIMS(WIDTH), SS_DIMS(1), index * WIDTH);
}

static struct ss_tensor *columns(long first, long count)
{
    return ss_as_strided(buffer, SS_DIMS(WIDTH, count), SS_DIMS(2 * live, 1), first);
}

static struct ss_tensor *tile(long index)
{
    return ss_as_strided(buffer, SS_DIMS(2, 2), SS_DIMS(2L * TILES_ACROSS, 1),
                         index / TILES_ACROSS * 4 * TILES_ACROSS + index % TILES_ACROSS * 2);
}

static struct ss_tensor *frozen(struct ss_tensor *tensor)
{
    ss_freeze(tensor);
    return tensor;
}

/* ---- What stays alive ---- */

static struct ss_tensor *own_storage(long index)
{
    (void)index;
    return ss_zeros(SS_FLOAT32, SS_DIMS(WIDTH));
}

static struct ss_tensor *borrowed_row(long index)
{
    return ss_borrow(SS_FLOAT32, SS_DIMS(WIDTH), elements + index * WIDTH);
}

static struct ss_tensor *borrowed_window(long index)
{
    return ss_borrow(SS_FLOAT32, SS_DIMS(WIDTH), elements + index);
}

static struct ss_tensor *frozen_column(long index)
{
    return frozen(columns(2 * index, 1));
}

static struct ss_tensor *frozen_prefix(long index)
{
    return frozen(columns(0, index + 1));
}

static struct ss_tensor *frozen_tile(long index)
{
    return frozen(tile(2 * index));
}

/* ---- Steps, which return the number of events that they make ---- */

static int write_and_drop(struct ss_tensor *tensor)
{
    ss_add_inplace(tensor, one);
    ss_free(tensor);
    return 3;
}

static int write_half(long index)
{
    return write_and_drop(ss_slice(tensors[index], 0, 0, WIDTH / 2, 1));
}

static int write_twin(long index)
{
    return write_and_drop(borrowed_row(index)) + 1;
}

static int write_between_columns(long index)
{
    return write_and_drop(columns(2 * index + 1, 1));
}

static int write_after_prefixes(long index)
{
    return write_and_drop(columns(live + index, 1));
}

static int write_between_tiles(long index)
{
    return write_and_drop(tile(2 * index + 1));
}

/* For a heap profiler. */
static int allocate(long index)
{
    (void)index;
    void *volatile block = malloc(WIDTH);
    free(block);
    return 2;
}

static const struct scene {
    const char *name;
    struct ss_tensor *(*make)(long index);
    int (*step)(long index);
} scenes[] = {
    {"views", row, write_half},
    {"storages", own_storage, write_half},
    {"borrowed_rows", borrowed_row, write_twin},
    {"borrowed_windows", borrowed_window, write_half},
    {"frozen_columns", frozen_column, write_between_columns},
    {"frozen_prefixes", frozen_prefix, write_after_prefixes},
    {"frozen_tiles", frozen_tile, write_between_tiles},
    {"allocations", row, allocate},
};

static const struct scene *find_scene(const char *name)
{
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(scenes[i].name, name) == 0)
            return &scenes[i];
    return NULL;
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    const struct scene *scene = argc == 4 ? find_scene(argv[1]) : NULL;
    live = scene ? strtol(argv[2], NULL, 10) : 0;
    if (live < 1 || !(tensors = (struct ss_tensor **)calloc((size_t)live, sizeof(void *))) ||
        !(elements = calloc((size_t)live + 1, WIDTH * sizeof *elements)))
        return EXIT_FAILURE;
    buffer = ss_zeros(SS_FLOAT32, SS_DIMS((2 * live + TILES_ACROSS) * WIDTH));
    one = ss_scalar(SS_FLOAT32, 1);
    for (long i = 0; i < live; i++)
        tensors[i] = scene->make(i);

    long steps = strtol(argv[3], NULL, 10), events = 0;
    double start = thread_seconds();
    for (long i = 0; i < steps; i++)
        events += scene->step(lrand48() % live);
    printf("%ld %f\n", events, thread_seconds() - start);

    for (long i = 0; i < live; i++)
        ss_free(tensors[i]);
    free((void *)tensors);
    free(elements);
    ss_free(one);
    ss_free(buffer);
    return ss_error_code() != SS_OK;
}
