#include "analyzer/findings.h"

#include <inttypes.h>
#include <string.h>

#include "analyzer/analysis.h"
#include "analyzer/describe.h"
#include "analyzer/graph/graph.h"
#include "analyzer/model/geometry.h"
#include "analyzer/model/names.h"
#include "analyzer/source/dependencies.h"

/* Of each level, this many findings have their storages and views kept in the graph. */
enum { MOST_STORAGES = 8, MOST_CITING = GRAPH_MOST_STORAGES };

/* A finding with what the analyzer needs to count and describe it. */
struct draft {
    struct finding finding;
    uint64_t process_number, time; /* when it was last counted */
    /* Valid while it is being described. */
    struct process *process;
    enum rule rule;
    bool cites_graph;
    const char *copy_function, *operation;
    const struct storage *storages[MOST_STORAGES];
    int64_t lowest_address;
};

struct findings {
    struct result *result;
    GPtrArray *collected;
    GPtrArray *unsettled; /* in dependencies, and described since findings_result() was last called */
    size_t described[LEVEL_COUNT];
    finding_watcher *watcher;
    void *watcher_context;
};

static struct draft *draft_of(struct finding *finding)
{
    return (struct draft *)finding;
}

struct findings *findings_create(struct result *result)
{
    return g_memdup2(&(struct findings){result, .unsettled = g_ptr_array_new()}, sizeof(struct findings));
}

void findings_destroy(struct findings *findings)
{
    g_ptr_array_unref(findings->unsettled);
    g_free(findings);
}

struct result *findings_result(struct findings *findings)
{
    EACH_FINDING(finding, findings->unsettled) {
        if (!*finding->dependency)
            dependency_explain(finding);
    }
    g_ptr_array_set_size(findings->unsettled, 0);
    return findings->result;
}

void findings_collect(struct findings *findings, GPtrArray *list)
{
    findings->collected = list;
}

void findings_watch(struct findings *findings, finding_watcher *watcher, void *context)
{
    findings->watcher = watcher;
    findings->watcher_context = context;
}

const char *moment_name(const struct moment *at)
{
    return at->op ? at->op->name : "an untraced operation";
}

/* `process` may be NULL. */
static void fold(struct findings *findings, struct finding *finding, struct finding *occurrence,
                 const struct process *process, const char *test)
{
    const char *reason = findings->watcher && process
                             ? findings->watcher(finding, occurrence, process, test, findings->watcher_context)
                             : NULL;
    if (reason && finding_can_be_accepted(finding))
        occurrence->acceptance.suppressed = (struct suppression_mark){"test", reason, ""};
    finding_fold(finding, occurrence);
}

void findings_add_unchecked(struct findings *findings, const struct process *process, struct finding *occurrence)
{
    fold(findings, result_entry(findings->result, occurrence, sizeof *occurrence), occurrence, process, NULL);
}

static void begin_description(struct findings *findings, struct draft *draft, enum rule rule, const struct moment *at)
{
    draft->rule = rule;
    draft->copy_function = at->op ? at->op->copy_function : "";
    draft->operation = at->op ? at->op->name : "";
    draft->cites_graph = findings->described[draft->finding.level]++ < MOST_CITING;
    finding_advise(&draft->finding, rule_catalog[rule].advice);
    if (draft->finding.id.inside != &location_none)
        g_ptr_array_add(findings->unsettled, draft);
}

struct finding *finding_count(struct process *process, enum rule rule, const struct moment *at)
{
    return finding_count_with(process, rule, at, rule_catalog[rule].level, NULL);
}

struct finding *finding_count_with(struct process *process, enum rule rule, const struct moment *at, enum level level,
                                   struct site *victim)
{
    struct findings *findings = process->analysis->findings;
    struct finding occurrence = finding_blank;
    occurrence.id = (struct identity){rule_catalog[rule].name, moment_name(at), site_location(at->site)->location,
                                      site_inside(at->site), victim ? site_location(victim)->location : &location_none};
    struct finding *finding = result_entry(findings->result, &occurrence, sizeof(struct draft));
    struct draft *draft = draft_of(finding);
    if (findings->collected)
        g_ptr_array_add(findings->collected, finding);
    if (level == LEVEL_ERROR)
        process->last_error_time = at->time;

    bool is_worse = finding_is_outranked(finding, level);
    occurrence.count = !finding->count || draft->process_number != process->number || draft->time != at->time;
    draft->process = process;
    draft->process_number = process->number;
    draft->time = at->time;
    if (!occurrence.count && !is_worse)
        return finding;

