#pragma once

#include "probe.h"

static inline __attribute__((always_inline)) void inlined_inner(void)
{
    probe(); /* inlined_inner calls */
}
