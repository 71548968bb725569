/* Each rule's entry points, for rules.c and operands.c. The rule's own file says what it looks for. */
#pragma once

#include "analyzer/findings.h"
#include "analyzer/model/alias_sets.h"
#include "analyzer/model/geometry.h"

enum { DATA_USES = STRIDESCOPE_READ | STRIDESCOPE_WRITE };

static inline bool touches_bytes(const struct access *access)
{
    return access->use & DATA_USES && access->view->shape->bytes && !access->is_stale;
}

/* Two operands whose spans meet. */
void overlap_check(const struct operation *operation, const struct access *written, const struct access *read);
/* Whether both meet anywhere but at indices where they are the same element. */
enum ss_verdict overlap_out_of_step(const struct operation *operation, const struct access *written,
                                    const struct access *other, struct ss_witness *witness);
void fanout_check(const struct operation *operation, const struct access *first, const struct access *second);

void selfoverlap_check(const struct operation *operation, const struct access *written);
void outgrow_check(const struct operation *operation, const struct access *written);
void stale_check(const struct operation *operation, const struct access *access);
void swap_check(const struct operation *operation, const struct access *written, struct view *source);
void race_notice_allocation(const struct operation *operation, const struct storage *storage);
void race_check(const struct operation *operation, const struct access *access);
void clobber_check(const struct operation *operation, const struct access *read);
void dtypealias_check(const struct operation *operation, struct view *view);

void readonly_check_owner(const struct operation *operation, const struct access *written);
void readonly_check_frozen(const struct operation *operation, const struct access *written, const struct watch *watch);
void readonly_check_vague(const struct operation *operation, const struct access *written);
void readonly_freeze(struct process *process, struct view *view, const struct moment *at);
void readonly_thaw(struct process *process, const struct view *view);

void saved_keep(struct view *view, const struct moment *at, uint64_t ticket);
void saved_notice_write(const struct operation *operation, const struct access *written, struct watch *watch);
void saved_recall(struct process *process, struct view *view, const struct moment *at, uint64_t ticket,
                  const char *reader);
void saved_check_read(const struct operation *operation, const struct access *read);

void lostwrite_notice_result(const struct operation *operation, struct view *view);
void lostwrite_notice_access(const struct operation *operation, const struct access *access);
void lostwrite_notice_unread(struct storage *storage);
void lostwrite_notice_sight(struct storage *storage, const struct moment *at);
void lostwrite_forget(struct storage *storage);
void lostwrite_check(struct process *process, struct storage *storage);

void pinned_update(struct process *process, struct storage *storage);
void pinned_forget(struct storage *storage);
void pinned_notice_use(struct process *process, struct storage *storage);
void pinned_notice_allocation(struct process *process, const struct storage *storage);
void pinned_check_saved(const struct operation *operation);
void pinned_check_at_exit(struct process *process);

/* True for SS_OVERLAP. Says so in the result if the solver gave up. */
bool is_proven(const struct operation *operation, enum ss_verdict verdict);
