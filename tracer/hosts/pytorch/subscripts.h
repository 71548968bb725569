/* Reads from an indexed operator's arguments which dimensions of `self` each index tensor chooses in. */
#pragma once

#include "core/layout/index_set.h"
#include "tracer/hosts/pytorch/abi.h"
#include "tracer/hosts/pytorch/operators.h"
#include "tracer/record/operation.h"

/* The parameters of these operators are `self`, perhaps `dim`, the index, and perhaps a source. */
struct indexed_call {
    const struct torch_operator *op;
    const struct ivalue *arguments;
    const struct batch *batch;
    struct operand_record *self;
    struct operand_record *source; /* NULL unless operands may overlap */
    size_t index_parameter;
    int64_t most_steps;
    struct index_set set;
    struct index_dims piece; /* what each offset of the set selects */
    bool is_readable;        /* the indices lie in host memory, within their storage */
    int64_t element_count;   /* how many were reported, or -1 */
};

static inline bool is_mask(const struct operand_record *tensor)
{
    return tensor->itemsize == 1;
}

static inline int64_t size_of(const struct operand_record *operand, int dim)
{
    return operand->dims[dim];
}

static inline int64_t stride_of(const struct operand_record *operand, int dim)
{
    return operand->dims[operand->rank + dim];
}

/* NULL if it is not in the batch, or has too many dimensions for a shape. */
struct operand_record *find_operand(const struct batch *batch, size_t parameter, size_t item);

/* Fills `call->set` and `call->piece` without reading an index. False for arguments that do not fit together. */
bool find_subscripts(struct indexed_call *call);

/* The part of the operand that has the shape of the index. It stands still along `free_dim`. */
bool find_corner(const struct operand_record *operand, const struct operand_record *index, int free_dim,
                 struct index_dims *corner);
