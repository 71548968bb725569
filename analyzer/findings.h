/*
 * Findings, as the rules write them. Occurrences with one identity (result/finding.h) make one finding, which is
 * described when it first happens and only counted after that:
 *
 *     struct finding *finding = finding_count(process, RULE_SWAP, &at);
 *     if (finding_is_new(finding)) { finding_view(...); finding_say(...); ... }
 */
#pragma once

#include "analyzer/catalog.h"
#include "analyzer/model/model.h"
#include "analyzer/result/result.h"

/* Fills `result`, which must outlive it. */
struct findings *findings_create(struct result *result);
void findings_destroy(struct findings *findings);

/* The result so far. Call it between records, when no finding is half described. */
struct result *findings_result(struct findings *findings);

/* Adds each finding that is counted from now on to `list`; NULL stops that. */
void findings_collect(struct findings *findings, GPtrArray *list);

/*
 * Hears of each occurrence of a finding or an unchecked place before it is folded into `finding`. Returns the interned
 * reason if the running test allows it, or NULL.
 */
typedef const char *finding_watcher(const struct finding *finding, const struct finding *occurrence,
                                    const struct process *process, const char *test, void *context);
void findings_watch(struct findings *findings, finding_watcher *watcher, void *context);

/* `process` is NULL for a place that belongs to none. */
void findings_add_unchecked(struct findings *findings, const struct process *process, struct finding *occurrence);

/* Counts the finding, once for each moment. */
struct finding *finding_count(struct process *process, enum rule rule, const struct moment *at);

/*
 * The same with a level of its own, and with a victim: where the data that the write harms was made, saved or frozen,
 * or NULL. Each victim makes a finding of its own, so that accepting one does not hide the next. A repeat that is more
 * severe makes the finding new again, and its description replaces the milder one.
 */
struct finding *finding_count_with(struct process *process, enum rule rule, const struct moment *at, enum level level,
                                   struct site *victim);

/* Whether it has yet to be described. */
bool finding_is_new(const struct finding *finding);

void finding_say(struct finding *finding, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Replaces the rule's usual advice. "`clone()`" becomes the host's own word for it. */
void finding_advise(struct finding *finding, const char *fix);

/* For advice that is about a view, which another host may have made than the one that wrote. */
void finding_advise_about(struct finding *finding, const struct view *view);

/* From 0 to 100, which is the default. It only ever falls. */
void finding_doubt(struct finding *finding, int likelihood);

/* Lists another test that had a part in it. */
void finding_test(struct finding *finding, const char *test);

/* `role` is "write", "read" or "other". */
void finding_view(struct finding *finding, struct view *view, const char *role, const char *name);

/* The same for a view under the name of one holder, which the message has already. */
void finding_holder(struct finding *finding, struct view *view, const char *role, const char *name,
                    const char *variable);

/* Names the view after its parameter. */
void finding_operand(struct finding *finding, const struct operation *operation, const struct access *access);

/* The first index is into the first view, and the second into the last. They are called `first` and `second`. */
void finding_witness(struct finding *finding, const struct ss_witness *witness, const char *first, const char *second,
                     const char *remark);

/* The same for a byte that the first view `a` and the last view `b` are known to share. */
void finding_witness_at(struct finding *finding, const struct view *a, const struct view *b, int64_t byte,
                        const char *first, const char *second, const char *remark);

/* A witness in the last view alone: the first byte of its element at `index`. `remark` completes the sentence. */
void finding_witness_element(struct finding *finding, const int64_t *index, int64_t byte, const char *name,
                             const char *remark);

/* Adds to the story, unless there is no moment or it has no site. */
void finding_step(struct finding *finding, const struct moment *at, const char *text);

/* Puts the step that was added last on a stream. `action` is "read", "write" or "wait"; `waits_for` may be empty. */
void finding_step_on(struct finding *finding, const char *stream, const char *action, const char *waits_for);

/* Tells where the view came from, as far as that was seen. `what` names it. */
void finding_origin(struct finding *finding, const struct view *view, const char *what);

/* The operation's name, or a phrase in its place. */
const char *moment_name(const struct moment *at);
