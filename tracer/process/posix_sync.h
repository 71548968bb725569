/* Hooks that report the locks, waits and joins of POSIX and C11, and futex calls, as releases and acquisitions. */
#pragma once

#include "tracer/hook/patch.h"

extern const struct redirect posix_sync_redirects[];
