/* How each operation of a ggml graph uses its operands, and which aliasing it tolerates. */
#pragma once

#include <stdint.h>

enum node_kind {
    NODE_PLAIN,    /* writes all of `dst` */
    NODE_IDLE,     /* only describes memory */
    NODE_COPY,     /* `dst` becomes `src0`, element by element, whatever their shapes */
    NODE_SET,      /* `src1` is copied into a region of `src0` that the parameters give */
    NODE_ADD_INTO, /* likewise, but added */
    NODE_SET_ROWS, /* `src0` is copied into the rows that `src1` lists */
};

/* Sets of sources have a bit for each. */
struct node_rule {
    uint8_t kind;          /* enum node_kind */
    uint16_t in_step;      /* may be the very elements of `dst` */
    uint16_t unread;       /* only names the destination, or gives a shape */
    uint16_t written;      /* is updated too */
    uint16_t reread;       /* is not in step after all, on the CPU */
    uint16_t reread_until; /* the version that mended that, as in `ggml.version_number`; 0 for none */
    uint16_t partial;      /* is read by index */
    uint16_t unjudged;     /* is read by the program's own code, in a way that we cannot know */
    uint8_t may_repeat;    /* a second write to an element changes nothing */
};

/* `name` is what ggml_op_desc() returns. */
const struct node_rule *node_rule_of(const char *name);
