/*
 * Computes one node of every operation twice: with a source laid over the result, and with that source apart.
 *
 * usage: ggml_differential SOURCE SHIFT     the source's number, and how many floats the result lies after it
 * Prints "operation NAME" for each that ggml has, then "LINE NAME right|wrong" for each node that has such a source.
 */
#include <ggml-cpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 16, ARENA = 1 << 16, MARGIN = 256, BUILDER_LINES = 1000 };

typedef struct ggml_tensor tensor;

static struct ggml_context *c;

static tensor *f(int64_t a, int64_t b, int64_t d, int64_t e)
{
    tensor *made = ggml_new_tensor_4d(c, GGML_TYPE_F32, a, b, d, e);
    for (int64_t i = 0; i < ggml_nelements(made); i++)
        ((float *)made->data)[i] = (float)(0.25 + drand48());
    return made;
}

static tensor *ids(int64_t a, int64_t b)
{
    tensor *made = ggml_new_tensor_2d(c, GGML_TYPE_I32, a, b);
    for (int64_t i = 0; i < a * b; i++)
        ((int32_t *)made->data)[i] = (int32_t)(a - 1 - i % a);
    return made;
}

static tensor *halves(int64_t a, int64_t b, int64_t d, int64_t e)
{
    tensor *made = ggml_new_tensor_4d(c, GGML_TYPE_F16, a, b, d, e), *values = f(a, b, d, e);
    ggml_fp32_to_fp16_row(values->data, made->data, ggml_nelements(made));
    return made;
}

static tensor *parameter(tensor *made)
{
    ggml_set_param(made);
    return made;
}

#define M f(N, N, 1, 1)
#define HEADS f(N, 2, 3, 1)
#define STATE f(N *N * 2, 1, 1, 1)
#define NODE(builder) \
    case __LINE__:    \
        return builder

