/*
 * Where the compiler should put the code that runs for every event. Between two hooks a host runs enough code of its
 * own to empty the processor's first caches, so a hook costs about as much as the lines of code that it touches.
 */
#pragma once

/* It lies beside the other hot paths, and has everything inlined that does not bear one of the next two marks. */
#define HOT_PATH __attribute__((flatten, hot))

/* Hot paths share it, or only some of their events need it. */
#define OUT_OF_LINE __attribute__((noinline))

/* Most programs never get here in a loop. It belongs on the declaration, so that the ways to it are moved aside too. */
#define RARE __attribute__((noinline, cold))
