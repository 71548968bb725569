/* What operators read and write, and what their results are. */
#include "tracer/hosts/pytorch/descriptions.h"

enum {
    READ = STRIDESCOPE_READ,
    WRITE = STRIDESCOPE_WRITE,
    PARTIAL = STRIDESCOPE_PARTIAL,
    ANY_ACCESS = READ | WRITE | USE_READ_IF_COPIED | USE_RESIZABLE,
};

enum { FIRST_GRADIENT = 1 << 0, SECOND_GRADIENT = 1 << 1 };

#define NORM_BACKWARDS \
    "native_layer_norm_backward native_group_norm_backward native_batch_norm_backward batch_norm_backward"

const struct description effects[] = {
    /* ---- Operators that touch no element ---- */

    /* Their `!` stands for a change of layout, flags or storage. */
    {"t_ transpose_ squeeze_ unsqueeze_ swapaxes_ swapdims_ as_strided_ detach_ set_ set_data resize_ resize_as_ "
     "_resize_output_ rename_ requires_grad_ retain_grad record_stream _coalesced_ _mkldnn_transpose_ sparse_resize_ "
     "resize_as_sparse_ inductor::resize_storage_bytes_",
     "<written> <read>", .remove = ANY_ACCESS},
    /* They take a shape, a type or a device from a tensor. */
    {"empty_like zeros_like ones_like full_like rand_like randn_like randint_like new_empty new_empty_strided "
     "new_zeros new_ones new_full _new_zeros_with_same_feature_meta fill zero. uniform. normal_functional random. "
     "random.from random.to cauchy. log_normal. exponential. geometric. bernoulli.p copy.",
     "self", .remove = READ},
    {"size stride dim numel storage_offset sym_size sym_stride sym_numel sym_storage_offset sym_is_contiguous "
     "is_contiguous is_same_size is_set_to is_pinned is_complex is_conj is_neg is_floating_point is_signed "
     "is_inference is_distributed is_leaf is_coalesced retains_grad output_nr get_device result_type dense_dim "
     "sparse_dim _nnz _version _is_zerotensor _shape_as_tensor _dim_arange _has_compatible_shallow_copy_type "
     "_has_same_storage_numel _debug_has_internal_overlap _assert_tensor_metadata _fused_sdp_choice "
     "cudnn_is_acceptable c10d::barrier c10d::monitored_barrier_",
     "<read>", .remove = ANY_ACCESS},
    {"expand_as view_as reshape_as type_as align_as to.other _new_zeros_with_same_feature_meta", "other",
     .remove = ANY_ACCESS},
    {"avg_pool2d_backward avg_pool3d_backward _adaptive_avg_pool2d_backward _adaptive_avg_pool3d_backward "
     "adaptive_max_pool2d_backward adaptive_max_pool3d_backward max_pool2d_with_indices_backward "
     "max_pool3d_with_indices_backward reflection_pad1d_backward reflection_pad2d_backward reflection_pad3d_backward "
     "replication_pad1d_backward replication_pad2d_backward replication_pad3d_backward nll_loss_backward "
     "nll_loss2d_backward gather_backward fractional_max_pool2d_backward fractional_max_pool3d_backward "
     "masked_select_backward cummaxmin_backward",
     "self input", .remove = READ},
    {"unflatten_dense_tensors", "tensors", .remove = ANY_ACCESS},
    /* The gradient of each factor needs the values of the other only, and that of a bias needs neither. */
    {"convolution_backward " NORM_BACKWARDS, "weight", READ, READ, "output_mask", FIRST_GRADIENT},
    {"convolution_backward grid_sampler_2d_backward grid_sampler_3d_backward", "input", READ, READ, "output_mask",
     SECOND_GRADIENT},
    {NORM_BACKWARDS, "input", READ, READ, "output_mask", FIRST_GRADIENT | SECOND_GRADIENT},
    {"native_layer_norm_backward", "bias", .remove = READ},

    /* They can return their argument or a view of it, and their schemas do not say so. */
    {"_unsafe_view unsafe_split unsafe_split_with_sizes unsafe_chunk type_as align_as atleast_1d atleast_2d atleast_3d "
     "sum_to_size to_dense conj_physical. data lift _reshape_from_tensor dropout. feature_dropout. alpha_dropout. "
     "feature_alpha_dropout. unflatten_dense_tensors",
     "self input flat", USE_READ_IF_COPIED, READ},
    {"atleast_1d atleast_2d atleast_3d broadcast_tensors align_tensors meshgrid cartesian_prod einsum "
     "flatten_dense_tensors _to_cpu",
     "tensors", USE_READ_IF_COPIED, READ},

    /* ---- Writes ---- */

    /* What `self` held does not matter. */
    {"copy_ fill_ zero_ uniform_ normal_ random_ bernoulli_ cauchy_ log_normal_ exponential_ geometric_ "
     "_philox_normal_ _philox_uniform_ index_put_ _index_put_impl_ put_ index_copy_ index_fill_ scatter_.src "
     "scatter_.value masked_fill_ masked_scatter_ tril_ triu_ fill_diagonal_",
     "self", .remove = READ},
    {"index_put_ _index_put_impl_ put_", "self", READ, .only_if = "accumulate"},
    {"copy_", .traits = STRIDESCOPE_COPIES},
    {"dropout_ feature_dropout_ alpha_dropout_ feature_alpha_dropout_", "self", READ | WRITE, READ | WRITE, "train"},
    {"rrelu_with_noise", "noise", WRITE, READ | WRITE, "training"},
    {"_cummax_helper _cummin_helper", "values indices", .remove = READ},

    /* Running statistics. */
    {"batch_norm native_batch_norm _native_batch_norm_legit _batch_norm_impl_index cudnn_batch_norm miopen_batch_norm",
     "running_mean running_var", WRITE | USE_BOOKKEEPING, WRITE, "training"},
    {"native_batch_norm_backward batch_norm_backward", "running_mean running_var", USE_BOOKKEEPING,
     .only_if = "train update"},
    {"cudnn_batch_norm_backward miopen_batch_norm_backward _batch_norm_with_update", "running_mean running_var",
     USE_BOOKKEEPING},
    {"instance_norm", "running_mean running_var", WRITE | USE_BOOKKEEPING, .only_if = "use_input_stats"},
    {"batch_norm_update_stats batch_norm_gather_stats batch_norm_gather_stats_with_counts", "running_mean running_var",
     WRITE | USE_BOOKKEEPING},

    /* Fused optimizers store the gradients only to undo a loss scale, and leave counting steps to their caller. */
    {"_fused_adam_ _fused_adamw_ _fused_adagrad_ _fused_sgd_", "grads", WRITE, WRITE, "grad_scale"},
    {"_fused_adagrad_", "state_steps", .remove = WRITE},

    /* Collectives. Which process is the root is not known here, so all count as receivers. */
    {"c10d::allreduce_ c10d::allreduce_coalesced_ c10d::reduce_ c10d::broadcast_", "tensors", WRITE},
    {"c10d::recv_ c10d::recv_any_source_ _c10d_functional::irecv", "tensors tensor", WRITE, READ},
    {"_c10d_functional::batch_p2p_ops", .refinement = REFINE_RECEIVES},
    {"c10d::allgather_ c10d::_allgather_base_ c10d::allgather_coalesced_ c10d::allgather_into_tensor_coalesced_ "
     "c10d::reduce_scatter_ c10d::_reduce_scatter_base_ c10d::reduce_scatter_tensor_coalesced_ c10d::gather_ "
     "c10d::gather_into_tensor_ c10d::scatter_ c10d::alltoall_ c10d::alltoall_base_",
     "output outputs output_tensor output_tensors output_lists", WRITE, READ},

    /* On a stream, a doubtful write must not make a race with a reader. */
    {"c10d::reduce_ c10d::broadcast_", .stream_flags = STREAM_ONLY_READS},

    /* ---- Operators that touch some elements ---- */

    {"index _unsafe_index index_put_ _index_put_impl_", "self", PARTIAL, .pattern = PATTERN_SUBSCRIPTS},
    {"index_select index_copy_ index_add_ index_reduce_ index_fill_ embedding_renorm_ embedding", "self weight",
     PARTIAL, .pattern = PATTERN_SLICES},
    {"gather scatter_ scatter_add_ scatter_reduce_", "self src", PARTIAL, .pattern = PATTERN_ELEMENTS},
    {"take put_", "self", PARTIAL, .pattern = PATTERN_FLAT},
    {"masked_select masked_fill_ masked_scatter_", "self source", PARTIAL, .pattern = PATTERN_MASK},
    {"tril_", "self", PARTIAL, .pattern = PATTERN_ABOVE_DIAGONAL},
    {"triu_", "self", PARTIAL, .pattern = PATTERN_BELOW_DIAGONAL},
    {"fill_diagonal_", "self", PARTIAL, .pattern = PATTERN_DIAGONAL},
    {"take_along_dim embedding_bag _embedding_bag _embedding_bag_forward_only", "self weight", PARTIAL},

    /* ---- Results ---- */

    {"empty empty_like empty_strided empty_permuted new_empty new_empty_strided _lazy_clone",
     .stream_flags = STREAM_ONLY_ALLOCATES},
    {"empty empty_like empty_strided empty_permuted new_empty new_empty_strided zeros zeros_like new_zeros",
     .blankness = BLANK_ALWAYS},
    {"to _to_copy clone", .blankness = BLANK_AS_SOURCE},
    {"empty empty_like empty_strided empty_permuted new_empty new_empty_strided zeros_like new_zeros clone",
     .traits = TRAIT_MAKES_SCRATCH},
    {"index reshape reshape_as flatten ravel contiguous to type_as flip fliplr flipud rot90 roll diag index_select "
     "masked_select gather take take_along_dim cat stack repeat tile repeat_interleave",
     .traits = STRIDESCOPE_LOOKS_LIKE_VIEW},
    {NULL},
};