    const char *test = at->test && !g_utf8_validate(at->test, -1, NULL) ? intern_text(at->test) : at->test;
    int64_t pid = process->identity.pid, rank = process->identity.rank;
    occurrence.level = level;
    occurrence.likelihood = 100;
    occurrence.stack = site_stack(at->site);
    occurrence.tests = &(GArray){(char *)&test, test != NULL};
    occurrence.pids = &(GArray){(char *)&pid, 1};
    occurrence.ranks = &(GArray){(char *)&rank, rank >= 0};
    fold(findings, finding, &occurrence, process, at->test);
    if (is_worse)
        begin_description(findings, draft, rule, at);
    return finding;
}

bool finding_is_new(const struct finding *finding)
{
    return !*finding->message;
}

void finding_say(struct finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    finding->message = intern_text(message);
}

/* The host's own advice for this rule and operation, or NULL. See `copy_function` in annotate.h. */
static char *find_cure(char **lines, const struct draft *draft)
{
    for (; *lines; lines++) {
        g_auto(GStrv) words = g_strsplit(*lines, " ", 3);
        if (g_strv_length(words) == 3 && strcmp(words[0], rule_catalog[draft->rule].name) == 0 &&
            g_pattern_match_simple(words[1], draft->operation))
            return g_strdup(words[2]);
    }
    return NULL;
}

void finding_advise(struct finding *finding, const char *fix)
{
    g_auto(GStrv) lines = g_strsplit(draft_of(finding)->copy_function, "\n", -1);
    g_autofree char *cure = *lines ? find_cure(lines + 1, draft_of(finding)) : NULL;
    g_autoptr(GString) text = g_string_new(cure ? cure : fix);
    g_autofree char *call = *lines && **lines ? g_strdup_printf("`%s`", *lines) : g_strdup("copy");
    g_string_replace(text, "`clone()`", call, 0);
    finding->advice = intern_text(text->str);
}

void finding_advise_about(struct finding *finding, const struct view *view)
{
    if (view->origin.op)
        draft_of(finding)->copy_function = view->origin.op->copy_function;
    finding_advise(finding, rule_catalog[draft_of(finding)->rule].advice);
}

void finding_doubt(struct finding *finding, int likelihood)
{
    finding->likelihood = CLAMP(likelihood, 0, finding->likelihood);
}

static struct origin origin_at(const struct moment *at, int64_t node)
{
    return at->op ? (struct origin){at->op->name, site_location(at->site)->location, node}
                  : (struct origin){"", &location_none, node};
}

static guint add_storage(struct draft *draft, struct storage *storage)
{
    GArray *list = draft->finding.storages;
    guint count = list->len;
    for (guint i = 0; i < count; i++)
        if (draft->storages[i] == storage)
            return i;
    g_assert(count < MOST_STORAGES);
    draft->storages[count] = storage;
    draft->lowest_address = count ? MIN(draft->lowest_address, storage->data) : storage->data;

    int64_t node = draft->cites_graph ? graph_cite_storage(draft->process, storage) : NO_INDEX;
    struct finding_storage described = {0, storage->bytes, device_name(storage->device),
                                        storage->flags & STORAGE_BORROWED, origin_at(&storage->origin, node)};
    g_array_append_val(list, described);
    for (guint i = 0; i <= count; i++)
        g_array_index(list, struct finding_storage, i).start = draft->storages[i]->data - draft->lowest_address;
    return count;
}

/* A rule speaks of parameters and roles. The reader knows the program's own names better. */
static void name_in_message(struct finding *finding, const struct finding_view *view)
{
    g_autofree char *variable = g_strdup_printf("`%s`", view->variable), *name = g_strdup_printf("`%s`", view->name);
    bool names_parameter = strstr(finding->message, name);
    if (!*finding->message || !*view->variable ||
        (!names_parameter && (!*view->name || strstr(finding->message, variable))))
        return;
    g_autoptr(GString) message = g_string_new(finding->message);
    g_autofree char *both = g_strdup_printf("%s (%s)", name, variable);
    if (!names_parameter)
        g_string_append_printf(message, " (%s: %s)", view->name, variable);
    else if (!g_str_equal(name, variable))
        g_string_replace(message, name, both, 1);
    finding->message = intern_text(message->str);
}

void finding_test(struct finding *finding, const char *test)
{
    const char *name = intern_text(test);
    struct finding occurrence = *finding;
    occurrence.count = 0;
    occurrence.tests = &(GArray){(char *)&name, 1};
    occurrence.pids = occurrence.ranks = NULL;
    finding_fold(finding, &occurrence);
}

