/* The rules that span operations, on the tensor core, and correct look-alikes. */
#include <pthread.h>
#include <semaphore.h>
#include <stridescope/core.h>

typedef struct ss_tensor *tensor;

static tensor grid(void)
{
    SS_AUTO tensor flat = ss_arange(SS_FLOAT32, 12);
    return ss_view(flat, SS_DIMS(3, 4));
}

static void restored_after_an_edit_through_an_earlier_pointer(void)
{
    SS_AUTO tensor m = grid(), kept = grid();
    float *data = ss_data(m);
    ss_copy(kept, m);
    data[0] += 1;
    ss_copy(m, kept);
}

static void swap_rows(void)
{
    SS_AUTO tensor m = grid(), top = ss_select(m, 0, 0), bottom = ss_select(m, 0, 2), kept = ss_alias(top);
    ss_copy(top, bottom);
    ss_copy(bottom, kept); // expect: swap
}

static void swap_rows_with_a_clone(void)
{
    SS_AUTO tensor m = grid(), top = ss_select(m, 0, 0), bottom = ss_select(m, 0, 2), kept = ss_clone(top);
    ss_copy(top, bottom);
    ss_copy(bottom, kept);
}

static void frozen(void)
{
    SS_AUTO tensor m = grid(), column = ss_select(m, 1, 1), other = ss_select(m, 1, 2);
    ss_freeze(column);
    ss_fill(other, 0);
    ss_set(m, SS_DIMS(2, 1), 0); // expect: readonly
    ss_thaw(column);
    ss_fill(m, 0);
}

static void *keep_bytes(void *context, size_t bytes)
{
    return bytes <= 64 ? context : NULL;
}

static void ignore_release(void *context, void *data, size_t bytes)
{
    (void)context, (void)data, (void)bytes;
}

static void borrowed_from_a_freed_storage(void)
{
    static float arena[16];
    struct ss_storage *storage =
        ss_storage_new(16, &(struct ss_allocator){.allocate = keep_bytes, .release = ignore_release, .context = arena});
    tensor owner = ss_from_storage(storage, SS_FLOAT32, SS_DIMS(4), SS_DIMS(1), 0);
    ss_storage_unref(storage);
    SS_AUTO tensor borrowed = ss_borrow(SS_FLOAT32, SS_DIMS(4), ss_data(owner));
    ss_fill(borrowed, 1);
    ss_free(owner);
    ss_fill(borrowed, 2); // expect: stale
}

static void lost_write(void)
{
    SS_AUTO tensor m = grid(), turned = ss_transpose(m, 0, 1);
    SS_AUTO tensor flat = ss_reshape(turned, SS_DIMS(12));
    ss_fill(flat, 0); // expect: lostwrite
    ss_get(m, SS_DIMS(0, 0));
}

static void pinned(void)
{
    tensor rows[4];
    for (int i = 0; i < 4; i++) {
        SS_AUTO tensor large = ss_empty(SS_FLOAT32, SS_DIMS(2048, 1024));
        rows[i] = ss_select(large, 0, 0); // expect: pinned
    }
    for (int i = 0; i < 4; i++)
        ss_free(rows[i]);
}

static void notes(void)
{
    SS_AUTO tensor m = grid(), one = ss_scalar(SS_FLOAT32, 1);
    SS_AUTO tensor before = ss_select(m, 0, 0);
    ss_add_inplace(m, one); // expect: clobber
    ss_get(before, SS_DIMS(0));
    SS_AUTO tensor bits = ss_view_dtype(m, SS_INT32); // expect: dtypealias
}

static void change_since_a_view(void)
{
    SS_AUTO tensor m = grid(), one = ss_scalar(SS_FLOAT32, 1);
    SS_AUTO tensor before = ss_slice(m, 0, 0, SS_END, 1);
    ss_add_inplace(m, one); // expect: snapshot clobber
    SS_AUTO tensor change = ss_sub(m, before);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static sem_t handed_over;

static void *unguarded(void *shared)
{
    ss_fill(shared, 1); // expect: race
    return NULL;
}

static void *guarded(void *shared)
{
    pthread_mutex_lock(&mutex);
    ss_fill(shared, 1);
    pthread_mutex_unlock(&mutex);
    return NULL;
}

static void *in_phases(void *shared)
{
    ss_get(shared, SS_DIMS(0, 0));
    if (pthread_barrier_wait(&barrier)) {
        ss_fill(shared, 2);
        sem_post(&handed_over);
    } else {
        sem_wait(&handed_over);
        ss_fill(shared, 3);
    }
    return NULL;
}

static void in_two_threads(void *(*routine)(void *))
{
    SS_AUTO tensor shared = grid();
    pthread_t threads[2];
    ss_fill(shared, 0);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, routine, shared);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    ss_fill(shared, 0);
}

static void in_an_openmp_pool(void)
{
    SS_AUTO tensor m = grid();
    for (int round = 0; round < 3; round++) {
#pragma omp parallel for num_threads(3)
        for (int i = 0; i < 3; i++) {
            SS_AUTO tensor row = ss_select(m, 0, (i + round) % 3);
            ss_fill(row, i);
        }
    }
}

int main(void)
{
    restored_after_an_edit_through_an_earlier_pointer();
    swap_rows();
    swap_rows_with_a_clone();
    frozen();
    borrowed_from_a_freed_storage();
    lost_write();
    pinned();
    notes();
    change_since_a_view();
    pthread_barrier_init(&barrier, NULL, 2);
    sem_init(&handed_over, 0, 0);
    in_two_threads(unguarded);
    in_two_threads(guarded);
    in_two_threads(in_phases);
    in_an_openmp_pool();
    puts(ss_error_code() == SS_OK ? "done" : ss_error_message());
    return 0;
}
