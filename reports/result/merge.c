#include "reports/result/merge.h"

#include "reports/gate/verdict.h"
#include "reports/result/merge_graph.h"

enum { MAX_EXAMPLES = 20 };

struct merge {
    json_t *result;
    json_t *known; /* identity -> finding or unchecked entry in the result */
    struct graph_merge *graph;
};

Merge *merge_create(void)
{
    Merge *merge = g_new(Merge, 1);
    merge->result = json_pack("{si s{} s[] s[] s[] s{}}", "schema", RESULT_SCHEMA, "sources", "processes", "findings",
                              "unchecked", "graph");
    merge->known = json_object();
    merge->graph = graph_merge_create(json_object_get(merge->result, "graph"));
    return merge;
}

void merge_destroy(Merge *merge)
{
    if (!merge)
        return;
    graph_merge_destroy(merge->graph);
    json_decref(merge->known);
    json_decref(merge->result);
    g_free(merge);
}

static void unite_examples(json_t *into, const json_t *from, const char *key)
{
    json_t *examples = member_ensure(into, key, json_array);
    FOR_EACH(candidate, json_object_get(from, key)) {
        if (json_array_size(examples) >= MAX_EXAMPLES)
            return;
        bool present = false;
        FOR_EACH(example, examples) {
            present |= json_equal(example, candidate);
        }
        if (!present)
            json_array_append(examples, candidate);
    }
}

static void unite_ranks(json_t *into, const json_t *from)
{
    json_t *ranks = member_ensure(into, "ranks", json_array);
    FOR_EACH(rank, json_object_get(from, "ranks")) {
        size_t at = json_array_size(ranks);
        while (at > 0 && json_integer_value(json_array_get(ranks, at - 1)) > json_integer_value(rank))
            at--;
        if (at == 0 || !json_equal(json_array_get(ranks, at - 1), rank))
            json_array_insert(ranks, at, rank);
    }
}

static void fold_finding(json_t *into, const json_t *from)
{
    unite_examples(into, from, "tests");
    unite_examples(into, from, "pids");
    unite_ranks(into, from);
    if (number_of(from, "likelihood") > number_of(into, "likelihood"))
        json_object_set(into, "likelihood", json_object_get(from, "likelihood"));
    if (finding_level(from) < finding_level(into))
        json_object_set(into, "level", json_object_get(from, "level"));
    /* A finding stays accepted only if every shard accepted it. */
    if (!finding_is_accepted(from)) {
        json_object_del(into, "suppressed");
        json_object_del(into, "baselined");
    }
}

static void fold_unchecked(json_t *into, const json_t *from)
{
    if (flag_of(from, "blocks_verdict"))
        json_object_set_new(into, "blocks_verdict", json_true());
}

/* Folds the shard's `list` into the result's, and returns the entries that were new. */
static json_t *fold_list(Merge *merge, const json_t *shard, const char *list, void (*fold)(json_t *, const json_t *))
{
    json_t *fresh = json_array(), *known = member_ensure(merge->known, list, json_object);
    FOR_EACH(entry, json_object_get(shard, list)) {
        g_autofree char *identity = finding_identity(entry);
        json_t *earlier = json_object_get(known, identity);
        if (earlier) {
            count_add(earlier, "count", number_of(entry, "count"));
            fold(earlier, entry);
        } else {
            json_object_set(known, identity, entry);
            json_array_append(fresh, entry);
        }
    }
    json_array_extend(json_object_get(merge->result, list), fresh);
    return fresh;
}

static void add_sources(json_t *sources, json_t *more)
{
    const char *file;
    json_t *lines;
    json_object_foreach(more, file, lines) {
        json_object_update_missing(member_ensure(sources, file, json_object), lines);
    }
}

void merge_add(Merge *merge, json_t *shard, const char *name)
{
    json_t *result = merge->result;
    if (!json_object_get(result, "root"))
        json_object_set(result, "root", json_object_get(shard, "root"));
    if (!number_of(result, "exit_status") && number_of(shard, "exit_status")) {
        json_object_set(result, "exit_status", json_object_get(shard, "exit_status"));
        json_object_set(result, "halted", json_object_get(shard, "halted"));
    }
    json_array_extend(json_object_get(result, "processes"), json_object_get(shard, "processes"));
    add_sources(json_object_get(result, "sources"), json_object_get(shard, "sources"));

    json_decref(fold_list(merge, shard, "unchecked", fold_unchecked));
    json_auto_t *fresh = fold_list(merge, shard, "findings", fold_finding);
    graph_merge_add(merge->graph, json_object_get(shard, "graph"), fresh);

    /* The other shards' operations would hide this. */
    if (!verdict_saw_operations(shard)) {
        g_autofree char *message = g_strdup_printf("%s saw no tensor operation", name);
        merge_add_gap(merge, message, "Leave it out of the merge if its command uses no tensors.");
    }
}

void merge_add_gap(Merge *merge, const char *message, const char *advice)
{
    json_array_append_new(json_object_get(merge->result, "unchecked"),
                          json_pack("{ss so ss si s{} sb}", "kind", "shard", "message", text_from_bytes(message),
                                    "advice", advice, "count", 1, "location", "blocks_verdict", true));
}

json_t *merge_result(const Merge *merge)
{
    return merge->result;
}
