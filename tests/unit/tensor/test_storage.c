/* Who owns the bytes and for how long: allocators, loans, devices, threads and DLPack. */
#include "support.h"

#include <dlpack/dlpack.h>
#include <math.h>

struct pool {
    int32_t items[16];
    int released;
};

static void *pool_allocate(void *context, size_t bytes)
{
    struct pool *pool = context;
    return bytes <= sizeof pool->items ? pool->items : NULL;
}

static void pool_release(void *context, void *data, size_t bytes)
{
    struct pool *pool = context;
    g_atomic_int_add(&pool->released, data == pool->items && bytes == sizeof pool->items ? 1 : 100);
}

static struct ss_tensor *in_pool(struct pool *pool)
{
    struct ss_storage *storage =
        ss_storage_new(sizeof pool->items, &(struct ss_allocator){pool_allocate, pool_release, pool});
    struct ss_tensor *tensor = ss_from_storage(storage, SS_INT32, SS_DIMS(4, 4), SS_NO_DIMS, 0);
    ss_storage_unref(storage);
    return tensor;
}

Test(storage, lives_until_its_last_reference_goes)
{
    struct pool pool = {0};
    struct ss_tensor *base = in_pool(&pool), *row = ss_select(base, 0, 2);
    struct ss_storage *storage = ss_storage_ref(ss_storage_of(row));
    ss_free(base);
    cr_assert(ss_set(row, SS_DIMS(1), 7) && pool.items[9] == 7);
    cr_assert(ss_data(row) == pool.items + 8 && ss_storage_data(storage) == pool.items);
    ss_free(row);
    cr_assert_eq(pool.released, 0);
    ss_storage_unref(storage);
    cr_assert_eq(pool.released, 1);
}

Test(storage, a_failed_allocation_is_an_error)
{
    struct pool pool = {0};
    assert_fails(ss_storage_new(65, &(struct ss_allocator){pool_allocate, pool_release, &pool}), SS_ERROR_MEMORY,
                 "65 bytes");
    cr_assert_eq(pool.released, 0);
}

static void *make_views_and_free(void *tensor)
{
    for (int round = 0; round < 5000; round++) {
        struct ss_tensor *next = ss_flip(tensor, 0);
        ss_free(tensor);
        tensor = next;
    }
    ss_free(tensor);
    return NULL;
}

Test(storage, threads_share_it_and_release_it_once)
{
    for (int trial = 0; trial < 20; trial++) {
        struct pool pool = {0};
        struct ss_tensor *base = in_pool(&pool);
        GThread *first = g_thread_new(NULL, make_views_and_free, ss_alias(base));
        GThread *second = g_thread_new(NULL, make_views_and_free, ss_alias(base));
        SS_AUTO struct ss_tensor *kept = trial % 2 ? ss_alias(base) : NULL;
        make_views_and_free(base);
        g_thread_join(first);
        g_thread_join(second);
        cr_assert_eq(pool.released, !kept);
        ss_free(ss_steal(&kept));
        cr_assert_eq(pool.released, 1);
    }
}

static struct ss_tensor *on_loan(const void *data, struct ss_loan loan)
{
    struct ss_storage *storage = ss_storage_borrow(data, 16, &loan);
    struct ss_tensor *tensor = ss_from_storage(storage, SS_FLOAT32, SS_DIMS(2, 2), SS_NO_DIMS, 0);
    ss_storage_unref(storage);
    return tensor;
}

Test(storage, read_only_memory_is_never_written)
{
    static const float constants[] = {1, 2, 3, 4};
    SS_AUTO struct ss_tensor *t = on_loan(constants, (struct ss_loan){.readonly = true}), *twice = ss_add(t, t);
    cr_assert(ss_storage_is_readonly(ss_storage_of(t)) && ss_get(twice, SS_DIMS(1, 1)) == 8);
    assert_fails(ss_set(t, SS_DIMS(0, 0), 0), SS_ERROR_READONLY, "read-only");
    assert_fails(ss_fill(t, 0), SS_ERROR_READONLY, "read-only");
    assert_fails(ss_copy(t, twice), SS_ERROR_READONLY, "read-only");
    assert_fails(ss_add_inplace(t, twice), SS_ERROR_READONLY, "read-only");
    assert_fails(ss_add_into(t, twice, twice), SS_ERROR_READONLY, "read-only");
    assert_fails(ss_matmul_into(t, twice, twice), SS_ERROR_READONLY, "read-only");
    assert_fails(ss_to_dlpack(t), SS_ERROR_READONLY, "export a clone");
    assert_fails(on_loan((const char *)constants + 1, (struct ss_loan){0}), SS_ERROR_LAYOUT, "multiples of 4 bytes");
    assert_fails(on_loan(NULL, (struct ss_loan){0}), SS_ERROR_ARGUMENT, "16 bytes at NULL");
}

