/* An annotated library whose callers leave their storages, in space and in time, and correct look-alikes. */
#include <stdio.h>
#include <stridescope/annotate.h>

static const struct stridescope_host host = {"vec", "1", "vec_", NULL};
static float pool[64];
static const struct stridescope_storage sized = {&sized, pool + 16, 16 * sizeof(float)}, unsized = {&unsized, pool},
                                        plain = {NULL, pool + 48, sizeof(float)};

static void vec_touch(const void *id, struct stridescope_storage storage, unsigned use, int64_t first, int64_t count,
                      int64_t step)
{
    struct stridescope_view view = {id, storage, {first * 4, 4, 1, &count, &(int64_t){step * 4}}, STRIDESCOPE_FLOAT};
    stridescope_operation(&host, "vec_touch", 0, &(struct stridescope_operand){"v", use, view}, 1);
}

static void vec_free(struct stridescope_storage storage)
{
    stridescope_storage_released(storage.id, storage.data);
}

int main(void)
{
    vec_touch(pool, sized, STRIDESCOPE_WRITE, 0, 16, 1);
    vec_touch(NULL, sized, STRIDESCOPE_READ, 15, 16, -1);
    vec_touch(NULL, sized, STRIDESCOPE_WRITE, 20, 0, 1);
    vec_touch(NULL, sized, 0, 12, 8, 1);
    vec_touch(NULL, sized, STRIDESCOPE_READ | STRIDESCOPE_PARTIAL, 12, 8, 1);
    vec_touch(NULL, unsized, STRIDESCOPE_WRITE, 0, 8, 1);
    vec_touch(NULL, plain, STRIDESCOPE_WRITE, 0, 8, 1);
    vec_touch(NULL, sized, STRIDESCOPE_WRITE, 1, 16, 1);  // expect: stale
    vec_touch(NULL, sized, STRIDESCOPE_READ, 14, 16, -1); // expect: stale
    vec_free(sized);
    vec_touch(pool, sized, STRIDESCOPE_READ, 0, 16, 1); // expect: stale
    puts("done");
    return 0;
}
