/* Faulty ggml graphs, each beside correct ones that look alike. */
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <ggml-cpu.h>
#include <ggml.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLS = 64, ROWS = 6, ROW = COLS * sizeof(float) };

static struct ggml_context *ctx;
static ggml_backend_t backend;

static struct ggml_cgraph *graph_of(struct ggml_context *context, struct ggml_tensor *result)
{
    struct ggml_cgraph *graph = ggml_new_graph_custom(context, 256, false);
    ggml_build_forward_expand(graph, result);
    return graph;
}

static void compute(struct ggml_tensor *result)
{
    ggml_graph_compute_with_ctx(ctx, graph_of(ctx, result), 1);
}

static struct ggml_tensor *matrix(enum ggml_type type)
{
    return ggml_set_zero(ggml_new_tensor_2d(ctx, type, COLS, ROWS));
}

static struct ggml_tensor *rows(struct ggml_tensor *m, int first, int count)
{
    return ggml_view_2d(ctx, m, COLS, count, m->nb[1], first * m->nb[1]);
}

static struct ggml_tensor *indices(int64_t first, int64_t second)
{
    struct ggml_tensor *list = ggml_new_tensor_1d(ctx, GGML_TYPE_I64, 2);
    memcpy(list->data, (int64_t[]){first, second}, 2 * sizeof(int64_t));
    return list;
}

static void copies(void)
{
    struct ggml_tensor *m = matrix(GGML_TYPE_F32);
    compute(ggml_cpy(ctx, rows(m, 0, 5), rows(m, 1, 5))); // expect: overlap
    compute(ggml_cpy(ctx, ggml_cont(ctx, rows(m, 0, 5)), rows(m, 1, 5)));
    compute(ggml_cpy(ctx, rows(m, 0, 3), rows(m, 3, 3)));
    compute(ggml_cpy(ctx, ggml_reshape_1d(ctx, m, COLS * ROWS), m));
    compute(ggml_cpy(ctx, matrix(GGML_TYPE_F32), ggml_view_2d(ctx, m, COLS, ROWS, ROW / 2, 0))); // expect: selfoverlap
}

static void in_place(void)
{
    struct ggml_tensor *m = matrix(GGML_TYPE_F32), *frames = ggml_view_2d(ctx, m, COLS, ROWS, ROW / 2, 0);
    compute(ggml_div_inplace(ctx, m, rows(m, 2, 2))); // expect: overlap
    compute(ggml_div_inplace(ctx, rows(m, 0, 4), rows(m, 4, 2)));
    compute(ggml_div(ctx, m, rows(m, 2, 2)));
    compute(ggml_sqr_inplace(ctx, frames)); // expect: selfoverlap
    compute(ggml_sqr(ctx, frames));
    compute(ggml_relu_inplace(ctx, frames));
}

static void regions(void)
{
    struct ggml_tensor *m = matrix(GGML_TYPE_F32);
    compute(ggml_set_2d_inplace(ctx, m, rows(m, 0, 2), ROW, 2 * ROW));
    compute(ggml_set_2d_inplace(ctx, m, rows(m, 0, 2), ROW, ROW)); // expect: overlap
    compute(ggml_set_2d(ctx, m, rows(m, 0, 2), ROW, ROW));
    compute(ggml_acc_inplace(ctx, m, rows(m, 0, 2), ROW, m->nb[2], m->nb[3], 4 * ROW));
    compute(ggml_acc_inplace(ctx, m, rows(m, 3, 2), ROW, m->nb[2], m->nb[3], 4 * ROW)); // expect: overlap
    compute(ggml_set_rows(ctx, m, rows(m, 0, 2), indices(5, 3)));
    compute(ggml_set_rows(ctx, m, rows(m, 0, 2), indices(1, 3))); // expect: overlap
}

