#include "analyzer/catalog.h"

#include <glib.h>

const struct rule_info rule_catalog[RULE_COUNT] = {
    [RULE_OVERLAP] = {"overlap", LEVEL_ERROR, "An operation writes bytes that it also reads as other elements.",
                      "Give the operation a `clone()` of its input, or write the result into new memory."},
    [RULE_SELFOVERLAP] = {"selfoverlap", LEVEL_ERROR,
                          "An order-dependent write goes through a view in which two indices share bytes.",
                          "Write into a `clone()` of the view, so that each element has bytes of its own."},
    [RULE_FANOUT] = {"fanout", LEVEL_ERROR, "Two outputs of one operation share bytes.",
                     "Give each output memory of its own."},
    [RULE_SWAP] = {"swap", LEVEL_ERROR, "Data is copied back from a view that the opposite copy has just overwritten.",
                   "Take a `clone()` of one side before the first copy."},
    [RULE_SAVED] = {"saved", LEVEL_ERROR, "A tensor saved for backward is overwritten without autograd noticing.",
                    "Write after the backward pass, or write into a `clone()`."},
    [RULE_OUTGROW] = {"outgrow", LEVEL_ERROR, "An output view is resized over its neighbours.",
                      "Pass an output that already has the shape of the result."},
    [RULE_READONLY] = {"readonly", LEVEL_ERROR, "Memory that is read-only or frozen is written.",
                       "Copy the data before writing to it."},
    [RULE_STALE] = {"stale", LEVEL_ERROR, "A view is used after its memory was freed or moved, or outside its storage.",
                    "Keep the owner of the memory alive and unresized, or make the view again afterwards."},
    [RULE_RACE] = {"race", LEVEL_WARNING, "Two threads touch the same bytes, one writes, and nothing orders them.",
                   "Order the two with a lock, a queue or a join, or give each thread its own bytes."},
    [RULE_LOSTWRITE] = {"lostwrite", LEVEL_WARNING, "A write goes into a temporary copy that nothing reads.",
                        "Write through a view of the original, or assign the result back to it."},
    [RULE_PINNED] = {"pinned", LEVEL_WARNING, "A small view is all that keeps a large storage alive.",
                     "Keep a `clone()` of the view, so that the storage can be released."},
    [RULE_CLOBBER] = {"clobber", LEVEL_NOTE, "A write through one view changes an older one that is read later.",
                      "If the older view was meant as a snapshot, make it a `clone()`."},
    [RULE_DTYPEALIAS] =
        {"dtypealias", LEVEL_NOTE, "Views of different dtypes share a storage.",
         "If you meant the values, convert them instead of viewing them. To part the two, take a `clone()` of one."},
};

const char *level_name(enum level level)
{
    static const char *const names[LEVEL_COUNT] = {"error", "warning", "note"};
    return names[level];
}

enum level level_from_name(const char *name)
{
    enum level level = 0;
    while (level < LEVEL_COUNT && g_strcmp0(level_name(level), name) != 0)
        level++;
    return level;
}

enum rule rule_from_name(const char *name)
{
    enum rule rule = 0;
    while (rule < RULE_COUNT && g_strcmp0(rule_catalog[rule].name, name) != 0)
        rule++;
    return rule;
}

char *rule_names(void)
{
    GString *names = g_string_new(NULL);
    for (enum rule rule = 0; rule < RULE_COUNT; rule++)
        g_string_append_printf(names, "%s%s", rule ? ", " : "", rule_catalog[rule].name);
    return g_string_free(names, FALSE);
}
