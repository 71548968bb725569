#include "analyzer/model/code_facts.h"

#include "analyzer/source/places.h"

void code_facts_clear(void *slot)
{
    id_table_clear(&((struct code_facts *)slot)->by_frame, g_free);
}

void code_facts_add(const struct observed_record *record, const struct slot_type *type)
{
    if (!record->at.site->frame_count)
        return;
    struct code_facts *facts = slot_ensure(&record->process->slots, type);
    uint64_t frame = (uintptr_t)record->at.site->frames[0];
    g_free(id_table_remove(&facts->by_frame, frame));
    id_table_set(&facts->by_frame, frame,
                 g_memdup2(record->body, record_layouts[record->kind].field_count * sizeof(uint64_t)));
}

const void *code_facts_find(const struct process *process, const struct slot_type *type, const struct site *site,
                            size_t depth)
{
    const struct code_facts *facts = slot_find(process->slots, type);
    return facts && depth < site->frame_count ? id_table_find(&facts->by_frame, (uintptr_t)site->frames[depth]) : NULL;
}

int64_t position_in_caller(const struct site *site, size_t depth, const struct site *later)
{
    size_t callers = site->frame_count - depth - 1;
    if (later->frame_count <= callers)
        return -1;
    const struct frame *const *before = &site->frames[depth], *const *now =
                                                                  &later->frames[later->frame_count - callers - 1];
    bool is_same = (*before)->place == (*now)->place && (*before)->detail == (*now)->detail &&
                   memcmp((const void *)(before + 1), (const void *)(now + 1), callers * sizeof(void *)) == 0;
    return is_same ? (int64_t)(*now)->position : -1;
}