/* A row of 64 numbers takes two blocks of 34 bytes. */
static void quantized(void)
{
    struct ggml_tensor *q = matrix(GGML_TYPE_Q8_0);
    struct ggml_tensor *left = ggml_view_2d(ctx, q, 32, ROWS, q->nb[1], 0);
    compute(ggml_cpy(ctx, left, ggml_view_2d(ctx, q, 32, ROWS, q->nb[1], q->nb[0])));
    compute(ggml_cpy(ctx, rows(q, 0, 3), rows(q, 3, 3)));
    compute(ggml_cpy(ctx, rows(q, 0, 3), rows(q, 2, 3))); // expect: overlap
}

static void own_memory(void)
{
    static float memory[2 * COLS];
    struct ggml_context *bare = ggml_init((struct ggml_init_params){.mem_size = 1 << 16, .no_alloc = true});
    struct ggml_tensor *x = ggml_new_tensor_1d(bare, GGML_TYPE_F32, COLS);
    struct ggml_tensor *apart = ggml_sqr(bare, x);
    struct ggml_tensor *shifted = ggml_sqr(bare, x); // expect: overlap
    x->data = memory, apart->data = memory + COLS, shifted->data = memory + 1;
    compute(ggml_add(ctx, apart, shifted));

    ggml_backend_buffer_t buffer = ggml_backend_alloc_buffer(backend, 2 * ROW);
    struct ggml_tensor *y = ggml_new_tensor_1d(bare, GGML_TYPE_F32, COLS);
    struct ggml_tensor *placed = ggml_sqr(bare, y); // expect: overlap
    ggml_backend_buffer_clear(buffer, 0);
    ggml_backend_tensor_alloc(buffer, y, ggml_backend_buffer_get_base(buffer));
    ggml_backend_tensor_alloc(buffer, placed, (char *)y->data + ROW / 2);
    ggml_backend_graph_compute(backend, graph_of(bare, placed));
    ggml_backend_buffer_free(buffer);
    ggml_free(bare);
}

static void freed_context(void)
{
    /* The next context keeps the freed one mapped. */
    struct ggml_context *weights = ggml_init((struct ggml_init_params){.mem_size = 1 << 13});
    struct ggml_context *next = ggml_init((struct ggml_init_params){.mem_size = 1 << 16});
    struct ggml_tensor *w = ggml_set_zero(ggml_new_tensor_1d(weights, GGML_TYPE_F32, COLS));
    struct ggml_cgraph *graph = graph_of(next, ggml_sqr(next, ggml_view_1d(next, w, COLS, 0))); // expect: stale
    struct ggml_cplan plan = ggml_graph_plan(graph, 1, NULL);
    ggml_graph_compute(graph, &plan);
    ggml_free(weights);
    ggml_graph_compute(graph, &plan);
    ggml_free(next);
}

/* As llama.cpp does it: the graph outlives its context, and is built anew at the same addresses. */
static void scheduled(void)
{
    static char descriptions[1 << 17];
    static float values[4 * COLS * ROWS];
    ggml_backend_sched_t scheduler = ggml_backend_sched_new(&backend, NULL, 1, 256, false, false);
    for (int step = 1; step <= 4; step++) {
        struct ggml_context *lent = ggml_init((struct ggml_init_params){sizeof descriptions, descriptions, true});
        struct ggml_tensor *x = ggml_new_tensor_2d(lent, GGML_TYPE_F32, COLS, step * ROWS);
        struct ggml_tensor *h = ggml_soft_max(lent, ggml_add(lent, ggml_sqr(lent, x), x));
        struct ggml_tensor *y = ggml_sub_inplace(lent, h, ggml_view_1d(lent, h, COLS, ROW)); // expect: overlap
        struct ggml_cgraph *graph = graph_of(lent, y);
        ggml_set_input(x);
        ggml_free(lent);
        ggml_backend_sched_reset(scheduler);
        ggml_backend_sched_alloc_graph(scheduler, graph);
        ggml_backend_tensor_set(x, values, 0, ggml_nbytes(x));
        ggml_backend_sched_graph_compute(scheduler, graph);
        ggml_backend_tensor_get(y, values, 0, ggml_nbytes(y));
    }
    ggml_backend_sched_free(scheduler);
}