Test(storage, device_memory_is_viewed_but_never_touched)
{
    const void *unmapped = (const void *)256;
    SS_AUTO struct ss_tensor *t = on_loan(unmapped, (struct ss_loan){.device = {SS_DEVICE_CUDA, 1}});
    SS_AUTO struct ss_tensor *other = on_loan(unmapped, (struct ss_loan){.device = {SS_DEVICE_CUDA, 0}});
    SS_AUTO struct ss_tensor *view = ss_transpose(t, 0, 1), *host = ss_zeros(SS_FLOAT32, SS_DIMS(2, 2));
    cr_assert(ss_tensor_overlap(t, view, NULL) == SS_OVERLAP && ss_tensor_overlap(t, other, NULL) == SS_DISJOINT);
    assert_fails(!isnan(ss_get(t, SS_DIMS(0, 0))), SS_ERROR_DEVICE, "device 1 of DLPack type 2");
    assert_fails(ss_fill(t, 0), SS_ERROR_DEVICE, "CPU");
    assert_fails(ss_copy(host, t), SS_ERROR_DEVICE, "CPU");
    assert_fails(ss_add(host, t), SS_ERROR_DEVICE, "CPU");
    assert_fails(ss_clone(t), SS_ERROR_DEVICE, "CPU");
    assert_fails(ss_reshape(view, SS_DIMS(4)), SS_ERROR_DEVICE, "CPU");
    assert_fails(ss_sum(t, 0), SS_ERROR_DEVICE, "CPU");
    assert_fails(ss_matmul(t, host), SS_ERROR_DEVICE, "CPU");
    assert_fails(ss_print(stdout, t), SS_ERROR_DEVICE, "CPU");
    assert_fails(ss_print_storage(stdout, t), SS_ERROR_DEVICE, "CPU");
}

Test(dlpack, any_layout_makes_the_round_trip)
{
    for (int trial = 0; trial < 300; trial++) {
        SS_AUTO struct ss_tensor *tensor = random_tensor(trial % SS_DTYPE_COUNT, random_shape(4));
        SS_AUTO struct ss_tensor *back = ss_from_dlpack(ss_to_dlpack(tensor));
        assert_equal(back, tensor);
        CHECK(ss_data(back) == ss_data(tensor) && ss_dtype_of(back) == ss_dtype_of(tensor));
    }
}

Test(dlpack, an_export_outlives_the_tensor)
{
    struct pool pool = {0};
    struct ss_tensor *tensor = in_pool(&pool);
    DLManagedTensor *managed = ss_to_dlpack(tensor);
    ss_free(tensor);
    tensor = ss_from_dlpack(managed);
    cr_assert(tensor && !pool.released);
    ss_free(tensor);
    cr_assert_eq(pool.released, 1);
}

static void count_deletion(DLManagedTensor *managed)
{
    ++*(int *)managed->manager_ctx;
}

Test(dlpack, imports_honour_offsets_and_leave_bad_tensors_to_the_caller)
{
    int16_t values[] = {0, 1, 2, 3, 4, 5};
    int deleted = 0;
    DLManagedTensor managed = {
        {values, {kDLCPU, 0}, 2, {kDLInt, 16, 4}, (int64_t[]){2, 2}, NULL, 4}, &deleted, count_deletion};
    assert_fails(ss_from_dlpack(&managed), SS_ERROR_DTYPE, "16 bits and 4 lanes");
    managed.dl_tensor.dtype.lanes = 1;
    managed.dl_tensor.byte_offset = 3;
    assert_fails(ss_from_dlpack(&managed), SS_ERROR_LAYOUT, "multiples of 2 bytes");
    managed.dl_tensor.byte_offset = UINT64_MAX;
    assert_fails(ss_from_dlpack(&managed), SS_ERROR_OVERFLOW, "beyond 64 bits");
    managed.dl_tensor.byte_offset = 4;
    struct ss_tensor *tensor = ss_from_dlpack(&managed);
    cr_assert(ss_get(tensor, SS_DIMS(1, 0)) == 4 && !deleted);
    ss_free(tensor);
    cr_assert_eq(deleted, 1);

    managed.dl_tensor.device.device_type = kDLOpenCL;
    SS_AUTO struct ss_tensor *handle = ss_from_dlpack(&managed), *row = ss_select(handle, 0, 1);
    DLManagedTensor *exported = ss_to_dlpack(row);
    cr_assert(exported->dl_tensor.data == values && exported->dl_tensor.byte_offset == 8);
    exported->deleter(exported);
}
