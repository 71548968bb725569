#include "tracer/hosts/opencv/mats.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "tracer/borrow/loans.h"
#include "tracer/record/address_table.h"
#include "tracer/record/operation.h"

/* Its address is the id of the storage. */
struct borrowed {
    _Atomic size_t headers;
    const char *start;
};

struct borrower {
    struct address_entry entry;
    struct borrowed *memory;
};

static struct address_table borrowers;

/* OpenCV's own code may have given the header something else since. */
static OUT_OF_LINE struct borrowed *borrowed_by(const struct mat *mat)
{
    const struct borrower *borrower = mat->u ? NULL : address_table_lock(&borrowers, mat);
    if (!borrower)
        return NULL;
    struct borrowed *memory = borrower->memory;
    address_table_unlock();
    return memory->start == mat->datastart ? memory : NULL;
}

static OUT_OF_LINE void drop(struct borrowed *memory)
{
    if (--memory->headers)
        return;
    loan_end(memory, memory->start);
    report_storage_released(memory, memory->start);
    free(memory);
}

static void forget_loan(const struct mat *mat)
{
    const struct borrower *borrower = address_table_lock(&borrowers, mat);
    if (!borrower)
        return;
    struct borrowed *memory = borrower->memory;
    address_table_unlock();
    address_table_remove(&borrowers, mat);
    drop(memory);
}

OUT_OF_LINE void mat_forget(const struct mat *mat)
{
    report_view_released(mat);
    forget_loan(mat);
}

HOT_PATH OUT_OF_LINE void mat_take(const struct mat *mat, struct mat_snapshot *ret)
{
    static const struct {
        uint8_t size, kind;
    } depths[MAT_DEPTH_MASK + 1] = {
        {1, STRIDESCOPE_UINT}, {1, STRIDESCOPE_INT},   {2, STRIDESCOPE_UINT},  {2, STRIDESCOPE_INT},
        {4, STRIDESCOPE_INT},  {4, STRIDESCOPE_FLOAT}, {8, STRIDESCOPE_FLOAT}, {2, STRIDESCOPE_FLOAT},
    };
    ret->header = mat->data && mat->datastart && mat->dims > 0 && mat->dims < MAT_MAX_RANK ? mat : NULL;
    if (!ret->header)
        return;
    int channels = (mat->flags >> MAT_CHANNEL_SHIFT & MAT_CHANNEL_MASK) + 1, rank = mat->dims + (channels > 1);
    const void *storage = mat->u ? (const void *)mat->datastart : borrowed_by(mat);
    ret->is_part = !mat->u || (mat->flags & MAT_SUBMATRIX && __atomic_load_n(&mat->u->refcount, __ATOMIC_RELAXED) > 1);
    ret->operand = (struct operand_record){
        .view = storage ? (uintptr_t)mat : 0,
        .storage = (uintptr_t)storage,
        .data = (uintptr_t)mat->datastart,
        .storage_bytes = (uint64_t)(mat->datalimit - mat->datastart),
        .offset = mat->data - mat->datastart,
        .itemsize = depths[mat->flags & MAT_DEPTH_MASK].size,
        .rank = (uint8_t)rank,
        .kind = depths[mat->flags & MAT_DEPTH_MASK].kind,
        /* at() and ptr() are inline. */
        .storage_flags = STORAGE_EXPOSED | (mat->u ? STORAGE_COUNTED : STORAGE_BORROWED),
    };
    int64_t *sizes = ret->operand.dims, *strides = sizes + rank;
    sizes[rank - 1] = channels;
    strides[rank - 1] = ret->operand.itemsize;
    for (int dim = 0; dim < mat->dims; dim++) {
        sizes[dim] = mat->size[dim];
        strides[dim] = (int64_t)mat->step[dim];
    }
}

bool mat_follow(const struct mat_snapshot *snapshot, struct caller caller)
{
    if (snapshot->operand.storage_flags & STORAGE_BORROWED)
        return loan_see(&snapshot->operand, caller);
    loan_see_owned(&snapshot->operand);
    return false;
}

/* ---- Methods that change a header ---- */

struct operand_record *mat_add(struct batch *batch, const struct mat_snapshot *snapshot, uint8_t parameter,
                               unsigned use)
{
    struct operand_record *operand = operand_copy(batch_next(batch), &snapshot->operand);
    operand->parameter = parameter;
    operand->use = (uint16_t)use;
    batch_add(batch);
    return operand;
}

/* `source` may be NULL. */
static OUT_OF_LINE void report_made(const char *name, const struct mat *mat, const struct mat *source,
                                    struct caller caller)
{
    struct mat_snapshot made, original = {0};
    mat_take(mat, &made);
    if (!made.header || !made.operand.storage)
        return;
    if (source)
        mat_take(source, &original);
    mat_follow(&made, caller);
    struct batch batch;
    batch_init(&batch);
    if (original.header && original.operand.storage)
        mat_add(&batch, &original, 0, 0);
    mat_add(&batch, &made, 1, STRIDESCOPE_RESULT);
    operation_report(&batch, opencv_operator(name, 0, (const char *[]){name, "source", "result"}, 2),
                     native_stack(caller));
}

