/* The arguments and lines of `stridescope overlap`, and the solver on whatever the parser accepts. */
#include "core/solver/query.h"
#include "tests/fuzz/support.h"

enum { WORK = 1000 };

static void check_element(const struct ss_layout *layout, const int64_t *index, int64_t byte)
{
    __int128 start = layout->offset;
    for (int dim = 0; dim < layout->rank; dim++) {
        g_assert(index[dim] >= 0 && index[dim] < layout->sizes[dim]);
        start += (__int128)index[dim] * layout->strides[dim];
    }
    g_assert(start <= byte && byte < start + layout->itemsize);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *line = g_strndup(size ? (const char *)data : "", size);
    struct query query;
    ss_view_parse(line, &query.views[0]);
    if (ss_query_parse(line, &query) || !query.family)
        return 0;
    const struct ss_layout *first = &query.views[0].layout, *last = &query.views[query.view_count - 1].layout;
    struct ss_witness witness;
    if ((first == last ? ss_self_overlap(first, WORK, &witness) : ss_overlap(first, last, WORK, &witness)) ==
        SS_OVERLAP) {
        check_element(first, witness.first, witness.byte);
        check_element(last, witness.second, witness.byte);
    }
    return 0;
}
