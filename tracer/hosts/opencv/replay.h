/*
 * Whether a filter or a warp survives an output that overlaps its input depends on the kernel, the type, the shift and
 * the number of threads. No table can say. So such a call is made a second time, on copies that do not overlap, and
 * the two results are compared.
 */
#pragma once

#include "tracer/hosts/opencv/mats.h"

/* A Mat that the function was given. */
struct replay_operand {
    const struct mat *header;
    uint8_t argument;
    bool is_mat; /* as opposed to an _InputArray */
};

struct replay {
    struct replay_operand operands[INTEGER_REGISTERS]; /* the output, and the inputs in its buffer */
    int count;

    /* The rest belongs to replay.c. */
    struct replay_site *site;
    struct arguments *registers;
    const char *start;
    char *memory, *for_inputs, *for_output;
};

/* Before the real call. `key` stands for the place of the call and the layouts of its operands. */
void replay_begin(struct replay *replay, uint64_t key, const struct arguments *arguments);

/* After it: whether the overlap did no harm. */
bool replay_agrees(struct replay *replay, const struct intercept *intercept, struct arguments *arguments);

/* In any case, also if the output got a new buffer. */
void replay_end(struct replay *replay);
