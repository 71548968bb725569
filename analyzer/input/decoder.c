#include "analyzer/input/decoder.h"

#include <string.h>

#include "analyzer/input/lookahead.h"
#include "analyzer/model/operations.h"
#include "analyzer/model/timelines.h"
#include "analyzer/rules/rules.h"

struct decoder {
    struct process *process;
    struct thread *thread; /* of the last record */
    const char *test;
    struct site *nowhere;
    GPtrArray *host_list;
    struct id_table hosts, operators, frames, stacks; /* by id */
};

/* What is left of a record. Once a read has failed, `bytes` is 0. */
struct cursor {
    const char *next;
    size_t bytes;
};

static const void *take(struct cursor *cursor, size_t bytes)
{
    const char *taken = bytes <= cursor->bytes ? cursor->next : NULL;
    cursor->bytes = taken ? cursor->bytes - bytes : 0;
    cursor->next += taken ? bytes : 0;
    return taken;
}

static bool take_texts(struct cursor *cursor, const char **texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!cursor->next || !(texts[i] = take(cursor, strnlen(cursor->next, cursor->bytes) + 1)))
            return false;
    return true;
}

static struct operands rest_as_operands(const struct cursor *cursor)
{
    return (struct operands){(const uint64_t *)cursor->next, cursor->bytes / sizeof(uint64_t)};
}

struct host_operator {
    const struct operator_info *info;
    struct host *host;
};

static bool define(struct id_table *table, uint64_t id, const void *value)
{
    id_table_set(table, id, (void *)value);
    return true;
}

struct decoder *decoder_create(struct analysis *analysis, const struct trace_identity *identity)
{
    struct decoder *decoder = g_new(struct decoder, 1);
    *decoder = (struct decoder){
        .process = process_create(analysis, identity),
        .nowhere = sites_site(analysis->sites, NULL, 0),
        .host_list = g_ptr_array_new_with_free_func(g_free),
    };
    define(&decoder->stacks, 0, decoder->nowhere);
    return decoder;
}

size_t decoder_look_ahead(const struct decoder *decoder, const uint64_t *words, size_t count)
{
    return look_ahead(decoder->process, words, count);
}

void decoder_finish(struct decoder *decoder, const char *problem)
{
    struct process *process = decoder->process;
    g_autoptr(GList) threads = g_hash_table_get_values(process->threads);
    for (const GList *link = threads; link; link = link->next)
        calls_finish(link->data);
    if (problem)
        process->last_blind_time = UINT64_MAX;
    else
        rules_exiting(process);
    analysis_add_process(process, decoder->host_list, problem);
    process_destroy(process);

    g_ptr_array_unref(decoder->host_list);
    id_table_clear(&decoder->hosts, NULL);
    id_table_clear(&decoder->operators, g_free);
    id_table_clear(&decoder->frames, NULL);
    id_table_clear(&decoder->stacks, NULL);
    g_free(decoder);
}

static bool define_host(struct decoder *decoder, struct cursor *cursor)
{
    enum { NAME, VERSION, PREFIX, PROBLEM, COPY_FUNCTION, TEXTS };
    const struct host_record *record = take(cursor, sizeof *record);
    const char *texts[TEXTS];
    if (!take_texts(cursor, texts, COPY_FUNCTION))
        return false;
    bool can_copy = take_texts(cursor, &texts[COPY_FUNCTION], 1);
    struct host wanted = {g_intern_string(texts[NAME]), g_intern_string(texts[VERSION]),
                          *texts[PROBLEM] ? g_intern_string(texts[PROBLEM]) : NULL,
                          g_intern_string(can_copy ? texts[COPY_FUNCTION] : "")};
    sites_add_library_prefix(decoder->process->analysis->sites, texts[PREFIX]);
    for (guint i = 0; i < decoder->host_list->len; i++) {
        const struct host *host = decoder->host_list->pdata[i];
        if (host->name == wanted.name && host->version == wanted.version && host->problem == wanted.problem)
            return define(&decoder->hosts, record->id, host);
    }
    struct host *host = g_memdup2(&wanted, sizeof wanted);
    g_ptr_array_add(decoder->host_list, host);
    return define(&decoder->hosts, record->id, host);
}

