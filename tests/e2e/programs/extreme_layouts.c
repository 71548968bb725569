/* Annotations at and past the limits, then one plain hazard, which must still be found. */
#include <stdio.h>
#include <stridescope/annotate.h>

enum { MANY_OPERANDS = 20000, DEEP_CALLS = 10000 };

static const struct stridescope_host host = {"extreme", "1"};
static char bytes[MANY_OPERANDS];
static int64_t ones[SS_MAX_RANK + 1];

static void write_through(const char *name, struct ss_layout layout)
{
    struct stridescope_operand out = {"out", STRIDESCOPE_WRITE, {.storage = {.data = bytes}, .layout = layout}};
    stridescope_operation(&host, name, 0, &out, 1);
}

static void write_many(void)
{
    static struct stridescope_operand operands[MANY_OPERANDS];
    for (int i = 0; i < MANY_OPERANDS; i++)
        operands[i] = (struct stridescope_operand){
            "out", STRIDESCOPE_WRITE, {.storage = {bytes, bytes, sizeof bytes}, .layout = {i, 1, 1, ones, ones}}};
    stridescope_operation(&host, "many", 0, operands, MANY_OPERANDS);
}

static void descend(int depth)
{
    depth ? descend(depth - 1) : write_through("last", (struct ss_layout){0, 1, 1, (int64_t[]){2}, (int64_t[]){0}});
}

int main(void)
{
    for (int dim = 0; dim <= SS_MAX_RANK; dim++)
        ones[dim] = 1;
    write_through("highest rank", (struct ss_layout){0, 1, SS_MAX_RANK, ones, ones});
    write_through("vast", (struct ss_layout){0, 1, 1, (int64_t[]){INT64_C(1) << 40}, ones});
    write_many();

    write_through("rank too high", (struct ss_layout){0, 1, SS_MAX_RANK + 1, ones, ones});
    write_through("negative rank", (struct ss_layout){0, 1, -1, ones, ones});
    write_through("no item size", (struct ss_layout){0, 0, 1, ones, ones});
    write_through("negative size", (struct ss_layout){0, 1, 1, (int64_t[]){-1}, ones});
    write_through("no address", (struct ss_layout){0, 1, 1, (int64_t[]){INT64_MAX}, (int64_t[]){INT64_MAX}});

    descend(DEEP_CALLS);
    puts("done");
}
