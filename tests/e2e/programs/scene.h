/* For programs that play one of several scenes, named by their first argument. Each hazard() is one `overlap`. */
#pragma once

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <stridescope/core.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static inline void hazard(void)
{
    SS_AUTO struct ss_tensor *row = ss_arange(SS_FLOAT32, 8);
    SS_AUTO struct ss_tensor *head = ss_slice(row, 0, 0, -1, 1), *tail = ss_slice(row, 0, 1, SS_END, 1);
    ss_copy(tail, head); // HAZARD
}

/* Harmless operations. A ring holds about 8,000. */
static inline void work(long operations)
{
    SS_AUTO struct ss_tensor *sum = ss_zeros(SS_FLOAT32, SS_DIMS(4)), *step = ss_arange(SS_FLOAT32, 4);
    while (operations-- > 0)
        ss_add_inplace(sum, step);
}

enum { SEVERAL_RINGS = 40000 };

static inline void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

/* Tells the test that it has got here, and waits for a line from it. */
static inline void meet_test(void)
{
    say("ready");
    getchar();
}

static inline void join_child(pid_t child)
{
    int status;
    assert(waitpid(child, &status, 0) == child && status == 0);
}

static inline void in_child(void (*routine)(void))
{
    pid_t child = fork();
    if (child == 0) {
        routine();
        _exit(0);
    }
    join_child(child);
}

static inline pthread_t start_thread(void *(*routine)(void *))
{
    pthread_t thread;
    assert(pthread_create(&thread, NULL, routine, NULL) == 0);
    return thread;
}

/* The program's own path, and the argument after the scene's name. */
extern char *self, *detail;

static inline bool detail_is(const char *word)
{
    return strcmp(detail, word) == 0;
}

#define SCENE(name) void scene_##name(void)