static bool define_operator(struct decoder *decoder, struct cursor *cursor)
{
    const struct operator_record *record = take(cursor, sizeof *record);
    const char *texts[1 + OPERATOR_MAX_PARAMETERS];
    struct host *host = record ? id_table_find(&decoder->hosts, record->host) : NULL;
    if (!host || record->parameter_count > OPERATOR_MAX_PARAMETERS ||
        !take_texts(cursor, texts, 1 + record->parameter_count))
        return false;
    const struct operator_info *info = analysis_operator(decoder->process->analysis, texts[0], host->copy_function,
                                                         record->traits, texts + 1, record->parameter_count);
    struct host_operator defined = {info, host};
    g_free(id_table_remove(&decoder->operators, record->id));
    id_table_set(&decoder->operators, record->id, g_memdup2(&defined, sizeof defined));
    return true;
}

static bool define_frame(struct decoder *decoder, struct cursor *cursor)
{
    const struct frame_record *record = take(cursor, sizeof *record);
    const char *texts[2];
    return take_texts(cursor, texts, 2) &&
           define(&decoder->frames, record->id,
                  sites_frame(decoder->process->analysis->sites, record, texts[0], texts[1]));
}

static bool define_stack(struct decoder *decoder, const uint64_t *ids, size_t count)
{
    const struct frame *frames[STACK_MAX_FRAMES];
    if (count < 1 || count > 1 + STACK_MAX_FRAMES)
        return false;
    for (size_t i = 1; i < count; i++)
        if (!(frames[i - 1] = id_table_find(&decoder->frames, ids[i])))
            return false;
    return define(&decoder->stacks, ids[0], sites_site(decoder->process->analysis->sites, frames, count - 1));
}

/* Its site is NULL if the stack was never defined. */
static struct moment moment_at(const struct decoder *decoder, uint64_t stack)
{
    return (struct moment){
        .site = id_table_find(&decoder->stacks, stack), .test = decoder->test, .thread = decoder->thread->number};
}

static bool begin(struct decoder *decoder, struct cursor *cursor, unsigned flags)
{
    const struct begin_record *record = take(cursor, sizeof *record);
    const struct host_operator *entry = record ? id_table_find(&decoder->operators, record->operator_id) : NULL;
    if (!entry)
        return false;
    struct moment at = moment_at(decoder, record->stack);
    at.op = entry->info;
    entry->host->operations++;
    return at.site && calls_begin(decoder->process, decoder->thread, at, flags, rest_as_operands(cursor));
}

static bool mark(struct decoder *decoder, struct cursor *cursor)
{
    const struct mark_record *record = take(cursor, sizeof *record);
    struct operands operands = rest_as_operands(cursor);
    const struct operand_record *operand = operands_next(&operands);
    const char *text;
    if (!operand || !take(cursor, operand_words(operand) * sizeof(uint64_t)) || !take_texts(cursor, &text, 1))
        return false;
    struct moment at = moment_at(decoder, record->stack);
    if (record->kind == MARK_STORAGE_SEEN && *text)
        at.op = analysis_operator(decoder->process->analysis, text, "", 0, NULL, 0);
    if (at.site)
        calls_mark(decoder->process, decoder->thread, at, record, operand, text);
    return at.site;
}

static bool select_elements(struct decoder *decoder, struct cursor *cursor)
{
    const struct selection_record *record = take(cursor, sizeof *record);
    return record && staging_add_selection(decoder->thread, record, cursor->bytes / sizeof(int64_t));
}

