/* `cat` and its relatives with an `out`: a piece that already lies where it is to land is copied onto itself. */
#pragma once

#include "core/support/hot_paths.h"
#include "tracer/hosts/pytorch/abi.h"
#include "tracer/hosts/pytorch/operators.h"
#include "tracer/record/operation.h"

struct join {
    union operand_buffer out;
    int dim;
    int64_t position; /* of the next piece, along `dim` */
};

/* False if the call has no `out` in which a piece could be in place. */
OUT_OF_LINE bool join_start(struct join *join, const struct torch_operator *op, const struct ivalue *arguments);

/* Takes the pieces in order. */
OUT_OF_LINE bool join_lands_on_itself(struct join *join, const struct operand_record *piece);
