/* The host `eigen`. There is nothing to hook: programs that were compiled with the header come to it. */
#include "tracer/hosts/host.h"

#include <stdio.h>

#include "tracer/hosts/eigen/eigen.h"
#include "tracer/process/settings.h"
#include "tracer/record/definitions.h"
#include "tracer/stack/stack.h"

static char version[16];
static const struct stridescope_host host = {
    "eigen",
    version,
    "Eigen:: stridescope_eigen::",
    "eval()\n"
    "overlap Eigen::operator<< Read from a copy of the matrix, made before the list.\n"
    "overlap * End the right-hand side with `.eval()`, or leave out `noalias()`, or call `transposeInPlace()` or "
    "`reverseInPlace()`.\n"
    "stale * Keep a Matrix instead of `auto` or a view, or make the view again after its owner has changed.",
};
static atomic_bool is_announced;

static uint64_t operator_named(const char *name, unsigned traits)
{
    uint64_t id = id_mix(id_of_kind(RECORD_OPERATOR, (uintptr_t)name), traits);
    if (!is_defined(id))
        define_operator(id, &host, traits, (const char *[]){name, "destination", "source"}, 2);
    return id;
}

uint64_t eigen_operator(unsigned use, unsigned traits)
{
    static const char *const names[STRIDESCOPE_EIGEN_OPERATORS] = {
        "Eigen::operator=",  "Eigen::operator+=", "Eigen::operator-=", "Eigen::operator*=",
        "Eigen::operator/=", "Eigen::operator<<", "Eigen::redux",
    };
    return operator_named(names[(use & STRIDESCOPE_EIGEN_OPERATOR_MASK) % STRIDESCOPE_EIGEN_OPERATORS], traits);
}

struct operand_record *eigen_add(struct batch *batch, const eigen_matrix *matrix, enum eigen_parameter parameter,
                                 unsigned use)
{
    struct operand_record *operand = batch_next(batch);
    *operand = (struct operand_record){.data = matrix->data,
                                       .itemsize = matrix->itemsize,
                                       .use = (uint16_t)use,
                                       .rank = 2,
                                       .kind = matrix->kind,
                                       .parameter = parameter};
    int64_t dims[] = {matrix->rows, matrix->columns, matrix->row_stride, matrix->column_stride};
    memcpy(operand->dims, dims, sizeof dims);
    struct ss_layout layout = operand_layout(operand);
    struct ss_span span;
    if (ss_layout_span(&layout, &span)) {
        operand->data = (uint64_t)span.begin;
        operand->offset = layout.offset - span.begin;
        operand->storage_bytes = (uint64_t)(span.end - span.begin);
    }
    batch_add(batch);
    return operand;
}

/* Correct assignments are not reported, so one operation stands for them all: it shows that they were checked. */
static void announce(int number)
{
    eigen_know_module(__builtin_return_address(0));
    if (atomic_exchange(&is_announced, true))
        return;
    if (number)
        snprintf(version, sizeof version, "%d.%d", number / 10000 % 100, number / 100 % 100);
    eigen_follow_releases();
    struct batch batch;
    batch_init(&batch);
    operation_report(&batch, operator_named("Eigen assignments", 0), native_stack(THIS_CALLER));
}

__attribute__((visibility("default"))) const struct stridescope_eigen_tracer *stridescope_eigen_v1(void);

const struct stridescope_eigen_tracer *stridescope_eigen_v1(void)
{
    static const struct stridescope_eigen_tracer tracer = {
        &eigen_tables,    announce,        eigen_spans_meet, eigen_list_reads,
        eigen_maps_stack, eigen_uses_view, eigen_destroys,   eigen_uses_object,
    };
    return settings()->enabled ? &tracer : NULL;
}

static void after_fork(void)
{
    if (is_announced)
        eigen_forget_releases();
}

const struct host host_eigen = {.after_fork = after_fork};
