/*
 * Faulty: `overlap`, in an in-house matrix library that needs nothing but the annotation header.
 * Its views are plain values.
 */
#include <stdio.h>
#include <stdlib.h>
#include <stridescope/annotate.h>

struct buffer {
    size_t count;
    float values[];
};

struct matrix {
    struct buffer *buffer;
    int64_t offset, sizes[2], strides[2]; /* in bytes, but for the sizes */
};

static const struct stridescope_host host = {
    .name = "matrix", .version = "1.0", .function_prefix = "mat_", .copy_function = "mat_copy()"};

/* A matrix that is passed by value has no address of its own, so its id stays NULL. */
static struct stridescope_view describe(const struct matrix *m)
{
    return (struct stridescope_view){
        .storage = {.id = m->buffer, .data = m->buffer->values, .bytes = m->buffer->count * sizeof(float)},
        .layout = {m->offset, sizeof(float), 2, m->sizes, m->strides},
        .kind = STRIDESCOPE_FLOAT,
    };
}

static float *mat_at(const struct matrix *m, int64_t row, int64_t column)
{
    return (float *)((char *)m->buffer->values + m->offset + row * m->strides[0] + column * m->strides[1]);
}

static struct matrix mat_new(int64_t rows, int64_t columns)
{
    size_t count = (size_t)(rows * columns);
    struct buffer *buffer = calloc(1, sizeof *buffer + count * sizeof(float));
    if (!buffer)
        abort();
    buffer->count = count;
    struct matrix m = {buffer, 0, {rows, columns}, {columns * (int64_t)sizeof(float), sizeof(float)}};
    if (stridescope_active())
        stridescope_operation(&host, "mat_new", 0,
                              &(struct stridescope_operand){"result", STRIDESCOPE_RESULT, describe(&m)}, 1);
    return m;
}

static void mat_free(struct matrix m)
{
    stridescope_storage_released(m.buffer, m.buffer->values);
    free(m.buffer);
}

static struct matrix mat_transpose(struct matrix m)
{
    return (struct matrix){m.buffer, m.offset, {m.sizes[1], m.sizes[0]}, {m.strides[1], m.strides[0]}};
}

/* a += b */
static void mat_add(struct matrix a, struct matrix b)
{
    if (stridescope_active()) {
        struct stridescope_operand operands[] = {
            {"a", STRIDESCOPE_READ | STRIDESCOPE_WRITE, describe(&a)},
            {"b", STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT, describe(&b)},
        };
        stridescope_operation(&host, "mat_add", 0, operands, 2);
    }
    for (int64_t row = 0; row < a.sizes[0]; row++)
        for (int64_t column = 0; column < a.sizes[1]; column++)
            *mat_at(&a, row, column) += *mat_at(&b, row, column);
}

static struct matrix mat_copy(struct matrix m)
{
    struct matrix copy = mat_new(m.sizes[0], m.sizes[1]);
    mat_add(copy, m);
    return copy;
}

int main(void)
{
    struct matrix m = mat_new(2, 2);
    *mat_at(&m, 0, 1) = 1;
    *mat_at(&m, 1, 0) = 2;
    struct matrix copy = mat_copy(m);
    mat_add(m, copy);
    mat_free(copy);

    mat_add(m, mat_transpose(m)); // HAZARD

    printf("meant: 6 and 6\ngot: %g and %g\n", *mat_at(&m, 0, 1), *mat_at(&m, 1, 0));
    mat_free(m);
    return 0;
}