static bool synchronise(struct decoder *decoder, struct cursor *cursor)
{
    static const struct blind_spot too_many_threads = {"threads", "some threads were not checked for races",
                                                       "At most 1024 threads that have not been joined are followed."};
    const struct sync_record *record = take(cursor, sizeof *record);
    if (record && !clocks_apply(decoder->process, decoder->thread, record))
        analysis_unchecked(decoder->process, decoder->nowhere, &too_many_threads);
    return record;
}

static bool note_unchecked(struct decoder *decoder, struct cursor *cursor)
{
    const struct unchecked_record *record = take(cursor, sizeof *record);
    const char *texts[3];
    struct site *site = take_texts(cursor, texts, 3) ? id_table_find(&decoder->stacks, record->stack) : NULL;
    if (site)
        analysis_unchecked(decoder->process, site,
                           &(struct blind_spot){texts[0], texts[1], texts[2], record->blocks_verdict});
    return site;
}

static bool enter_test(struct decoder *decoder, struct cursor *cursor)
{
    const char *name;
    if (!take_texts(cursor, &name, 1))
        return false;
    decoder->test = *name ? g_intern_string(name) : NULL;
    return true;
}

/* Hosts report the end of many objects that were never an operand. */
static bool release_view(struct process *process, union record_header header, const uint64_t *body)
{
    if (header.words != (header.kind == RECORD_VIEW_RELEASED ? 1 : 2))
        return false;
    struct view *view = id_table_find(&process->views, body[0]);
    if (!view)
        return true;
    if (header.kind == RECORD_VIEW_RELEASED)
        view_release(process, view);
    else if (body[1] < view->storage->views.length) /* all its holders can be its own views */
        view_lose_name(process, view);
    return true;
}

static bool release_storage(struct decoder *decoder, const uint64_t *body, size_t words)
{
    if (words != 2 && words != 3)
        return false;
    struct storage *storage = id_table_find(&decoder->process->storages, body[0]);
    struct moment at = words == 3 ? moment_at(decoder, body[2]) : (struct moment){0};
    if (storage)
        storage_release(decoder->process, storage, (int64_t)body[1], at.site ? &at : NULL);
    return true;
}

bool decoder_apply(struct decoder *decoder, union record_header header, const uint64_t *body)
{
    struct cursor cursor = {(const char *)body, header.words * sizeof(uint64_t)};
    if (!decoder->thread || decoder->thread->number != header.thread)
        decoder->thread = process_thread(decoder->process, header.thread);
    switch (header.kind) {
    case RECORD_BEGIN:
        return begin(decoder, &cursor, header.flags);
    case RECORD_END:
        return calls_end(decoder->thread, rest_as_operands(&cursor));
    case RECORD_VIEW_RELEASED:
    case RECORD_VIEW_UNNAMED:
        return release_view(decoder->process, header, body);
    case RECORD_STORAGE_RELEASED:
        return release_storage(decoder, body, header.words);
    case RECORD_OPERANDS:
        return staging_add_operands(decoder->thread, rest_as_operands(&cursor));
    case RECORD_SELECTION:
        return select_elements(decoder, &cursor);
    case RECORD_REFUSED:
        calls_refuse(decoder->thread);
        return true;
    case RECORD_MARK:
        return mark(decoder, &cursor);
    case RECORD_UNPACKS_END:
        rules_recalls_end(decoder->thread);
        return true;
    case RECORD_SYNC:
        return synchronise(decoder, &cursor);
    case RECORD_HOST:
        return define_host(decoder, &cursor);
    case RECORD_OPERATOR:
        return define_operator(decoder, &cursor);
    case RECORD_FRAME:
        return define_frame(decoder, &cursor);
    case RECORD_STACK:
        return define_stack(decoder, body, header.words);
    case RECORD_UNCHECKED:
        return note_unchecked(decoder, &cursor);
    case RECORD_TEST:
        return enter_test(decoder, &cursor);
    case RECORD_EXITING:
        rules_exiting(decoder->process);
        return true;
    default:
        return false;
    }
}
