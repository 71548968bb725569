#include "analyzer/analysis.h"
#include "analyzer/model/operations.h"
#include "analyzer/model/timelines.h"
#include "analyzer/rules/rules.h"

static void free_thread(gpointer value)
{
    struct thread *thread = value;
    calls_destroy(thread->calls);
    g_array_unref(thread->clock);
    g_array_unref(thread->staged_words);
    g_clear_pointer(&thread->staged_selections, g_ptr_array_unref);
    rules_recalls_end(thread);
    g_free(thread);
}

struct process *process_create(struct analysis *analysis, const struct trace_identity *identity)
{
    struct process *process = g_new(struct process, 1);
    *process = (struct process){
        .analysis = analysis,
        .identity = *identity,
        .number = ++analysis->process_count,
        .threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread),
        .clocks = clocks_create(),
        .pins = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .found = g_ptr_array_new(),
    };
    return process;
}

static void release_all(struct process *process)
{
    g_autoptr(GPtrArray) views = id_table_take_all(&process->views);
    for (guint i = 0; i < views->len; i++)
        view_release(process, views->pdata[i]);
    g_autoptr(GPtrArray) storages = id_table_take_all(&process->storages);
    for (guint i = 0; i < storages->len; i++)
        storage_release(process, storages->pdata[i], 0, NULL);
}

void process_destroy(struct process *process)
{
    process->is_exiting = process->is_over = true;
    g_hash_table_destroy(process->threads);
    release_all(process);
    id_table_clear(&process->siblings, NULL);
    shapes_clear(&process->shapes);
    clocks_destroy(process->clocks);
    g_hash_table_destroy(process->pins);
    g_ptr_array_unref(process->found);
    g_free(process);
}

struct thread *process_thread(struct process *process, uint32_t number)
{
    struct thread *thread = g_hash_table_lookup(process->threads, GUINT_TO_POINTER(number));
    if (!thread) {
        thread = g_new(struct thread, 1);
        *thread = (struct thread){number, .slot = UNWATCHED, .clock = clock_create(), .calls = calls_create(),
                                  .staged_words = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
        g_hash_table_insert(process->threads, GUINT_TO_POINTER(number), thread);
    }
    return thread;
}
