#include "tracer/pytorch/descriptions.h"

#include "tracer/events.h"

enum { ANY_ACCESS = STRIDESCOPE_READ | STRIDESCOPE_WRITE | USE_READ_IF_COPIED | USE_RESIZABLE };

const struct description descriptions[] = {
    {"t_ transpose_ squeeze_ unsqueeze_ swapaxes_ swapdims_ as_strided_ detach_ set_ resize_ resize_as_ rename_ "
     "requires_grad_ retain_grad record_stream set_data",
     "<written> <read>", .remove = ANY_ACCESS},
    {"empty_like zeros_like ones_like full_like rand_like randn_like randint_like new_empty new_empty_strided "
     "new_zeros new_ones new_full is_same_size is_set_to is_pinned result_type _has_compatible_shallow_copy_type",
     "<read>", .remove = ANY_ACCESS},
    {"expand_as view_as reshape_as type_as to.other", "other", .remove = ANY_ACCESS},
    {"empty empty_like empty_strided new_empty new_empty_strided zeros_like new_zeros clone",
     .traits = TRAIT_MAKES_SCRATCH},
    {"index reshape reshape_as flatten ravel contiguous to type_as flip fliplr flipud rot90 roll index_select "
     "masked_select gather take",
     .traits = STRIDESCOPE_LOOKS_LIKE_VIEW},
    {"copy_", "self", .remove = STRIDESCOPE_READ, .traits = STRIDESCOPE_COPIES},
    {"fill_ zero_", "self", STRIDESCOPE_MAY_REPEAT, STRIDESCOPE_READ},
    {"copy_ fill_ add sub mul div neg abs exp log sqrt pow sigmoid tanh relu where clamp lerp addcmul addcdiv maximum "
     "minimum cumsum cumprod softmax log_softmax",
     "<read>", STRIDESCOPE_MAY_BE_OUTPUT},
    {"index_put_ _index_put_impl_ index_copy_ index_add_ index_fill_ scatter_ scatter_add_ masked_fill_", "self",
     STRIDESCOPE_PARTIAL},
    {"batch_norm native_batch_norm _batch_norm_impl_index cudnn_batch_norm", "running_mean running_var",
     STRIDESCOPE_WRITE, .only_if = "training"},
};

const size_t description_count = sizeof descriptions / sizeof *descriptions;