/* Each operation has a line of its own, and so a finding of its own. */
static tensor *build(int line)
{
    switch (line) {
        NODE(ggml_dup(c, M));
        NODE(ggml_cont(c, M));
        NODE(ggml_sqr(c, M));
        NODE(ggml_sqrt(c, M));
        NODE(ggml_log(c, M));
        NODE(ggml_sin(c, M));
        NODE(ggml_cos(c, M));
        NODE(ggml_sum(c, M));
        NODE(ggml_sum_rows(c, M));
        NODE(ggml_cumsum(c, M));
        NODE(ggml_mean(c, M));
        NODE(ggml_argmax(c, M));
        NODE(ggml_soft_max(c, M));
        NODE(ggml_abs(c, M));
        NODE(ggml_sgn(c, M));
        NODE(ggml_neg(c, M));
        NODE(ggml_step(c, M));
        NODE(ggml_tanh(c, M));
        NODE(ggml_elu(c, M));
        NODE(ggml_relu(c, M));
        NODE(ggml_sigmoid(c, M));
        NODE(ggml_gelu(c, M));
        NODE(ggml_gelu_quick(c, M));
        NODE(ggml_gelu_erf(c, M));
        NODE(ggml_silu(c, M));
        NODE(ggml_hardswish(c, M));
        NODE(ggml_hardsigmoid(c, M));
        NODE(ggml_exp(c, M));
        NODE(ggml_expm1(c, M));
        NODE(ggml_softplus(c, M));
        NODE(ggml_floor(c, M));
        NODE(ggml_ceil(c, M));
        NODE(ggml_round(c, M));
        NODE(ggml_trunc(c, M));
        NODE(ggml_reglu(c, M));
        NODE(ggml_geglu(c, M));
        NODE(ggml_swiglu(c, M));
        NODE(ggml_geglu_erf(c, M));
        NODE(ggml_geglu_quick(c, M));
        NODE(ggml_add(c, M, M));
        NODE(ggml_sub(c, M, M));
        NODE(ggml_mul(c, M, M));
        NODE(ggml_div(c, M, M));
        NODE(ggml_cpy(c, M, M));
        NODE(ggml_silu_back(c, M, M));
        NODE(ggml_mul_mat(c, M, M));
        NODE(ggml_out_prod(c, M, M));
        NODE(ggml_reglu_split(c, M, M));
        NODE(ggml_geglu_split(c, M, M));
        NODE(ggml_swiglu_split(c, M, M));
        NODE(ggml_geglu_erf_split(c, M, M));
        NODE(ggml_geglu_quick_split(c, M, M));
        NODE(ggml_cross_entropy_loss(c, M, M));
        NODE(ggml_norm(c, M, 1e-5f));
        NODE(ggml_rms_norm(c, M, 1e-5f));
        NODE(ggml_l2_norm(c, M, 1e-5f));
        NODE(ggml_swiglu_oai(c, M, M, 1.7f, 7));
        NODE(ggml_xielu(c, M, 0.8f, 0.8f, 0.5f, -1e-6f));
        NODE(ggml_leaky_relu(c, M, 0.1f, false));
        NODE(ggml_add_id(c, f(N, 2, 2, 1), M, ids(2, 2)));
        NODE(ggml_add1(c, M, f(1, 1, 1, 1)));
        NODE(ggml_acc(c, M, M, 4 * N, 4 * N * N, 4 * N * N, 0));
        NODE(ggml_acc(c, M, f(N, 2, 1, 1), 4 * N, 4 * N * N, 4 * N * N, 4 * N));
        NODE(ggml_set(c, M, f(N, 2, 1, 1), 4 * N, 4 * N * N, 4 * N * N, 0));
        NODE(ggml_set_rows(c, M, M, ids(N, 1)));
        NODE(ggml_count_equal(c, ids(N, 1), ids(N, 1)));
        NODE(ggml_repeat(c, f(N, 2, 1, 1), M));
        NODE(ggml_repeat_back(c, M, f(N, 2, 1, 1)));
        NODE(ggml_concat(c, M, M, 0));
        NODE(ggml_rms_norm_back(c, M, M, 1e-5f));
        NODE(ggml_group_norm(c, f(N, N, 2, 1), 2, 1e-5f));
        NODE(ggml_mul_mat_id(c, f(N, N, 2, 1), f(N, 2, 2, 1), ids(2, 2)));
        NODE(ggml_scale(c, M, 3));
        NODE(ggml_get_rows(c, M, ids(N, 1)));
        NODE(ggml_get_rows_back(c, M, ids(N, 1), M));
        NODE(ggml_diag(c, f(N, 1, 1, 1)));
        NODE(ggml_diag_mask_inf(c, M, 1));
        NODE(ggml_diag_mask_zero(c, M, 1));
        NODE(ggml_soft_max_ext(c, M, M, 2, 0));
        NODE(ggml_soft_max_ext_back(c, M, M, 2, 0));
        NODE(ggml_rope(c, f(N, 2, 3, 1), ids(3, 1), N, GGML_ROPE_TYPE_NEOX));
        NODE(ggml_rope_ext_back(c, HEADS, ids(3, 1), NULL, N, 0, 0, 1e4f, 1, 0, 1, 0, 0));
        NODE(ggml_clamp(c, M, 0.5f, 1));
        NODE(ggml_conv_transpose_1d(c, f(2, 2, N, 1), M, 1, 0, 1));
        NODE(ggml_im2col(c, f(2, 2, 1, 1), M, 1, 1, 0, 0, 1, 1, true, GGML_TYPE_F32));
        NODE(ggml_im2col_back(c, f(4, 7, 7, 1), f(2, 2, 1, 1), M->ne, 1, 1, 0, 0, 1, 1, true));
        NODE(ggml_im2col_3d(c, f(2, 2, 2, 1), f(3, 3, 3, 1), 1, 1, 1, 1, 0, 0, 0, 1, 1, 1, GGML_TYPE_F32));
        NODE(ggml_conv_2d_direct(c, f(3, 3, 1, 1), M, 1, 1, 1, 1, 1, 1));
        NODE(ggml_conv_3d_direct(c, f(3, 3, 3, 1), f(4, 4, 4, 1), 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1));
        NODE(ggml_conv_2d_dw_direct(c, f(3, 3, 1, 1), M, 1, 1, 1, 1, 1, 1));
        NODE(ggml_conv_transpose_2d_p0(c, halves(2, 2, 1, 1), M, 1));
        NODE(ggml_pool_1d(c, M, GGML_OP_POOL_AVG, 2, 2, 0));
        NODE(ggml_pool_2d(c, M, GGML_OP_POOL_AVG, 3, 3, 1, 1, 1, 1));
        NODE(ggml_pool_2d_back(c, M, M, GGML_OP_POOL_MAX, 3, 3, 1, 1, 1, 1));
        NODE(ggml_upscale(c, M, 2, GGML_SCALE_MODE_NEAREST));
        NODE(ggml_pad(c, M, 1, 1, 0, 0));
        NODE(ggml_pad_reflect_1d(c, M, 1, 1));
        NODE(ggml_roll(c, M, 1, 1, 0, 0));
        NODE(ggml_timestep_embedding(c, f(N, 1, 1, 1), N, 100));
        NODE(ggml_argsort(c, M, GGML_SORT_ORDER_ASC));
        NODE(ggml_top_k(c, M, N));
        NODE(ggml_tri(c, M, GGML_TRI_TYPE_LOWER));
        NODE(ggml_fill(c, M, 1));
        NODE(ggml_flash_attn_ext(c, f(N, 4, 2, 1), f(N, 4, 2, 1), f(N, 4, 2, 1), NULL, 1, 0, 0));
        NODE(ggml_ssm_conv(c, M, f(1, N, 1, 1)));
        NODE(ggml_ssm_scan(c, f(N, N, 2, 1), HEADS, f(2, 3, 1, 1), f(1, 2, 1, 1), f(N, 1, 3, 1), f(N, 1, 3, 1),
                           ids(1, 1)));
        NODE(ggml_win_part(c, f(2, 4, 4, 1), 2));
        NODE(ggml_win_unpart(c, f(2, 2, 2, 4), 4, 4, 2));
        NODE(ggml_get_rel_pos(c, halves(N, 7, 1, 1), 4, 4));
        NODE(ggml_add_rel_pos(c, f(4, 4, 1, 1), f(2, 2, 2, 1), f(2, 2, 2, 1)));
        NODE(ggml_rwkv_wkv6(c, HEADS, HEADS, HEADS, f(N, 2, 1, 1), HEADS, STATE));
        NODE(ggml_rwkv_wkv7(c, HEADS, HEADS, HEADS, HEADS, HEADS, HEADS, STATE));
        NODE(ggml_gated_linear_attn(c, HEADS, HEADS, HEADS, HEADS, STATE, 1));
        NODE(ggml_gated_delta_net(c, HEADS, HEADS, HEADS, f(1, 2, 3, 1), f(1, 2, 3, 1), STATE));
        NODE(ggml_solve_tri(c, M, M, true, true, false));
        NODE(ggml_cross_entropy_loss_back(c, f(1, 1, 1, 1), M, M));
        NODE(ggml_opt_step_adamw(c, parameter(M), M, M, M, f(7, 1, 1, 1)));
        NODE(ggml_opt_step_sgd(c, parameter(M), M, f(2, 1, 1, 1)));
    default:
        return NULL;
    }
}

