/*
 * Annotates seeded random elementwise operations, each under a name of its own, and prints the names of those
 * that brute force finds unsafe.
 */
#include <stdio.h>
#include <stdlib.h>
#include <stridescope/annotate.h>

enum { TRIALS = 6000, MAX_RANK = 3, MAX_ELEMENTS = 64, ITEM = 4 };

static const struct stridescope_host host = {"random", "1"};
static char memory[4096];

struct operand {
    int64_t offset, sizes[MAX_RANK], strides[MAX_RANK];
    int64_t addresses[MAX_ELEMENTS]; /* for each index of the output */
};

static int between(int low, int high)
{
    return low + (int)(lrand48() % (high - low + 1));
}

static int list_addresses(struct operand *operand, const int64_t *shape, int rank)
{
    int count = 1;
    for (int dim = 0; dim < rank; dim++)
        count *= (int)shape[dim];
    for (int flat = 0; flat < count; flat++) {
        operand->addresses[flat] = operand->offset;
        for (int dim = 0, rest = flat; dim < rank; rest /= (int)shape[dim++])
            operand->addresses[flat] += rest % shape[dim] % operand->sizes[dim] * operand->strides[dim];
    }
    return count;
}

static struct stridescope_view view_of(const struct operand *operand, int rank, uint8_t device)
{
    return (struct stridescope_view){.storage = {.data = memory, .bytes = sizeof memory, .device_type = device},
                                     .layout = {operand->offset, ITEM, rank, operand->sizes, operand->strides}};
}

static bool repeats(const struct operand *operand, int count)
{
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            if (operand->addresses[i] == operand->addresses[j])
                return true;
    return false;
}

static bool is_unsafe(const struct operand *out, const struct operand *in, int count, bool is_copy)
{
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++)
            if (i != j && out->addresses[i] == in->addresses[j] && !(is_copy && out->addresses[i] == in->addresses[i]))
                return true;
    return false;
}

static void trial(const char *name)
{
    int rank = between(0, MAX_RANK);
    struct operand out = {2048}, in = {2048 + (int64_t)ITEM * between(0, 1) * between(-6, 6)};
    for (int dim = 0; dim < rank; dim++) {
        out.sizes[dim] = between(1, 4);
        in.sizes[dim] = between(0, 4) ? out.sizes[dim] : 1;
        out.strides[dim] = (int64_t)ITEM * between(-3, 12);
        in.strides[dim] = between(0, 1) ? out.strides[dim] : (int64_t)ITEM * between(-3, 12);
    }
    int count = list_addresses(&out, out.sizes, rank);
    list_addresses(&in, out.sizes, rank);
    if (repeats(&out, count))
        return;

    bool is_copy = between(0, 1), is_on_another_device = !between(0, 9);
    struct stridescope_operand operands[] = {
        {"out", STRIDESCOPE_WRITE, view_of(&out, rank, 0)},
        {"in", STRIDESCOPE_READ | STRIDESCOPE_MAY_BE_OUTPUT, view_of(&in, rank, is_on_another_device ? 2 : 0)},
    };
    stridescope_operation(&host, name, is_copy ? STRIDESCOPE_COPIES : 0, operands, 2);
    if (!is_on_another_device && is_unsafe(&out, &in, count, is_copy))
        puts(name);
}

int main(void)
{
    static char names[TRIALS][16];
    srand48(1);
    for (int i = 0; i < TRIALS; i++) {
        snprintf(names[i], sizeof names[i], "trial%d", i);
        trial(names[i]);
    }
    return 0;
}
