/*
 * Which aliasing operators tolerate. An entry needs a reason in how the operator is built, on every supported version
 * and device. Right results are no such reason: many kernels copy an operand only for some layouts or sizes.
 */
#include "tracer/hosts/pytorch/descriptions.h"

enum {
    MAY_BE_OUTPUT = STRIDESCOPE_MAY_BE_OUTPUT,
    MAY_OVERLAP = STRIDESCOPE_MAY_OVERLAP,
    MAY_REPEAT = STRIDESCOPE_MAY_REPEAT,
};

const struct description tolerances[] = {
    /* ---- Pointwise: each result is stored after its own inputs are loaded, and needs no others ---- */

    {"copy_ add sub subtract rsub mul multiply div divide true_divide floor_divide remainder fmod pow float_power "
     "ldexp frexp neg negative abs absolute sign sgn signbit copysign reciprocal square sqrt rsqrt ceil floor round "
     "trunc fix frac nextafter hypot gcd lcm heaviside lerp addcmul addcdiv _add_relu angle conj_physical "
     "nan_to_num clamp clamp_min clamp_max clip maximum minimum fmax fmin max.out min.out where",
     "<read>", MAY_BE_OUTPUT},
    {"eq ne not_equal lt less le less_equal gt greater ge greater_equal isposinf isneginf logical_and logical_or "
     "logical_xor logical_not bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_left_shift bitwise_right_shift "
     "__iand__ __ior__ __ixor__ __ilshift__ __irshift__",
     "<read>", MAY_BE_OUTPUT},
    {"exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 xlogy logit sin cos tan sinh cosh tanh asin acos atan "
     "atan2 asinh acosh atanh arcsin arccos arctan arctan2 arcsinh arccosh arctanh sinc deg2rad rad2deg erf erfc "
     "erfinv lgamma digamma polygamma igamma igammac i0",
     "<read>", MAY_BE_OUTPUT},
    {"special_airy_ai special_bessel_j0 special_bessel_j1 special_bessel_y0 special_bessel_y1 "
     "special_chebyshev_polynomial_t special_chebyshev_polynomial_u special_chebyshev_polynomial_v "
     "special_chebyshev_polynomial_w special_digamma special_entr special_erf special_erfc special_erfcx "
     "special_erfinv special_exp2 special_expit special_expm1 special_gammainc special_gammaincc special_gammaln "
     "special_hermite_polynomial_h special_hermite_polynomial_he special_i0 special_i0e special_i1 special_i1e "
     "special_laguerre_polynomial_l special_legendre_polynomial_p special_log1p special_log_ndtr special_logit "
     "special_modified_bessel_i0 special_modified_bessel_i1 special_modified_bessel_k0 special_modified_bessel_k1 "
     "special_ndtri special_polygamma special_psi special_round special_scaled_modified_bessel_k0 "
     "special_scaled_modified_bessel_k1 special_shifted_chebyshev_polynomial_t special_shifted_chebyshev_polynomial_u "
     "special_shifted_chebyshev_polynomial_v special_shifted_chebyshev_polynomial_w special_sinc "
     "special_spherical_bessel_j0 special_xlog1py special_xlogy special_zeta",
     "<read>", MAY_BE_OUTPUT},
    {"relu sigmoid elu gelu silu mish leaky_relu threshold hardtanh hardsigmoid hardswish hardshrink softshrink "
     "softplus log_sigmoid rrelu_with_noise bernoulli elu_backward gelu_backward silu_backward leaky_relu_backward "
     "threshold_backward hardtanh_backward hardsigmoid_backward hardshrink_backward softshrink_backward "
     "softplus_backward log_sigmoid_backward sigmoid_backward tanh_backward logit_backward",
     "<read>", MAY_BE_OUTPUT},
    /* Pointwise in one argument. */
    {"masked_fill_ masked_scatter_", "mask", MAY_BE_OUTPUT},
    {"gather take_along_dim", "index indices", MAY_BE_OUTPUT},
    {"tril triu renorm bucketize searchsorted", "self", MAY_BE_OUTPUT},

    /* ---- Other operators whose input may be the output ---- */

    /* Scans and normalisations are done with an element by the time they store in its place. */
    {"cumsum cumprod logcumsumexp _logcumsumexp cummax cummin softmax _softmax log_softmax _log_softmax", "self",
     MAY_BE_OUTPUT},
    {"native_batch_norm _native_batch_norm_legit batch_norm_elemt", "input", MAY_BE_OUTPUT},
    /* A product with a number, or else a tensordot. */
    {"inner", "<read>", MAY_BE_OUTPUT},
    /* They copy one argument into the output, and go on in place. */
    {"addmm _addmm_activation addmv addr addbmm baddbmm index_add index_copy index_reduce scatter scatter_add "
     "scatter_reduce",
     "self", MAY_BE_OUTPUT},
    {"linalg_cholesky linalg_cholesky_ex cholesky_inverse linalg_lu linalg_lu_factor linalg_lu_factor_ex "
     "linalg_ldl_factor linalg_ldl_factor_ex linalg_qr qr geqrf linalg_eigh linalg_householder_product orgqr",
     "self input A", MAY_BE_OUTPUT},
    {"linalg_solve linalg_solve_ex linalg_solve_triangular linalg_lu_solve linalg_ldl_solve linalg_lstsq", "B b",
     MAY_BE_OUTPUT},
    {"lu_solve triangular_solve", "self", MAY_BE_OUTPUT},
    {"ormqr", "input3", MAY_BE_OUTPUT},
    /* On a GPU, long rows go to routines that need separate buffers. */
    {"sort msort argsort topk", "self", MAY_BE_OUTPUT, .only_on_cpu = true},
    {"cat concat concatenate stack _stack vstack row_stack", .pattern = PATTERN_JOIN},
    {"hstack column_stack", .pattern = PATTERN_JOIN_COLUMNS},
    {"dstack", .pattern = PATTERN_JOIN_DEPTH},

    /* ---- Arguments that are read in full before anything is written ---- */

    {"fill_ masked_fill_ index_fill_", "value", MAY_OVERLAP},
    /* They compute in memory of their own, and then store the result. */
    {"mvlgamma special_multigammaln special_ndtr dot vdot linalg_vecdot tensordot logsumexp special_logsumexp quantile "
     "nanquantile diag cholesky cholesky_solve linalg_pinv linalg_cond linalg_tensorinv linalg_tensorsolve linalg_norm "
     "linalg_matrix_norm nuclear_norm linalg_det linalg_slogdet slogdet linalg_eig linalg_eigvals linalg_eigvalsh "
     "linalg_svdvals fft_fft fft_ifft fft_rfft fft_irfft fft_hfft fft_ihfft fft_fft2 fft_ifft2 "
     "fft_rfft2 fft_irfft2 fft_hfft2 fft_ihfft2 fft_fftn fft_ifftn fft_rfftn fft_irfftn fft_hfftn fft_ihfftn",
     "<read>", MAY_OVERLAP},
    /* On a GPU it reads the matrix again if the first method does not converge. */
    {"linalg_svd svd", "<read>", MAY_OVERLAP, .only_on_cpu = true},
    {"linalg_solve linalg_solve_ex", "A", MAY_OVERLAP},
    {"svd linalg_svd linalg_svdvals linalg_eigvalsh linalg_det", .refinement = REFINE_RESHAPES_OUT},
    {"linalg_solve linalg_solve_ex linalg_lu_solve", .refinement = REFINE_CONJUGATES_OUT},
    {"linalg_inv linalg_inv_ex inverse", .works_in_column_major = true},
    /* PyTorch generates these `out` overloads as the functional operator, followed by a copy. */
    {"flip roll rot90 repeat repeat_interleave clone block_diag diag_embed trace dist bincount count_nonzero embedding "
     "constant_pad_nd channel_shuffle pixel_shuffle pixel_unshuffle convolution native_dropout native_group_norm "
     "native_layer_norm linalg_matrix_exp std_mean var_mean poisson binomial isnan isinf rsub relu.out celu.out "
     "copy.out fill.Tensor_out put.out index_put.out index_fill.int_Scalar_out index_fill.int_Tensor_out "
     "masked_fill.Scalar_out masked_fill.Tensor_out masked_scatter.out slice_scatter select_scatter diagonal_scatter "
     "as_strided_scatter alias_copy as_strided_copy detach_copy diagonal_copy expand_copy permute_copy select_copy "
     "slice_copy squeeze_copy t_copy transpose_copy unfold_copy unsqueeze_copy view_copy",
     "<read>", MAY_OVERLAP},
    /* A process may send from, or receive into, its own part of the whole. Only a root says which that is. */
    {"c10d::allgather_ c10d::_allgather_base_ c10d::allgather_coalesced_ c10d::allgather_into_tensor_coalesced_ "
     "c10d::reduce_scatter_ c10d::_reduce_scatter_base_ c10d::reduce_scatter_tensor_coalesced_ c10d::gather_ "
     "c10d::scatter_ _c10d_functional::all_gather_into_tensor_out _c10d_functional::reduce_scatter_tensor_out",
     "input inputs input_tensor input_tensors input_list", MAY_OVERLAP},
    {"c10d::gather_into_tensor_", "input input_tensor", MAY_OVERLAP},
    {"c10d::gather_ c10d::scatter_", .refinement = REFINE_ROOT},

    /* ---- Conjugated and negated operands. Every other operator gets copies of them. ---- */

    {"copy_ conj_physical neg_ dot vdot mm addmm bmm baddbmm linalg_solve_triangular linalg_svd repeat_interleave "
     "diff matmul linalg_matmul linear linalg_multi_dot chain_matmul matrix_power linalg_matrix_power",
     .keeps_math_bits = true},

    /* ---- Writes whose order and number do not matter ---- */

    {"fill_ zero_ zeros ones full empty", "<written>", MAY_REPEAT},
    {"masked_fill_ index_fill_ scatter_.value tril_ triu_", .fills = true},
    /* Applied twice, they give what they gave once. Bounds that differ from element to element would not. */
    {"abs_ absolute_ sign_ ceil_ floor_ round_. trunc_ fix_ frac_ nan_to_num_ relu_ relu6_ hardtanh_ threshold_ "
     "clamp_. clip_. clamp_min_. clamp_max_. clamp_min_.Scalar clamp_max_.Scalar maximum_.Scalar minimum_.Scalar "
     "bitwise_and_.Scalar bitwise_or_.Scalar __iand__.Scalar __ior__.Scalar",
     "self", MAY_REPEAT},
    {"nan_to_num_", .refinement = REFINE_REPLACEMENTS},
    {NULL},
};
