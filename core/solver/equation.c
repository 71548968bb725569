/*
 * Shrinks an equation before the search. A term whose stride is a multiple of a smaller one, and which leaves no gap
 * after it, only extends that smaller term. Dense blocks and the equal strides of two slices collapse this way.
 */
#include "core/solver/equation.h"

#include "core/solver/search.h"

/* Where a term went: into a merged term, or into the slack. */
enum { INTO_SLACK = -1 };

static bool extends(const struct term *base, const struct term *term)
{
    return term->stride == base->stride ||
           (term->stride - base->stride <= base->stride * base->bound && term->stride % base->stride == 0);
}

static int merge_term(struct equation *merged, const struct term *term)
{
    if (term->stride - 1 <= merged->slack) {
        merged->slack += term->stride * term->bound;
        return INTO_SLACK;
    }
    for (int home = merged->count - 1; home >= 0; home--) {
        struct term *base = &merged->terms[home];
        if (extends(base, term)) {
            base->bound += term->stride / base->stride * term->bound;
            return home;
        }
    }
    merged->terms[merged->count] = (struct term){.stride = term->stride, .bound = term->bound};
    return merged->count++;
}

/* Undoes the merges, last first, giving each term the value nearest to its preferred one that the others can make up.
 */
static void share_out(const struct equation *equation, struct equation *merged, const int8_t *homes)
{
    struct term slack = {.stride = 1, .bound = merged->slack, .value = merged->target};
    for (int i = 0; i < merged->count; i++)
        slack.value -= merged->terms[i].stride * merged->terms[i].value;

    for (int i = equation->count - 1; i >= 0; i--) {
        struct term *term = &equation->terms[i];
        struct term *base = homes[i] == INTO_SLACK ? &slack : &merged->terms[homes[i]];
        struct term part = {.stride = term->stride / base->stride, .bound = term->bound};
        base->bound -= part.stride * part.bound;
        struct range range = term_range(&part, base->value, base->bound);
        term->value = min_u64(max_u64(term->value, range.low), range.high);
        base->value -= part.stride * term->value;
    }
}

enum ss_verdict ss_equation_solve(const struct equation *equation, bool want_values, uint64_t *work)
{
    struct term terms[MAX_TERMS];
    int8_t homes[MAX_TERMS];
    struct equation merged = {.terms = terms, .slack = equation->slack, .target = equation->target};
    for (int i = 0; i < equation->count; i++)
        homes[i] = (int8_t)merge_term(&merged, &equation->terms[i]);

    enum ss_verdict verdict = merged.count == 0 ? SS_OVERLAP : ss_search(&merged, work);
    if (verdict == SS_OVERLAP && want_values)
        share_out(equation, &merged, homes);
    return verdict;
}
