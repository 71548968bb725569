#include "tracer/hosts/pytorch/tangents.h"

#include "tracer/hosts/pytorch/tensors.h"
#include "tracer/record/address_table.h"

atomic_int tangent_count;

static struct address_table storages;

void tangents_follow(const char *tensor)
{
    const char *storage = tensor_is_plain(tensor) ? FIELD(char *, tensor, TENSOR_STORAGE) : NULL;
    if (storage && !address_table_contains(&storages, storage)) {
        address_table_add(&storages, &(struct address_entry){storage}, sizeof(struct address_entry));
        tangent_count++;
    }
}

void tangents_forget(const char *storage)
{
    if (atomic_load_explicit(&tangent_count, memory_order_relaxed) && address_table_contains(&storages, storage)) {
        address_table_remove(&storages, storage);
        tangent_count--;
    }
}

bool tangents_are_written(const struct torch_operator *op, const char *self)
{
    return tangents_may_be_updated(op, self) && address_table_contains(&storages, FIELD(char *, self, TENSOR_STORAGE));
}
