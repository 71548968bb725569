#include "analyzer/catalog.h"

#include <glib.h>

const struct rule_info rule_catalog[RULE_COUNT] = {
#define RULE(constant, name, level, summary, advice) {#name, level, summary, advice},
#include "analyzer/rules/list.h"
#undef RULE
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
