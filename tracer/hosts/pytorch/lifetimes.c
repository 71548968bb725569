/* Neither destructor is called through a symbol, so the virtual tables are patched. */
#include "tracer/hosts/pytorch/contents.h"
#include "tracer/hosts/pytorch/hooks.h"
#include "tracer/hosts/pytorch/python/borrowed.h"
#include "tracer/hosts/pytorch/reassignments.h"
#include "tracer/hosts/pytorch/recomputation.h"
#include "tracer/hosts/pytorch/saved_views.h"
#include "tracer/hosts/pytorch/tangents.h"
#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/record/operation.h"
#include "tracer/record/refcounts.h"

static void (*tensor_delete)(char *), (*tensor_release)(char *), (*storage_delete)(char *), (*storage_release)(char *);
static void (*quantized_delete)(char *), (*quantized_release)(char *);

static HOT_PATH OUT_OF_LINE void tensor_ends(const char *tensor)
{
    refcounts_forget(tensor);
    reassignments_forget(tensor);
    report_view_released(tensor);
}

static HOT_PATH OUT_OF_LINE void storage_ends(const char *storage)
{
    borrowed_forget(storage);
    blobs_forget(storage);
    contents_forget(storage);
    saved_views_forget(storage);
    recomputation_forget(storage);
    tangents_forget(storage);
    report_storage_released(storage, FIELD(void *, storage, STORAGE_DATA));
}

/* While weak references remain, release_resources() comes first and the deleting destructor later. */
#define DEFINE_HOOK(real, report)              \
    static HOT_PATH void on_##real(char *self) \
    {                                          \
        report(self);                          \
        real(self);                            \
    }

DEFINE_HOOK(tensor_delete, tensor_ends)
DEFINE_HOOK(tensor_release, tensor_ends)
DEFINE_HOOK(quantized_delete, tensor_ends)
DEFINE_HOOK(quantized_release, tensor_ends)
DEFINE_HOOK(storage_delete, storage_ends)
DEFINE_HOOK(storage_release, storage_ends)

#define HOOK_CLASS(vtable, class)                                                            \
    (patch_pointer((vtable) + SLOT_DELETE, on_##class##_delete, (void **)&class##_delete) && \
     patch_pointer((vtable) + SLOT_RELEASE_RESOURCES, on_##class##_release, (void **)&class##_release))

bool hook_lifetimes(void)
{
    void **quantized_vtable = torch_vtable(QUANTIZED_VTABLE_SYMBOL);
    return HOOK_CLASS(torch.tensor_vtable, tensor) && HOOK_CLASS(torch.storage_vtable, storage) &&
           (!quantized_vtable || HOOK_CLASS(quantized_vtable, quantized));
}
