#include "core/layout/order.h"

/* The loop's dimensions from the outermost in, without those of size 1. So there are fewer than SS_MAX_RANK - 1. */
struct loop {
    const struct ss_layout *written, *read;
    uint64_t work_limit;
    int rank, dims[SS_MAX_RANK];
};

static void sort_dimensions(struct loop *loop)
{
    const int64_t *strides = loop->written->strides;
    for (int dim = 0; dim < loop->written->rank; dim++) {
        if (loop->written->sizes[dim] == 1)
            continue;
        int at = loop->rank++;
        for (; at > 0 && labs(strides[loop->dims[at - 1]]) < labs(strides[dim]); at--)
            loop->dims[at] = loop->dims[at - 1];
        loop->dims[at] = dim;
    }
}

/* Along one dimension: `count` blocks from `start` on. Each has `early` indices, and then `late` ones. */
struct blocks {
    int64_t start, count, early, late;
};

/*
 * Compares the writes at early indices with the reads at late indices of the same block, in the same iteration of the
 * loops outside `level`. An index that both sides share becomes one dimension, with the difference of their strides.
 */
static enum ss_verdict blocks_meet(const struct loop *loop, int level, struct blocks blocks, struct ss_witness *ret)
{
    const struct ss_layout *written = loop->written, *read = loop->read;
    int split = loop->dims[level];
    int64_t length = blocks.early + blocks.late, read_start = blocks.start + blocks.early;
    struct layout_buffer early = {written->offset + blocks.start * written->strides[split], written->itemsize};
    struct layout_buffer late = {read->offset + read_start * read->strides[split], read->itemsize};
    for (int i = 0; i < loop->rank; i++) {
        int dim = loop->dims[i];
        int64_t size = written->sizes[dim];
        buffer_append(&early, i == level ? blocks.early : size,
                      written->strides[dim] - (i < level ? read->strides[dim] : 0));
        buffer_append(&late, i < level ? 1 : i == level ? blocks.late : size, read->strides[dim]);
    }
    buffer_append(&early, blocks.count, length * (written->strides[split] - read->strides[split]));

    struct ss_layout a = buffer_layout(&early), b = buffer_layout(&late);
    struct ss_witness found;
    enum ss_verdict verdict = ss_overlap(&a, &b, loop->work_limit, ret ? &found : NULL);
    if (verdict != SS_OVERLAP || !ret)
        return verdict;
    *ret = (struct ss_witness){0};
    for (int i = 0; i < loop->rank; i++) {
        ret->first[loop->dims[i]] = found.first[i];
        ret->second[loop->dims[i]] = i < level ? found.first[i] : found.second[i];
    }
    ret->first[split] += blocks.start + found.first[loop->rank] * length;
    ret->second[split] += read_start + found.first[loop->rank] * length;
    int64_t first = layout_address(written, ret->first), second = layout_address(read, ret->second);
    ret->byte = first > second ? first : second;
    return SS_OVERLAP;
}

/* Two indices i < j lie in opposite halves of exactly one aligned block whose length is a power of two. */
static enum ss_verdict search_level(const struct loop *loop, int level, struct ss_witness *witness)
{
    int64_t size = loop->written->sizes[loop->dims[level]];
    enum ss_verdict verdict = SS_DISJOINT;
    for (int64_t half = 1; half < size && verdict == SS_DISJOINT; half *= 2) {
        int64_t whole = size / half / 2, rest = size - whole * half * 2;
        if (whole)
            verdict = blocks_meet(loop, level, (struct blocks){0, whole, half, half}, witness);
        if (rest > half && verdict == SS_DISJOINT)
            verdict = blocks_meet(loop, level, (struct blocks){size - rest, 1, half, rest - half}, witness);
        if (half > size / 2)
            break;
    }
    return verdict;
}

enum ss_verdict layout_reads_after_write(const struct ss_layout *written, const struct ss_layout *read,
                                         uint64_t work_limit, struct ss_witness *witness)
{
    if (!layouts_may_meet(*written, *read))
        return SS_DISJOINT;
    if (layout_size(*written) == INT64_MAX)
        return SS_UNDECIDED;
    struct loop loop = {written, read, work_limit};
    sort_dimensions(&loop);
    enum ss_verdict verdict = SS_DISJOINT;
    for (int level = 0; level < loop.rank && verdict == SS_DISJOINT; level++)
        verdict = search_level(&loop, level, witness);
    return verdict;
}

bool layout_repeats_get_equal_values(const struct ss_layout *written, const struct ss_layout *read, uint64_t work_limit)
{
    int64_t strides[SS_MAX_RANK], sizes[SS_MAX_RANK];
    struct ss_layout spread;
    if (!layout_broadcast(read, written, strides, &spread))
        return false;
    bool is_uniform = true, is_parallel = true;
    for (int dim = 0; dim < written->rank; dim++) {
        is_uniform &= !strides[dim];
        is_parallel &= written->sizes[dim] == 1 ||
                       (__int128)strides[dim] * written->itemsize == (__int128)written->strides[dim] * read->itemsize;
        sizes[dim] = strides[dim] || written->strides[dim] ? written->sizes[dim] : 1;
    }
    struct ss_layout without_repeats = {0, written->itemsize, written->rank, sizes, written->strides};
    return is_uniform || is_parallel || ss_self_overlap(&without_repeats, work_limit, NULL) == SS_DISJOINT;
}
