#include "analyzer/model/staging.h"

#include <string.h>

enum { MAX_STAGED_WORDS = 1 << 26, MAX_SELECTED = 1 << 24 };

static void free_selection(gpointer selection)
{
    g_array_unref(((struct selection *)selection)->offsets);
    g_free(selection);
}

bool staging_add_operands(struct thread *thread, struct operands operands)
{
    GArray *staged = thread->staged_words;
    g_array_append_vals(staged, operands.words, (guint)operands.count);
    return staged->len <= MAX_STAGED_WORDS;
}

struct operands staging_take_operands(struct thread *thread, struct operands operands)
{
    GArray *staged = thread->staged_words;
    if (G_LIKELY(!staged->len))
        return operands;
    staging_add_operands(thread, operands);
    operands = (struct operands){(const uint64_t *)staged->data, staged->len};
    staged->len = 0;
    return operands;
}

struct selection *find_selection(const GPtrArray *selections, uint8_t parameter, uint32_t item)
{
    for (guint i = 0; i < selections->len; i++) {
        struct selection *selection = selections->pdata[i];
        if (selection->parameter == parameter && selection->item == item)
            return selection;
    }
    return NULL;
}

bool staging_add_selection(struct thread *thread, const struct selection_record *record, size_t value_count)
{
    size_t dim_count = 2 * (size_t)record->rank;
    bool has_runs = record->flags & SELECTION_OF_RUNS;
    if (record->rank > SS_MAX_RANK || value_count < dim_count || (has_runs && (record->rank != 1 || value_count % 2)))
        return false;
    GPtrArray **staged = &thread->staged_selections;
    if (!*staged)
        *staged = g_ptr_array_new_with_free_func(free_selection);
    struct selection *selection = find_selection(*staged, record->parameter, record->item);
    if (!selection) {
        selection = g_new(struct selection, 1);
        *selection = (struct selection){record->parameter,
                                        record->item,
                                        {0, 1, record->rank, selection->dims, selection->dims + record->rank},
                                        .offsets = g_array_new(FALSE, FALSE, sizeof(int64_t)),
                                        .has_runs = has_runs};
        memcpy(selection->dims, record->values, dim_count * sizeof(int64_t));
        g_ptr_array_add(*staged, selection);
    }
    g_array_append_vals(selection->offsets, record->values + dim_count, (guint)(value_count - dim_count));
    return selection->has_runs == has_runs && selection->offsets->len <= MAX_SELECTED &&
           (*staged)->len <= OPERATOR_MAX_PARAMETERS;
}
