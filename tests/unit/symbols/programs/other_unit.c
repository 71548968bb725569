#include "probe.h"

/* Has the name of a function in scenes.c. */
static __attribute__((noinline)) void tail(void)
{
    effect = 20;
    probe(); /* tail calls */
}

void in_other_unit(void)
{
    effect = 21;
    tail(); /* in_other_unit calls */
}
