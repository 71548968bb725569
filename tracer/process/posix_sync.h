/* Hooks that report the locks, waits and joins of POSIX and C11, and futex calls, as releases and acquisitions. */
#pragma once

#include "tracer/hook/imports.h"

extern const struct import_hook posix_sync_hooks[];
