/* Hooks that report POSIX locks, conditions, semaphores, barriers and joins as releases and acquisitions. */
#pragma once

#include "tracer/patch.h"

extern const struct redirect posix_sync_redirects[];
