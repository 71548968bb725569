/* Reaches the probe in the way that its argument names. The tests find lines by their comments. */
#include <stdlib.h>
#include <string.h>

#include "inlined.h"

#define SCENE __attribute__((noinline))

static void (*volatile pointer)(void) = probe;

static SCENE void plain(void)
{
    probe(); /* plain calls */
    effect = 10;
}

static inline __attribute__((always_inline)) void inlined_outer(void)
{
    effect = 11;
    inlined_inner(); /* inlined_outer calls */
}

static SCENE void inlining(void)
{
    inlined_outer(); /* inlining calls */
}

static SCENE void tail(void)
{
    effect = 12;
    probe(); /* tail calls */
}

static SCENE void chain(void)
{
    effect = 13;
    in_other_unit(); /* chain calls */
}

static SCENE void branch(void)
{
    if (effect)
        other_probe();
    else
        probe(); /* branch calls */
}

static SCENE void either(void)
{
    if (effect)
        tail();
    else
        probe();
}

static SCENE void maybe_pointer(void)
{
    if (effect)
        probe();
    else
        pointer();
}

static SCENE void forwarded(void)
{
    if (effect)
        srand(1);
    else
        forwarding_probe(); /* forwarded calls */
}

static int compare(const void *left, const void *right)
{
    probe(); /* compare calls */
    return left < right;
}

int main(int argc, char **argv)
{
    const char *scene = argv[argc - 1];
    if (strcmp(scene, "plain") == 0)
        plain(); /* main calls plain */
    if (strcmp(scene, "inlining") == 0)
        inlining(); /* main calls inlining */
    if (strcmp(scene, "tail") == 0)
        tail(); /* main calls tail */
    if (strcmp(scene, "chain") == 0)
        chain(); /* main calls chain */
    if (strcmp(scene, "branch") == 0)
        branch(); /* main calls branch */
    if (strcmp(scene, "either") == 0)
        either(); /* main calls either */
    if (strcmp(scene, "maybe_pointer") == 0)
        maybe_pointer(); /* main calls maybe_pointer */
    if (strcmp(scene, "forwarded") == 0)
        forwarded(); /* main calls forwarded */
    if (strcmp(scene, "cxx") == 0)
        in_cxx(); /* main calls cxx */
    if (strcmp(scene, "callback") == 0)
        qsort((char[2]){0}, 2, 1, compare);
    return 0;
}
