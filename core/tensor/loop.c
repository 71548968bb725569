#include "core/tensor/loop.h"

/* A tile uses each cache line of a transposed operand in full while it is at hand. */
enum { TILE_ROWS = 64, TILE_COLUMNS = 256, NARROW_TILE_COLUMNS = 32, CONFLICTING_STRIDE = 256, SHORT_ROW = 4 };

/* Axes from the innermost outwards; at least two. */
struct nest {
    int depth;
    struct ss_axis axes[SS_MAX_RANK];
};

static inline int64_t broadcast_stride(const struct ss_tensor *tensor, int back)
{
    int dim = tensor->rank - back;
    return dim < 0 || tensor->sizes[dim] == 1 ? 0 : tensor->strides[dim];
}

static inline void insert_by_output_stride(struct nest *nest, struct ss_axis axis)
{
    int at = nest->depth++;
    for (; at > 0 && ss_magnitude(nest->axes[at - 1].strides[SS_OUT]) > ss_magnitude(axis.strides[SS_OUT]); at--)
        nest->axes[at] = nest->axes[at - 1];
    nest->axes[at] = axis;
}

static inline bool continues(const struct ss_axis *inner, const struct ss_axis *outer)
{
    for (int operand = 0; operand < SS_OPERANDS; operand++)
        if (outer->strides[operand] != inner->strides[operand] * inner->size)
            return false;
    return true;
}

static inline void merge_axes(struct nest *nest)
{
    int kept = 0;
    for (int at = 0; at < nest->depth; at++) {
        if (kept && continues(&nest->axes[kept - 1], &nest->axes[at]))
            nest->axes[kept - 1].size *= nest->axes[at].size;
        else
            nest->axes[kept++] = nest->axes[at];
    }
    nest->depth = kept;
}

static inline void swap_axes(struct nest *nest, int first, int second)
{
    struct ss_axis axis = nest->axes[first];
    nest->axes[first] = nest->axes[second];
    nest->axes[second] = axis;
}

/* If an input runs faster along an outer axis than along the innermost, makes that axis the rows. */
static inline bool pair_transposed_axes(struct nest *nest)
{
    for (int operand = SS_A; operand < SS_OPERANDS; operand++) {
        int fastest = 0;
        for (int at = 1; at < nest->depth; at++) {
            int64_t stride = ss_magnitude(nest->axes[at].strides[operand]);
            if (stride && stride < ss_magnitude(nest->axes[fastest].strides[operand]))
                fastest = at;
        }
        if (fastest) {
            swap_axes(nest, 1, fastest);
            return true;
        }
    }
    return false;
}

static inline int64_t at_most(int64_t value, int64_t limit)
{
    return value < limit ? value : limit;
}

static void run_tiles(ss_kernel *kernel, const struct ss_block *block)
{
    /* Items a large power of two apart compete for a few cache sets, which hold only a narrow tile. */
    int64_t width = TILE_COLUMNS;
    for (int operand = SS_A; operand < SS_OPERANDS; operand++)
        if (block->columns.strides[operand] && block->columns.strides[operand] % CONFLICTING_STRIDE == 0)
            width = NARROW_TILE_COLUMNS;
    struct ss_block tile = *block;
    for (int64_t row = 0; row < block->rows.size; row += TILE_ROWS) {
        for (int64_t column = 0; column < block->columns.size; column += width) {
            tile.rows.size = at_most(block->rows.size - row, TILE_ROWS);
            tile.columns.size = at_most(block->columns.size - column, width);
            for (int operand = 0; operand < SS_OPERANDS; operand++)
                tile.data[operand] = ss_block_item(block, operand, row, column);
            kernel(&tile);
        }
    }
}

/* Moves to the next block as an odometer would. Returns false after the last. */
static inline bool next_block(const struct nest *nest, int64_t *index, struct ss_block *block)
{
    for (int at = 2; at < nest->depth; at++) {
        const struct ss_axis *axis = &nest->axes[at];
        int64_t move = index[at] + 1 < axis->size ? 1 : -index[at];
        index[at] += move;
        for (int operand = 0; operand < SS_OPERANDS; operand++)
            block->data[operand] += move * axis->strides[operand];
        if (move == 1)
            return true;
    }
    return false;
}

void ss_loop(ss_kernel *kernel, const void *context, const struct ss_tensor *out, const struct ss_tensor *a,
             const struct ss_tensor *b)
{
    struct nest nest;
    nest.depth = 0;
    for (int back = 1; back <= out->rank; back++) {
        int64_t size = out->sizes[out->rank - back];
        if (!size)
            return;
        if (size > 1)
            insert_by_output_stride(
                &nest, (struct ss_axis){
                           size, {broadcast_stride(out, back), broadcast_stride(a, back), broadcast_stride(b, back)}});
    }
    merge_axes(&nest);
    bool tiled = pair_transposed_axes(&nest);
    while (nest.depth < 2)
        nest.axes[nest.depth++] = (struct ss_axis){.size = 1};
    /* Starting a row costs more than a few elements, so many short rows are walked the long way. */
    if (nest.axes[0].size <= SHORT_ROW && nest.axes[1].size >= TILE_COLUMNS) {
        swap_axes(&nest, 0, 1);
        tiled = true;
    }

    int64_t index[SS_MAX_RANK];
    for (int at = 2; at < nest.depth; at++)
        index[at] = 0;
    struct ss_block block = {{out->data, a->data, b->data}, nest.axes[1], nest.axes[0], context};
    do {
        if (tiled)
            run_tiles(kernel, &block);
        else
            kernel(&block);
    } while (next_block(&nest, index, &block));
}
