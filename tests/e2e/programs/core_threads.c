/* What orders threads in C11, under a read-write lock and through a futex, and what does not. */
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stridescope/core.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

static struct ss_tensor *shared;
static mtx_t mutex;
static cnd_t turned;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static atomic_int turn;

/* An atomic fixes the schedule without ordering anything that the tracer sees. */
static void await_turn(int mine)
{
    while (turn < mine)
        thrd_yield();
}

static void unguarded(int me)
{
    ss_fill(shared, me); // expect: race
}

static void guarded(int me)
{
    if (me)
        mtx_lock(&mutex);
    else
        while (mtx_trylock(&mutex) != thrd_success)
            thrd_yield();
    ss_fill(shared, me);
    mtx_unlock(&mutex);
}

static void signalled(int me)
{
    await_turn(me);
    mtx_lock(&mutex);
    turn++;
    while (turn < 2)
        cnd_wait(&turned, &mutex);
    ss_fill(shared, me);
    cnd_signal(&turned);
    mtx_unlock(&mutex);
}

static void initialise(void)
{
    ss_fill(shared, 1);
}

static void initialised_once(int me)
{
    static once_flag once = ONCE_FLAG_INIT;
    call_once(&once, initialise);
    ss_get(shared, SS_DIMS(me));
}

static void writing_under_a_read_lock(int me)
{
    await_turn(me);
    pthread_rwlock_rdlock(&rwlock);
    ss_fill(shared, me); // expect: race
    pthread_rwlock_unlock(&rwlock);
    turn++;
}

/* A read, two writes and a read, in alternate threads. */
static void reading_and_writing(int me)
{
    for (int step = me; step < 4; step += 2) {
        await_turn(step);
        if (step % 3) {
            pthread_rwlock_wrlock(&rwlock);
            ss_fill(shared, me);
        } else {
            pthread_rwlock_rdlock(&rwlock);
            ss_get(shared, SS_DIMS(0));
        }
        pthread_rwlock_unlock(&rwlock);
        turn++;
    }
}

static void woken(int me)
{
    static int word;
    if (me)
        syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL);
    ss_fill(shared, me);
    while (!me && syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1) == 0)
        thrd_yield();
}

static int run_second(void *routine)
{
    ((void (*)(int))routine)(1);
    return -7;
}

static bool in_two_threads(void (*routine)(int))
{
    shared = ss_zeros(SS_FLOAT32, SS_DIMS(4));
    turn = 0;
    thrd_t second;
    int result = 0;
    thrd_create(&second, run_second, (void *)routine);
    routine(0);
    thrd_join(second, &result);
    ss_fill(shared, 0);
    ss_free(shared);
    return result == -7;
}

int main(void)
{
    mtx_init(&mutex, mtx_plain);
    cnd_init(&turned);
    bool ran = in_two_threads(unguarded) && in_two_threads(guarded) && in_two_threads(signalled) &&
               in_two_threads(initialised_once) && in_two_threads(writing_under_a_read_lock) &&
               in_two_threads(reading_and_writing) && in_two_threads(woken);
    puts(ran && syscall(SYS_getpid) == getpid() ? "done" : "a result was changed");
    return 0;
}
