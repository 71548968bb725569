/* Reports Python's locks, queues and joins. Conditions, events, barriers and futures are built on those. */
#pragma once

#include <stdbool.h>

/* Call it with the GIL held. Only the first call does anything. */
void python_locks_follow(void);

bool python_locks_are_followed(void);
