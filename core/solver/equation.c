/*
 * Shrinks an equation before the search. A term whose stride is a multiple of a smaller one, and which leaves no gap
 * after it, only extends that smaller term. Dense blocks and the equal strides of two slices collapse this way.
 */
#include "core/solver/equation.h"

#include "core/solver/search.h"

static bool extend(struct term *base, const struct term *term)
{
    uint64_t ratio = 1;
    if (term->stride != base->stride) {
        if (term->stride - base->stride > base->stride * base->bound || term->stride % base->stride != 0)
            return false;
        ratio = term->stride / base->stride;
    }
    base->bound += ratio * term->bound;
    return true;
}

/* Returns the index of the merged term that now holds `term`. */
static int merge_term(struct term *merged, int *count, const struct term *term)
{
    for (int home = *count - 1; home >= 0; home--)
        if (extend(&merged[home], term))
            return home;
    merged[*count].stride = term->stride;
    merged[*count].bound = term->bound;
    return (*count)++;
}

/* Undoes the merges, last first. Each term gets the value nearest to its preferred one that the others allow. */
static void share_out(struct term *given, int count, struct equation *merged, int in_slack, const int *homes)
{
    struct term slack = {.stride = 1, .bound = merged->slack, .value = merged->target};
    for (int i = 0; i < merged->count; i++)
        slack.value -= merged->terms[i].stride * merged->terms[i].value;

    for (int i = count; i-- > 0;) {
        struct term *term = &given[i];
        struct term *base = i < in_slack ? &slack : &merged->terms[homes[i]];
        struct term part = {.stride = term->stride / base->stride, .bound = term->bound};
        base->bound -= part.stride * part.bound;
        struct range range = term_range(&part, base->value, base->bound);
        term->value = min_u64(max_u64(term->value, range.low), range.high);
        base->value -= part.stride * term->value;
    }
}

enum ss_verdict ss_equation_solve(const struct equation *equation, bool want_values, uint64_t *work)
{
    struct term *given = equation->terms;
    uint64_t slack = equation->slack; /* a term of stride 1, which takes the smallest strides first */
    int in_slack = 0, given_count = equation->count;
    for (; in_slack < given_count && given[in_slack].stride - 1 <= slack; in_slack++)
        slack += given[in_slack].stride * given[in_slack].bound;

    struct term terms[MAX_TERMS];
    int homes[MAX_TERMS], count = 0;
    for (int i = in_slack; i < given_count; i++)
        homes[i] = merge_term(terms, &count, &given[i]);

    struct equation merged = {.terms = terms, .count = count, .slack = slack, .target = equation->target};
    enum ss_verdict verdict = count == 0 ? SS_OVERLAP : ss_search(&merged, work);
    if (verdict == SS_OVERLAP && want_values)
        share_out(given, given_count, &merged, in_slack, homes);
    return verdict;
}
