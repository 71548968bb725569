/*
 * A Mat is a view, known by the address of its header. A buffer that OpenCV allocated is a storage, known by its start
 * and released when it is freed. Memory of the program's own is a storage that the Mats made from one constructor call
 * share, so that they dangle together when it is freed.
 */
#pragma once

#include "tracer/hook/intercept.h"
#include "tracer/hosts/opencv/abi.h"
#include "tracer/record/operation.h"

enum { MAT_MAX_RANK = 6 };

/* A Mat as it was at one moment. Its channels are a last dimension, if there are several. */
struct mat_snapshot {
    const struct mat *header; /* NULL if it has no elements, or too many dimensions */
    bool is_part;             /* of something that another Mat, or the program, also has */
    union {
        struct operand_record operand;
        uint64_t words[sizeof(struct operand_record) / sizeof(uint64_t) + 2 * (size_t)MAT_MAX_RANK];
    };
};

void mat_take(const struct mat *mat, struct mat_snapshot *ret);

/* Call it before the Mat is reported as an operand. Returns whether its memory has been freed. */
bool mat_follow(const struct mat_snapshot *snapshot, struct caller caller);

struct operand_record *mat_add(struct batch *batch, const struct mat_snapshot *snapshot, uint8_t parameter,
                               unsigned use);

/* The header no longer is the view that it was. */
void mat_forget(const struct mat *mat);

/* The handler for a constructor, an assignment or another method that changes what a header shows; or NULL. */
intercept_handler *find_header_handler(const char *symbol);

/* From host.c. */
uint64_t opencv_operator(const void *key, unsigned traits, const char *const *texts, size_t parameter_count);
