#include "analyzer/result/finding.h"

#include <string.h>

#include "analyzer/result/document.h"

enum { MOST_EXAMPLES = 20 };

const struct finding finding_blank = {
    {"", "", &location_none, &location_none, &location_none},
    .message = "",
    .advice = "",
    .dependency = "",
    .stack = &stack_none,
    .witness = {""},
    .acceptance = {{"", "", ""}},
    .fingerprint = "",
    .ignore_hint = "",
};

struct finding *finding_create(const struct finding *identity, size_t size)
{
    struct finding *finding = g_malloc0(size);
    *finding = finding_blank;
    finding->id = identity->id;
    finding->message = finding_is_unchecked(identity) ? identity->message : "";
    finding->views = g_array_new(false, true, sizeof(struct finding_view));
    finding->storages = g_array_new(false, true, sizeof(struct finding_storage));
    finding->story = g_array_new(false, true, sizeof(struct story_step));
    finding->witness.elements = g_array_new(false, true, sizeof(struct witness_element));
    finding->tests = g_array_new(false, true, sizeof(char *));
    finding->pids = g_array_new(false, true, sizeof(int64_t));
    finding->ranks = g_array_new(false, true, sizeof(int64_t));
    return finding;
}

struct finding *finding_copy(const struct finding *finding)
{
    struct finding *copy = finding_create(finding, sizeof *copy);
    finding_fold(copy, finding);
    return copy;
}

void finding_destroy(struct finding *finding)
{
    GArray *lists[] = {finding->views, finding->storages, finding->story, finding->witness.elements,
                       finding->tests, finding->pids,     finding->ranks};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_array_unref(lists[i]);
    g_free(finding);
}

guint finding_hash(gconstpointer finding)
{
    const struct identity *id = &((const struct finding *)finding)->id;
    const struct location *at = id->location;
    guint hash = (at->line ? g_direct_hash(at->file) + (guint)at->line * 8191 : g_direct_hash(location_bare(at))) * 31 +
                 g_direct_hash(location_bare(id->inside));
    return (hash * 31 + g_direct_hash(location_bare(id->victim))) * 31 + g_str_hash(id->operation);
}

/* An unchecked place is a line, even one that holds several functions, with one message. */
gboolean findings_are_same(gconstpointer first, gconstpointer second)
{
    const struct finding *a = first, *b = second;
    const struct location *here = location_bare(a->id.location), *there = location_bare(b->id.location);
    if (!g_str_equal(a->id.rule, b->id.rule) || !g_str_equal(a->id.operation, b->id.operation))
        return false;
    if (finding_is_unchecked(a))
        return (here == there || (here->line && here->line == there->line && here->file == there->file)) &&
               g_str_equal(a->message, b->message);
    return here == there && location_bare(a->id.inside) == location_bare(b->id.inside) &&
           location_bare(a->id.victim) == location_bare(b->id.victim);
}

static void replace_list(GArray *into, const GArray *from)
{
    g_array_set_size(into, 0);
    if (from)
        g_array_append_vals(into, from->data, from->len);
}

static void take_description(struct finding *into, const struct finding *from)
{
    into->level = from->level;
    into->likelihood = from->likelihood;
    into->message = from->message;
    into->advice = from->advice;
    into->dependency = from->dependency;
    into->stack = from->stack;
    replace_list(into->views, from->views);
    replace_list(into->storages, from->storages);
    replace_list(into->story, from->story);
    into->witness = (struct witness){from->witness.text, from->witness.byte, into->witness.elements};
    replace_list(into->witness.elements, from->witness.elements);
}

/* Tests are interned, so they are compared as bytes like pids. */
static void add_examples(GArray *into, const GArray *from)
{
    size_t size = g_array_get_element_size(into);
    for (size_t i = 0; from && i < from->len && into->len < MOST_EXAMPLES; i++) {
        size_t at = 0;
        while (at < into->len && memcmp(into->data + at * size, from->data + i * size, size) != 0)
            at++;
        if (at == into->len)
            g_array_append_vals(into, from->data + i * size, 1);
    }
}

static void add_ranks(GArray *into, const GArray *from)
{
    EACH(const int64_t, rank, from) {
        guint at = into->len;
        while (at > 0 && g_array_index(into, int64_t, at - 1) > *rank)
            at--;
        if (at == 0 || g_array_index(into, int64_t, at - 1) != *rank)
            g_array_insert_vals(into, at, rank, 1);
    }
}

void finding_fold(struct finding *into, const struct finding *from)
{
    if (finding_is_outranked(into, from->level))
        take_description(into, from);
    else if (from->level == into->level && *from->message)
        into->likelihood = MAX(into->likelihood, from->likelihood);
    if (!into->count || !finding_is_accepted(from))
        into->acceptance = from->acceptance;
    into->count = count_sum(into->count, from->count);
    add_examples(into->tests, from->tests);
    add_examples(into->pids, from->pids);
    add_ranks(into->ranks, from->ranks);
}

const char *unchecked_kind(const char *name)
{
    static const char *const kinds[] = {"compiled",  "disabled", "freeze",   "indices",    "lines",   "malformed",
                                        "memory",    "opaque",   "shard",    "static",     "streams", "threads",
                                        "undecided", "unhashed", "unhooked", "unreadable", "untraced"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_equal(name, kinds[i]))
            return kinds[i];
    /* Traces and results of 0.1.0 have two words for one kind. */
    return g_str_equal(name, "index") ? "indices" : "other";
}

bool finding_can_be_accepted(const struct finding *finding)
{
    const char *kind = finding->id.operation;
    return !finding_is_unchecked(finding) || !(g_str_equal(kind, "memory") || g_str_equal(kind, "shard"));
}
