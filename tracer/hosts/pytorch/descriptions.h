/*
 * What PyTorch's operators really do with their arguments, where their schemas say too little or mislead.
 *
 * From the schema alone, an argument is read; one marked `!` is written as well, or only written if it is an `out`;
 * and no overlap is tolerated. Every description that names an operator then corrects that, in order. Only the
 * outermost operator of a call is seen, so composites and aliases need descriptions of their own.
 * docs/operators.md says how to check a description.
 */
#pragma once

#include "trace/format.h"
#include "trace/streams.h"

/* How a call's other arguments choose the elements of its first. */
enum pattern {
    PATTERN_NONE,
    PATTERN_SUBSCRIPTS, /* self[indices] */
    PATTERN_SLICES,     /* whole slices along `dim`, or rows if there is none */
    PATTERN_ELEMENTS,   /* one element along `dim` for each element of the index */
    PATTERN_FLAT,       /* positions in the flattened tensor */
    PATTERN_MASK,
    PATTERN_ABOVE_DIAGONAL,
    PATTERN_BELOW_DIAGONAL,
    PATTERN_DIAGONAL,
    /* Or where the tensors of a list land in `out`. */
    PATTERN_JOIN, /* along `dim`, or along the first dimension if there is none */
    PATTERN_JOIN_COLUMNS,
    PATTERN_JOIN_DEPTH,
};

/* What a call's own arguments can change about the uses. refinements.c works it out. */
enum refinement {
    REFINE_NONE,
    REFINE_RESHAPES_OUT,   /* it gives `out` another layout first, which changes an input that is the same object */
    REFINE_CONJUGATES_OUT, /* likewise with the conjugate bit, unless `left` is true */
    REFINE_ROOT,           /* only the part at `root_rank` belongs to this process */
    REFINE_REPLACEMENTS,   /* a second pass may replace what `nan`, `posinf` or `neginf` put there */
    REFINE_RECEIVES,       /* `op_list` says which tensors are written */
};

/* Whether a new tensor holds data. On a device that cannot be looked up. */
enum blankness { BLANK_NEVER, BLANK_ALWAYS, BLANK_AS_SOURCE };

struct description {
    /*
     * Names apart by spaces, without "aten::". "add" stands for every overload of add, add_ and their _foreach_ forms,
     * "add_" for the in-place ones, "max.other" for one overload and "clamp_." for the one without a name. Other
     * namespaces are spelt out. NULL ends a table.
     */
    const char *operators;
    /* Names apart by spaces, or "<read>" or "<written>" for those that the schema says so of. */
    const char *parameters;
    unsigned add, remove;       /* uses */
    const char *only_if;        /* a parameter; `add` applies to calls in which it is true, or a tensor */
    uint8_t only_if_items;      /* if it is a list of bools: a bit for each that will do */
    bool only_on_cpu;           /* `add` applies to operands in host memory */
    bool fills;                 /* the elements that it chooses all get one value */
    bool works_in_column_major; /* so an `out` in any other order is only written at the end, from a copy */
    bool keeps_math_bits; /* its kernel gets conjugated and negated tensors as they are, not resolved into copies */
    enum refinement refinement;
    unsigned traits;
    enum pattern pattern;
    enum blankness blankness;
    unsigned stream_flags; /* enum stream_flag */
};

/* What is read and written, and which aliasing does no harm. */
extern const struct description effects[], tolerances[];
