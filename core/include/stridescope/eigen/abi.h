/*
 * What <stridescope/eigen.h> and the tracer say to each other. Programs are compiled against it, so a change needs a
 * new symbol.
 *
 * Eigen makes views and assignments by the million. The header therefore does the common cases inline, against tables
 * that the tracer owns, and calls the tracer only where something may be wrong.
 */
#ifndef STRIDESCOPE_EIGEN_ABI_H
#define STRIDESCOPE_EIGEN_ABI_H

#include <stdint.h>

/* Elements in memory. Strides are in bytes. */
struct stridescope_eigen_matrix {
    uintptr_t data;
    int64_t rows, columns, row_stride, column_stride;
    uint32_t itemsize;
    uint8_t kind; /* enum stridescope_kind */
    uint8_t is_row_major;
};

/* How an expression finds, for its element (row, column), the elements of its operand. */
enum stridescope_eigen_step_kind {
    STRIDESCOPE_EIGEN_TRANSPOSE,
    STRIDESCOPE_EIGEN_OFFSET,  /* (row + a, column + b) */
    STRIDESCOPE_EIGEN_REVERSE, /* (a - 1 - row, b - 1 - column); 0 leaves an index as it is */
    STRIDESCOPE_EIGEN_REPEAT,  /* (row % a, column % b) */
    STRIDESCOPE_EIGEN_REDUCE,  /* all `a` rows of the column, or all `b` columns of the row */
    STRIDESCOPE_EIGEN_PICK,    /* (pick(row), pick(column)) */
    STRIDESCOPE_EIGEN_ANY,     /* any element, in any order */
};

struct stridescope_eigen_step {
    const struct stridescope_eigen_step *outer; /* the step before this one, nearer the destination; may be NULL */
    int kind;
    int64_t a, b;
    int64_t (*pick)(const void *expression, int is_column, int64_t index);
    const void *expression;
};

enum stridescope_eigen_operator {
    STRIDESCOPE_EIGEN_ASSIGN,
    STRIDESCOPE_EIGEN_ADD,
    STRIDESCOPE_EIGEN_SUBTRACT,
    STRIDESCOPE_EIGEN_MULTIPLY,
    STRIDESCOPE_EIGEN_DIVIDE,
    STRIDESCOPE_EIGEN_LIST,      /* m << a, b */
    STRIDESCOPE_EIGEN_REDUCTION, /* view.sum() */
    STRIDESCOPE_EIGEN_OPERATORS,
};

/* An operator, combined with these, says how an operand is used. */
enum {
    STRIDESCOPE_EIGEN_OPERATOR_MASK = 0xff,
    STRIDESCOPE_EIGEN_COPIES = 1 << 8,  /* its elements reach the destination unchanged */
    STRIDESCOPE_EIGEN_RESIZES = 1 << 9, /* the destination's memory is freed first */
    STRIDESCOPE_EIGEN_WRITTEN = 1 << 10,
    STRIDESCOPE_EIGEN_SKIPPED = 1 << 11, /* it lies in the ended frames that the check has stepped over */
};

/*
 * Each table has one slot for an address, and an address that is pushed out is forgotten. That can hide a finding but
 * not invent one.
 */
enum { STRIDESCOPE_EIGEN_VIEW_SLOTS = 1 << 16, STRIDESCOPE_EIGEN_SLOTS = 1 << 12 };

/* Set in a slot whose address the tracer must look at before it is used. */
#define STRIDESCOPE_EIGEN_SUSPECT (UINT64_C(1) << 63)

struct stridescope_eigen_tables {
    uint64_t views[STRIDESCOPE_EIGEN_VIEW_SLOTS];           /* where Blocks, Maps and Refs begin */
    uint64_t live_views[STRIDESCOPE_EIGEN_VIEW_SLOTS / 64]; /* a bit for each of those that free() has to look at */
    uint64_t objects[STRIDESCOPE_EIGEN_SLOTS];              /* matrices of dynamic size */
    uint64_t buffers[STRIDESCOPE_EIGEN_SLOTS];              /* their memory, unless other code has allocated it since */
};

/* Memory that is close together has slots that are, so that free() finds those of a block quickly. */
static inline uint64_t stridescope_eigen_view_slot(uint64_t address)
{
    return ((address >> 5) + (address >> 21) * 157 * 64) % STRIDESCOPE_EIGEN_VIEW_SLOTS;
}

static inline uint64_t stridescope_eigen_slot(uint64_t address)
{
    return ((address >> 4) + (address >> 16) * 157) % STRIDESCOPE_EIGEN_SLOTS;
}

struct stridescope_eigen_tracer {
    struct stridescope_eigen_tables *tables;
    /* The module has assignments. 30400 means 3.4.0, and 0 that the version is not known. */
    void (*announce)(int version);

    /* The spans of two operands meet. */
    void (*spans_meet)(unsigned use, const struct stridescope_eigen_matrix *destination,
                       const struct stridescope_eigen_matrix *source, const struct stridescope_eigen_step *last);
    /* A comma initializer for `destination` begins with a part of it, or goes on with one at (row, column). */
    void (*list_reads)(const struct stridescope_eigen_matrix *destination,
                       const struct stridescope_eigen_matrix *source, int64_t row, int64_t column, int64_t rows_begun);

    /* Below, a result says whether the operand dangles. */

    /* A Map is made of memory that may be on the stack. */
    void (*maps_stack)(uintptr_t data);
    /* An operand is used whose view, which begins at `start`, is suspect, or that may lie in a frame that has ended. */
    int (*uses_view)(unsigned use, const struct stridescope_eigen_matrix *operand, uintptr_t start);

    /*
     * A matrix is being destroyed. Optimized code passes its own return address, since that and the caller's address
     * will hold the user's line; other code passes NULL.
     */
    void (*destroys)(const void *object, const void *outer_address);
    /* A matrix that is suspect is read, by way of `expression` if that is not NULL. */
    int (*uses_object)(unsigned use, const struct stridescope_eigen_matrix *operand, const void *object,
                       const void *expression);
};

#endif
