/* What the interpreter is doing at a place in a running function. Needs the GIL. On an unknown Python all is false. */
#pragma once

#include <stdbool.h>

#include "tracer/python/stack.h"

/* Whether it assigns to an item, a slice or an attribute. */
bool python_is_storing(struct python_place place);

/* Whether it gives a result that is dropped at once, and `now` is no further than that. */
bool python_drops_result(struct python_place place, struct python_place now);
