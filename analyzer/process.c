#include "analyzer/analysis.h"
#include "analyzer/calls.h"
#include "analyzer/clocks.h"
#include "analyzer/model.h"

static void free_thread(gpointer value)
{
    struct thread *thread = value;
    calls_destroy(thread->calls);
    g_array_unref(thread->clock);
    g_array_unref(thread->staged_words);
    g_clear_pointer(&thread->staged_selections, g_ptr_array_unref);
    g_free(thread);
}

struct process *process_create(struct analysis *analysis, const struct stream_identity *identity)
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

void process_destroy(struct process *process)
{
    process->is_exiting = process->is_over = true;
    g_hash_table_destroy(process->threads);
    while (process->views)
        view_release(process, (struct view *)process->views);
    while (process->storages)
        storage_release(process, (struct storage *)process->storages, 0);

    span_index_clear(&process->memories);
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