/* Leaves the result in `arena`. Both runs start with the source's values there. Returns NULL if there is no source. */
static const char *compute(int line, int number, int shift, bool overlaps, float *arena, size_t *bytes)
{
    srand48(line);
    tensor *node = build(line), *source = node ? node->src[number] : NULL;
    /* An index that is overwritten would lead anywhere. */
    if (!source || source == node->view_src || source->type == GGML_TYPE_I32)
        return NULL;
    memset(arena, 0, ARENA * sizeof *arena);
    if (node->view_src)
        node->view_src->data = memcpy(arena + MARGIN, node->data, ggml_nbytes(node));
    node->data = arena + MARGIN;
    memcpy(arena + MARGIN - shift, source->data, ggml_nbytes(source));
    if (overlaps)
        source->data = arena + MARGIN - shift;
    struct ggml_cgraph *graph = ggml_new_graph_custom(c, 32, false);
    ggml_build_forward_expand(graph, node);
    ggml_graph_compute_with_ctx(c, graph, 1);
    *bytes = ggml_nbytes(node);
    return ggml_op_desc(node);
}

int main(int argc, char **argv)
{
    static float apart[ARENA], together[ARENA];
    for (int op = 0; op < GGML_OP_COUNT; op++)
        printf("operation %s\n", ggml_op_name(op));
    for (int op = 0; op < GGML_UNARY_OP_COUNT; op++)
        printf("operation %s\n", ggml_unary_op_name(op));
    for (int op = 0; op < GGML_GLU_OP_COUNT; op++)
        printf("operation %s\n", ggml_glu_op_name(op));
    for (int line = 0; line < BUILDER_LINES && argc == 3; line++) {
        c = ggml_init((struct ggml_init_params){.mem_size = 48 << 20});
        size_t bytes;
        const char *name = compute(line, atoi(argv[1]), atoi(argv[2]), false, apart, &bytes);
        if (name && compute(line, atoi(argv[1]), atoi(argv[2]), true, together, &bytes))
            printf("%d %s %s\n", line, name, memcmp(apart + MARGIN, together + MARGIN, bytes) ? "wrong" : "right");
        ggml_free(c);
    }
    return 0;
}
