#include "core/tensor/trace.h"

#include <stridescope/aliasing.h>

static struct ss_layout by_address(const struct ss_tensor *tensor)
{
    struct ss_layout layout = ss_layout_of(tensor);
    layout.offset = (intptr_t)tensor->data;
    return layout;
}

bool ss_shares_storage(const struct ss_tensor *a, const struct ss_tensor *b)
{
    return a && b && a->storage == b->storage;
}

enum ss_verdict ss_tensor_overlap(const struct ss_tensor *a, const struct ss_tensor *b, struct ss_witness *witness)
{
    if (!ss_given(__func__, a) || !ss_given(__func__, b))
        return SS_UNDECIDED;
    struct ss_device here = a->storage->terms.device, there = b->storage->terms.device;
    if (here.type != there.type || (here.type != SS_DEVICE_CPU && here.index != there.index))
        return SS_DISJOINT;
    struct ss_layout first = by_address(a), second = by_address(b);
    return ss_overlap(&first, &second, SS_DEFAULT_WORK, witness);
}

enum ss_verdict ss_tensor_self_overlap(const struct ss_tensor *tensor, struct ss_witness *witness)
{
    if (!ss_given(__func__, tensor))
        return SS_UNDECIDED;
    struct ss_layout layout = by_address(tensor);
    return ss_self_overlap(&layout, SS_DEFAULT_WORK, witness);
}

static void annotate(void (*action)(const struct stridescope_host *, const struct stridescope_view *),
                     const struct ss_tensor *tensor)
{
    if (stridescope_active() && tensor) {
        struct stridescope_view view = ss_describe(tensor);
        action(&ss_host, &view);
    }
}

void ss_freeze(const struct ss_tensor *tensor)
{
    annotate(stridescope_freeze, tensor);
}

void ss_thaw(const struct ss_tensor *tensor)
{
    annotate(stridescope_thaw, tensor);
}

struct ss_tensor *ss_name(struct ss_tensor *tensor, const char *label)
{
    if (stridescope_active() && tensor && label) {
        struct stridescope_view view = ss_describe(tensor);
        stridescope_name(&ss_host, &view, label);
    }
    return tensor;
}
