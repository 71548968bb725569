/* What the library tells a tracer. This program is its own tracer, which writes each call down as a line. */
#include "support.h"

#include <stridescope/annotate.h>

static char transcript[1024];

#define WRITE(...) snprintf(transcript + strlen(transcript), sizeof transcript - strlen(transcript), __VA_ARGS__)

/* Flags as letters, in the order of their bits. */
static void write_flags(unsigned flags, const char *letters)
{
    for (int bit = 0; letters[bit]; bit++)
        if (flags >> bit & 1)
            WRITE("%c", letters[bit]);
}

static void on_operation(const struct stridescope_host *host, const char *name, unsigned traits,
                         const struct stridescope_operand *operands, size_t count)
{
    WRITE("%s.%s", host->name, name);
    write_flags(traits, "=~");
    for (const struct stridescope_operand *operand = operands; operand < operands + count; operand++) {
        const struct stridescope_view *view = &operand->view;
        WRITE(" %s:", operand->name);
        write_flags(operand->use, "rwn=*+?^");
        WRITE("%s/%d@%d", view->id ? "" : "!", view->layout.rank, (int)view->layout.offset);
        write_flags(view->storage.borrowed | view->storage.readonly << 1, "BR");
    }
    WRITE("\n");
}

static void on_view_released(const void *id)
{
    WRITE(id ? "view released\n" : "no id\n");
}

static void on_storage_released(const void *id, const void *data)
{
    WRITE(id && data ? "storage released\n" : "no id\n");
}

static void on_freeze(const struct stridescope_host *host, const struct stridescope_view *view, bool frozen)
{
    WRITE("%s.%s/%d\n", host->name, frozen ? "freeze" : "thaw", view->layout.rank);
}

static void on_name(const struct stridescope_host *host, const struct stridescope_view *view, const char *label)
{
    WRITE("%s.%s/%d\n", host->name, label, view->layout.rank);
}

static void on_delegate(bool begins)
{
    (void)begins;
}

SS_API const struct stridescope_tracer stridescope_tracer_v1 = {on_operation, on_view_released, on_storage_released,
                                                                on_freeze,    on_name,          on_delegate};

/* `expected` has name:use/rank@offset for each operand, with a ! for one that has no identity. */
#define assert_reports(call, expected)                                                 \
    do {                                                                               \
        transcript[0] = '\0';                                                          \
        call;                                                                          \
        cr_expect_str_eq(transcript, expected, "%s reported:\n%s", #call, transcript); \
    } while (0)

Test(annotations, lifetimes)
{
    static const float constants[4];
    struct ss_tensor *base, *view;
    struct ss_storage *storage;
    assert_reports(base = ss_zeros(SS_FLOAT32, SS_DIMS(2, 2)), "core.ss_zeros result:n/2@0\n");
    assert_reports(view = ss_select(base, 0, 1), "core.ss_select source:/2@0 result:n/1@8\n");
    assert_reports(ss_free(ss_view(base, SS_DIMS(3))), "");
    assert_reports(ss_freeze(view), "core.freeze/1\n");
    assert_reports(ss_thaw(view), "core.thaw/1\n");
    assert_reports(ss_name(view, "label"), "core.label/1\n");
    assert_reports(ss_free(base), "view released\n");
    assert_reports(ss_free(view), "view released\nstorage released\n");
    assert_reports(storage = ss_storage_borrow(constants, 16, &(struct ss_loan){.readonly = true}),
                   "core.ss_storage_borrow storage:n!/1@0BR\n");
    assert_reports(ss_free(ss_from_storage(storage, SS_FLOAT32, SS_NO_DIMS, SS_NO_DIMS, 1)),
                   "core.ss_from_storage storage:!/1@0BR result:n/0@4BR\nview released\n");
    assert_reports(ss_storage_data(storage), "core.ss_storage_data storage:^!/1@0BR\n");
    assert_reports(ss_storage_unref(storage), "storage released\n");
}

#define FREED "view released\nstorage released\n"

Test(annotations, each_call_is_one_operation_with_its_tolerance)
{
    SS_AUTO struct ss_tensor *m = ss_zeros(SS_FLOAT32, SS_DIMS(2, 2)), *t = ss_transpose(m, 0, 1);
    SS_AUTO struct ss_tensor *v = ss_select(m, 0, 1), *flipped = ss_flip(m, 1);
    assert_reports(ss_fill(v, 1), "core.ss_fill tensor:w+/1@8\n");
    assert_reports(ss_copy(m, v), "core.ss_copy= destination:w/2@0 source:r=/1@8\n");
    assert_reports(ss_copy(v, m), "");
    assert_reports(ss_add_inplace(m, v), "core.ss_add_inplace a:rw/2@0 b:r=/1@8\n");
    assert_reports(ss_mul_into(m, t, v), "core.ss_mul_into a:r=/2@0 b:r=/1@8 out:w/2@0\n");
    assert_reports(ss_free(ss_sub(m, v)), "core.ss_sub a:r=/2@0 b:r=/1@8 result:n/2@0\n" FREED);
    assert_reports(ss_sum_into(v, m, 0), "core.ss_sum_into out:w/1@8 tensor:r/2@0\n");
    assert_reports(ss_minmax_into(v, v, m, 0), "core.ss_minmax_into min:w/1@8 max:w/1@8 tensor:r/2@0\n");
    assert_reports(ss_matmul_into(m, m, t), "core.ss_matmul_into a:r/2@0 b:r/2@0 out:w/2@0\n");
    assert_reports(ss_matmul_into(flipped, flipped, t), "core.ss_matmul_into a:r/2@4 b:r/2@0 out:w/2@4\n");
    assert_reports(ss_free(ss_sum(t, SS_ALL_DIMS)), "core.ss_sum source:r/2@0 result:n/0@0\n" FREED);
    assert_reports(ss_free(ss_reshape(m, SS_DIMS(4))), "core.ss_reshape source:/2@0 result:n/1@0\nview released\n");
    assert_reports(ss_free(ss_reshape(t, SS_DIMS(4))), "core.ss_reshape~ source:r/2@0 result:n/1@0\n" FREED);
    assert_reports(ss_free(ss_contiguous(t)), "core.ss_contiguous~ source:r/2@0 result:n/2@0\n" FREED);
    assert_reports(ss_free(ss_clone(t)), "core.ss_clone source:r/2@0 result:n/2@0\n" FREED);
    assert_reports(ss_set(t, SS_DIMS(1, 0), 1), "core.ss_set tensor:/2@0 element:w!/0@4\n");
    assert_reports(ss_get(m, SS_DIMS(1, 0)), "core.ss_get tensor:/2@0 element:r!/0@8\n");
    assert_reports(ss_data(v), "core.ss_data tensor:^/1@8\n");
    assert_reports(ss_print(stdout, v), "core.ss_print tensor:r/1@8\n");
    assert_reports(ss_free(ss_from_dlpack(ss_to_dlpack(v))),
                   "core.ss_to_dlpack tensor:^/1@8\ncore.ss_from_dlpack result:n/1@0B\n" FREED);
}
