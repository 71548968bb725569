/* A causal attention layer with no raw pointer, so that stridescope sees every read and write. It is correct. */
#include <math.h>
#include <stridescope/core.h>

typedef struct ss_tensor *tensor;

static tensor softmax(tensor scores)
{
    SS_AUTO tensor peak = ss_max_keepdim(scores, -1), shifted = ss_sub(scores, peak), weights = ss_exp(shifted);
    SS_AUTO tensor total = ss_sum_keepdim(weights, -1);
    return ss_div(weights, total);
}

static tensor attend(tensor queries, tensor keys, tensor values)
{
    SS_AUTO tensor turned = ss_transpose(keys, -2, -1), scores = ss_matmul(queries, turned);
    SS_AUTO tensor width = ss_scalar(SS_FLOAT32, ss_size(keys, -1)), scale = ss_sqrt(width);
    if (!ss_div_inplace(scores, scale))
        return NULL;
    SS_AUTO tensor columns = ss_arange(SS_INT32, ss_size(scores, -1)), rows = ss_unsqueeze(columns, 1);
    SS_AUTO tensor is_past = ss_less_equal(columns, rows), never = ss_scalar(SS_FLOAT32, -INFINITY);
    SS_AUTO tensor masked = ss_where(is_past, scores, never), weights = softmax(masked);
    return ss_matmul(weights, values);
}

int main(void)
{
    SS_AUTO tensor counts = ss_arange(SS_FLOAT32, 12), flat = ss_sin(counts), tokens = ss_view(flat, SS_DIMS(3, 4));
    SS_AUTO tensor mixed = attend(tokens, tokens, tokens);
    if (!ss_print(stdout, mixed)) {
        fprintf(stderr, "%s\n", ss_error_message());
        return 1;
    }
    SS_AUTO tensor before = ss_select(tokens, 0, 0), after = ss_select(mixed, 0, 0);
    printf("the first token sees only itself: %s\n", ss_allclose(after, before, 1e-6, 0) ? "yes" : "no");
}
