/* What OpenCV's functions do with their arrays, and which overlap they get right. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How far back the last step of a vectorized loop may begin: two of the widest registers. */
enum { VECTOR_REACH_BYTES = 128 };

/* Each allows what those before it do. */
enum tolerance {
    SAME_ELEMENTS, /* the output may be the very elements of an input */
    FAR_AHEAD,     /* one thread goes from the first element to the last, but may do the last few of a row twice */
    IN_ORDER,      /* it does each once */
    ANY_OVERLAP,   /* it reads all of an input before it writes */
    NOT_JUDGED,    /* overlap is not looked at; mostly, types or shapes keep the operands apart */
};

struct function {
    const char *name;
    /*
     * Its arguments that are integers or pointers, as far as the last array. An input is a name; `>` marks an output
     * and
     * `+` an array that is updated and `%` one that is drawn on. `?` marks a mask and `~` an input that is not judged.
     * After those, `*` marks a Mat as opposed to an _InputArray. `-` is any other argument, such as the address for a
     * result.
     */
    const char *parameters;
    enum tolerance tolerance;
    const char *overload; /* how the mangled types of the parameters begin, where that is needed to tell */
};

enum { FUNCTION_LIMIT = 256 };

/* Below FUNCTION_LIMIT. */
size_t function_number(const struct function *function);

/* For Python's cv2: whether the function `name` is right if it reads so many bytes ahead of where it writes. */
bool opencv_may_read_ahead(const char *name, int64_t bytes);

/* The function that a mangled name stands for, or NULL. */
const struct function *find_function(const char *symbol);
