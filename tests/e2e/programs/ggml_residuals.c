/* In-place nodes that destroy a tensor which the graph still needs, each beside correct ones that look alike. */
#include <ggml-cpu.h>
#include <stdio.h>

enum { SIZE = 8 };

static struct ggml_context *ctx;

static void compute_twice(struct ggml_tensor *first, struct ggml_tensor *second)
{
    struct ggml_cgraph *graph = ggml_new_graph_custom(ctx, 64, false);
    ggml_build_forward_expand(graph, first);
    ggml_build_forward_expand(graph, second ? second : first);
    for (int time = 0; time < 2; time++)
        ggml_graph_compute_with_ctx(ctx, graph, 1);
}

static struct ggml_tensor *vector(void)
{
    return ggml_set_zero(ggml_new_tensor_1d(ctx, GGML_TYPE_F32, SIZE));
}

static void faulty(void)
{
    struct ggml_tensor *input = vector();
    compute_twice(ggml_add(ctx, ggml_relu_inplace(ctx, input), input), NULL); // expect: snapshot clobber

    struct ggml_tensor *computed = ggml_sqr(ctx, vector());
    struct ggml_tensor *branch = ggml_add_inplace(ctx, computed, computed); // expect: clobber
    compute_twice(ggml_add(ctx, computed, ggml_sqr(ctx, branch)), NULL);

    struct ggml_tensor *chained = ggml_scale_inplace(ctx, vector(), 2);
    branch = ggml_silu_inplace(ctx, chained); // expect: snapshot clobber
    compute_twice(ggml_mul(ctx, branch, chained), NULL);

    struct ggml_tensor *whole = vector();
    struct ggml_tensor *half = ggml_reshape_2d(ctx, ggml_view_1d(ctx, whole, SIZE / 2, 0), SIZE / 2, 1);
    branch = ggml_relu_inplace(ctx, whole); // expect: clobber
    compute_twice(ggml_add(ctx, branch, half), NULL);
}

static void correct(void)
{
    struct ggml_tensor *x = vector();
    compute_twice(ggml_add(ctx, ggml_relu(ctx, x), x), NULL);
    compute_twice(ggml_add(ctx, ggml_relu_inplace(ctx, ggml_dup(ctx, x)), x), NULL);

    struct ggml_tensor *read_first = ggml_sqr(ctx, x);
    compute_twice(ggml_add(ctx, read_first, ggml_relu_inplace(ctx, x)), NULL);

    struct ggml_tensor *result = ggml_relu_inplace(ctx, vector());
    compute_twice(ggml_add(ctx, ggml_sqr(ctx, result), ggml_reshape_1d(ctx, result, SIZE)), NULL);

    struct ggml_tensor *cache = vector();
    struct ggml_tensor *store = ggml_cpy(ctx, ggml_view_1d(ctx, x, 1, 0), ggml_view_1d(ctx, cache, 1, 0));
    compute_twice(store, ggml_sqr(ctx, ggml_view_1d(ctx, cache, SIZE, 0)));
}

int main(void)
{
    ctx = ggml_init((struct ggml_init_params){.mem_size = 1 << 20});
    faulty();
    correct();
    puts("done");
    return 0;
}
