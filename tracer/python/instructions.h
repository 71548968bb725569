/* What the interpreter is doing at a place in a running function. */
#pragma once

#include <stdbool.h>

#include "tracer/python/frames.h"

/* Whether it is a call such as `f(*args)`. May take the GIL. */
bool python_is_star_call(struct python_place place);

/* Whether it assigns to an item, a slice or an attribute. This and the next need the GIL. */
bool python_is_storing(struct python_place place);

/* Whether it gives a result that is dropped at once, and `now` is no further than that. */
bool python_drops_result(struct python_place place, struct python_place now);
