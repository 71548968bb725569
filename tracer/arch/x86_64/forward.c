#include "tracer/hook/intercept.h"

/* How many words the function takes from the stack is not known, so it may get some that are the caller's own. */
UNSANITIZED void intercept_forward(const struct intercept *intercept, struct arguments *arguments)
{
    struct stack_words {
        uint64_t words[16];
    } stack = *(const struct stack_words *)arguments->stack;
    const uint64_t *i = arguments->integers;
#define V(n) arguments->vectors[n].real
    /* The two halves come back in the registers for an integer and for a double. */
    struct results {
        uint64_t integer;
        double real;
    } results = ((struct results(*)(uint64_t, ...))intercept->real)(i[0], i[1], i[2], i[3], i[4], i[5], V(0), V(1),
                                                                    V(2), V(3), V(4), V(5), V(6), V(7), stack);
    arguments->result = results.integer;
    V(0) = results.real;
#undef V
}