static void placed_again(void)
{
    struct ggml_context *bare = ggml_init((struct ggml_init_params){.mem_size = 1 << 16, .no_alloc = true});
    struct ggml_tensor *x = ggml_new_tensor_1d(bare, GGML_TYPE_F32, COLS), *view = ggml_view_1d(bare, x, COLS, 0);
    struct ggml_tensor *y = ggml_sqr(bare, view);
    for (int round = 0; round < 3; round++) {
        ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(bare, backend);
        ggml_backend_buffer_clear(buffer, 0);
        ggml_backend_graph_compute(backend, graph_of(bare, y));
        ggml_backend_buffer_free(buffer);
        x->data = view->data = y->data = x->buffer = view->buffer = y->buffer = NULL;
    }
    ggml_free(bare);
}

static void sums_into_rows_that_overlap(void)
{
    struct ggml_tensor *m = matrix(GGML_TYPE_F32);
    compute(ggml_acc_inplace(ctx, m, matrix(GGML_TYPE_F32), ROW / 2, 0, 0, 0));
    struct ggml_tensor *shared = ggml_acc_inplace(ctx, m, matrix(GGML_TYPE_F32), 0, 0, 0, 0); // expect: selfoverlap
    ggml_graph_compute_with_ctx(ctx, graph_of(ctx, shared), 2);
}

static void branch_that_is_not_selected(void)
{
    struct ggml_tensor *m = matrix(GGML_TYPE_F32);
    struct ggml_tensor *branches[] = {ggml_cpy(ctx, rows(m, 0, 5), rows(m, 1, 5)), ggml_sqr(ctx, m)};
    struct ggml_cgraph *graph = ggml_new_graph_custom(ctx, 256, false);
    ggml_build_forward_select(graph, branches, 2, 1);
    ggml_graph_compute_with_ctx(ctx, graph, 1);
}

static void places_that_the_allocator_reuses(void)
{
    static float values[COLS];
    struct ggml_context *bare = ggml_init((struct ggml_init_params){.mem_size = 1 << 16, .no_alloc = true});
    struct ggml_tensor *x = ggml_new_tensor_1d(bare, GGML_TYPE_F32, COLS), *kept = ggml_sqr(bare, x);
    struct ggml_tensor *lost = ggml_scale(bare, kept, 2);
    struct ggml_tensor *y = ggml_rms_norm_back(bare, lost, kept, 1e-6f); // expect: overlap
    ggml_set_input(x), ggml_set_output(kept);
    struct ggml_cgraph *graph = graph_of(bare, y);
    ggml_gallocr_t allocator = ggml_gallocr_new(ggml_backend_get_default_buffer_type(backend));
    ggml_gallocr_alloc_graph(allocator, graph);
    for (int round = 0; round < 2; round++) {
        ggml_backend_tensor_set(x, values, 0, sizeof values);
        ggml_backend_graph_compute(backend, graph);
        ggml_backend_tensor_get(lost, values, 0, sizeof values); // expect: stale
        ggml_backend_tensor_get(kept, values, 0, sizeof values);
        ggml_backend_tensor_get(y, values, 0, sizeof values);
    }
    ggml_gallocr_free(allocator);
    ggml_free(bare);
}

int main(void)
{
    ctx = ggml_init((struct ggml_init_params){.mem_size = 4 << 20});
    backend = ggml_backend_cpu_init();
    ggml_backend_cpu_set_n_threads(backend, 1);
    freed_context();
    copies();
    in_place();
    regions();
    quantized();
    own_memory();
    scheduled();
    placed_again();
    sums_into_rows_that_overlap();
    branch_that_is_not_selected();
    places_that_the_allocator_reuses();
    puts("done");
    return 0;
}
