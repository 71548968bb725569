/*
 * A finding: one thing that a report tells the user about. docs/result.md explains each member.
 *
 * A finding has three parts. Its *identity* says which occurrences are the same finding. Its *description* comes from
 * one occurrence: the first of the highest level. Its *totals* cover all of them. finding_fold() is the one place where
 * occurrences are combined, whether they come from a loop in the program or from the results of several runs.
 *
 * A place that could not be checked is held as a finding too, of the rule "unchecked" and with its kind for an
 * operation. So it is counted, merged and accepted by the same code.
 *
 * Texts, locations and stacks are interned and never NULL. An index that is absent is NO_INDEX.
 */
#pragma once

#include <stdbool.h>

#include "analyzer/catalog.h"
#include "analyzer/result/location.h"

#define UNCHECKED_RULE "unchecked"

enum { NO_INDEX = -1 };

struct identity {
    const char *rule, *operation;
    const struct location *location; /* the innermost line of the user's own code */
    const struct location *inside;   /* the line of a dependency that did it on behalf of `location` */
    const struct location *victim;   /* where the data that it harms was made, saved or frozen */
};

/* Where a view or a storage came from. */
struct origin {
    const char *operation;
    const struct location *location;
    int64_t node; /* in the alias graph */
};

struct finding_view {
    const char *role;                    /* "write", "read" or "other" */
    const char *name, *label, *variable; /* given by the rule, by an annotation and by the program */
    const char *dtype;
    int64_t offset, itemsize;
    const struct numbers *sizes, *strides;
    int64_t storage; /* an index into the finding's storages */
    struct origin origin;
};

struct finding_storage {
    int64_t start, bytes;
    const char *device;
    bool is_borrowed;
    struct origin origin;
};

struct witness_element {
    int64_t view;
    const struct numbers *index;
};

/* A byte that two elements share. Absent if `text` is empty. */
struct witness {
    const char *text;
    int64_t byte;
    GArray *elements;
};

struct story_step {
    const char *text, *operation;
    const struct location *location;
    const struct stack *stack;
    int64_t thread;
    const char *stream, *action, *waits_for; /* for a step on a stream: "read", "write", or "wait" for another */
};

struct suppression_mark {
    const char *by; /* "file", "comment", "test", or "" if it is not suppressed */
    const char *reason, *file;
    int64_t line;
};

struct acceptance {
    struct suppression_mark suppressed;
    bool is_baselined;
};

typedef struct finding {
    struct identity id;

    /* The description. `message` is empty until there is one. */
    enum level level;
    int64_t likelihood;
    const char *message, *advice;
    const char *dependency; /* the package or library of id.inside */
    const struct stack *stack;
    GArray *views, *storages, *story;
    struct witness witness;

    /* The totals. */
    int64_t count;
    GArray *tests, *pids; /* the first few: const char * and int64_t */
    GArray *ranks;        /* all, in order: int64_t */
    struct acceptance acceptance;

    /* Set by the gate. */
    const char *fingerprint, *ignore_hint;
    bool fails;
} Finding;

// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare
/* Points `item` at each element of a GArray of `type`, which may be NULL. */
#define EACH(type, item, array)                                                                                \
    for (type *item = (array) ? (void *)(array)->data : NULL, *item##_end = item ? item + (array)->len : NULL; \
         item != item##_end; item++)

#define EACH_FINDING(item, list)                                    \
    for (struct finding **item##_at = (void *)(list)->pdata, *item; \
         item##_at && item##_at < (struct finding **)(list)->pdata + (list)->len && (item = *item##_at); item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* An occurrence starts as a copy of this. Its lists are NULL, which counts as empty; it needs no freeing. */
extern const struct finding finding_blank;

/* A finding that has not occurred yet, at the start of `size` zeroed bytes. */
struct finding *finding_create(const struct finding *identity, size_t size);
struct finding *finding_copy(const struct finding *finding);
void finding_destroy(struct finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_destroy)

/* For a GHashTable whose keys are findings, equal if they have one identity. */
guint finding_hash(gconstpointer finding);
gboolean findings_are_same(gconstpointer first, gconstpointer second);

/* Whether an occurrence of this level would give the finding its description. */
static inline bool finding_is_outranked(const struct finding *finding, enum level level)
{
    return !finding->count || level < finding->level;
}

/* Adds the occurrences of `from`. The finding stays accepted only if all its occurrences were. */
void finding_fold(struct finding *into, const struct finding *from);

static inline bool finding_is_unchecked(const struct finding *finding)
{
    return g_str_equal(finding->id.rule, UNCHECKED_RULE);
}

static inline bool finding_is_suppressed(const struct finding *finding)
{
    return *finding->acceptance.suppressed.by;
}

static inline bool finding_is_accepted(const struct finding *finding)
{
    return finding_is_suppressed(finding) || finding->acceptance.is_baselined;
}

/* Whether comments, suppressions and tests can accept findings by this name: a rule, or "unchecked". */
static inline bool is_rule_name(const char *name)
{
    return rule_from_name(name) != RULE_COUNT || g_str_equal(name, UNCHECKED_RULE);
}

/* The documented kind of unchecked place that `name` stands for, or "other". */
const char *unchecked_kind(const char *name);

/* False where events were lost, since a baseline would then accept any loss later. */
bool finding_can_be_accepted(const struct finding *finding);
