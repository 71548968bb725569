/* Ways to end, and things that go wrong on the way. */
#include "scene.h"

#include <setjmp.h>
#include <sys/resource.h>
#include <sys/time.h>

SCENE(end)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    work(SEVERAL_RINGS);
    hazard();
    if (detail_is("kill"))
        raise(SIGKILL);
    if (detail_is("segfault"))
        *(volatile int *)NULL = 0;
    if (detail_is("abort"))
        abort();
    _exit(atoi(detail));
}

SCENE(pause)
{
    hazard();
    meet_test();
    work(SEVERAL_RINGS);
    hazard();
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

SCENE(count_signals)
{
    signal(atoi(detail), count_signal);
    hazard();
    say("ready");
    for (int naps = 0; !signals && naps < 2000; naps++)
        usleep(10 * 1000);
    usleep(300 * 1000);
    exit(100 + signals);
}

SCENE(keep_errno)
{
    errno = EDOM;
    hazard();
    work(SEVERAL_RINGS);
    assert(errno == EDOM);
}

SCENE(close_descriptors_and_move)
{
    hazard();
    assert(close_range(3, ~0U, 0) == 0 && chdir("/") == 0);
    work(SEVERAL_RINGS);
    in_child(hazard);
    assert(open("/dev/null", O_RDONLY) == 3);
}

static void limit(int resource, rlim_t value)
{
    assert(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

static void work_under_limit(void)
{
    detail_is("descriptors") ? limit(RLIMIT_NOFILE, 3) : limit(RLIMIT_FSIZE, 100000);
    work(SEVERAL_RINGS);
}

SCENE(limited_child)
{
    work(1);
    in_child(work_under_limit);
}

SCENE(long_work)
{
    work(SEVERAL_RINGS);
}

static sigjmp_buf landing;

static void jump_out(int number)
{
    siglongjmp(landing, number);
}

static void nap_then_jump(void)
{
    signal(SIGALRM, jump_out);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = 1}, NULL);
}

/* The test stops the analyzer, so the signal finds the program inside the tracer, waiting for room. */
SCENE(jump_out_of_tracer)
{
    work(1);
    meet_test();
    if (!sigsetjmp(landing, 1)) {
        nap_then_jump();
        work(INT64_MAX);
    }
    meet_test();
    work(SEVERAL_RINGS);
}

SCENE(show_write)
{
    SS_AUTO struct ss_tensor *row = ss_arange(SS_INT32, 4);
    SS_AUTO struct ss_tensor *head = ss_slice(row, 0, 0, -1, 1), *tail = ss_slice(row, 0, 1, SS_END, 1);
    const int *volatile values = ss_data(row);
    ss_copy(tail, head);
    printf("%d\n", values[1]);
}
