#include "tracer/numpy/followed.h"

#include "tracer/operation.h"

static const struct blind_spot no_memory = {"memory", "the tracer had no memory left to follow an array", "", true};

struct followed_objects followed;

struct followed *follow(const void *object)
{
    struct followed *added = address_map_add(&followed.map, object, sizeof *added);
    if (added)
        added->stream = followed.stream;
    else
        report_unchecked(&no_memory, 0);
    return added;
}
