#include "tracer/hosts/numpy/unread.h"

#include <string.h>

#include "core/support/address_map.h"
#include "tracer/python/code_facts.h"
#include "tracer/python/instructions.h"
#include "tracer/python/stack.h"

struct copy {
    struct address_entry entry;
    struct python_place made_at, written_at;
};

static struct address_map copies;

/* Before 1.25, most functions are entered through generated code, and some through contextlib's decorator. */
static bool is_numpys(const char *file)
{
    return strncmp(file, numpy.folder, strlen(numpy.folder)) == 0 ||
           strcmp(file, "<__array_function__ internals>") == 0 || strstr(file, "/contextlib.py");
}

static struct python_place place_outside_numpy(void)
{
    return python_place(python_frame_outside(python_running_frame(), is_numpys));
}

static bool are_one_place(struct python_place a, struct python_place b)
{
    return a.code == b.code && a.offset == b.offset;
}

bool note_copy(const struct array *array)
{
    struct copy *copy = address_map_add(&copies, array, sizeof *copy);
    const void *frame = python_frame_outside(python_running_frame(), is_numpys);
    if (copy)
        copy->made_at = python_place(frame);
    python_report_code(STRIDESCOPE_LOOKS_LIKE_VIEW, frame, python_stack_from(frame));
    return copy;
}

void note_write(const struct array *array)
{
    struct copy *copy = address_map_find(&copies, array_root(array));
    if (copy)
        copy->written_at = place_outside_numpy();
}

bool copy_ends_unread(const struct array *array)
{
    struct copy *copy = address_map_find(&copies, array);
    struct python_place made_at = copy->made_at, written_at = copy->written_at;
    address_map_remove(&copies, &copy->entry);
    /* What one call both makes and writes is its own scratch memory. */
    if (!written_at.code || are_one_place(written_at, made_at))
        return false;
    struct python_place now = python_place(python_frame(python_thread()));
    return (are_one_place(now, written_at) && python_is_storing(now)) || python_drops_result(written_at, now);
}
