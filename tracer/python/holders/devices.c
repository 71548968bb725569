#include "tracer/python/holders/devices.h"

#include "core/layout/layout.h"
#include "tracer/python/holders/watches.h"

enum { TRIED_ELEMENTS = 16 };

void devices_notice_blank(const struct operand_record *tensor)
{
    _Atomic uint32_t *blank = &filter_cell(tensor->storage)->blank;
    uint32_t none = 0;
    if (!atomic_compare_exchange_strong(blank, &none, filter_tag(tensor->storage)))
        *blank = SEVERAL_STORAGES;
}

void devices_notice_write(const struct operand_record *written)
{
    struct ss_layout layout = operand_layout(written);
    if (!(written->use & STRIDESCOPE_PARTIAL) &&
        (uint64_t)(layout_size(layout) * layout.itemsize) >= written->storage_bytes)
        filter_forget_blank(written->storage);
}

static bool has_zeros(const struct operand_record *tensor)
{
    struct ss_layout layout = operand_layout(tensor);
    int64_t size = layout_size(layout);
    /* Only memory that the storage owns is sure to be there. */
    if (!size || tensor->storage_flags & (STORAGE_BORROWED | STORAGE_GONE) ||
        span_of(layout).end > (int64_t)(tensor->data + tensor->storage_bytes))
        return false;
    for (int64_t i = 0; i < size; i += size / TRIED_ELEMENTS + 1) {
        const char *element = (const char *)layout_address_at(layout, i);
        for (int64_t byte = 0; byte < layout.itemsize; byte++)
            if (element[byte])
                return false;
    }
    return true;
}

bool devices_is_blank(const struct operand_record *tensor)
{
    if (!tensor->device_type)
        return has_zeros(tensor);
    uint32_t blank = filter_cell(tensor->storage)->blank;
    return blank == filter_tag(tensor->storage) || blank == SEVERAL_STORAGES;
}

void devices_notice_undo(const struct write *write)
{
    FOR_EACH_WATCH(watch, write->operand) {
        struct write *first = watch->write;
        bool may_undo = !write->is_update || (write->change != CHANGE_OTHER && write->change == first->change);
        if (watch->callee && watch->role == ROLE_ARGUMENT && first->stack != write->stack && may_undo &&
            (operand_covers(write->operand, first->operand) || operands_are_identical(write->operand, first->operand)))
            first->may_be_undone = true;
    }
}