/* Takes over a reference to `memory`. If that is NULL, the memory is seen for the first time, and true is returned. */
static bool note_borrower(const struct mat *mat, struct borrowed *memory)
{
    forget_loan(mat);
    if (mat->u || !mat->datastart) {
        if (memory)
            drop(memory);
        return false;
    }
    bool is_new = !memory;
    if (is_new && (memory = malloc(sizeof *memory)))
        *memory = (struct borrowed){1, mat->datastart};
    if (memory)
        address_table_add(&borrowers, &(struct borrower){{mat}, memory}.entry, sizeof(struct borrower));
    return is_new;
}

static const struct mat *mat_argument(const struct arguments *arguments, size_t index)
{
    return (const struct mat *)integer_argument(arguments, index);
}

static bool on_wrap(const struct intercept *intercept, struct arguments *arguments)
{
    const struct mat *mat = mat_argument(arguments, 0);
    intercept_forward(intercept, arguments);
    if (note_borrower(mat, NULL))
        report_made("cv::Mat", mat, NULL, caller_of(arguments));
    return true;
}

enum sharing { TAKES_PART, COPIES_HEADER, ASSIGNS_HEADER, MOVES_HEADER };

/* The first argument comes to share the memory of the second. A ROI is reported only once it is an operand. */
static HOT_PATH bool share(const struct intercept *intercept, struct arguments *arguments, enum sharing sharing)
{
    const struct mat *mat = mat_argument(arguments, 0), *source = mat_argument(arguments, 1);
    if (mat == source)
        return false;
    /* A part of OpenCV's own buffer borrows nothing, so the outcome need not be awaited. */
    if (sharing == TAKES_PART && source->u) {
        forget_loan(mat);
        return false;
    }
    if (sharing >= ASSIGNS_HEADER)
        report_view_released(mat);
    if (sharing == MOVES_HEADER && source->data)
        report_view_released(source);
    intercept_forward(intercept, arguments);
    /* A source that was moved from no longer says which memory it had. */
    const struct borrower *borrower = mat->u ? NULL : address_table_lock(&borrowers, source);
    struct borrowed *memory = borrower && borrower->memory->start == mat->datastart ? borrower->memory : NULL;
    if (memory)
        memory->headers++;
    if (borrower)
        address_table_unlock();
    if (note_borrower(mat, memory))
        report_made("cv::Mat", mat, NULL, caller_of(arguments));
    else if ((sharing == COPIES_HEADER || sharing == ASSIGNS_HEADER) && !(mat->flags & MAT_SUBMATRIX))
        report_made(sharing == COPIES_HEADER ? "cv::Mat" : "cv::Mat::operator=", mat, source, caller_of(arguments));
    if (sharing == MOVES_HEADER)
        forget_loan(source);
    return true;
}

static bool on_part(const struct intercept *intercept, struct arguments *arguments)
{
    return share(intercept, arguments, TAKES_PART);
}

static bool on_copy(const struct intercept *intercept, struct arguments *arguments)
{
    return share(intercept, arguments, COPIES_HEADER);
}

static bool on_assign(const struct intercept *intercept, struct arguments *arguments)
{
    return share(intercept, arguments, ASSIGNS_HEADER);
}

static bool on_move(const struct intercept *intercept, struct arguments *arguments)
{
    return share(intercept, arguments, MOVES_HEADER);
}

static HOT_PATH bool on_release(const struct intercept *intercept, struct arguments *arguments)
{
    (void)intercept;
    const struct mat *mat = mat_argument(arguments, 0);
    if (mat->data)
        report_view_released(mat);
    forget_loan(mat);
    return false;
}

intercept_handler *find_header_handler(const char *symbol)
{
    /* A `?` stands for the number by which a constructor or destructor has several names. The first that fits counts.
     */
    static const struct {
        const char *pattern;
        intercept_handler *handler;
    } methods[] = {
        {"_ZN2cv3MatC?ERKS0_", on_copy},      {"_ZN2cv3MatC?ERKS0_*", on_part},  {"_ZN2cv3MatC?EOS0_", on_move},
        {"_ZN2cv3MatC?E*Pv*", on_wrap},       {"_ZN2cv3MataSERKS0_", on_assign}, {"_ZN2cv3MataSEOS0_", on_move},
        {"_ZNK2cv3Mat7reshapeE*", on_part},   {"_ZNK2cv3Mat4diagEi", on_part},   {"_ZN2cv3MatD?Ev", on_release},
        {"_ZN2cv3Mat7releaseEv", on_release},
    };
    for (size_t i = 0; i < sizeof methods / sizeof *methods; i++)
        if (fnmatch(methods[i].pattern, symbol, 0) == 0)
            return methods[i].handler;
    return NULL;
}
