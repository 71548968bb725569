/* The rules and their levels: the one list that the analyzer, the reports and the options all use. */
#pragma once

/* Most severe first. */
enum level { LEVEL_ERROR, LEVEL_WARNING, LEVEL_NOTE, LEVEL_COUNT };

enum rule {
#define RULE(constant, ...) RULE_##constant,
#include "analyzer/rules/list.h"
#undef RULE
    RULE_COUNT,
};

struct rule_info {
    const char *name;
    enum level level;
    const char *summary; /* one sentence */
    const char *advice;  /* the usual fix, code in backticks */
};

extern const struct rule_info rule_catalog[RULE_COUNT];

const char *level_name(enum level level);

/* LEVEL_COUNT and RULE_COUNT stand for an unknown name, or NULL. */
enum level level_from_name(const char *name);
enum rule rule_from_name(const char *name);

/* All of them, with commas between, for a message. The caller frees it. */
char *rule_names(void);
