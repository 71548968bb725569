/*
 * A choice is a value that the program keeps together with its score, for as long as no better one comes:
 *
 *     if cost < lowest:
 *         lowest, best = cost, point
 *
 * The score is a number and stays. So if the value is overwritten, the two no longer belong together.
 */
#pragma once

#include "tracer/python/holders/calls.h"

struct choice {
    int step;              /* the step of the path at which it is kept */
    bool may_be_made_once; /* in one loop over the candidates, before all writes */
    struct path score;     /* ends in the number; empty if the program works that out each time */
};

/* Whether the path, which starts in `call`, goes through a choice. */
bool choice_find(const struct call *call, const struct path *path, struct choice *choice_ret);
