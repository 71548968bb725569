/* A small graph that is built anew for every step, in a new context. */
#include <ggml-cpu.h>

int main(void)
{
    static char memory[1 << 20];
    for (int step = 0; step < 40000; step++) {
        struct ggml_context *ctx = ggml_init((struct ggml_init_params){sizeof memory, memory});
        struct ggml_tensor *w = ggml_new_tensor_2d(ctx, GGML_TYPE_F32, 32, 32),
                           *x = ggml_new_tensor_1d(ctx, GGML_TYPE_F32, 32);
        for (int layer = 0; layer < 8; layer++)
            x = ggml_relu_inplace(ctx, ggml_add(ctx, ggml_mul_mat(ctx, w, x), x));
        struct ggml_cgraph *graph = ggml_new_graph_custom(ctx, 64, false);
        ggml_build_forward_expand(graph, x);
        ggml_graph_compute_with_ctx(ctx, graph, 1);
        ggml_free(ctx);
    }
    return 0;
}
