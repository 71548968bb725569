#include "analyzer/analysis.h"
#include "analyzer/model/observer.h"
#include "analyzer/model/operations.h"
#include "analyzer/model/parking.h"

static void append(const struct observer **list, const struct observer *observer)
{
    while (*list)
        list++;
    *list = observer;
}

void process_subscribe(struct process *process, const struct observer *observer)
{
#define X(hook)         \
    if (observer->hook) \
        append(process->subscribers->hook, observer);
    OBSERVER_HOOKS(X)
#undef X
    process->subscribers->want_every_operation |= observer->on_operation && !observer->operation_facts;
}

struct process *process_create(struct analysis *analysis, const struct trace_identity *identity,
                               const struct observer *const *observers)
{
    struct process *process = g_new(struct process, 1);
    *process = (struct process){
        .analysis = analysis,
        .identity = *identity,
        .number = ++analysis->process_count,
        .subscribers = g_new0(struct subscribers, 1),
        .timelines = timelines_create(),
        .found = g_ptr_array_new(),
    };
    for (; *observers; observers++)
        process_subscribe(process, *observers);
    return process;
}

struct thread *process_thread(struct process *process, uint32_t number)
{
    struct thread *thread = id_table_find(&process->threads, number);
    if (!thread) {
        thread = g_new(struct thread, 1);
        *thread = (struct thread){number, .timeline = timeline_ref(timelines_get(process->timelines, number)),
                                  .calls = calls_create(), .staged_words = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
        id_table_set(&process->threads, number, thread);
    }
    return thread;
}

void process_end_thread(struct process *process, struct thread *thread)
{
    calls_finish(thread);
    id_table_remove(&process->threads, thread->number);
    slots_clear(&thread->slots);
    timeline_end(process->timelines, thread->timeline);
    timeline_unref(thread->timeline);
    calls_destroy(thread->calls);
    g_array_unref(thread->staged_words);
    g_clear_pointer(&thread->staged_selections, g_ptr_array_unref);
    g_free(thread);
}

void process_exit(struct process *process)
{
    if (!process->is_exiting)
        NOTIFY(process, on_exit, process);
    process->is_exiting = true;
}

void process_finish(struct process *process, bool is_whole)
{
    g_autoptr(GPtrArray) threads = id_table_values(&process->threads);
    for (guint i = 0; i < threads->len; i++)
        calls_finish(threads->pdata[i]);
    if (is_whole)
        process_exit(process);
    else
        process->last_blind_time = UINT64_MAX;
}

static void release_with_storage(struct process *process, struct view *view)
{
    struct storage *storage = view->storage;
    view_release(process, view);
    storage_release(process, storage, 0, NULL);
}

void process_destroy(struct process *process)
{
    process->is_exiting = process->is_over = true;
    unpark_all(process, release_with_storage);
    g_autoptr(GPtrArray) views = id_table_take_all(&process->views);
    for (guint i = 0; i < views->len; i++)
        view_release(process, views->pdata[i]);
    g_autoptr(GPtrArray) storages = id_table_take_all(&process->storages);
    for (guint i = 0; i < storages->len; i++)
        storage_release(process, storages->pdata[i], 0, NULL);
    g_autoptr(GPtrArray) threads = id_table_take_all(&process->threads);
    for (guint i = 0; i < threads->len; i++)
        process_end_thread(process, threads->pdata[i]);

    slots_clear(&process->slots);
    id_table_clear(&process->operators, NULL);
    id_table_clear(&process->siblings, NULL);
    definitions_clear(&process->sites);
    shapes_clear(&process->shapes);
    timelines_destroy(process->timelines);
    g_ptr_array_unref(process->found);
    g_free(process->subscribers);
    g_free(process);
}