void finding_holder(struct finding *finding, struct view *view, const char *role, const char *name,
                    const char *variable)
{
    struct draft *draft = draft_of(finding);
    const struct ss_layout *layout = &view->shape->layout;
    struct finding_view described = {intern_text(role),
                                     intern_text(name),
                                     intern_text(view->label),
                                     intern_text(variable),
                                     dtype_name(view->kind, layout->itemsize),
                                     view->offset,
                                     layout->itemsize,
                                     intern_numbers(layout->sizes, layout->rank),
                                     intern_numbers(layout->strides, layout->rank),
                                     add_storage(draft, view->storage)};
    described.origin = origin_at(&view->origin, draft->cites_graph ? graph_cite_view(draft->process, view) : NO_INDEX);
    g_array_append_val(finding->views, described);
}

static struct finding_view *view_at(const struct finding *finding, guint index)
{
    return &g_array_index(finding->views, struct finding_view, index);
}

void finding_view(struct finding *finding, struct view *view, const char *role, const char *name)
{
    finding_holder(finding, view, role, name, view_variable(view));
    name_in_message(finding, view_at(finding, finding->views->len - 1));
}

void finding_operand(struct finding *finding, const struct operation *operation, const struct access *access)
{
    g_autofree char *name = describe_parameter(operation, access);
    finding_view(finding, access->view, access->use & STRIDESCOPE_WRITE ? "write" : "read", name);
}

/* Also appends "element [1, 2] of NAME" to `text`. */
static void add_element(struct finding *finding, guint view, const int64_t *index, const char *name, GString *text)
{
    size_t rank = view_at(finding, view)->sizes->count;
    g_string_append(text, rank ? "element [" : "the one element");
    for (size_t dim = 0; dim < rank; dim++)
        g_string_append_printf(text, "%" PRId64 "%s", index[dim], dim + 1 < rank ? ", " : "]");
    g_string_append_printf(text, " of %s", name);
    g_array_append_vals(finding->witness.elements, &(struct witness_element){view, intern_numbers(index, rank)}, 1);
}

void finding_witness(struct finding *finding, const struct ss_witness *witness, const char *first, const char *second,
                     const char *remark)
{
    guint last = finding->views->len - 1;
    bool is_whole = view_at(finding, 0)->itemsize == view_at(finding, last)->itemsize;
    g_autoptr(GString) text = g_string_new(NULL);
    g_array_set_size(finding->witness.elements, 0);
    add_element(finding, 0, witness->first, first, text);
    g_string_append(text, is_whole ? " is " : " shares a byte with ");
    add_element(finding, last, witness->second, second, text);
    finding->witness.text = intern_text(g_string_append(text, remark)->str);
    finding->witness.byte = witness->byte - draft_of(finding)->lowest_address;
}

void finding_witness_element(struct finding *finding, const int64_t *index, int64_t byte, const char *name,
                             const char *remark)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_array_set_size(finding->witness.elements, 0);
    add_element(finding, finding->views->len - 1, index, name, text);
    finding->witness.text = intern_text(g_string_append(text, remark)->str);
    finding->witness.byte = byte - draft_of(finding)->lowest_address;
}

void finding_witness_at(struct finding *finding, const struct view *a, const struct view *b, int64_t byte,
                        const char *first, const char *second, const char *remark)
{
    struct ss_witness witness = {byte};
    struct ss_layout first_layout = view_layout(a), second_layout = view_layout(b);
    if (layout_index_of(&first_layout, byte, witness.first) && layout_index_of(&second_layout, byte, witness.second))
        finding_witness(finding, &witness, first, second, remark);
}

void finding_step(struct finding *finding, const struct moment *at, const char *text)
{
    if (!at || !at->site)
        return;
    struct story_step step = {intern_text(text),
                              at->op ? at->op->name : "",
                              site_location(at->site)->location,
                              site_stack(at->site),
                              draft_of(finding)->rule == RULE_RACE ? (int64_t)at->thread : NO_INDEX,
                              "",
                              "",
                              ""};
    g_array_append_val(finding->story, step);
}

void finding_step_on(struct finding *finding, const char *stream, const char *action, const char *waits_for)
{
    struct story_step *step = &g_array_index(finding->story, struct story_step, finding->story->len - 1);
    step->stream = intern_text(stream);
    step->action = intern_text(action);
    step->waits_for = intern_text(waits_for);
}

void finding_origin(struct finding *finding, const struct view *view, const char *what)
{
    g_autofree char *text = g_strdup_printf("%s was %s", what, view->origin.op ? "made" : "first seen");
    finding_step(finding, &view->origin, text);
}
