/* Living beside a sanitizer's runtime in one process. */
#pragma once

#include <stdbool.h>

/* AddressSanitizer wants to be the first library so that nothing can replace its allocator. The tracer has none. */
#define ASAN_ALLOW_PRELOAD "verify_asan_link_order=0"

/* Whether a runtime is part of the executable, whose calls to locks then pass through no import. */
bool sanitizer_hides_locks(void);
